import type { Db } from './database.ts';
import type { Call } from './digests.ts';
import type { SporeNote } from './injections.ts';

const SPORE_NOTES = `SELECT id, type, pinned, content, updated_at FROM spores WHERE project_id = ? AND status = 'active'`;

export function hasFixes(db: Db, projectId: string): boolean {
  return db.get('SELECT 1 FROM spores WHERE project_id = ? AND error_signature IS NOT NULL', projectId) !== undefined;
}

/** The latest first. */
export function fixesFor(db: Db, projectId: string, signature: string): SporeNote[] {
  return db.all(`${SPORE_NOTES} AND error_signature = ? ORDER BY +updated_at DESC`, projectId, signature);
}

export function answeredErrors(db: Db, projectId: string): { signature: string; content: string }[] {
  const sql = `SELECT error_signature AS signature, content FROM spores
    WHERE project_id = ? AND error_signature IS NOT NULL AND +status = 'active'`;
  return db.all(sql, projectId);
}

export function unsiftedSessions(db: Db): string[] {
  return db.all<{ id: string }>('SELECT id FROM sessions WHERE unsifted = 1').map((row) => row.id);
}

export function markSifted(db: Db, sessionId: string): void {
  db.run('UPDATE sessions SET unsifted = 0 WHERE id = ?', sessionId);
}

/** Commands and edits, in order, from the session's first failed command on. */
export function workSinceFailure(db: Db, sessionId: string): Call[] {
  return db.all(
    `SELECT id, prompt_batch_id, tool_name, action, summary, success, started_at AS at
     FROM activities WHERE session_id = @sessionId AND (action = 'shell' OR action = 'edit' AND success IS NOT 0)
       AND started_at >= (SELECT min(started_at) FROM activities INDEXED BY activities_failed
         WHERE session_id = @sessionId AND action = 'shell' AND success = 0)
     ORDER BY started_at, id`,
    { sessionId },
  );
}

export function isInFix(db: Db, callId: number): boolean {
  return db.get('SELECT 1 FROM fix_calls WHERE activity_id = ?', callId) !== undefined;
}

export function markInFix(db: Db, callId: number): void {
  db.run('INSERT OR IGNORE INTO fix_calls (activity_id) VALUES (?)', callId);
}
