import { join } from 'node:path';
import { allHooksDisabled, guardedTools, HOOK_TIMEOUT_SECONDS, type Installer } from '../installer.ts';
import { ACTIONS } from './tools.ts';

// Each hook costs the agent a process, and the transcript has whatever these leave out.
const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PostToolUse', 'PostToolUseFailure', 'Stop', 'SessionEnd'];

// Older versions count in milliseconds. Newer ones count in seconds, but take 1000 or more for milliseconds.
const TIMEOUT_MS = HOOK_TIMEOUT_SECONDS * 1000;

export const installer: Installer = {
  folder: { variable: 'QWEN_HOME', inHome: '.qwen' },
  executable: 'qwen',
  files({ hook, powerShell }) {
    // Unless it is told, Qwen Code on Windows gives the line to cmd or Git Bash.
    const shell = powerShell && { shell: 'powershell' };
    const hooks = (event: string): object[] => [
      { name: 'hypha', type: 'command', command: hook(event), ...shell, timeout: TIMEOUT_MS },
    ];
    const guarded = { matcher: `^(${guardedTools(ACTIONS)})$`, hooks: hooks('PreToolUse') };
    const entries = [
      ...EVENTS.map((event) => ({ list: ['hooks', event], item: { hooks: hooks(event) } })),
      { list: ['hooks', 'PreToolUse'], item: guarded, forRules: true },
    ];
    return [{ name: 'settings.json', syntax: 'jsonc', entries, obstacle: allHooksDisabled }];
  },
  server: (launch, { folder }) => ({
    paths: [join(folder, 'settings.json')],
    syntax: 'json',
    key: 'mcpServers',
    // Without `alwaysLoadTools` the model sees the tools only after it has searched for them.
    entry: { ...launch, alwaysLoadTools: true },
  }),
  afterConnect: ['Restart any Qwen Code session that is already open, so that it loads the hooks and the MCP server.'],
};
