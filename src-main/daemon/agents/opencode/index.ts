import { join } from 'node:path';
import type { Agent } from '../agent.ts';
import { presentOrFirst } from '../discovery.ts';
import type { Installer } from '../installer.ts';
import { contextReply, pluginText, refusalReply, STARTED_BY_PLUGIN } from '../plugin.ts';
import { readComingCall, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

const installer: Installer = {
  folder: { variable: 'XDG_CONFIG_HOME', below: 'opencode', inHome: '.config/opencode' },
  executable: 'opencode',
  files(commands) {
    const text = pluginText(commands, 'opencode', 'opencode-plugin.js');
    return [{ name: 'plugins/hypha.js', text, ruleMark: 'tool.execute.before' }];
  },
  server: ({ command, args }, { folder }) => ({
    // OpenCode merges the two, so an entry in one alone could hide, or be hidden by, a server of that name in the other.
    paths: presentOrFirst(['opencode.json', 'opencode.jsonc'].map((name) => join(folder, name))),
    syntax: 'json',
    key: 'mcp',
    entry: { type: 'local', command: [command, ...args] },
  }),
  afterConnect: ['Restart any OpenCode that is already open, so that it loads the plugin and the MCP server.'],
};

export const opencode: Agent = {
  name: 'opencode',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['opencode', '--session', id],
  transcript,
  live: {
    sharesCallIds: true,
    readHook,
    // Hypha's plugin reads the reply, and adds its text to the message or to the tool's output.
    injection: {
      events: ['chat.message', 'tool.execute.after'],
      briefsAt: 'prompt',
      reply: contextReply,
    },
    // The plugin throws the refusal, and OpenCode gives the model that error.
    guard: {
      event: 'tool.execute.before',
      readCall: readComingCall,
      refuse: refusalReply,
      reminds: 'after_call',
    },
    installer,
    sample: {
      ...STARTED_BY_PLUGIN,
      event: 'chat-message',
      payload: ({ id, cwd, text }) => ({
        input: { sessionID: id },
        output: { message: { id }, parts: [{ type: 'text', text }] },
        directory: cwd,
      }),
      rows: ({ id, text }) => [{ _role: 'user', sessionID: id, type: 'text', text }],
    },
  },
};
