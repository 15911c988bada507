// Pauses and exclusions are remembered as spans of time, and each event dropped in one leaves its ids as markers, so that
// the transcript cannot bring it back. A withheld prompt withholds its whole turn, because the answer tends to repeat it.
import type { Pause } from '../store/privacy/withheld.ts';
import type { CleanFact } from './clean-facts.ts';

export const WHOLE_SESSION = 'session';
/** For agents whose hooks carry no turn id: the turn under way began with a withheld prompt. */
export const OPEN_TURN = 'open-turn';
/** Marks a session that has only been seen in excluded folders. Its next admitted event removes the marker. */
export const ONLY_EXCLUDED = 'excluded';
/** The session's transcript has been read past something that an import may bring in. */
export const AWAITS_IMPORT = 'awaits-import';

export function markersLeftBy(fact: CleanFact): string[] {
  if (fact.kind === 'prompt') return [`text:${fact.fingerprint}`, fact.turnId ? `turn:${fact.turnId}` : OPEN_TURN];
  if (fact.kind === 'answer') return fact.turnId ? [`answer:${fact.turnId}`] : [];
  return fact.key ? [`call:${fact.key}`] : [];
}

export function isMarked(fact: CleanFact, markers: Set<string>): boolean {
  if (fact.kind !== 'result' && markers.has(`turn:${fact.turnId}`)) return true;
  if (fact.kind === 'answer') return markers.has(`answer:${fact.turnId}`);
  return fact.kind !== 'prompt' && markers.has(`call:${fact.key}`);
}

export function fallsIn(pauses: Pause[], at: string | undefined): boolean {
  return at !== undefined && pauses.some((pause) => pause.started_at <= at && (!pause.ended_at || at < pause.ended_at));
}

/** Whether a pause, or a marker of its session, keeps a transcript's fact out. */
export function isPausedOrMarked(fact: CleanFact, markers: Set<string>, pauses: Pause[]): boolean {
  if (fallsIn(pauses, fact.at) || (fact.kind === 'call' && fallsIn(pauses, fact.resultAt))) return true;
  if (fact.kind === 'prompt') {
    if (fallsIn(pauses, fact.typedAt)) return true;
    if ((!fact.turnId || fact.midTurn) && markers.has(`text:${fact.fingerprint}`)) return true;
  }
  return isMarked(fact, markers);
}
