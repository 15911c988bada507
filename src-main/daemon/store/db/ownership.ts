import type { Db } from './database.ts';

/** A table whose rows belong to a session or to a project, as its cascading foreign keys say. */
export interface OwnedTable {
  name: string;
  columns: string;
  owner: 'sessions' | 'projects';
  /** The columns that hold a project's id. */
  projectColumns: string[];
  /** The table just below the owner that it descends from, which may be itself. */
  branch: string;
  /**
   * A condition that picks the rows of the owner `@id`, in the database called `schema`. With `only`, a condition on
   * the branch's table, just those that descend from its rows.
   */
  ownedBy(schema: string, only?: string): string;
}

interface ForeignKey {
  parent: string;
  column: string;
  parentColumn: string | null;
  cascades: number;
}

function foreignKeys(db: Db, table: string): ForeignKey[] {
  return db.all(
    `SELECT "table" AS parent, "from" AS column, "to" AS parentColumn,
       on_delete = 'CASCADE' AND count(*) = 1 AND ("notnull" OR pk) AS cascades
     FROM pragma_foreign_key_list(@table) JOIN pragma_table_info(@table) ON name = "from" GROUP BY id`,
    { table },
  );
}

function describe(db: Db, name: string, placed: OwnedTable[]): OwnedTable | undefined {
  const keys = foreignKeys(db, name);
  const columns = db.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', name);
  const table = {
    name,
    columns: columns.map((column) => `"${column.name}"`).join(', '),
    projectColumns: keys.filter((key) => key.parent === 'projects').map((key) => key.column),
  };
  if (name === 'projects' || name === 'sessions')
    return { ...table, owner: name, branch: name, ownedBy: () => 'id = @id' };

  const owning = keys.filter((key) => key.cascades && key.parent !== name);
  const links = placed.flatMap((parent) =>
    owning.filter((key) => key.parent === parent.name).map((key) => ({ key, parent })),
  );
  const link = links.find(({ parent }) => parent.owner === 'sessions') ?? links[0];
  if (!link || links.length < owning.length) return undefined;
  const { key, parent } = link;
  const isBranch = parent.name === parent.owner;
  return {
    ...table,
    owner: parent.owner,
    branch: isBranch ? name : parent.branch,
    ownedBy: (schema, only) =>
      `${isBranch && only ? `${only} AND +` : ''}"${key.column}" IN
       (SELECT "${key.parentColumn ?? 'id'}" FROM ${schema}."${parent.name}" WHERE ${parent.ownedBy(schema, only)})`,
  };
}

/**
 * Every table of a grove, parents first. Move, merge and delete work from this, so they cover a table as soon as it
 * exists. Virtual tables and those of the word index are left to the triggers that feed them. Tombstones have no
 * owner, since they outlive it.
 */
export function ownedTables(db: Db): OwnedTable[] {
  const waiting = new Set(
    db
      .all<{ name: string }>(
        `SELECT name FROM pragma_table_list
         WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'search_*'
           AND name NOT GLOB 'sync_*' AND name != 'tombstones'`,
      )
      .map((row) => row.name),
  );
  const placed: OwnedTable[] = [];
  while (waiting.size > 0) {
    const ready = [...waiting].flatMap((name) => describe(db, name, placed) ?? []);
    if (ready.length === 0) {
      const names = [...waiting].join(', ');
      throw new Error(`No NOT NULL column with ON DELETE CASCADE leads from ${names} to a session or a project.`);
    }
    for (const table of ready) waiting.delete(table.name);
    placed.push(...ready);
  }
  return placed;
}
