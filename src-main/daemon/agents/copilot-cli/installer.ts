import { join } from 'node:path';
import { HOOK_TIMEOUT_SECONDS, type Installer } from '../installer.ts';

// Never preToolUse: any failure of that hook denies the tool.
const EVENTS = [
  'sessionStart',
  'userPromptSubmitted',
  'postToolUse',
  'postToolUseFailure',
  'subagentStart',
  'agentStop',
  'sessionEnd',
];

export const installer: Installer = {
  folder: { variable: 'COPILOT_HOME', inHome: '.copilot' },
  executable: 'copilot',
  files: ({ hook }) => [
    {
      name: 'hooks/hypha.json',
      syntax: 'json',
      required: { version: 1 },
      entries: EVENTS.map((event) => ({
        list: ['hooks', event],
        item: { type: 'command', bash: hook(event), timeoutSec: HOOK_TIMEOUT_SECONDS },
      })),
    },
  ],
  server: (launch, { folder }) => ({
    paths: [join(folder, 'mcp-config.json')],
    syntax: 'json',
    key: 'mcpServers',
    entry: { type: 'local', ...launch, tools: ['*'] },
  }),
  afterConnect: [
    'Restart any Copilot CLI session that is already open, so that it loads the hooks and the MCP server.',
  ],
};
