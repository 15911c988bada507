import type { Db } from '../db/database.ts';
import { firstIdAt } from '../db/row-ids.ts';

// Shorter output takes less room than the rest of its row.
const SHORTEST_PRUNED_BYTES = 200;
// A slice of either size takes some milliseconds.
const ROWS_PER_SLICE = 500;
const BYTES_PER_SLICE = 1_000_000;

// A failure's output is what search finds errors in, and what fixes and handoffs quote.
const IS_PRUNABLE = `success IS NOT 0 AND octet_length(output) >= ${SHORTEST_PRUNED_BYTES}`;

interface OutputSlice {
  ids: number[];
  /** The last id that was looked at. */
  through: number;
}

/** The next calls after the id `after` that were stored before `time` and have output to lose. Null at the end. */
export function outputSlice(grove: Db, after: number, time: number): OutputSlice | null {
  const rows = grove.all<{ id: number; bytes: number }>(
    `SELECT id, iif(${IS_PRUNABLE}, octet_length(output), 0) AS bytes FROM activities
     WHERE id > ? AND id < ? ORDER BY id LIMIT ${ROWS_PER_SLICE}`,
    after,
    firstIdAt(time),
  );
  const slice: OutputSlice = { ids: [], through: after };
  let room = BYTES_PER_SLICE;
  for (const { id, bytes } of rows) {
    if (room <= 0) break;
    if (bytes > 0) slice.ids.push(id);
    slice.through = id;
    room -= bytes;
  }
  return rows.length > 0 ? slice : null;
}

export function pruneOutputs(grove: Db, ids: number[]): number {
  // Setting the id makes SQLite delete each row and insert it again. Only then does it merge the emptied pages.
  return grove.run(
    'UPDATE activities SET id = id, output = NULL, output_pruned = 1 WHERE id IN (SELECT value FROM json_each(?))',
    JSON.stringify(ids),
  );
}

function deleteSome(db: Db, table: string, condition: string, value: unknown): number {
  const ids = db.all<{ id: number }>(`SELECT id FROM ${table} WHERE ${condition} LIMIT ${ROWS_PER_SLICE}`, value);
  if (ids.length === 0) return 0;
  const list = JSON.stringify(ids.map(({ id }) => id));
  return db.run(`DELETE FROM ${table} WHERE id IN (SELECT value FROM json_each(?))`, list);
}

/** A session that is still going on keeps them all, so that it is told nothing twice. */
export function deleteSomeInjections(grove: Db, before: string): number {
  return deleteSome(grove, 'injections', 'session_id IN (SELECT id FROM sessions WHERE last_event_at < ?)', before);
}

export function deleteSomeResolvedAlerts(state: Db, before: string): number {
  return deleteSome(state, 'alerts', 'resolved_at < ?', before);
}

export function deleteSomeSpending(state: Db, beforeDay: string): number {
  return deleteSome(state, 'spending', 'day < ?', beforeDay);
}

export function wasOverBy(grove: Db, sessionId: string, time: string): boolean {
  const sql = "SELECT 1 FROM sessions WHERE id = ? AND status = 'completed' AND last_event_at <= ?";
  return grove.get(sql, sessionId, time) !== undefined;
}

// 2 MB, or fewer pages where a long list of free ones makes each slow to move.
const PAGES_PER_SLICE = 256;
const LONGEST_SLICE_MS = 15;
const INDEX_PAGES_PER_SLICE = 64;

const freePages = (db: Db): number => db.get<{ freelist_count: number }>('PRAGMA freelist_count')?.freelist_count ?? 0;
const changes = (db: Db): number => db.get<{ total: number }>('SELECT total_changes() AS total')?.total ?? 0;

/** Copies the log into the file, waiting for nobody. False while a reader still needs a part of it. */
export function checkpoint(db: Db): boolean {
  const result = db.get<{ busy: number; log: number; checkpointed: number }>('PRAGMA wal_checkpoint(PASSIVE)');
  return result?.busy === 0 && result.log === result.checkpointed;
}

/** False while a reader still needs a part of the log. */
export function emptyLog(db: Db): boolean {
  return checkpoint(db) && db.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy === 0;
}

/** Takes some free pages off the end of the file, which shrinks at the next checkpoint. False when there are none. */
export function releaseSomePages(db: Db): boolean {
  const before = freePages(db);
  if (before === 0) return false;
  const deadline = performance.now() + LONGEST_SLICE_MS;
  db.transaction(() => {
    let left = Math.min(before, PAGES_PER_SLICE);
    do db.run('PRAGMA incremental_vacuum(1)');
    while (--left > 0 && performance.now() < deadline);
  });
  return freePages(db) < before;
}

/** Goes on merging the word index's segments; with `all`, begins to merge them into one. False when it is done. */
export function mergeSomeSegments(grove: Db, all: boolean): boolean {
  const before = changes(grove);
  const pages = all ? -INDEX_PAGES_PER_SLICE : INDEX_PAGES_PER_SLICE;
  grove.run(`INSERT INTO search_index (search_index, rank) VALUES ('merge', ${pages})`);
  // The command itself counts as one change.
  return changes(grove) - before > 1;
}
