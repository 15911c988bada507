import type { Agent } from '../agent.ts';
import { hookSpecificOutput } from '../injection-format.ts';
import { transcript } from './history.ts';
import { installer } from './installer.ts';
import { outcomeOf } from './outcomes.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf } from './tools.ts';

export const geminiCli: Agent = {
  name: 'gemini-cli',
  sharesCallIds: false,
  claims,
  readHook,
  describeCall,
  diffOf,
  outcomeOf,
  // Context from SessionStart joins the user's message, and a resume then drops that whole message.
  injection: { events: ['BeforeAgent', 'AfterTool'], briefsAt: 'prompt', reply: hookSpecificOutput },
  resumeCommand: (id) => ['gemini', '--resume', id],
  transcript,
  installer,
};
