import type { Db } from '../db/database.ts';

export function hasVerdict(db: Db, sporeId: number, fingerprint: string): boolean {
  const sql = 'SELECT 1 FROM spore_verdicts WHERE spore_id = ? AND fingerprint = ?';
  return db.get(sql, sporeId, fingerprint) !== undefined;
}

export function saveVerdict(db: Db, sporeId: number, fingerprint: string): void {
  db.run('INSERT OR REPLACE INTO spore_verdicts SELECT id, ? FROM spores WHERE id = ?', fingerprint, sporeId);
}
