import type { Agent } from '../agent.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const antigravity: Agent = { name: 'antigravity', describeCall, diffOf, outcomeOf, transcript };
