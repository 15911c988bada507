import { RAN_ELSEWHERE } from '../capture/conversation.ts';
import type { Db } from '../db/database.ts';

/** Which of a project's sessions a task may read. */
export interface Gate {
  projectId: string;
  settledBefore: string;
}

// Older work is a backlog, whether it is from before a provider was set or from a long outage, and the user is asked.
const RECENT = "strftime('%Y-%m-%dT%H:%M:%fZ', @settledBefore, '-7 days')";

/** SQL: the end hook of the session `s` has come, and its transcript has been read since. */
export const HAS_ENDED = '(s.end_hook_at IS NOT NULL AND s.end_hook_at IS s.ended_at AND NOT s.unmined)';

/** SQL conditions on the session `s`. They take a `Gate`. */
export const IS_SETTLED = `s.project_id = @projectId AND NOT ${RAN_ELSEWHERE}
  AND (s.last_event_at <= @settledBefore OR ${HAS_ENDED})`;
export const IS_OPEN = `(s.open_to_tasks OR (s.source != 'imported' AND s.last_event_at >= ${RECENT}))`;

interface GatedSession {
  session_id: string;
  agent: string;
  title: string | null;
  summary: string | null;
  branch: string | null;
  last_event_at: string;
  turns: number;
}

export function passesGate(db: Db, gate: Gate, id: string): boolean {
  const sql = `SELECT 1 FROM sessions s WHERE id = @id AND ${IS_SETTLED} AND ${IS_OPEN}`;
  return db.get(sql, { ...gate, id }) !== undefined;
}

/** The latest first. */
export function sessionsPassing(db: Db, gate: Gate): string[] {
  const sql = `SELECT id FROM sessions s WHERE ${IS_SETTLED} AND ${IS_OPEN} ORDER BY last_event_at DESC`;
  return db.all<{ id: string }>(sql, gate).map((row) => row.id);
}

export function gatedSession(db: Db, id: string): GatedSession {
  return db.get(
    `SELECT id AS session_id, agent, title, summary, branch, last_event_at,
       (SELECT count(*) FROM prompt_batches WHERE session_id = sessions.id) AS turns
     FROM sessions WHERE id = ?`,
    id,
  ) as GatedSession;
}

export interface BacklogSession {
  id: string;
  turns: number;
  /** The length of its prompts and answers, each counted up to the most that a task is given. */
  characters: number;
  calls: number;
}

/** The settled sessions that tasks may read only once the user agrees. */
export function sessionsAwaitingConsent(db: Db, gate: Gate, longestText: number): BacklogSession[] {
  return db.all(
    `SELECT s.id, count(*) AS turns, (SELECT count(*) FROM activities WHERE session_id = s.id) AS calls,
       total(min(octet_length(user_prompt), @longestText)) + total(min(octet_length(response), @longestText))
         AS characters
     FROM sessions s JOIN prompt_batches ON session_id = s.id WHERE ${IS_SETTLED} AND NOT ${IS_OPEN} GROUP BY s.id`,
    { ...gate, longestText },
  );
}

export function openToTasks(db: Db, sessionIds: string[]): void {
  const sql =
    'UPDATE sessions SET open_to_tasks = 1 WHERE id IN (SELECT value FROM json_each(?)) AND NOT open_to_tasks';
  db.run(sql, JSON.stringify(sessionIds));
}
