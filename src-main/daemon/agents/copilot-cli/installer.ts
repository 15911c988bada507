import { join } from 'node:path';
import type { Installer } from '../installer.ts';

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

// Well past the hook's own deadline, so that a loaded machine does not kill it before it has spooled.
const TIMEOUT_SECONDS = 10;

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
        item: { type: 'command', bash: hook(event), timeoutSec: TIMEOUT_SECONDS },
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
