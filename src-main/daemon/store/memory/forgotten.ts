import { hash as digest } from 'node:crypto';
import type { Db } from '../db/database.ts';
import type { StoredSpore } from './spores.ts';

type Text = Pick<StoredSpore, 'project_id' | 'content'>;

// Quotes, the marks that end a clause, and a hyphen between words. Every other sign may carry meaning, as in `C++`.
const PROSE_MARKS = /["'`‘’“”]|(?<=\S)[.,;:!?]+(?=["'`’”]*(\s|$))|(?<=\p{L})-(?=\p{L})/gu;

/** The same for texts that differ only in case, spacing or the punctuation of prose. */
function hashOf({ content }: Text): string {
  const tokens = content
    .toLowerCase()
    .replace(PROSE_MARKS, ' ')
    .match(/[\p{L}\p{N}]+|\S/gu);
  // As JSON, so that it never equals another text's hash of words.
  return digest('sha256', JSON.stringify(tokens ?? content));
}

/** What version 0.1.0 stored. It ignores signs, and cannot be made anew, since the text is gone. */
function hashOfWords({ content }: Text): string {
  const words = content.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [content];
  return digest('sha256', words.join(' '));
}

/** An export lists forgotten spores' uids among the hashes of texts, which are longer. */
export const isSporeUid = (hash: string): boolean => hash.length === 32;

export function sporeUid(db: Db, id: number): string {
  return (db.get('SELECT uid FROM spores WHERE id = ?', id) as { uid: string }).uid;
}

export function addForgottenHash(db: Db, projectId: string, hash: string): void {
  db.run('INSERT OR IGNORE INTO forgotten_texts VALUES (?, ?)', projectId, hash);
}

/** No task distils the spore's turns again. Call this before the spore is deleted. */
export function closeSourceTurns(db: Db, sporeId: number): void {
  db.run(
    `INSERT OR IGNORE INTO forgotten_turns
     SELECT prompt_batch_id FROM spore_sources WHERE spore_id = ? AND prompt_batch_id IS NOT NULL`,
    sporeId,
  );
}

export function isTextForgotten(db: Db, text: Text): boolean {
  const sql = 'SELECT 1 FROM forgotten_texts WHERE project_id = ? AND hash IN (?, ?)';
  return db.get(sql, text.project_id, hashOf(text), hashOfWords(text)) !== undefined;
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
