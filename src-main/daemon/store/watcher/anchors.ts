import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';
import { IN_TREE, type Tree } from './canopy.ts';

/** A symbol, or with no name a whole file. */
export interface Address {
  path: string;
  name: string | null;
  parent: string | null;
}

export interface Shaped extends Address {
  shape: string;
}

/** What the code is recognised by after a rename or a move. */
interface Likeness {
  shape: string;
  sketch: number[];
  /** The stamp and the content hash of its file on the disk. */
  stamp: string;
  hash: string;
  /** When it was first seen here with this shape, in milliseconds of the file system's time. */
  seenAt: number;
  /** The file's other symbols, and the files that held a namesake. None can be this code after a rename. */
  neighbours: string[];
  copies: string[];
}

export interface Place extends Address {
  likeness: Likeness;
}

export interface NewAnchor {
  named: boolean;
  shapes: string[];
  /** For a whole file, the shapes of its symbols. */
  parts: string[];
  /** Of the code when it was anchored. A file with no symbols is judged by it. */
  sketch: number[];
  /** The latest first. */
  places: [Place, ...Place[]];
}

export interface Anchor extends NewAnchor {
  id: number;
}

const SELECT = `SELECT id, named, shapes, parts, sketch, (SELECT json_group_array(
    json_object('path', path, 'name', name, 'parent', parent, 'likeness', json(likeness)) ORDER BY position DESC)
  FROM anchor_places WHERE anchor_id = spore_anchors.id) AS places FROM spore_anchors`;

const SYMBOLS = 'SELECT path, name, parent, symbol.shape_hash AS shape';

function anchorsWhere(db: Db, condition: string, values: object): Anchor[] {
  return db
    .all<{ id: number; named: 0 | 1; shapes: string; parts: string; sketch: string; places: string }>(
      `${SELECT} WHERE ${condition}`,
      values,
    )
    .map((row) => ({
      ...row,
      named: row.named === 1,
      shapes: JSON.parse(row.shapes),
      parts: JSON.parse(row.parts),
      sketch: JSON.parse(row.sketch),
      places: JSON.parse(row.places),
    }));
}

export const anchorsOf = (db: Db, sporeId: number): Anchor[] =>
  anchorsWhere(db, 'spore_id = @sporeId ORDER BY id', { sporeId });

export const anchorById = (db: Db, id: number): Anchor | undefined => anchorsWhere(db, 'id = @id', { id })[0];

interface DueAnchor {
  id: number;
  /** Whether one of its files has changed since the last pass. */
  changedAgain: 0 | 1;
}

export function activeAnchors(db: Db, projectId: string): DueAnchor[] {
  return db.all(
    `SELECT anchor.id, 0 AS changedAgain FROM spores JOIN spore_anchors AS anchor ON spore_id = spores.id
     WHERE project_id = ? AND status IN ('active', 'dormant')`,
    projectId,
  );
}

/** The anchors of active or dormant spores that have been seen in a recently changed file. */
export function anchorsInChanges(db: Db, tree: Tree): DueAnchor[] {
  return db.all(
    `SELECT anchor.id, max(NOT followed) AS changedAgain
     FROM anchor_changes AS change CROSS JOIN anchor_places USING (path)
       CROSS JOIN spore_anchors AS anchor ON anchor.id = anchor_id CROSS JOIN spores ON spores.id = spore_id
     WHERE change.project_id = @projectId AND worktree = @worktree AND spores.project_id = @projectId
       AND status IN ('active', 'dormant') GROUP BY anchor.id`,
    tree,
  );
}

export function replacePlaces(db: Db, id: number, places: Place[]): void {
  db.run('DELETE FROM anchor_places WHERE anchor_id = ?', id);
  for (const [position, place] of places.toReversed().entries()) {
    db.run(
      `INSERT INTO anchor_places (anchor_id, position, path, name, parent, likeness)
       VALUES (@id, @position, @path, @name, @parent, @likeness)`,
      { ...place, id, position, likeness: JSON.stringify(place.likeness) },
    );
  }
}

export function replaceAnchors(grove: Grove, sporeId: number, anchors: NewAnchor[]): void {
  grove.run('DELETE FROM spore_anchors WHERE spore_id = ?', sporeId);
  for (const { named, shapes, parts, sketch, places } of anchors) {
    const id = grove.nextId();
    const values = [id, sporeId, Number(named), ...[shapes, parts, sketch].map((list) => JSON.stringify(list))];
    grove.run(
      'INSERT INTO spore_anchors (id, spore_id, named, shapes, parts, sketch) VALUES (?, ?, ?, ?, ?, ?)',
      ...values,
    );
    replacePlaces(grove, id, places);
  }
}

export function indexedFile(db: Db, tree: Tree, path: string): { shape: string; unparsed: string | null } | undefined {
  const sql = `SELECT shape_hash AS shape, unparsed FROM canopy_entries WHERE ${IN_TREE} AND path = @path`;
  return db.get(sql, { ...tree, path });
}

export function filesWithShape(db: Db, tree: Tree, shape: string): Shaped[] {
  return db.all(
    `SELECT path, NULL AS name, NULL AS parent, shape_hash AS shape
     FROM canopy_entries INDEXED BY canopy_entries_for_anchors WHERE shape_hash = @shape AND ${IN_TREE}`,
    { ...tree, shape },
  );
}

export function symbolsIn(db: Db, tree: Tree, path: string): Shaped[] {
  return db.all(
    `${SYMBOLS} FROM canopy_entries CROSS JOIN canopy_symbols AS symbol ON entry_id = id
     WHERE ${IN_TREE} AND path = @path ORDER BY position`,
    { ...tree, path },
  );
}

/** The symbols with this name and, if one is given, this shape. */
export function symbolsCalled(db: Db, tree: Tree, name: string, shape: string | null = null): Shaped[] {
  return db.all(
    `${SYMBOLS} FROM canopy_symbols AS symbol CROSS JOIN canopy_entries ON id = entry_id
     WHERE name = @name AND symbol.shape_hash = coalesce(@shape, symbol.shape_hash) AND ${IN_TREE}`,
    { ...tree, name, shape },
  );
}

export function isTeammatesSpore(db: Db, sporeId: number): boolean {
  return db.get('SELECT 1 FROM spores WHERE id = ? AND teammate IS NOT NULL', sporeId) !== undefined;
}

export function hasAnchors(db: Db, projectId: string): boolean {
  const sql = 'SELECT 1 FROM spores JOIN spore_anchors ON spore_id = spores.id WHERE project_id = ? LIMIT 1';
  return db.get(sql, projectId) !== undefined;
}
