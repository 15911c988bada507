import type { Db } from '../db/database.ts';
import { SPORE_NOTE, type SporeNote } from './injections.ts';

export interface PinRow extends SporeNote {
  /** The user wrote it or pinned it, and it is no teammate's. */
  is_users: 0 | 1;
}

const PINS = "FROM spores WHERE project_id = ? AND status = 'active' AND pinned = 1";

/** The user's first, and the newest first among equals. */
export function listPins(db: Db, projectId: string, limit: number): PinRow[] {
  const sql = `SELECT ${SPORE_NOTE}, (author = 'user' OR pinned_by_user) AND teammate IS NULL AS is_users ${PINS}
    ORDER BY is_users DESC, updated_at DESC, id DESC LIMIT ?`;
  return db.all(sql, projectId, limit);
}

export function countPins(db: Db, projectId: string): number {
  return db.get<{ total: number }>(`SELECT count(*) AS total ${PINS}`, projectId)?.total ?? 0;
}

export function projectsWithPins(db: Db): string[] {
  const sql = `SELECT id FROM projects
    WHERE EXISTS (SELECT 1 FROM spores WHERE project_id = projects.id AND status = 'active' AND pinned = 1)`;
  return db.all<{ id: string }>(sql).map((row) => row.id);
}

/** Does nothing to a spore that is not pinned. */
export function markPinnedByUser(db: Db, sporeId: number): void {
  db.run('UPDATE spores SET pinned_by_user = 1 WHERE id = ? AND pinned', sporeId);
}
