import type { RemarkKind } from '../../../src-shared/operations/sessions.ts';
import type { Db } from './database.ts';
import type { Grove } from './store.ts';

export interface RemarkRow {
  id: number;
  prompt_batch_id: number | null;
  activity_id: number | null;
  kind: RemarkKind;
  at: string;
  text: string;
}

/** False when the session already has it as it is. */
export function saveRemark(grove: Grove, sessionId: string, remark: Omit<RemarkRow, 'id'> & { key: string }): boolean {
  const sql = `INSERT INTO remarks (id, session_id, prompt_batch_id, activity_id, kind, key, at, text)
    VALUES (?, ?, @prompt_batch_id, @activity_id, @kind, @key, @at, @text)
    ON CONFLICT (session_id, key) DO UPDATE SET prompt_batch_id = @prompt_batch_id, kind = @kind, text = @text
    WHERE (prompt_batch_id, kind, text) IS NOT (@prompt_batch_id, @kind, @text)`;
  return grove.run(sql, grove.nextId(), sessionId, remark) > 0;
}

/** Oldest first. */
export function sessionRemarks(db: Db, sessionId: string): RemarkRow[] {
  const sql =
    'SELECT id, prompt_batch_id, activity_id, kind, at, text FROM remarks WHERE session_id = ? ORDER BY at, id';
  return db.all(sql, sessionId);
}

export function remarksOfCall(db: Db, callId: number): (Pick<RemarkRow, 'id' | 'kind' | 'text'> & { key: string })[] {
  return db.all('SELECT id, kind, key, text FROM remarks WHERE activity_id = ? ORDER BY id', callId);
}

export function deleteRemark(db: Db, id: number): void {
  db.run('DELETE FROM remarks WHERE id = ?', id);
}

/** A plan that was stopped with no word stands, until the session puts another in its place. */
export function rejectReplacedPlans(db: Db, sessionId: string): void {
  db.run(
    `UPDATE remarks SET kind = 'rejected_plan' WHERE session_id = @sessionId AND kind = 'plan'
       AND (SELECT refused FROM activities WHERE id = activity_id)
       AND at < (SELECT max(at) FROM remarks WHERE session_id = @sessionId AND kind IN ('plan', 'rejected_plan'))`,
    { sessionId },
  );
}
