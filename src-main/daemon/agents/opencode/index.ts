import type { Agent } from '../agent.ts';
import { installer } from './installer.ts';
import { readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const opencode: Agent = {
  name: 'opencode',
  sharesCallIds: true,
  readHook,
  describeCall,
  diffOf,
  outcomeOf,
  // Hypha's plugin reads the reply, and adds its text to the message or to the tool's output.
  injection: {
    events: ['chat.message', 'tool.execute.after'],
    briefsAt: 'prompt',
    reply: (text) => ({ additionalContext: text }),
  },
  resumeCommand: (id) => ['opencode', '--session', id],
  transcript,
  installer,
};
