import { join } from 'node:path';
import type { Agent } from '../agent.ts';
import { HOOK_TIMEOUT_SECONDS, type Installer } from '../installer.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

// Events that expect a permission decision are left out, so that a hook of ours never stands in the agent's way.
const EVENTS = [
  'sessionStart',
  'beforeSubmitPrompt',
  'postToolUse',
  'postToolUseFailure',
  'afterAgentResponse',
  'stop',
  'sessionEnd',
];

const installer: Installer = {
  folder: { inHome: '.cursor' },
  executable: 'cursor',
  files: ({ hook }) => [
    {
      name: 'hooks.json',
      syntax: 'json',
      required: { version: 1 },
      entries: EVENTS.map((event) => ({
        list: ['hooks', event],
        item: { command: hook(event), timeout: HOOK_TIMEOUT_SECONDS },
      })),
    },
  ],
  server: (launch, { folder }) => ({
    paths: [join(folder, 'mcp.json')],
    syntax: 'json',
    key: 'mcpServers',
    entry: { type: 'stdio', ...launch },
  }),
  afterConnect: ['Restart Cursor, so that it loads the hooks and the MCP server.'],
};

export const cursor: Agent = {
  name: 'cursor',
  describeCall,
  diffOf,
  outcomeOf,
  transcript,
  worktreeLayouts: ['.+/\\.cursor/worktrees/(?<name>NAME)/NAME'],
  live: {
    sharesCallIds: false,
    claims,
    readHook,
    // Cursor documents no context for a prompt, nor for postToolUseFailure.
    injection: {
      events: ['sessionStart', 'postToolUse'],
      briefsAt: 'start',
      reply: (text) => ({ additional_context: text }),
    },
    installer,
    optionalTranscript: true,
    sample: {
      event: 'beforeSubmitPrompt',
      payload: ({ id, cwd, text }) => ({ conversation_id: id, workspace_roots: [cwd], prompt: text }),
      rows: ({ text }) => [{ role: 'user', message: { content: [{ type: 'text', text }] } }],
    },
  },
};
