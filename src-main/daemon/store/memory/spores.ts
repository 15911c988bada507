import type { MemorySource } from '../../../../src-shared/memory-sources.ts';
import { PERSONAL_PROJECT } from '../../../../src-shared/operations/groves.ts';
import type { ListedStatus, Spore } from '../../../../src-shared/operations/spores.ts';
import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';
import { hideTwins, revealTwins, twinsOf } from './twins.ts';

/** Freshness depends on the worktree that asks, so it is not stored. */
export type StoredSpore = Omit<Spore, 'anchors' | 'freshness' | 'warning' | 'fresh_in'>;

export interface SporeSource {
  session_id: string;
  prompt_batch_id: number | null;
}

export interface NewSpore extends Pick<Spore, 'project_id' | 'type' | 'author' | 'pinned' | 'content'> {
  error_signature: string | null;
  stay?: boolean;
  at: string;
}

export interface SporeFilter {
  project_id?: string;
  status: ListedStatus;
  type?: Spore['type'];
  /** About any of these, or about code that has moved into one. */
  files?: string[];
  source?: MemorySource;
  /** Routine observations are listed by themselves, or not at all. */
  routine?: boolean;
}

type SporeRow = Omit<StoredSpore, 'pinned' | 'stay' | 'personal' | 'imported' | 'files' | 'sources'> & {
  pinned: 0 | 1;
  stay: 0 | 1;
  imported: string | null;
  files: string;
  sources: string;
};

/** SQL: a row's `SporeOrigin`, as JSON. */
export const ORIGIN = `iif(imported_from IS NULL, NULL, json_object('source', imported_from, 'path', imported_path,
  'line', imported_line, 'routine', json(iif(routine, 'true', 'false'))))`;

const SELECT = `SELECT id, project_id, type, status, content, pinned, author, teammate, stay, superseded_by,
    created_at, updated_at, ${ORIGIN} AS imported,
    (SELECT name FROM projects WHERE id = project_id) AS project_name,
    (SELECT count(*) FROM spore_revisions WHERE spore_id = spores.id) AS edits,
    (SELECT json_group_array(path) FROM spore_files WHERE spore_id = spores.id) AS files,
    (SELECT json_group_array(
         json_object('session_id', s.id, 'prompt_number', b.prompt_number, 'agent', s.agent) ORDER BY source.id)
       FROM spore_sources source JOIN sessions s ON s.id = source.session_id
         LEFT JOIN prompt_batches b ON b.id = source.prompt_batch_id
       WHERE spore_id = spores.id) AS sources
  FROM spores`;

function toSpore(row: SporeRow): StoredSpore {
  return {
    ...row,
    personal: row.project_id === PERSONAL_PROJECT,
    pinned: row.pinned === 1,
    stay: row.stay === 1,
    imported: JSON.parse(row.imported ?? 'null'),
    files: JSON.parse(row.files),
    sources: JSON.parse(row.sources),
  };
}

function where({ project_id, status, type, files, source, routine }: SporeFilter): string {
  const conditions = [
    status === 'inactive' ? "status != 'active' AND type != 'rule'" : 'status = @status',
    project_id && 'project_id = @project_id',
    type && 'type = @type',
    source && 'imported_from = @source',
    routine ? 'routine' : 'NOT routine',
    files &&
      `id IN (SELECT spore_id FROM spore_files WHERE path IN (SELECT value FROM json_each(@files))
         UNION SELECT spore_id FROM anchor_places JOIN spore_anchors ON spore_anchors.id = anchor_id
           WHERE path IN (SELECT value FROM json_each(@files)))`,
  ];
  return `WHERE ${conditions.filter(Boolean).join(' AND ')}`;
}

const valuesOf = (filter: SporeFilter): object => ({ ...filter, files: JSON.stringify(filter.files ?? []) });

/** Never a rule, so that nothing that changes spores can reach one. */
export function sporeById(db: Db, id: number): StoredSpore | undefined {
  const row = db.get<SporeRow>(`${SELECT} WHERE id = ? AND type != 'rule'`, id);
  return row && toSpore(row);
}

export function sporeWithUid(db: Db, uid: string): number | undefined {
  return db.get<{ id: number }>('SELECT id FROM spores WHERE uid = ?', uid)?.id;
}

/** Pinned ones first, then the newest. A limit of -1 is none. */
export function listSpores(db: Db, filter: SporeFilter, limit: number): StoredSpore[] {
  const order = 'ORDER BY pinned DESC, updated_at DESC, id DESC';
  const sql = `${SELECT} WHERE id IN (SELECT id FROM spores ${where(filter)} ${order} LIMIT @limit) ${order}`;
  return db.all<SporeRow>(sql, { ...valuesOf(filter), limit }).map(toSpore);
}

export function countSpores(db: Db, filter: SporeFilter): number {
  const sql = `SELECT count(*) AS total FROM spores ${where(filter)}`;
  return db.get<{ total: number }>(sql, valuesOf(filter))?.total ?? 0;
}

export function userSporeTotals(db: Db): { project_id: string; total: number }[] {
  return db.all("SELECT project_id, count(*) AS total FROM spores WHERE author = 'user' GROUP BY project_id");
}

/** An active one, if there is one. */
export function sporeWithText(db: Db, projectId: string, content: string): StoredSpore | undefined {
  const sql = `${SELECT} WHERE project_id = ? AND content = ? AND type != 'rule' ORDER BY status != 'active' LIMIT 1`;
  const row = db.get<SporeRow>(sql, projectId, content);
  return row && toSpore(row);
}

export function sporeProject(db: Db, id: number): string | undefined {
  return db.get<{ project_id: string }>('SELECT project_id FROM spores WHERE id = ?', id)?.project_id;
}

export function projectRoot(db: Db, projectId: string): string {
  return db.get<{ root: string }>('SELECT root FROM projects WHERE id = ?', projectId)?.root ?? '';
}

export function errorSignatureOf(db: Db, id: number): string | null {
  return (
    db.get<{ value: string | null }>('SELECT error_signature AS value FROM spores WHERE id = ?', id)?.value ?? null
  );
}

export function adoptErrorSignature(db: Db, id: number, signature: string | null): void {
  db.run('UPDATE spores SET error_signature = ? WHERE id = ? AND error_signature IS NULL', signature, id);
}

export function insertSpore(grove: Grove, spore: NewSpore): number {
  const id = grove.nextId();
  grove.run(
    `INSERT INTO spores (id, project_id, type, author, pinned, stay, error_signature, created_at, updated_at, content)
     VALUES (@id, @project_id, @type, @author, @pinned, @stay, @error_signature, @at, @at, @content)`,
    { ...spore, id, pinned: Number(spore.pinned), stay: Number(spore.stay ?? false) },
  );
  return id;
}

export function updateSpore(db: Db, spore: Pick<Spore, 'id' | 'type' | 'pinned' | 'content' | 'updated_at'>): void {
  const values = { ...spore, pinned: Number(spore.pinned) };
  db.run('UPDATE spores SET type = @type, pinned = @pinned, updated_at = @updated_at WHERE id = @id', values);
  // A statement of its own, because writing the text has it indexed and embedded again.
  db.run('UPDATE spores SET content = @content WHERE id = @id AND content != @content', values);
}

export function renewUid(db: Db, id: number): void {
  db.run('UPDATE spores SET uid = lower(hex(randomblob(16))) WHERE id = ?', id);
}

export function setStay(db: Db, id: number, stay: boolean): void {
  db.run('UPDATE spores SET stay = @stay WHERE id = @id AND stay != @stay', { id, stay: Number(stay) });
}

export function addFiles(db: Db, id: number, files: string[]): void {
  for (const path of files) db.run('INSERT OR IGNORE INTO spore_files (spore_id, path) VALUES (?, ?)', id, path);
}

export function replaceFiles(db: Db, id: number, files: string[]): void {
  db.run('DELETE FROM spore_files WHERE spore_id = ?', id);
  addFiles(db, id, files);
}

export function addSource(grove: Grove, sporeId: number, source: SporeSource): void {
  grove.run(
    `INSERT INTO spore_sources (id, spore_id, session_id, prompt_batch_id)
     SELECT @id, @sporeId, @session_id, @prompt_batch_id WHERE NOT EXISTS (SELECT 1 FROM spore_sources
       WHERE spore_id = @sporeId AND session_id = @session_id AND prompt_batch_id IS @prompt_batch_id)`,
    { ...source, id: grove.nextId(), sporeId },
  );
}

export function sourcesOf(db: Db, sporeId: number): SporeSource[] {
  return db.all('SELECT session_id, prompt_batch_id FROM spore_sources WHERE spore_id = ? ORDER BY id', sporeId);
}

export function markOverturned(db: Db, sporeId: number, batchIds: number[]): void {
  for (const id of batchIds) db.run('INSERT OR IGNORE INTO overturned_turns VALUES (?, ?)', id, sporeId);
}

/** The session's turns whose spores were replaced by one that owes nothing to the session. */
export function contradictedTurns(db: Db, sessionId: string): (number | null)[] {
  const sql = `SELECT prompt_batch_id AS id FROM spore_sources JOIN spores ON spores.id = spore_id
    WHERE session_id = @sessionId AND superseded_by IS NOT NULL
      AND NOT EXISTS (SELECT 1 FROM spore_sources WHERE spore_id = spores.superseded_by AND session_id = @sessionId)`;
  return db.all<{ id: number | null }>(sql, { sessionId }).map(({ id }) => id);
}

/** For a text that was written on this machine. */
export function setAuthor(db: Db, id: number, author: Spore['author']): void {
  db.run('UPDATE spores SET author = ?, teammate = NULL WHERE id = ?', author, id);
}

/** The latest turn of the session named, or with none named, of the project's only active session on this machine. */
export function currentTurn(db: Db, projectId: string, sessionId: string | undefined): SporeSource | undefined {
  const turns = db.all<SporeSource>(
    `SELECT id AS session_id, (SELECT id FROM prompt_batches WHERE session_id = sessions.id
         ORDER BY prompt_number DESC LIMIT 1) AS prompt_batch_id
     FROM sessions WHERE project_id = @projectId AND ${sessionId ? 'id = @sessionId' : "status = 'active' AND machine IS NULL"}
     LIMIT 2`,
    { projectId, sessionId },
  );
  return turns.length === 1 ? turns[0] : undefined;
}

/** A superseded spore can only be forgotten, so other proposals for it lapse. */
export function markSuperseded(db: Db, id: number, by: number | null, at: string): void {
  db.run("DELETE FROM spore_proposals WHERE spore_id = ? AND action != 'forget'", id);
  db.run(
    "UPDATE spores SET status = 'superseded', pinned = 0, superseded_by = ?, updated_at = ? WHERE id = ?",
    by,
    at,
    id,
  );
}

/** The spores that it had superseded stay superseded, and point to its own successor. A twin takes its place. */
export function deleteSpore(db: Db, id: number): void {
  const [twin] = twinsOf(db, id);
  if (twin) revealTwins(db, twin);
  db.run(
    `UPDATE spores SET superseded_by = nullif((SELECT superseded_by FROM spores WHERE id = @id), id)
     WHERE superseded_by = @id`,
    { id },
  );
  db.run('DELETE FROM spores WHERE id = ?', id);
  if (twin) hideTwins(db, twin);
}

/** Deletes the spores that Hypha or a task made of this session, unless another session gave the very same one. */
export function deleteDerivedSpores(db: Db, sessionId: string): void {
  const derived = db.all<{ id: number }>(
    `SELECT id FROM spores WHERE author IN ('hypha', 'task')
       AND id IN (SELECT spore_id FROM spore_sources WHERE session_id = @sessionId)
       AND NOT EXISTS (SELECT 1 FROM spore_sources WHERE spore_id = spores.id AND session_id != @sessionId)`,
    { sessionId },
  );
  for (const { id } of derived) deleteSpore(db, id);
}
