import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';

/** One working folder of a project: its main checkout, a linked worktree, or a plain folder. */
export interface Tree {
  projectId: string;
  /** Its absolute root, as in `sessions.worktree`. */
  worktree: string;
}

export interface TreeRow {
  head: string | null;
  branch: string | null;
  baseline: string | null;
  coverage: string;
  firstScan: boolean;
}

export interface EntryContent {
  hash: string;
  shapeHash: string;
  size: number;
  language: string | null;
  unparsed: 'binary' | 'huge' | 'slow' | 'malformed' | null;
  stamp: string | null;
}

export type Fingerprint = Pick<EntryContent, 'hash' | 'size' | 'stamp'>;

export const IN_TREE = 'project_id = @projectId AND worktree = @worktree';

export function treeRow(grove: Db, tree: Tree): TreeRow | undefined {
  const row = grove.get<TreeRow>(
    `SELECT head, branch, baseline, coverage, first_scan AS firstScan FROM canopy_trees WHERE ${IN_TREE}`,
    tree,
  );
  return row && { ...row, firstScan: Boolean(row.firstScan) };
}

export function saveTree(grove: Db, tree: Tree, row: TreeRow): void {
  grove.run(
    `INSERT INTO canopy_trees (project_id, worktree, head, branch, baseline, coverage, first_scan)
     VALUES (@projectId, @worktree, @head, @branch, @baseline, @coverage, @firstScan)
     ON CONFLICT DO UPDATE SET
       head = @head, branch = @branch, baseline = @baseline, coverage = @coverage, first_scan = @firstScan`,
    { ...tree, ...row, firstScan: Number(row.firstScan) },
  );
}

/** Deletes up to `limit` of a tree's files, or with none left the tree itself. Returns whether there is more to do. */
export function deleteTreeSlice(grove: Db, tree: Tree, limit: number): boolean {
  return grove.transaction(() => {
    const paths = knownPaths(grove, tree, { folder: '', limit });
    for (const path of paths) {
      grove.run(`DELETE FROM canopy_backlog WHERE ${IN_TREE} AND path = @path`, { ...tree, path });
      deleteEntry(grove, tree, path);
    }
    // What is left of a tree must not pass for all of it.
    grove.run(`UPDATE canopy_trees SET first_scan = 1 WHERE ${IN_TREE}`, tree);
    grove.run(`DELETE FROM settled_trees WHERE ${IN_TREE}`, tree);
    if (paths.length === 0) grove.run(`DELETE FROM canopy_trees WHERE ${IN_TREE}`, tree);
    return paths.length > 0;
  });
}

export function countEntries(grove: Db, tree: Tree): number {
  return grove.get<{ n: number }>(`SELECT count(*) AS n FROM canopy_entries WHERE ${IN_TREE}`, tree)?.n ?? 0;
}

export function malformedManifests(grove: Db, tree: Tree): { path: string; indexedAt: string }[] {
  return grove.all(
    `SELECT path, indexed_at AS indexedAt FROM canopy_entries INDEXED BY canopy_entries_malformed
     WHERE ${IN_TREE} AND unparsed = 'malformed' ORDER BY path`,
    tree,
  );
}

export function fingerprintOf(grove: Db, tree: Tree, path: string): Fingerprint | undefined {
  return grove.get(`SELECT content_hash AS hash, size, stamp FROM canopy_entries WHERE ${IN_TREE} AND path = @path`, {
    ...tree,
    path,
  });
}

/** A page of the indexed or waiting paths below `folder` ('' is the root), in order, from `after` on. */
export function knownPaths(grove: Db, tree: Tree, page: { folder: string; after?: string; limit: number }): string[] {
  const { folder, limit } = page;
  // "0" is the character after "/".
  const [start, end] = folder ? [`${folder}/`, `${folder}0`] : ['', '\u{10FFFF}'];
  const inRange = `${IN_TREE} AND path > @after AND path < @end`;
  return grove
    .all<{ path: string }>(
      `SELECT path FROM canopy_entries WHERE ${inRange} UNION SELECT path FROM canopy_backlog WHERE ${inRange}
       ORDER BY path LIMIT @limit`,
      { ...tree, after: page.after ?? start, end, limit },
    )
    .map((row) => row.path);
}

/** Returns the entry's id, which stays the same when its file changes. */
export function saveEntry(grove: Grove, tree: Tree, path: string, content: EntryContent, at: string): number {
  const id = grove.nextId();
  const saved = grove.get<{ id: number }>(
    `INSERT INTO canopy_entries
       (id, project_id, worktree, path, content_hash, shape_hash, size, language, unparsed, stamp, indexed_at)
     VALUES (@id, @projectId, @worktree, @path, @hash, @shapeHash, @size, @language, @unparsed, @stamp, @at)
     ON CONFLICT (project_id, worktree, path) DO UPDATE SET content_hash = @hash, shape_hash = @shapeHash,
       size = @size, language = @language, unparsed = @unparsed, stamp = @stamp, indexed_at = @at
     RETURNING id`,
    { ...tree, ...content, id, path, at },
  );
  return saved?.id ?? id;
}

export function restampEntry(grove: Db, tree: Tree, path: string, stamp: string | null): void {
  grove.run(`UPDATE canopy_entries SET stamp = @stamp WHERE ${IN_TREE} AND path = @path`, { ...tree, path, stamp });
}

export function deleteEntry(grove: Db, tree: Tree, path: string): void {
  grove.run(`DELETE FROM canopy_entries WHERE ${IN_TREE} AND path = @path`, { ...tree, path });
}

/** For a row of canopy_entries: what was written of this same content, in any worktree of its project. */
export const DESCRIPTION = `(SELECT description FROM canopy_descriptions AS known
  CROSS JOIN canopy_entries AS twin ON twin.id = known.entry_id
  WHERE known.content_hash = canopy_entries.content_hash
    AND twin.project_id = canopy_entries.project_id AND twin.path = canopy_entries.path)`;

/** False if the file no longer has that content. */
export function saveDescription(
  db: Db,
  tree: Tree,
  file: { path: string; content_hash: string; description: string },
): boolean {
  const saved = db.get(
    `INSERT OR REPLACE INTO canopy_descriptions (entry_id, content_hash, description)
     SELECT id, content_hash, @description FROM canopy_entries
     WHERE ${IN_TREE} AND path = @path AND content_hash = @content_hash RETURNING entry_id`,
    { ...tree, ...file },
  );
  return saved !== undefined;
}

/** A name that a file gives to itself or to its folder, such as `npm:left-pad`. */
export interface Declaration {
  name: string;
  /** JSON. */
  detail: string;
}

interface OutlineRows {
  symbols: { name: string; kind: string; parent: string | null; line: number; endLine: number; shapeHash: string }[];
  imports: string[];
  declarations?: Declaration[];
}

/** Unchanged declarations stay linked, so that a new version in a manifest does not resolve every import again. */
function saveDeclarations(grove: Grove, entryId: number, declarations: Declaration[]): void {
  const stored = grove.all<Declaration>('SELECT name, detail FROM canopy_declarations WHERE entry_id = ?', entryId);
  const isStored = ({ name, detail }: Declaration): boolean =>
    stored.some((one) => one.name === name && one.detail === detail);
  if (stored.length === declarations.length && declarations.every(isStored)) return;
  grove.run('DELETE FROM canopy_declarations WHERE entry_id = ?', entryId);
  for (const { name, detail } of declarations) {
    grove.run('INSERT INTO canopy_declarations (entry_id, name, detail) VALUES (?, ?, ?)', entryId, name, detail);
  }
}

/** Replaces an entry's symbols and imports. The imports have no target until they are linked. */
export function saveOutline(grove: Grove, entryId: number, { symbols, imports, declarations = [] }: OutlineRows): void {
  for (const table of ['canopy_symbols', 'canopy_imports', 'canopy_import_keys']) {
    grove.run(`DELETE FROM ${table} WHERE entry_id = ?`, entryId);
  }
  symbols.forEach(({ name, kind, parent, line, endLine, shapeHash }, position) => {
    grove.run(
      `INSERT INTO canopy_symbols (entry_id, position, name, kind, parent, line, end_line, shape_hash)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
      [entryId, position, name, kind, parent, line, endLine, shapeHash],
    );
  });
  for (const specifier of imports) {
    grove.run('INSERT INTO canopy_imports (entry_id, specifier) VALUES (?, ?)', entryId, specifier);
  }
  saveDeclarations(grove, entryId, declarations);
}
