import type { BacklogSession } from '../../store/harness/session-gate.ts';
import { CHARACTERS_IN_TOKEN } from '../models/model.ts';

// Of a turn's calls only a digest is sent: a line each, and about this many lines.
const TOKENS_FOR_CALL = 30;
const CALLS_SHOWN = 20;
// A turn's share of a run's prompts, tool schemas and answers, and a session's outline for its title.
const TOKENS_FOR_TURN = 700;
const TOKENS_FOR_SESSION = 1500;

/** Roughly what the built-in tasks spend on a session. */
export function tokensToDistil({ turns, characters, calls }: BacklogSession): number {
  const digests = Math.min(calls, turns * CALLS_SHOWN) * TOKENS_FOR_CALL;
  return Math.round(characters / CHARACTERS_IN_TOKEN) + digests + turns * TOKENS_FOR_TURN + TOKENS_FOR_SESSION;
}
