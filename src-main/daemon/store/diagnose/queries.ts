import type { AgentName } from '../../../../src-shared/agents.ts';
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

/** Prompts that began a turn after `time`, and that only the transcript told of. */
export function unhookedPromptsAfter(grove: Db, sessionId: string, time: string): number {
  const sql = `SELECT count(*) AS total FROM prompt_batches
    WHERE session_id = ? AND origin = 'human' AND NOT mid_turn AND hook_key IS NULL AND started_at > ?`;
  return grove.get<{ total: number }>(sql, sessionId, time)?.total ?? 0;
}

export function followedSince(state: Db, agent: AgentName): number | undefined {
  return state.get<{ since: number }>('SELECT since FROM followed_agents WHERE agent = ?', agent)?.since;
}
