import { Command, Help, Option } from 'commander';
import { AGENT_NAMES } from '../../src-shared/agents.ts';
import type { Operation } from '../../src-shared/operations/define.ts';
import { type Input, OPERATIONS, type OperationName } from '../../src-shared/operations/index.ts';
import { callDaemon } from './call.ts';
import { blockCommands } from './commands/blocks.ts';
import { connectionCommands } from './commands/connect.ts';
import { deletionCommands } from './commands/deletion.ts';
import { doctorCommands } from './commands/doctor.ts';
import { embeddingCommands } from './commands/embeddings.ts';
import { exportCommands } from './commands/export.ts';
import { importCommands } from './commands/import.ts';
import { lifecycleCommands } from './commands/lifecycle.ts';
import { logCommands } from './commands/logs.ts';
import { memoryCommands } from './commands/memories.ts';
import { restoreCommands } from './commands/restore.ts';
import { sessionCommands } from './commands/sessions.ts';
import type { SpecialCommand, SpecialCommands } from './commands/special-command.ts';
import { syncCommands } from './commands/sync.ts';
import { taskCommands } from './commands/tasks.ts';
import { updateCommands } from './commands/updates.ts';
import type { CliContext } from './context.ts';
import { formatResult } from './format/index.ts';
import { addParameters } from './parameters.ts';
import { print, printJson } from './terminal.ts';

const SPECIAL_COMMANDS: SpecialCommands = {
  ...lifecycleCommands,
  ...updateCommands,
  ...connectionCommands,
  ...importCommands,
  ...memoryCommands,
  ...exportCommands,
  ...doctorCommands,
  ...logCommands,
  ...sessionCommands,
  ...deletionCommands,
  ...blockCommands,
  ...restoreCommands,
  ...taskCommands,
  ...embeddingCommands,
  ...syncCommands,
};

/** `serve`, `mcp`, `uninstall`, and a command for each row of the table that names one. */
export function createProgram(context: CliContext): Command {
  const program = new Command('hypha')
    .description('One memory for all your coding agents, where nothing fails silently')
    .version(context.install.version, '-V, --version', "Show Hypha's version")
    .helpOption('-h, --help', 'Show this help')
    .showHelpAfterError('Add --help to see what the command takes.')
    .enablePositionalOptions();
  addJsonFlag(program);
  addServe(program, context);
  addMcp(program, context);
  for (const name of Object.keys(OPERATIONS) as OperationName[]) addOperation(program, name, context);
  addUninstall(program, context);
  commandAt(program, ['watch']).description("Start, stop or check the watching of a project's files");
  listCommandsInGroups(program);
  handFlagsDown(program);
  return program;
}

/** A flag typed before a subcommand goes to the command before it, which does not run and would drop it in silence. */
function handFlagsDown(parent: Command): void {
  parent.hook('preSubcommand', (_, subcommand) => {
    for (const option of parent.options) {
      const name = option.attributeName();
      // Every command reads `--json` from all levels.
      if (name === 'json' || parent.getOptionValueSource(name) !== 'cli') continue;
      if (!subcommand.options.some(({ long }) => long === option.long))
        subcommand.error(`error: '${parent.name()} ${subcommand.name()}' does not take '${option.long}'`);
      subcommand.setOptionValueWithSource(name, parent.getOptionValue(name), 'cli');
    }
  });
  for (const command of parent.commands) handFlagsDown(command);
}

function addServe(program: Command, context: CliContext): void {
  const command = commandAt(program, ['serve'])
    .description('Run Hypha without the tray, for SSH, WSL and containers')
    .option(
      '--supervised',
      `To restart, exit with code ${context.host.restartExitCode} and leave the rest to a service manager`,
    );
  addJsonFlag(command).action(async () => {
    const { json = false, supervised = false } = command.optsWithGlobals();
    await context.host.serve({ json, supervised });
  });
}

function addMcp(program: Command, context: CliContext): void {
  const command = commandAt(program, ['mcp'])
    .description("Serve Hypha's MCP tools on stdin and stdout. An agent starts this")
    .addOption(new Option('--agent <name>', 'The agent that starts it').choices(AGENT_NAMES))
    .option('--project <path>', "The agent's project (default: the current folder)");
  addJsonFlag(command).action(async () => (await import('./mcp/bridge.ts')).runBridge(context, command.opts()));
}

function addUninstall(program: Command, context: CliContext): void {
  const command = commandAt(program, ['uninstall'])
    .description('Stop Hypha, and remove its hooks, MCP entries, skills and login item. The data stays')
    .option('--delete-data', "Also delete what is Hypha's in its home, backups included")
    .option('--dry-run', 'Show what would be removed, and change nothing');
  addJsonFlag(addYesFlag(command)).action(async () =>
    (await import('./uninstall/uninstall.ts')).uninstall(context, command.optsWithGlobals()),
  );
}

function addOperation<Name extends OperationName>(program: Command, name: Name, context: CliContext): void {
  const operation: Operation = OPERATIONS[name];
  if (!operation.cli) return;
  const {
    run,
    withheld,
    optional,
    asks,
    switches = {},
  }: SpecialCommand<Name> = SPECIAL_COMMANDS[name] ?? plainCommand(name);
  const command = commandAt(program, operation.cli.command).description(operation.summary);
  const readInput = addParameters(command, operation, { withheld, optional });
  for (const [flag, help] of Object.entries(switches)) command.option(`--${flag}`, help);
  if (asks) addYesFlag(command);
  addJsonFlag(command).action(async () => {
    const { json = false, yes = false } = command.optsWithGlobals();
    const input = readInput() as Input<Name>;
    const outcome = await run({ ...context, input, json, yes, switches: command.opts() });
    if (!outcome) return;
    const { result, text, failure } = outcome;
    if (json) printJson(result);
    else print(text);
    if (failure) throw failure;
  });
}

function plainCommand<Name extends OperationName>(name: Name): SpecialCommand<Name> {
  return {
    async run({ input, ...context }) {
      const result = await callDaemon(context, name, input);
      return { result, text: formatResult(name, result, context.clock.now()) };
    },
  };
}

function addYesFlag(command: Command): Command {
  return command.option('-y, --yes', 'Go ahead without asking');
}

function addJsonFlag(command: Command): Command {
  return command.option('--json', 'Print the result as JSON');
}

function commandAt(program: Command, words: readonly string[]): Command {
  return words.reduce(
    (parent, word) => parent.commands.find((command) => command.name() === word) ?? parent.command(word),
    program,
  );
}

/** In the order in which a new user needs them. */
const GROUPS: Record<string, string[]> = {
  'Getting started:': ['connect', 'import', 'status', 'open', 'agents', 'disconnect'],
  'Sessions:': ['sessions', 'search', 'embeddings', 'handoff', 'history', 'projects', 'groves', 'pause', 'resume'],
  'Memory:': [
    'remember',
    'spores',
    'memories',
    'rules',
    'supersede',
    'forget',
    'audit',
    'recall',
    'briefing',
    'injection',
  ],
  'When something is wrong:': ['doctor', 'alerts', 'logs'],
  'Code:': ['why', 'watch', 'files', 'outline', 'importers', 'risks', 'hot-spots', 'blocks'],
  'Background tasks:': ['tasks', 'runs', 'providers', 'spending', 'distil-history', 'skills'],
  'Your data:': ['sync', 'backup', 'backups', 'restore', 'confirm', 'export', 'purge', 'storage', 'prune'],
  'Running Hypha:': ['serve', 'stop', 'restart', 'update', 'intents', 'settings', 'mcp', 'uninstall', 'help'],
};
const ORDER = Object.values(GROUPS).flat();

function listCommandsInGroups(program: Command): void {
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
