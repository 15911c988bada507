import type { Db } from '../db/database.ts';
import { IN_TREE, type TreeKey } from './canopy.ts';

/** For a row of canopy_entries: what was written of this same content, in any worktree of its project. */
export const DESCRIPTION = `(SELECT description FROM canopy_descriptions AS known
  CROSS JOIN canopy_entries AS twin ON twin.id = known.entry_id
  WHERE known.content_hash = canopy_entries.content_hash
    AND twin.project_id = canopy_entries.project_id AND twin.path = canopy_entries.path)`;

/** False if the file no longer has that content. */
export function saveDescription(
  db: Db,
  tree: TreeKey,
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
