import type { Agent } from '../agent.ts';
import { installer } from './installer.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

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
