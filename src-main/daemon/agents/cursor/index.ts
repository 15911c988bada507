import type { Agent } from '../agent.ts';
import { installer } from './installer.ts';
import { claims, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const cursor: Agent = {
  name: 'cursor',
  sharesCallIds: false,
  claims,
  readHook,
  describeCall,
  diffOf,
  outcomeOf,
  // Cursor documents no context for a prompt, nor for postToolUseFailure.
  injection: {
    events: ['sessionStart', 'postToolUse'],
    briefsAt: 'start',
    reply: (text) => ({ additional_context: text }),
  },
  transcript,
  installer,
};
