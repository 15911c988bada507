import type { Agent } from '../agent.ts';
import { hookSpecificOutput, readComingCall } from '../hook-format.ts';
import { transcript } from './history.ts';
import { installer } from './installer.ts';
import { memories } from './memories.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';

export const geminiCli: Agent = {
  name: 'gemini-cli',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['gemini', '--resume', id],
  transcript,
  memories,
  live: {
    sharesCallIds: false,
    claims,
    readHook,
    // Context from SessionStart joins the user's message, and a resume then drops that whole message.
    injection: { events: ['BeforeAgent', 'AfterTool'], briefsAt: 'prompt', reply: hookSpecificOutput },
    guard: {
      event: 'BeforeTool',
      // PreCompress fires before nearly every request, whether anything is then compressed or not.
      compactsSilently: true,
      readCall: readComingCall,
      refuse: (reason) => ({ decision: 'deny', reason }),
      reminds: 'after_call',
    },
    installer,
    sample: {
      event: 'BeforeAgent',
      shell: { posix: 'bash', windows: 'pwsh' },
      payload: ({ id, cwd, text }) => ({ hook_event_name: 'BeforeAgent', session_id: id, cwd, prompt: text }),
      rows: ({ id, text }) => [{ type: 'user', id, content: [{ text }] }],
    },
  },
};
