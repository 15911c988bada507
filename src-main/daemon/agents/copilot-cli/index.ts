import type { Agent } from '../agent.ts';
import { transcript } from './history.ts';
import { installer } from './installer.ts';
import { outcomeOf } from './outcomes.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf } from './tools.ts';

export const copilotCli: Agent = {
  name: 'copilot-cli',
  sharesCallIds: false,
  claims,
  readHook,
  describeCall,
  diffOf,
  outcomeOf,
  injection: {
    events: ['sessionStart', 'subagentStart', 'userPromptSubmitted', 'postToolUse', 'postToolUseFailure'],
    briefsAt: 'start',
    reply: (text) => ({ additionalContext: text }),
  },
  resumeCommand: (id) => ['copilot', `--resume=${id}`],
  transcript,
  installer,
};
