import type { TurnIdentity } from '../../../src-shared/export-format.ts';
import { type BatchIdentity, batchByKey, batchesLike, batchesOfTurn } from '../store/capture/batches.ts';
import type { Db } from '../store/db/database.ts';

const KEYS = ['transcript_key', 'hook_key'] as const;

/** This machine's row for a turn. A row that is `taken` by another turn matches only by its ids. */
export function matchTurn(
  db: Db,
  sessionId: string,
  turn: TurnIdentity,
  taken?: Set<number>,
): BatchIdentity | undefined {
  for (const column of KEYS) {
    const key = turn[column];
    const same = key && batchByKey(db, sessionId, column, key);
    if (same) return same;
  }
  // No key matches when one machine saw the turn by hook and the other in the transcript, or one has only its answer.
  const isOpen = (batch: BatchIdentity): boolean =>
    !taken?.has(batch.id) &&
    [...KEYS, 'turn_id' as const].every((key) => !batch[key] || !turn[key] || batch[key] === turn[key]);
  const sameTurn = turn.turn_id ? batchesOfTurn(db, sessionId, turn.turn_id) : [];
  const sameWords = batchesLike(db, sessionId, turn.fingerprint).filter(isOpen);
  const sameTime = sameWords.find((batch) => batch.started_at === turn.started_at);
  if (turn.fingerprint === null) return sameTime ?? sameTurn.at(-1);
  return sameTime ?? sameWords[0] ?? sameTurn.find((batch) => batch.fingerprint === null);
}
