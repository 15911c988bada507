import { isDeepStrictEqual } from 'node:util';
import { type Db, openInMemory } from '../db/database.ts';
import { STATE_MIGRATIONS } from '../migrations/index.ts';

/** The table of alerts. It moves into memory while state.db fails, which is when alerts matter most. */
export interface AlertBook {
  use<Result>(work: (db: Db) => Result): Result;
  /** Writes what changed in memory back to state.db, if that works again. */
  save(): void;
  close(): void;
}

type Row = { id: number } & Record<string, unknown>;

const allRows = (db: Db): Row[] => db.all('SELECT * FROM alerts ORDER BY id');

function putRows(db: Db, rows: Row[]): void {
  db.transaction(() => {
    for (const row of rows) {
      const values = Object.keys(row).map((column) => `@${column}`);
      db.run(`INSERT OR REPLACE INTO alerts VALUES (${values.join(', ')})`, row);
    }
  });
}

function copyIntoMemory(state: Db): { db: Db; original: Map<number, Row> } {
  const db = openInMemory(STATE_MIGRATIONS);
  try {
    const lastId = state.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'alerts'")?.seq ?? 0;
    db.run("INSERT INTO sqlite_sequence VALUES ('alerts', ?)", lastId);
    putRows(db, allRows(state));
  } catch {
    // state.db is damaged, so the earlier alerts are out of reach.
  }
  return { db, original: new Map(allRows(db).map((row) => [row.id, row])) };
}

export function openAlertBook(state: Db, isDamaged: boolean): AlertBook {
  let copy = isDamaged ? copyIntoMemory(state) : null;

  function discardCopy(): void {
    copy?.db.close();
    copy = null;
  }

  function save(): void {
    if (!copy) return;
    const { db, original } = copy;
    try {
      // Only what changed, so that the alerts of a session that was deleted meanwhile do not come back.
      const changed = allRows(db).filter((row) => !isDeepStrictEqual(row, original.get(row.id)));
      putRows(state, changed);
      discardCopy();
    } catch {
      // The alerts stay in memory until the next try.
    }
  }

  return {
    use(work) {
      if (copy) return work(copy.db);
      try {
        return work(state);
      } catch {
        copy = copyIntoMemory(state);
        return work(copy.db);
      }
    },
    save,
    close() {
      save();
      discardCopy();
    },
  };
}
