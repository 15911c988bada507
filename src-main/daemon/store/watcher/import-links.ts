import type { Db } from '../db/database.ts';
import { IN_TREE, type Tree } from './canopy.ts';

export interface StoredImport {
  entryId: number;
  /** The path of the importing file. */
  path: string;
  specifier: string;
}

export interface DeclaringFile {
  path: string;
  detail: string;
}

// Each CROSS JOIN pins the order, or SQLite may walk the whole tree's entries for one key.
const IMPORTS_BY_KEY = `SELECT id AS entryId, path, specifier
  FROM canopy_import_keys CROSS JOIN canopy_entries ON id = entry_id WHERE ${IN_TREE}`;
// Sorts after every character of a path.
const LAST_CHARACTER = '\u{10ffff}';

export const prefixRange = (prefix: string): { from: string; to: string } => ({
  from: prefix,
  to: prefix + LAST_CHARACTER,
});

export function entryIdAt(db: Db, { projectId, worktree }: Tree, path: string): number | undefined {
  const sql = 'SELECT id FROM canopy_entries WHERE project_id = ? AND worktree = ? AND path = ?';
  return db.get<{ id: number }>(sql, projectId, worktree, path)?.id;
}

/** Steps over each subfolder with one look-up. `folder` is empty or ends with a slash. */
export function filesDirectlyIn(db: Db, tree: Tree, folder: string): string[] {
  const sql = `SELECT path FROM canopy_entries WHERE ${IN_TREE} AND path > @from AND path < @to ORDER BY path LIMIT 1`;
  const files: string[] = [];
  for (let { from, to } = prefixRange(folder); ; ) {
    const path = db.get<{ path: string }>(sql, { ...tree, from, to })?.path;
    if (path === undefined) return files;
    const slash = path.indexOf('/', folder.length);
    if (slash < 0) files.push(path);
    from = slash < 0 ? path : prefixRange(path.slice(0, slash + 1)).to;
  }
}

export function filesDeclaring(db: Db, tree: Tree, name: string): DeclaringFile[] {
  return db.all(
    `SELECT path, detail FROM canopy_declarations CROSS JOIN canopy_entries ON id = entry_id
     WHERE name = @name AND ${IN_TREE} ORDER BY path`,
    { ...tree, name },
  );
}

export function declarationsOf(db: Db, entryId: number): { name: string; linked: 0 | 1 }[] {
  return db.all('SELECT name, linked FROM canopy_declarations WHERE entry_id = ?', entryId);
}

export function markDeclarationsLinked(db: Db, entryId: number): void {
  db.run('UPDATE canopy_declarations SET linked = 1 WHERE entry_id = ?', entryId);
}

export function specifiersOf(db: Db, entryId: number): string[] {
  return db
    .all<{ specifier: string }>('SELECT DISTINCT specifier FROM canopy_imports WHERE entry_id = ?', entryId)
    .map((row) => row.specifier);
}

export function importsWithKey(db: Db, tree: Tree, key: string): StoredImport[] {
  return db.all(`${IMPORTS_BY_KEY} AND key = @key`, { ...tree, key });
}

export function importsWithKeyPrefix(db: Db, tree: Tree, prefix: string): StoredImport[] {
  return db.all(`${IMPORTS_BY_KEY} AND key >= @from AND key < @to`, { ...tree, ...prefixRange(prefix) });
}

/** Writes only what differs, since most imports that are resolved again come out the same. */
function setValues(db: Db, table: string, column: string, one: StoredImport, values: (string | null)[]): void {
  const owner = [one.entryId, one.specifier];
  const where = 'WHERE entry_id = ? AND specifier = ?';
  const missing = new Set(values);
  for (const { value } of db.all<{ value: string | null }>(`SELECT ${column} AS value FROM ${table} ${where}`, owner)) {
    if (!missing.delete(value)) db.run(`DELETE FROM ${table} ${where} AND ${column} IS ?`, owner, value);
  }
  for (const value of missing) {
    db.run(`INSERT INTO ${table} (entry_id, specifier, ${column}) VALUES (?, ?, ?)`, owner, value);
  }
}

export function saveLink(db: Db, one: StoredImport, targets: string[], keys: string[]): void {
  setValues(db, 'canopy_imports', 'target', one, targets.length > 0 ? targets : [null]);
  setValues(db, 'canopy_import_keys', 'key', one, keys);
}
