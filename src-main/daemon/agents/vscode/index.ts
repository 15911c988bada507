import type { Agent } from '../agent.ts';
import { hookSpecificOutput } from '../injection-format.ts';
import { installer } from './installer.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const vscode: Agent = {
  name: 'vscode',
  sharesCallIds: false,
  claims,
  readHook,
  describeCall,
  diffOf,
  outcomeOf,
  // VS Code documents no context for a prompt, and does not say when a tool has failed.
  injection: { events: ['SessionStart', 'SubagentStart', 'PostToolUse'], briefsAt: 'start', reply: hookSpecificOutput },
  transcript,
  installer,
};
