import type { Db } from '../db/database.ts';

/** Runs `work` with the write lock held, then undoes it. No other reader ever sees what it wrote. */
export function rehearse<Result>(db: Db, work: () => Result): Result {
  return db.transaction(() => {
    db.run('SAVEPOINT rehearsal');
    const result = work();
    db.run('ROLLBACK TO rehearsal');
    db.run('RELEASE rehearsal');
    return result;
  });
}

/** When the session's latest typed turn began, if no hook carried it. One typed mid-turn may have no hook. */
export function unhookedTurnAt(db: Db, sessionId: string): string | undefined {
  const turn = db.get<{ started_at: string; hook_key: string | null }>(
    `SELECT started_at, hook_key FROM prompt_batches
     WHERE session_id = ? AND origin = 'human' AND mid_turn = 0 AND user_prompt IS NOT NULL
     ORDER BY prompt_number DESC LIMIT 1`,
    sessionId,
  );
  return turn?.hook_key === null ? turn.started_at : undefined;
}
