import Sqlite from 'better-sqlite3';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { type Db, wrap } from '../db/database.ts';

/**
 * Throws unless the copy is a sound database that `migrations` can bring up to date. It is left as one file, with
 * its log folded in. Errors call it `name`, because the user never sees the copy.
 */
export function checkCopy(copy: string, name: string, migrations: readonly string[]): void {
  const connection = new Sqlite(copy, { fileMustExist: true });
  let version: number;
  try {
    connection.pragma('journal_mode = DELETE');
    const verdict = connection.pragma('integrity_check(1)', { simple: true }) as string;
    if (verdict !== 'ok') throw new Error(verdict.split('\n').at(-1));
    version = connection.pragma('user_version', { simple: true }) as number;
  } catch (cause) {
    throw new Error(`${name} is damaged (${errorMessage(cause)}).`, { cause });
  } finally {
    connection.close();
  }
  if (version === 0) throw new Error(`${name} is empty, or is not one of Hypha's databases.`);
  if (version > migrations.length) throw new Error(`${name} was written by a newer Hypha. Update Hypha first.`);
}

/** Reads a database as it is, of whatever format, and never changes it. */
export function withReadOnly<Result>(file: string, read: (db: Db) => Result): Result {
  const connection = new Sqlite(file, { readonly: true, fileMustExist: true });
  try {
    return read(wrap(connection));
  } finally {
    connection.close();
  }
}

/** A backup in an older format lacks some tables. */
export function hasTable(db: Db, table: string): boolean {
  return db.get("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", table) !== undefined;
}
