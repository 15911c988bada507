import Sqlite from 'better-sqlite3';
import { type Db, wrap } from '../db/database.ts';
import { ownedTables } from '../db/ownership.ts';
import { type SkillRow, skillUid } from '../memory/skills.ts';
import { deleteSpore, type StoredSpore } from '../memory/spores.ts';
import type { Doomed } from '../privacy/purges.ts';
import { deleteProject, forgetProject, forgetSession } from '../projects/projects.ts';
import { hasTable } from './backup-check.ts';
import { deleteDocument, deleteSession, sporesCiting } from './relocation.ts';
import { mergeSomeSegments } from './retention.ts';
import { forgetRunningRuns, forgetRunsQuoting } from './run-retention.ts';
import { pause } from './wipe.ts';

/** What a database holds of the things that are purged. */
export interface Holdings {
  /** By table. */
  rows: Record<string, number>;
  transcripts: string[];
  /** Columns that hold the string, and that Hypha could not work without. */
  vital: string[];
}

interface TextTable {
  name: string;
  hasRowid: boolean;
  columns: string[];
}

// The daemon may be writing, and only the job thread waits.
const BUSY_TIMEOUT_MS = 5000;
// Few enough that a hook gets its turn well within its own wait for the lock.
const ROWS_PER_TRANSACTION = 20;
const AMONG = 'IN (SELECT value FROM json_each(?))';
// Ids, times, states, the folders of projects, and what keeps withheld things out.
const VITAL_COLUMN =
  /^(id|root|worktree|grove|agent|status|state|kind|type|origin|author|action|source|marker|settings)$|_(id|at)$/;
const INDEXED_SOURCES: Record<string, string> = {
  spores: 'spore',
  prompt_batches: 'batch',
  remarks: 'remark',
  activities: 'activity',
};

/** Opens a database of any version as it is, with `purged(text)` as a function of its SQL. */
export function withDatabase<Result>(file: string, purged: (text: string) => string, work: (db: Db) => Result): Result {
  const connection = new Sqlite(file, { fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
  try {
    connection.pragma('foreign_keys = ON');
    connection.pragma('secure_delete = ON');
    connection.pragma('temp_store = MEMORY');
    connection.function('purged', (value: unknown) => (typeof value === 'string' ? purged(value) : value));
    return work(wrap(connection));
  } finally {
    connection.close();
  }
}

/** From the schema, so that a table is covered as soon as it exists. The word index is derived, and is made anew. */
export function textTables(db: Db): TextTable[] {
  const tables = db.all<{ name: string; wr: number }>(
    `SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table'
       AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'search_*' AND name NOT IN ('purged_strings', 'grove_purges')`,
  );
  return tables.map(({ name, wr }) => ({
    name,
    hasRowid: !wr,
    columns: db
      .all<{ name: string }>(
        "SELECT name FROM pragma_table_info(?) WHERE type NOT IN ('INTEGER', 'REAL', 'BLOB')",
        name,
      )
      .map((column) => column.name),
  }));
}

const holdsString = (columns: string[]): string =>
  columns.map((column) => `"${column}" != purged("${column}")`).join(' OR ') || 'FALSE';

function transcriptsOf(grove: Db, sessionIds: string[]): string[] {
  if (!hasTable(grove, 'transcripts')) return [];
  const ids = JSON.stringify(sessionIds);
  const sql = `SELECT path FROM transcripts WHERE session_id ${AMONG}
    UNION SELECT transcript_path FROM sessions WHERE id ${AMONG} AND transcript_path IS NOT NULL`;
  return grove.all<{ path: string }>(sql, ids, ids).map((row) => row.path);
}

export function surveyStrings(db: Db): Holdings {
  const rows: Holdings['rows'] = {};
  const vital: string[] = [];
  const sessionIds = new Set<string>();
  for (const { name, columns } of textTables(db)) {
    const vitalColumn = columns
      .filter((column) => VITAL_COLUMN.test(column))
      .map((column) => `iif(${holdsString([column])}, '${name}.${column}', NULL)`);
    const found = db.all<{ session: string | null; vital: string | null }>(
      `SELECT ${columns.includes('session_id') ? 'session_id' : 'NULL'} AS session,
         coalesce(${[...vitalColumn, 'NULL', 'NULL'].join(', ')}) AS vital
       FROM "${name}" WHERE ${holdsString(columns)}`,
    );
    if (found.length > 0) rows[name] = found.length;
    for (const { session } of found) if (session) sessionIds.add(session);
    vital.push(...new Set(found.flatMap((row) => row.vital ?? [])));
  }
  return { rows, vital, transcripts: transcriptsOf(db, [...sessionIds]) };
}

/** A changed row loses its words at once. The triggers have queued it to be indexed again, and dropped its vector. */
export function rebuildWordIndex(grove: Db, changed: Map<string, number[]>): void {
  grove.transaction(() => {
    // The daemon may have been indexing a row's old text as it changed.
    for (const [table, source] of Object.entries(INDEXED_SOURCES)) {
      grove.run(
        `INSERT OR IGNORE INTO search_queue SELECT source, value FROM search_progress, json_each(?)
         WHERE source = ? AND value <= last_id`,
        JSON.stringify(changed.get(table) ?? []),
        source,
      );
    }
  });
  const outdated = grove.all<{ id: number }>(
    'SELECT id FROM search_documents WHERE (source, source_id) IN (SELECT * FROM search_queue)',
  );
  while (outdated.length > 0) {
    grove.transaction(() => {
      for (const { id } of outdated.splice(-ROWS_PER_TRANSACTION)) deleteDocument(grove, id);
    });
    pause();
  }
  rewriteSegments(grove);
}

/** FTS5 keeps the starts of erased words as the keys of its pages, until a merge writes those pages anew. */
function rewriteSegments(grove: Db): void {
  const isMerging = grove.transaction(() => {
    const document = grove.get('SELECT id, terms FROM search_documents LIMIT 1');
    if (!document) grove.run("INSERT INTO search_index (search_index) VALUES ('rebuild')");
    else {
      // A lone segment is not merged, so one document is written again, as a second.
      grove.run("INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', @id, @terms)", document);
      grove.run('INSERT INTO search_index (rowid, terms) VALUES (@id, @terms)', document);
    }
    return document !== undefined;
  });
  for (let all = true; isMerging && mergeSomeSegments(grove, all); all = false) pause();
}

/** Returns whether any row held a string. */
export function removeStrings(db: Db): boolean {
  // What a run has read is in its conversation, and would be written again.
  if (hasTable(db, 'task_runs')) db.transaction(() => forgetRunningRuns(db));
  const changed = new Map<string, number[]>();
  let changes = 0;
  for (const table of textTables(db)) {
    const columns = table.columns.filter((column) => !VITAL_COLUMN.test(column));
    const assignments = columns.map((column) => `"${column}" = purged("${column}")`).join(', ');
    const update = `UPDATE OR REPLACE "${table.name}" SET ${assignments}`;
    const holding = `WHERE ${holdsString(columns)}`;
    const key = table.hasRowid ? 'rowid' : '0';
    const ids = db.all<{ id: number }>(`SELECT ${key} AS id FROM "${table.name}" ${holding}`).map((row) => row.id);
    changed.set(table.name, ids);
    changes += ids.length;
    if (!table.hasRowid && ids.length > 0) db.run(`${update} ${holding}`);
    for (let from = 0; table.hasRowid && from < ids.length; from += ROWS_PER_TRANSACTION) {
      db.run(`${update} WHERE rowid ${AMONG}`, JSON.stringify(ids.slice(from, from + ROWS_PER_TRANSACTION)));
      pause();
    }
  }
  if (hasTable(db, 'search_index')) rebuildWordIndex(db, changed);
  return changes > 0;
}

/** The sessions of a grove or of state.db that are doomed themselves, or through their project. */
function doomedSessions(db: Db, { sessions, projects }: Doomed): string[] {
  const [table, id] = hasTable(db, 'sessions') ? ['sessions', 'id'] : ['session_routes', 'session_id'];
  if (!hasTable(db, table)) return [];
  const sql = `SELECT ${id} AS id FROM ${table} WHERE ${id} ${AMONG} OR project_id ${AMONG}`;
  return db.all<{ id: string }>(sql, JSON.stringify(sessions), JSON.stringify(projects)).map((row) => row.id);
}

export function surveyOwners(db: Db, doomed: Doomed): Holdings {
  const rows: Holdings['rows'] = {};
  if (!hasTable(db, 'sessions')) return { rows, transcripts: [], vital: [] };
  const sessions = doomedSessions(db, doomed);
  for (const { name, owner, ownedBy } of ownedTables(db)) {
    const sql = `SELECT count(*) AS count FROM "${name}" WHERE ${ownedBy('main')}`;
    const counts = (owner === 'sessions' ? sessions : doomed.projects).map((id) =>
      db.get<{ count: number }>(sql, { id }),
    );
    const count = counts.reduce((sum, row) => sum + (row?.count ?? 0), 0);
    if (count > 0) rows[name] = count;
  }
  const spores = new Set(hasTable(db, 'spores') ? sessions.flatMap((id) => sporesCiting(db, id)) : []);
  if (spores.size > 0) rows.spores ??= spores.size;
  return { rows, transcripts: transcriptsOf(db, sessions), vital: [] };
}

/** From a grove or from state.db. Returns whether it had any of them. */
export function removeOwners(db: Db, doomed: Doomed, isPurged: (sessionId: string) => boolean): boolean {
  const isGrove = hasTable(db, 'sessions');
  if (!isGrove && !hasTable(db, 'session_routes')) return false;
  const sessions = doomedSessions(db, doomed);
  const projects = db.all<{ id: string }>(`SELECT id FROM projects WHERE id ${AMONG}`, JSON.stringify(doomed.projects));
  db.transaction(() => {
    for (const id of sessions) isGrove ? deleteSession(db, id, isPurged(id)) : forgetSession(db, id);
    for (const { id } of projects) isGrove ? deleteProject(db, id) : forgetProject(db, id);
  });
  if (hasTable(db, 'search_index')) rebuildWordIndex(db, new Map());
  return sessions.length + projects.length > 0;
}

/** Removes spores, rules and skills by their lasting ids. Returns whether there were any. */
export function removeMemories(db: Db, uids: string[]): boolean {
  if (uids.length === 0 || !hasTable(db, 'spores')) return false;
  const named = new Set(uids);
  const spores = db.all<{ id: number }>(`SELECT id FROM spores WHERE uid ${AMONG}`, JSON.stringify(uids));
  const allSkills = hasTable(db, 'skills') ? db.all<SkillRow>('SELECT * FROM skills') : [];
  const skills = allSkills.filter((skill) => named.has(skillUid(skill)));
  if (spores.length + skills.length === 0) return false;
  db.transaction(() => {
    for (const { id } of skills) db.run('DELETE FROM skills WHERE id = ?', id);
    for (const { id } of spores) {
      const spore = db.get<Pick<StoredSpore, 'project_id' | 'content'>>('SELECT * FROM spores WHERE id = ?', id);
      if (spore && hasTable(db, 'run_items')) forgetRunsQuoting(db, spore);
      deleteSpore(db, id);
    }
  });
  if (hasTable(db, 'search_index')) rebuildWordIndex(db, new Map());
  return true;
}

/** Removes resolved alerts whose text names a purged session or project. An open alert stays, since its fault does. */
export function removePastAlerts(db: Db, mentionsOwner: (json: string) => boolean): boolean {
  if (!hasTable(db, 'alerts')) return false;
  const ids = db
    .all<{ id: number }>(
      `SELECT id, key, message, evidence, suggested_action, project_id, session_id, file_path FROM alerts
       WHERE resolved_at IS NOT NULL`,
    )
    .filter(({ id: _, ...alert }) => mentionsOwner(JSON.stringify(Object.values(alert))))
    .map(({ id }) => id);
  return db.run(`DELETE FROM alerts WHERE id ${AMONG}`, JSON.stringify(ids)) > 0;
}

/** Points the rows of an attachment to the file that takes its place, or removes them if none does. */
export function replaceAttachment(grove: Db, name: string, by: { fileName: string; bytes: number } | null): void {
  if (!by) grove.run('DELETE FROM attachments WHERE file_name = ?', name);
  else
    grove.run(
      'UPDATE OR REPLACE attachments SET file_name = ?, bytes = ? WHERE file_name = ?',
      by.fileName,
      by.bytes,
      name,
    );
}
