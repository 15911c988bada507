import { statSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { BUSY_TIMEOUT_MS, type Db } from '../db/database.ts';
import { type OwnedTable, ownedTables } from '../db/ownership.ts';
import { moveTombstones, reassignTombstones } from '../db/tombstones.ts';
import { deleteDerivedRevisions } from '../memory/revisions.ts';
import { deleteDerivedSpores, deleteSpore } from '../memory/spores.ts';
import { deleteProject } from '../projects/projects.ts';
import { hasTable } from './backup-check.ts';
import { forgetRunsSince } from './run-retention.ts';

// Rewriting a larger file would keep hooks waiting for more than a second or two.
const LARGEST_REWRITE_BYTES = 200_000_000;
const RETRY_MS = 10;

export function sessionIdsOf(grove: Db, projectId: string | null, limit: number = -1): string[] {
  const where = projectId === null ? '@projectId IS NULL' : 'project_id = @projectId';
  return grove
    .all<{ id: string }>(`SELECT id FROM sessions WHERE ${where} LIMIT @limit`, { projectId, limit })
    .map((row) => row.id);
}

export function attachmentNames(grove: Db, sessionId?: string): string[] {
  const rows =
    sessionId === undefined
      ? grove.all<{ file_name: string }>('SELECT DISTINCT file_name FROM attachments')
      : grove.all<{ file_name: string }>(
          `SELECT DISTINCT file_name FROM prompt_batches JOIN attachments ON prompt_batch_id = prompt_batches.id
           WHERE session_id = ?`,
          sessionId,
        );
  return rows.map((row) => row.file_name);
}

/** The ids under which a fork would repeat the session's prompts. */
export function turnKeys(grove: Db, sessionId: string): string[] {
  return grove
    .all<Record<string, string | null>>(
      'SELECT transcript_key, turn_id FROM prompt_batches WHERE session_id = ?',
      sessionId,
    )
    .flatMap((row) => Object.values(row).filter((key) => key !== null));
}

/** While a project is in two groves, a row may refer to one in the other, and must keep doing so. */
function withoutForeignKeys(db: Db, work: () => void): void {
  db.run('PRAGMA foreign_keys = OFF');
  try {
    db.transaction(work);
  } finally {
    db.run('PRAGMA foreign_keys = ON');
  }
}

/** Copies, waits for the copy to reach the disk, then deletes. What `to` already has of an owner wins. */
function transfer(from: Db, to: Db, owner: OwnedTable['owner'], ids: string[]): void {
  const tables = ownedTables(from).filter((table) => table.owner === owner);
  const copy = (id: string): void => {
    if (owner === 'sessions' && to.get('SELECT 1 FROM main.sessions WHERE id = ?', id)) return;
    for (const { name, columns, ownedBy } of tables) {
      to.run(
        `INSERT ${owner === 'projects' ? 'OR IGNORE' : ''} INTO main."${name}" (${columns})
         SELECT ${columns} FROM leaving."${name}" WHERE ${ownedBy('leaving')}`,
        { id },
      );
    }
  };
  to.run('ATTACH ? AS leaving', from.file);
  to.run('PRAGMA main.synchronous = FULL');
  try {
    withoutForeignKeys(to, () => ids.forEach(copy));
  } finally {
    to.run('PRAGMA main.synchronous = NORMAL');
    to.run('DETACH leaving');
  }
  withoutForeignKeys(from, () => {
    for (const { name, ownedBy } of tables.toReversed()) {
      for (const id of ids) from.run(`DELETE FROM "${name}" WHERE ${ownedBy('main')}`, { id });
    }
  });
}

export function moveSessions(from: Db, to: Db, sessionIds: string[]): void {
  transfer(from, to, 'sessions', sessionIds);
}

/** The rows that belong to the project and to none of its sessions. They go last. */
export function moveProjectRows(from: Db, to: Db, projectId: string): void {
  moveTombstones(from, to, projectId);
  transfer(from, to, 'projects', [projectId]);
}

/** Where both projects have a row with the same key, that of `into` stays. */
export function mergeProjectRows(grove: Db, id: string, into: string): void {
  for (const { name, projectColumns } of ownedTables(grove)) {
    for (const column of projectColumns) {
      grove.run(`UPDATE OR IGNORE "${name}" SET "${column}" = @into WHERE "${column}" = @id`, { id, into });
    }
  }
  reassignTombstones(grove, id, into);
  deleteProject(grove, id);
}

export function mergeListings(state: Db, id: string, into: string): void {
  state.run('INSERT INTO merged_projects SELECT id, root, remote, id FROM projects WHERE id = ?', id);
  for (const table of ['session_routes', 'project_aliases', 'merged_projects', 'alerts', 'spending']) {
    state.run(`UPDATE ${table} SET project_id = @into WHERE project_id = @id`, { id, into });
  }
  reassignTombstones(state, id, into);
  deleteProject(state, id);
}

/** The spores that cite a session, even along with other sessions, except those that the user wrote. */
export function sporesCiting(grove: Db, sessionId: string): number[] {
  return grove
    .all<{ id: number }>(
      "SELECT id FROM spores WHERE author != 'user' AND id IN (SELECT spore_id FROM spore_sources WHERE session_id = ?)",
      sessionId,
    )
    .map((row) => row.id);
}

/** A purge also takes every spore that cites the session, and every skill that was written from one of those. */
export function deleteSession(grove: Db, id: string, purged: boolean): void {
  for (const sporeId of purged ? sporesCiting(grove, id) : []) {
    grove.run('DELETE FROM skills WHERE ? IN (SELECT value FROM json_each(spore_ids))', sporeId);
    deleteSpore(grove, sporeId);
  }
  deleteDerivedSpores(grove, id);
  // A backup keeps the schema that it was made with.
  if (hasTable(grove, 'spore_revisions')) deleteDerivedRevisions(grove, id, purged);
  forgetRunsSince(grove, id);
  grove.run('DELETE FROM sessions WHERE id = ?', id);
}

/** Leaves nothing of deleted rows in the file or its log. `secure_delete` misses copies made when a page was split. */
export function scrub(db: Db): void {
  if (statSync(db.file).size <= LARGEST_REWRITE_BYTES) db.vacuum();
  emptyLog(db, BUSY_TIMEOUT_MS);
}

/**
 * SQLite waits for readers and writers, but gives up at once while another connection is checkpointing. After a large
 * rewrite the daemon's does that at its next commit, so this waits for it, blocking for up to `patienceMs`.
 */
export function emptyLog(db: Db, patienceMs: number): void {
  for (let waited = 0; ; waited += RETRY_MS) {
    const outcome = db.get<{ busy: number; log: number }>('PRAGMA wal_checkpoint(TRUNCATE)');
    if (!outcome?.busy) return;
    // The log has no length when the checkpoint could not begin.
    if (outcome.log !== -1) throw new HyphaError('unavailable', `Another program is reading ${db.file}.`);
    if (waited >= patienceMs) throw new HyphaError('unavailable', `The log of ${db.file} is still being written back.`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
  }
}
