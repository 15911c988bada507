import type { Db } from '../db/database.ts';
import { IN_TREE, type Tree } from './canopy.ts';

// The changed files that anchors have yet to follow. A tree is settled once they have followed them all.

export interface RecentChange {
  path: string;
  is_new: 0 | 1;
}

export function isSettled(db: Db, tree: Tree): boolean {
  const sql = `SELECT 1 FROM settled_trees WHERE ${IN_TREE} AND EXISTS (SELECT 1 FROM canopy_entries WHERE ${IN_TREE})`;
  return db.get(sql, tree) !== undefined;
}

export function settledWorktrees(db: Db, projectId: string): string[] {
  return db
    .all<{ worktree: string }>('SELECT worktree FROM settled_trees WHERE project_id = ?', projectId)
    .map((row) => row.worktree);
}

export function unsettle(db: Db, tree: Tree): void {
  db.run(`DELETE FROM settled_trees WHERE ${IN_TREE}`, tree);
}

export function settle(db: Db, tree: Tree): void {
  db.run(`UPDATE anchor_changes SET followed = 1 WHERE ${IN_TREE} AND followed = 0`, tree);
  db.run('INSERT OR IGNORE INTO settled_trees SELECT id, @worktree FROM projects WHERE id = @projectId', tree);
}

export function noteChange(db: Db, tree: Tree, change: RecentChange, at: string): void {
  db.run(
    `INSERT INTO anchor_changes VALUES (@projectId, @worktree, @path, @is_new, 0, @at)
     ON CONFLICT DO UPDATE SET is_new = max(is_new, @is_new), followed = 0, at = @at`,
    { ...tree, ...change, at },
  );
}

export function forgetChanges(db: Db, tree: Tree, before: string): void {
  db.run(`DELETE FROM anchor_changes WHERE ${IN_TREE} AND followed = 1 AND at < @before`, { ...tree, before });
}

/** The recent changes to files that still exist, the latest first. */
export function recentChanges(db: Db, tree: Tree): RecentChange[] {
  return db.all(
    `SELECT path, is_new FROM anchor_changes CROSS JOIN canopy_entries USING (project_id, worktree, path)
     WHERE ${IN_TREE} ORDER BY at DESC`,
    tree,
  );
}
