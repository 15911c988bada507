import type { Hit } from '../../../../src-shared/operations/search.ts';
import { IS_OWN_CALL } from '../capture/own-calls.ts';
import type { Db } from '../db/database.ts';

export type Kind = Hit['kind'];

/** In the order in which they are indexed: what is recalled most comes first. */
export const SOURCES = ['spore', 'batch', 'remark', 'activity'] as const;
export type Source = (typeof SOURCES)[number];

export const SOURCE_OF: Record<Kind, Source> = {
  prompt: 'batch',
  answer: 'batch',
  summary: 'batch',
  tool_call: 'activity',
  error: 'activity',
  spore: 'spore',
  observation: 'spore',
  correction: 'remark',
  decision: 'remark',
  plan: 'remark',
  compaction: 'remark',
};

// A document's id is its shelf's times this, plus its number there, so a shelf is one range of ids.
export const SHELF_SIZE = 2 ** 32;

/** A row's text, under the kinds of document that it gives. */
export type SourceRow = {
  id: number;
  project_id: string;
  session_id: string | null;
  /** What a call to `git commit` printed. */
  commit_output?: string | null;
} & {
  [K in Kind]?: string | null;
};

export interface NewDocument {
  row: SourceRow;
  kind: Kind;
  terms: string[];
}

/** The rows that one step of indexing deals with. */
export interface Slice {
  source: Source;
  rows: SourceRow[];
  /** Whether they came from the queue, and so may have documents already. */
  queued: boolean;
  /** Whether more may follow. */
  full: boolean;
}

/** SQL: a table whose `value` is each file of a row of `activities`. */
export const FILES_OF_CALL = 'json_each(coalesce(file_paths, json_array(file_path)))';
const IN_SESSION = 'CROSS JOIN sessions ON sessions.id = item.session_id';
const READ: Record<Source, string> = {
  spore: `SELECT item.id, project_id, NULL AS session_id, iif(status = 'active' AND NOT routine, content, NULL) AS spore,
      iif(status = 'active' AND routine, content, NULL) AS observation
    FROM spores AS item`,
  batch: `SELECT item.id, project_id, session_id, iif(origin = 'system', NULL, user_prompt) AS prompt, response AS answer,
      iif(summary IS NOT NULL AND item.id = (SELECT min(id) FROM prompt_batches WHERE session_id = item.session_id),
        title || ': ' || summary, NULL) AS summary
    FROM prompt_batches AS item ${IN_SESSION}`,
  remark: `SELECT item.id, project_id, session_id, iif(kind = 'correction', text, NULL) AS correction,
      iif(kind = 'decision', text, NULL) AS decision, iif(kind IN ('plan', 'rejected_plan'), text, NULL) AS plan,
      iif(kind = 'compaction', text, NULL) AS compaction
    FROM remarks AS item ${IN_SESSION}`,
  activity: `SELECT item.id, project_id, session_id, iif(success = 0 AND NOT refused AND NOT ${IS_OWN_CALL}, output, NULL) AS error,
      iif(${IS_OWN_CALL}, NULL,
        concat_ws(' ', tool_name, item.summary, (SELECT group_concat(value, ' ') FROM ${FILES_OF_CALL}
          WHERE NOT instr(item.summary, value)))) AS tool_call,
      iif(action = 'shell' AND input GLOB '*git*commit*', output, NULL) AS commit_output
    FROM activities AS item ${IN_SESSION}`,
};
const AMONG_IDS = 'IN (SELECT value FROM json_each(?))';

export function sourceRows(db: Db, source: Source, ids: number[]): SourceRow[] {
  return db.all(`${READ[source]} WHERE item.id ${AMONG_IDS} ORDER BY item.id`, JSON.stringify(ids));
}

/** Rows that have changed or arrived from another grove since they were passed. */
export function changedSlice(db: Db, source: Source, limit: number): Slice {
  const ids = db
    .all<{ id: number }>('SELECT source_id AS id FROM search_queue WHERE source = ? ORDER BY 1 LIMIT +?', source, limit)
    .map(({ id }) => id);
  const rows = ids.length > 0 ? sourceRows(db, source, ids) : [];
  // All of them have been deleted since.
  if (ids.length > 0 && rows.length === 0) dequeue(db, source, Math.max(...ids));
  return { source, rows, queued: true, full: ids.length === limit };
}

export function addedSlice(db: Db, source: Source, limit: number): Slice {
  const rows = db.all<SourceRow>(
    `${READ[source]} WHERE item.id > (SELECT last_id FROM search_progress WHERE source = ?) ORDER BY item.id LIMIT +?`,
    source,
    limit,
  );
  return { source, rows, queued: false, full: rows.length === limit };
}

function dequeue(db: Db, source: Source, lastId: number): void {
  db.run('DELETE FROM search_queue WHERE source = ? AND source_id <= ?', source, lastId);
}

/** Removes the rows' documents that are out of date, and returns the new ones that are not there already. */
function dropOutdated(db: Db, { source, rows }: Slice, documents: NewDocument[]): NewDocument[] {
  const missing = new Map(documents.map((document) => [`${document.kind} ${document.row.id}`, document]));
  const stored = db.all<{ id: number; key: string; project_id: string; terms: string }>(
    `SELECT document.id, kind || ' ' || source_id AS key, project_id, terms
     FROM search_documents AS document JOIN search_shelves AS shelf ON shelf.id = document.id >> 32
     WHERE source = ? AND source_id ${AMONG_IDS}`,
    source,
    JSON.stringify(rows.map((row) => row.id)),
  );
  const outdated = stored.filter(({ key, project_id, terms }) => {
    const fresh = missing.get(key);
    return !(fresh?.row.project_id === project_id && fresh.terms.join(' ') === terms && missing.delete(key));
  });
  db.run(`DELETE FROM search_documents WHERE id ${AMONG_IDS}`, JSON.stringify(outdated.map(({ id }) => id)));
  return [...missing.values()];
}

/** Counts documents of one project and kind onto their shelf, and returns the first of their ids. */
function shelve(db: Db, documents: NewDocument[]): number {
  const [{ row, kind }] = documents as [NewDocument];
  const shelf = db.get(
    `INSERT INTO search_shelves (project_id, kind, documents, length, issued) VALUES (?, ?, @count, @length, @count)
     ON CONFLICT DO UPDATE SET documents = documents + @count, length = length + @length, issued = issued + @count
     RETURNING id, issued`,
    row.project_id,
    kind,
    { count: documents.length, length: documents.reduce((sum, { terms }) => sum + terms.length, 0) },
  ) as { id: number; issued: number };
  return shelf.id * SHELF_SIZE + shelf.issued - documents.length;
}

function addDocuments(db: Db, source: Source, documents: NewDocument[]): void {
  // FTS5 writes a new segment whenever ids go down, or another statement opens a savepoint.
  const shelves = [...Map.groupBy(documents, ({ row, kind }) => `${kind} ${row.project_id}`).values()]
    .map((members) => ({ members, firstId: shelve(db, members) }))
    .sort((a, b) => a.firstId - b.firstId);
  for (const { members, firstId } of shelves) {
    for (const [index, { row, terms }] of members.entries()) {
      const values = [firstId + index, source, row.id, row.session_id, terms.length, terms.join(' ')];
      db.run('INSERT INTO search_documents VALUES (?, ?, ?, ?, ?, ?)', ...values);
    }
  }
  db.run(
    `INSERT INTO search_index (rowid, terms) SELECT document.id, terms FROM json_each(?) AS range
     CROSS JOIN search_documents AS document ON document.id BETWEEN range.value ->> 0 AND range.value ->> 1`,
    JSON.stringify(shelves.map(({ members, firstId }) => [firstId, firstId + members.length - 1])),
  );
}

/** Makes `documents` the documents of the slice's rows. The slice may have been cut short at its end. */
export function saveSlice(db: Db, slice: Slice, documents: NewDocument[]): void {
  const last = slice.rows.at(-1);
  if (!last) return;
  db.transaction(() => {
    if (slice.queued) dequeue(db, slice.source, last.id);
    else db.run('UPDATE search_progress SET last_id = ? WHERE source = ?', last.id, slice.source);
    addDocuments(db, slice.source, slice.queued ? dropOutdated(db, slice, documents) : documents);
  });
}
