import type { Agent } from '../agent.ts';
import { hookSpecificOutput } from '../injection-format.ts';
import { installer } from './installer.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const vscode: Agent = {
  name: 'vscode',
  describeCall,
  diffOf,
  outcomeOf,
  transcript,
  live: {
    sharesCallIds: false,
    claims,
    readHook,
    // VS Code documents no context for a prompt, and does not say when a tool has failed.
    injection: {
      events: ['SessionStart', 'SubagentStart', 'PostToolUse'],
      briefsAt: 'start',
      reply: hookSpecificOutput,
    },
    installer,
    optionalTranscript: true,
    sample: {
      event: 'UserPromptSubmit',
      payload: ({ id, cwd, text }) => ({ hookEventName: 'UserPromptSubmit', sessionId: id, cwd, prompt: text }),
      rows: ({ id, text }) => [{ type: 'user.message', id, data: { content: text } }],
    },
  },
};
