import { closeSync, existsSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { ensureFolder, errorCode, PRIVATE_FILE, removeFile } from '../../../base/files.ts';

/**
 * One connection, with its prepared statements cached. SQLite plans an ordered query again whenever a value that it
 * compares with an index is bound, which takes 5 to 60 µs. Statements that run for each event write `+?`, which hides
 * the value from the planner.
 */
export interface Db {
  file: string;
  get<Row>(sql: string, ...params: unknown[]): Row | undefined;
  all<Row>(sql: string, ...params: unknown[]): Row[];
  /** Returns how many rows changed. */
  run(sql: string, ...params: unknown[]): number;
  /** Inside another transaction this is a savepoint. */
  transaction<Result>(work: () => Result): Result;
  /** Gives this connection's SQL a function of at most one argument. */
  define(name: string, implementation: (value: unknown) => unknown): void;
  /** Writes the file anew, with no free pages. It blocks, for a time that grows with the file. */
  vacuum(): void;
  close(): void;
}

interface DatabaseOptions {
  file: string;
  /** SQL scripts. The first is version 1. A released one never changes. */
  migrations: readonly string[];
  /** Where to copy the database before it leaves `version`. */
  backupFile(version: number): string;
}

// A wait blocks the daemon's thread, so give up well inside a hook's deadline; the spool keeps the event.
export const BUSY_TIMEOUT_MS = 250;
// Most tool calls then fit in one page, and a commit still writes little.
const PAGE_BYTES = 8192;
// Each checkpoint syncs the disk twice on the daemon's thread, so they should be rare.
const CHECKPOINT_BYTES = 32 * 1024 * 1024;

export function openDatabase(options: DatabaseOptions): Db {
  const { file } = options;
  const isNew = !existsSync(file);
  let connection: Sqlite.Database | undefined;
  try {
    const version = checkedVersion(options);
    ensureFolder(dirname(file));
    createPrivately(file);
    connection = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
    connection.pragma(`page_size = ${PAGE_BYTES}`);
    // Lets free pages go back to the disk a few at a time. It can be chosen only for a new file.
    if (version === 0) connection.pragma('auto_vacuum = INCREMENTAL');
    connection.pragma('journal_mode = WAL');
    connection.pragma(`wal_autocheckpoint = ${CHECKPOINT_BYTES / PAGE_BYTES}`);
    connection.pragma(`journal_size_limit = ${CHECKPOINT_BYTES}`);
    connection.pragma('synchronous = NORMAL');
    connection.pragma('foreign_keys = ON');
    // A statement that fires triggers keeps a journal of its own, which would otherwise spill to a temporary file.
    connection.pragma('temp_store = MEMORY');
    // Always on: text that an update leaves in a free page would outlive its session's deletion.
    connection.pragma('secure_delete = ON');
    migrate(connection, version, options);
    return wrap(connection);
  } catch (error) {
    connection?.close();
    // An empty file would later be taken for one that has lost its content.
    if (isNew && existsSync(file)) rmSync(file);
    if (error instanceof HyphaError) throw error;
    throw new HyphaError('unavailable', `Cannot open ${file}: ${errorMessage(error)}`, { cause: error });
  }
}

/** An empty database of the latest version. */
export function openInMemory(migrations: readonly string[]): Db {
  const connection = new Sqlite(':memory:');
  for (const script of migrations) connection.exec(script);
  return wrap(connection);
}

/** Whether another connection keeps writers out at this moment. It does not wait. */
export function isWriteLocked(file: string): boolean {
  let probe: Sqlite.Database | undefined;
  try {
    probe = new Sqlite(file, { fileMustExist: true, timeout: 0 });
    probe.exec('BEGIN IMMEDIATE; ROLLBACK');
    return false;
  } catch (error) {
    return errorCode(error)?.startsWith('SQLITE_BUSY') ?? false;
  } finally {
    probe?.close();
  }
}

/** Looks through a read-only connection, which cannot checkpoint, so that a newer file stays as it is. */
function checkedVersion({ file, migrations }: DatabaseOptions): number {
  if (!existsSync(file)) return 0;
  const probe = new Sqlite(file, { readonly: true, timeout: BUSY_TIMEOUT_MS });
  try {
    const version = probe.pragma('user_version', { simple: true }) as number;
    if (version <= migrations.length) {
      // Damage to the schema shows here too, before anything can be written.
      probe.prepare('SELECT 1 FROM sqlite_schema').get();
      return version;
    }
    throw new HyphaError(
      'unavailable',
      `${file} was written by a newer Hypha (format ${version}; this one reads up to ${migrations.length}). ` +
        'It has been left untouched. Update Hypha to open it.',
    );
  } finally {
    probe.close();
  }
}

/** SQLite gives its journal files the database's mode. Never reopen an existing one: closing it drops our locks. */
function createPrivately(file: string): void {
  if (!existsSync(file)) closeSync(openSync(file, 'a', PRIVATE_FILE));
}

function migrate(connection: Sqlite.Database, from: number, { migrations, backupFile }: DatabaseOptions): void {
  if (from > 0 && from < migrations.length) {
    const backup = backupFile(from);
    ensureFolder(dirname(backup));
    // A failed migration may have left this backup. SQLite would refuse to overwrite it, and so hide the real error.
    removeFile(backup);
    createPrivately(backup);
    connection.prepare('VACUUM INTO ?').run(backup);
  }
  migrations.slice(from).forEach((script, index) => {
    connection.transaction(() => {
      connection.exec(script);
      connection.pragma(`user_version = ${from + index + 1}`);
    })();
  });
}

export function wrap(connection: Sqlite.Database): Db {
  const statements = new Map<string, Sqlite.Statement>();
  const inTransaction = connection.transaction((work: () => unknown) => work());

  function prepared(sql: string): Sqlite.Statement {
    const cached = statements.get(sql);
    if (cached) return cached;
    const statement = connection.prepare(sql);
    statements.set(sql, statement);
    return statement;
  }

  return {
    file: connection.name,
    get: <Row>(sql: string, ...params: unknown[]) => prepared(sql).get(...params) as Row | undefined,
    all: <Row>(sql: string, ...params: unknown[]) => prepared(sql).all(...params) as Row[],
    run: (sql, ...params) => prepared(sql).run(...params).changes,
    transaction: <Result>(work: () => Result) => inTransaction.immediate(work) as Result,
    define: (name, implementation) => void connection.function(name, { varargs: true }, implementation),
    vacuum() {
      // VACUUM's temporary copy is as large as the database, so it must not be in memory.
      connection.pragma('temp_store = FILE');
      try {
        connection.exec('VACUUM');
      } finally {
        connection.pragma('temp_store = MEMORY');
      }
    },
    close: () => connection.close(),
  };
}

/** A connection of its own, which migrates nothing. The caller closes it. */
export function openForReading(file: string): Db {
  return wrap(new Sqlite(file, { readonly: true }));
}
