import { parse } from 'jsonc-parser';
import type { Agent } from '../agent.ts';
import { installer } from './installer.ts';
import { readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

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
      reply: (text) => ({ additionalContext: text }),
    },
    installer,
    sample: {
      event: 'chat-message',
      payload: ({ id, cwd, text }) => ({
        input: { sessionID: id },
        output: { message: { id }, parts: [{ type: 'text', text }] },
        directory: cwd,
      }),
      rows: ({ id, text }) => [{ _role: 'user', sessionID: id, type: 'text', text }],
      launcherIn: (plugin) => parse(/^const LAUNCHER = (".*");/m.exec(plugin)?.[1] ?? ''),
    },
  },
};
