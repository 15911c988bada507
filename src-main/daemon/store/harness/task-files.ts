import type { Db } from '../db/database.ts';
import { IN_TREE, type TreeKey } from '../watcher/canopy.ts';
import { prefixRange } from '../watcher/import-links.ts';

/** The indexed text file at `path`, or those below it. The empty path is the root. */
export function textFilesAt(db: Db, tree: TreeKey, path: string, limit: number): string[] {
  const select = `SELECT path FROM canopy_entries WHERE ${IN_TREE} AND coalesce(unparsed, '') NOT IN ('binary', 'huge')`;
  return db
    .all<{ path: string }>(
      `${select} AND path = @path UNION ALL ${select} AND path >= @from AND path < @to ORDER BY path LIMIT @limit`,
      { ...tree, ...prefixRange(path && `${path}/`), path, limit },
    )
    .map((row) => row.path);
}
