import type { Db } from '../db/database.ts';
import { IN_TREE, type Tree } from './canopy.ts';

export interface IndexedFile {
  path: string;
  content_hash: string;
  language: string | null;
  size: number;
  stamp: string | null;
}

export interface ShellRun {
  id: number;
  project_id: string;
  session_id: string;
  worktree: string | null;
  command: string;
  input: string | null;
  success: 0 | 1 | null;
  started_at: string;
}

export function filesAfter(db: Db, tree: Tree, after: string, limit: number): IndexedFile[] {
  return db.all(
    `SELECT path, content_hash, language, size, stamp FROM canopy_entries
     WHERE ${IN_TREE} AND path > @after ORDER BY path LIMIT @limit`,
    { ...tree, after, limit },
  );
}

/** Each pair of files once, for the importers from `first` to `last`. */
export function importsBetween(db: Db, tree: Tree, first: string, last: string): { path: string; target: string }[] {
  return db.all(
    `SELECT DISTINCT path, target FROM canopy_entries CROSS JOIN canopy_imports ON entry_id = id
     WHERE ${IN_TREE} AND path BETWEEN @first AND @last AND target IS NOT NULL`,
    { ...tree, first, last },
  );
}

const SHELL_RUNS = `
  SELECT activities.id, project_id, session_id, worktree, activities.summary AS command, input, success,
    activities.started_at
  FROM activities CROSS JOIN sessions ON sessions.id = session_id`;

/** The shell commands with an id above `after` that began at or after `since`, in projects that have a map. */
export function shellRunsBetween(db: Db, range: { after: number; since: string }): ShellRun[] {
  return db.all(
    `${SHELL_RUNS} WHERE activities.id > @after AND action = 'shell'
       AND activities.started_at >= @since AND project_id IN (SELECT project_id FROM block_maps)`,
    range,
  );
}

export function shellRunById(db: Db, id: number): ShellRun | undefined {
  return db.get(`${SHELL_RUNS} WHERE activities.id = ?`, id);
}
