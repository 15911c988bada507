import type { Agent } from '../agent.ts';
import { hookSpecificOutput } from '../injection-format.ts';
import { installer } from './installer.ts';
import { outcomeOf } from './outcomes.ts';
import { readHook } from './payloads.ts';
import { describeCall, diffOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const claudeCode: Agent = {
  name: 'claude-code',
  sharesCallIds: true,
  readHook,
  describeCall,
  diffOf,
  outcomeOf,
  injection: {
    events: ['SessionStart', 'SubagentStart', 'UserPromptSubmit', 'PostToolUse', 'PostToolUseFailure'],
    briefsAt: 'start',
    reply: hookSpecificOutput,
  },
  resumeCommand: (id) => ['claude', '--resume', id],
  transcript,
  installer,
};
