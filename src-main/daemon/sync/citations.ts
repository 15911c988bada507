// A spore cites the turns that it came from and those that it overturns. By sync, it may arrive before they do.
import { addSource, markOverturned } from '../store/memory/spores.ts';
import type { Grove } from '../store/store.ts';
import { awaitedTurns, type Citation, stopAwaitingTurn } from '../store/sync/incoming-rows.ts';
import { matchTurn } from './match-turn.ts';

/** With a null batch, it cites the session as a whole. */
export function cite(grove: Grove, { spore_id, session, overturns }: Citation, batchId: number | null): void {
  if (!overturns) addSource(grove, spore_id, { session_id: session, prompt_batch_id: batchId });
  else if (batchId !== null) markOverturned(grove, spore_id, [batchId]);
}

/** Links the spores that came early to as much of the session as is here. */
export function citeAwaited(grove: Grove, sessionId: string): void {
  for (const citation of awaitedTurns(grove, sessionId)) {
    const batch = citation.turn && matchTurn(grove, sessionId, citation.turn);
    if (batch === undefined) continue;
    cite(grove, citation, batch?.id ?? null);
    stopAwaitingTurn(grove, citation);
  }
}
