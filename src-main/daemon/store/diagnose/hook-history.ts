import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Db } from '../db/database.ts';

/** Prompts that began a turn after `time`, and that only the transcript told of. */
export function unhookedPromptsAfter(grove: Db, sessionId: string, time: string): number {
  const sql = `SELECT count(*) AS total FROM prompt_batches
    WHERE session_id = ? AND origin = 'human' AND NOT mid_turn AND hook_key IS NULL AND started_at > ?`;
  return grove.get<{ total: number }>(sql, sessionId, time)?.total ?? 0;
}

export function followedSince(state: Db, agent: AgentName): number | undefined {
  return state.get<{ since: number }>('SELECT since FROM followed_agents WHERE agent = ?', agent)?.since;
}
