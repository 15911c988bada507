import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { listFolder } from '../../../src-main/base/files.ts';

type Row = Record<string, unknown>;
export type Contents = Record<string, Row[]>;

// Hypha builds these anew from the other tables or from the user's code, so a migration may empty or drop them.
// canopy_descriptions is not among them: a model was paid to write it.
const DERIVED_TABLES =
  /^(search_.+|canopy_(?!descriptions$).+|.+_vectors|(settled|insight)_trees|(anchor|recent)_changes|commits|commit_files|failure_lines)$/;

/** The paths of a home's databases, relative to it. */
export const databasesOf = (home: string) => [
  'state.db',
  ...listFolder(join(home, 'groves')).map((grove) => join('groves', grove, 'hypha.db')),
];

export function withDatabase<Result>(file: string, work: (db: Sqlite.Database) => Result) {
  const db = new Sqlite(file, { fileMustExist: true });
  try {
    return work(db);
  } finally {
    db.close();
  }
}

export function contentsOf(db: Sqlite.Database): Contents {
  const names = db
    .prepare(`SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'`)
    .pluck()
    .all();
  return Object.fromEntries(names.sort().map((name) => [name, db.prepare(`SELECT * FROM "${name}"`).all()]));
}

// The column whose value is a tombstone's id, in the tables that held deletions before there were tombstones.
const TOMBSTONE_IDS: Record<string, string> = {
  withheld: 'session_id',
  withheld_turns: 'key',
  deleted_projects: 'id',
  deleted_origins: 'hash',
  forgotten_texts: 'hash',
};

/** What a database held `before` and holds no longer, derived tables aside. */
export function lossesIn(db: Sqlite.Database, before: Contents): string[] {
  const after = contentsOf(db);
  const tombstones = new Set(after.tombstones?.map(({ id }) => id));
  const losses = Object.entries(before)
    .map(([table, rows]) => [table, rows.filter((row) => !tombstones.has(row[TOMBSTONE_IDS[table]]))] as const)
    .filter(([table, rows]) => rows.length > 0 && !DERIVED_TABLES.test(table))
    .flatMap(([table, rows]) => {
      if (!after[table]) return [`${table} is gone`];
      const valuesOf = (row: Row) => JSON.stringify(Object.keys(rows[0]).map((column) => [row[column], column in row]));
      const kept = new Set(after[table].map(valuesOf));
      return rows.every((row) => kept.has(valuesOf(row))) ? [] : [`${table} has lost rows or values`];
    });
  const orphans = (db.pragma('foreign_key_check') as Row[]).map(({ table }) => `${table} refers to a missing row`);
  const verdict = String(db.pragma('integrity_check', { simple: true }));
  return [...losses, ...orphans, ...(verdict === 'ok' ? [] : [verdict])];
}

/**
 * Gives a made-up row to each empty table, so that a later migration meets data there too. `given` has the values
 * that a column's type does not suggest. Returns the tables' names.
 */
export function fillEmptyTables(db: Sqlite.Database, time: string, given: Record<string, Row>) {
  const empty = Object.entries(contentsOf(db)).flatMap(([table, rows]) => (rows.length === 0 ? [table] : []));
  const lastRow = (table: string) => (db.prepare(`SELECT * FROM "${table}"`).all() as Row[]).at(-1);

  function madeUp({ name, type }: Row) {
    if (type === 'BLOB') return Buffer.alloc(16, 1);
    if (type !== 'TEXT') return 1;
    return /(^|_)at$|^since$/.test(String(name)) ? time : 'sample';
  }

  function fill(table: string): Row {
    const existing = lastRow(table);
    if (existing) return existing;
    const columns = (db.pragma(`table_info("${table}")`) as Row[]).filter((column) => column.notnull || column.pk);
    const keys = db.pragma(`foreign_key_list("${table}")`) as Record<string, string>[];
    const values = columns
      .filter((column) => column.dflt_value === null)
      .map((column) => {
        const key = keys.find(({ from }) => from === column.name);
        return [column.name, key ? fill(key.table)[key.to ?? 'id'] : madeUp(column)];
      });
    const row = { ...Object.fromEntries(values), ...given[table] };
    const names = Object.keys(row);
    try {
      db.prepare(`INSERT INTO "${table}" ("${names.join('", "')}") VALUES (@${names.join(', @')})`).run(row);
    } catch (cause) {
      throw new Error(`Cannot make up a row of ${table}. Give its values in record.ts, or use it in the day.`, {
        cause,
      });
    }
    return row;
  }

  for (const table of empty) fill(table);
  return empty;
}
