import { existsSync, readFileSync, statSync } from 'node:fs';
import Sqlite from 'better-sqlite3';

// Only a commit, a checkpoint or a recovery keeps a reader out, and all are brief.
const BUSY_TIMEOUT_MS = 2000;
// In bytes. Opening a copy takes twice its size in memory.
const LARGEST_COPY = 128 * 1024 * 1024;
// Two bytes of SQLite's header say how a database is journalled. One in memory cannot have a write-ahead log.
const JOURNAL_MODE = { start: 18, end: 20, rollback: 1, wal: 2 };

/** Opens another program's database read-only. That program may write to it meanwhile. */
export function openForeignDatabase(file: string): Sqlite.Database {
  return new Sqlite(file, { readonly: true, fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
}

/**
 * For a database that is read whole. Even a read-only connection makes `-wal` and `-shm` files beside one that its
 * program has closed, and cannot remove them, so a closed one is read from a copy in memory.
 */
export function openForeignSnapshot(file: string): Sqlite.Database {
  const isClosed = (): boolean => !existsSync(`${file}-wal`);
  const { size, mtimeMs } = statSync(file);
  if (size > LARGEST_COPY || !isClosed()) return openForeignDatabase(file);
  const bytes = readFileSync(file);
  const { start, end, rollback, wal } = JOURNAL_MODE;
  const isUntouched = isClosed() && statSync(file).mtimeMs === mtimeMs;
  if (bytes[start] !== wal || !isUntouched) return openForeignDatabase(file);
  return new Sqlite(bytes.fill(rollback, start, end), { readonly: true });
}
