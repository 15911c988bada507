import { join } from 'node:path';
import { presentOrFirst } from '../discovery.ts';
import type { Installer } from '../installer.ts';
import { dataFolders } from './folders.ts';

// VS Code has no event for the end of a session, nor for a call that fails. Its transcript has those calls.
const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PostToolUse', 'SubagentStart', 'Stop'];

// Well past the hook's own deadline.
const TIMEOUT_SECONDS = 10;

export const installer: Installer = {
  folder: { inHome: '.vscode' },
  executable: 'code',
  files({ hook }) {
    const hooks = EVENTS.map((event) => [event, [{ type: 'command', command: hook(event), timeout: TIMEOUT_SECONDS }]]);
    const text = `${JSON.stringify({ hooks: Object.fromEntries(hooks) }, null, 2)}\n`;
    // Its own folder shows that VS Code is here, but it reads a user's hooks from the one that Copilot CLI reads.
    return [{ name: '../.copilot/hooks/hypha-vscode.json', text }];
  },
  server: (launch, { env }) => ({
    paths: presentOrFirst(dataFolders(env)).map((folder) => join(folder, 'User', 'mcp.json')),
    syntax: 'json',
    key: 'servers',
    entry: { type: 'stdio', ...launch },
  }),
  skills: '../.copilot/skills',
  afterConnect: [
    'Reload VS Code. Hooks are a preview feature of its Copilot Chat, which an organisation can turn off.',
  ],
};
