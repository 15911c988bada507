import { type Command, Help } from 'commander';

/** In the order in which a new user needs them. */
const GROUPS: Record<string, string[]> = {
  'Getting started:': ['connect', 'import', 'status', 'open', 'agents', 'disconnect'],
  'Sessions:': ['sessions', 'search', 'handoff', 'history', 'projects', 'groves', 'pause', 'resume'],
  'Memory:': ['remember', 'spores', 'supersede', 'forget', 'recall', 'briefing', 'injection'],
  'When something is wrong:': ['doctor', 'alerts', 'logs'],
  'Code:': ['watch', 'files', 'outline', 'importers', 'risks', 'hot-spots', 'blocks'],
  'Background tasks:': ['tasks', 'runs', 'providers', 'spending', 'distil-history', 'skills'],
  'Your data:': ['backup', 'backups', 'restore', 'export', 'purge', 'storage', 'prune'],
  'Running Hypha:': ['serve', 'stop', 'restart', 'update', 'intents', 'settings', 'mcp', 'uninstall', 'help'],
};
const ORDER = Object.values(GROUPS).flat();

export function listCommandsInGroups(program: Command): void {
  for (const [heading, names] of Object.entries(GROUPS)) {
    for (const command of program.commands) if (names.includes(command.name())) command.helpGroup(heading);
  }
  program.commandsGroup('Running Hypha:').helpCommand('help [command]', "Show a command's help");
  program.configureHelp({
    subcommandTerm: (command) => command.name(),
    visibleCommands: (command) => new Help().visibleCommands(command).sort(byOrder),
    // Commander would order the groups by when their first command was added.
    groupItems: (_all, visible, groupOf) => Map.groupBy(visible, groupOf),
  });
  program.addHelpText('after', '\n`hypha COMMAND --help` shows its arguments, flags and subcommands.');
}

function byOrder(a: Command, b: Command): number {
  return ORDER.indexOf(a.name()) - ORDER.indexOf(b.name());
}
