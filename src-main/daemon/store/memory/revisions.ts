// A spore's past and its possible future: what it was before each edit, and the changes that are proposed to it.
import type { Proposal, Revision } from '../../../../src-shared/operations/spores.ts';
import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';

export interface StoredRevision extends Revision {
  /** It lost to an edit that was made on another machine. */
  lost: boolean;
}

/** The latest first. */
export function historyOf(db: Db, sporeId: number): StoredRevision[] {
  const sql = `SELECT id, editor, edited_at, author, type, files, content, lost FROM spore_revisions
    WHERE spore_id = ? ORDER BY edited_at DESC, id DESC`;
  return db
    .all<Omit<Revision, 'files'> & { files: string; lost: 0 | 1 }>(sql, sporeId)
    .map((row) => ({ ...row, files: JSON.parse(row.files), lost: row.lost === 1 }));
}

export const revisionsOf = (db: Db, sporeId: number): Revision[] =>
  historyOf(db, sporeId).map(({ lost: _, ...revision }) => revision);

export function addRevision(grove: Grove, sporeId: number, revision: Omit<Revision, 'id'> & { lost?: boolean }): void {
  const { editor, edited_at, author, type, files, content, lost = false } = revision;
  grove.run(
    `INSERT INTO spore_revisions (id, spore_id, editor, edited_at, author, type, files, content, lost)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[grove.nextId(), sporeId, editor, edited_at, author, type, JSON.stringify(files), content, Number(lost)],
  );
}

/** Deletes the earlier texts that were made of a session. Only a purge takes those that an agent wrote in it. */
export function deleteDerivedRevisions(db: Db, sessionId: string, purged: boolean): void {
  db.run(
    `DELETE FROM spore_revisions WHERE author != 'user' AND (? OR author != 'agent')
       AND spore_id IN (SELECT spore_id FROM spore_sources WHERE session_id = ?)`,
    Number(purged),
    sessionId,
  );
}

/** Whether the user wrote, edited or pinned the spore. */
export function isUsers(db: Db, sporeId: number): boolean {
  const sql = `SELECT 1 FROM spores WHERE id = ? AND (author = 'user' OR pinned_by_user OR EXISTS (
    SELECT 1 FROM spore_revisions r WHERE spore_id = spores.id AND 'user' IN (r.editor, r.author)))`;
  return db.get(sql, sporeId) !== undefined;
}

type ProposalRow = Omit<Proposal, 'files' | 'symbols' | 'unpin'> & { files: string; symbols: string; unpin: 0 | 1 };

/** The oldest first. */
function proposalsWhere(db: Db, condition: string, value: string | number | null): Proposal[] {
  const sql = `SELECT * FROM spore_proposals WHERE ${condition} ORDER BY id`;
  return db
    .all<ProposalRow>(sql, { value })
    .map((row) => ({ ...row, files: JSON.parse(row.files), symbols: JSON.parse(row.symbols), unpin: row.unpin === 1 }));
}

export const proposalById = (db: Db, id: number): Proposal | undefined => proposalsWhere(db, 'id = @value', id)[0];

export const proposalsFor = (db: Db, sporeId: number): Proposal[] => proposalsWhere(db, 'spore_id = @value', sporeId);

/** With no project, those of the whole grove. */
export const listProposals = (db: Db, projectId: string | null): Proposal[] =>
  proposalsWhere(db, '@value IS NULL OR (SELECT project_id FROM spores WHERE id = spore_id) = @value', projectId);

export function insertProposal(grove: Grove, proposal: Omit<Proposal, 'id'>): number {
  const id = grove.nextId();
  const { files, symbols, unpin } = proposal;
  grove.run(
    `INSERT INTO spore_proposals (id, spore_id, session_id, action, author, created_at, unpin, type, files, symbols, content)
     VALUES (@id, @spore_id, @session_id, @action, @author, @created_at, @unpin, @type, @files, @symbols, @content)`,
    { ...proposal, id, unpin: Number(unpin), files: JSON.stringify(files), symbols: JSON.stringify(symbols) },
  );
  return id;
}

export function deleteProposal(db: Db, id: number): void {
  db.run('DELETE FROM spore_proposals WHERE id = ?', id);
}
