import { createHash } from 'node:crypto';
import type { Db } from '../db/database.ts';
import type { StoredSpore } from './spores.ts';

type Text = Pick<StoredSpore, 'project_id' | 'content'>;

function hashOf({ content }: Text): string {
  const words = content.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [content];
  return createHash('sha256').update(words.join(' ')).digest('hex');
}

export function addForgottenHash(db: Db, projectId: string, hash: string): void {
  db.run('INSERT OR IGNORE INTO forgotten_texts VALUES (?, ?)', projectId, hash);
}

/** Call this before the spore is deleted. */
export function markForgotten(db: Db, spore: StoredSpore): void {
  markTextForgotten(db, spore);
  // Recorded so that an import does not bring the spore back in other words.
  db.run('INSERT OR IGNORE INTO forgotten_texts SELECT project_id, uid FROM spores WHERE id = ?', spore.id);
  db.run(
    `INSERT OR IGNORE INTO forgotten_turns
     SELECT prompt_batch_id FROM spore_sources WHERE spore_id = ? AND prompt_batch_id IS NOT NULL`,
    spore.id,
  );
}

export function isTextForgotten(db: Db, text: Text): boolean {
  const sql = 'SELECT 1 FROM forgotten_texts WHERE project_id = ? AND hash = ?';
  return db.get(sql, text.project_id, hashOf(text)) !== undefined;
}

export function isUidForgotten(db: Db, uid: string): boolean {
  const sql = 'SELECT 1 FROM forgotten_texts WHERE project_id IN (SELECT id FROM projects) AND hash = ?';
  return db.get(sql, uid) !== undefined;
}

/** What a removed skill is known by. */
export function skillText(skill: { project_id: string; name: string; body: string }): Text {
  return { project_id: skill.project_id, content: `skill ${skill.name} ${skill.body}` };
}

export function markTextForgotten(db: Db, text: Text): void {
  addForgottenHash(db, text.project_id, hashOf(text));
}

export function isTurnForgotten(db: Db, batchId: number): boolean {
  return db.get('SELECT 1 FROM forgotten_turns WHERE prompt_batch_id = ?', batchId) !== undefined;
}
