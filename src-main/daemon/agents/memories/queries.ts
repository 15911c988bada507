// Another memory tool's database. It is opened read-only, and may be written to meanwhile.
import { openForeignSnapshot } from '../foreign-database.ts';
import type { Fields } from '../values.ts';

export interface ToolDatabase {
  /** Empty when there is no such table. */
  columns(table: string): Set<string>;
  /** In the order they were written. None when there is no such table. */
  rows(table: string): Iterable<Fields>;
}

// Each page is a statement of its own, so no read holds up the tool's writes.
const PAGE_ROWS = 500;

export function withToolDatabase<Result>(file: string, read: (database: ToolDatabase) => Result): Result {
  const db = openForeignSnapshot(file);
  const columns = (table: string): Set<string> =>
    new Set(db.prepare<[string], string>('SELECT name FROM pragma_table_info(?)').pluck().all(table));

  function* rows(table: string): Generator<Fields> {
    if (columns(table).size === 0) return;
    const page = db.prepare<[unknown], Fields>(
      `SELECT rowid AS row_id, * FROM "${table}" WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_ROWS}`,
    );
    for (let found = page.all(-Infinity); found.length > 0; found = page.all(found.at(-1)?.row_id)) yield* found;
  }

  try {
    return read({ columns, rows });
  } finally {
    db.close();
  }
}
