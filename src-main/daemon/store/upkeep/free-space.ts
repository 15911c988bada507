import type { Db } from '../db/database.ts';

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
