import Sqlite from 'better-sqlite3';

// Only a commit, a checkpoint or a recovery keeps a reader out, and all are brief.
const BUSY_TIMEOUT_MS = 2000;

/** Opens another program's database read-only. That program may write to it meanwhile. */
export function openForeignDatabase(file: string): Sqlite.Database {
  return new Sqlite(file, { readonly: true, fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
}
