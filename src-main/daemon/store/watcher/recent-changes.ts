import type { Db } from '../db/database.ts';
import type { TreeRow } from './insights.ts';

export interface ChangeRow {
  path: string;
  before: string | null;
  after: string | null;
  state: 'waiting' | 'edit' | 'unjudged' | 'git';
  began_in: number;
  committed_in: number | null;
  previous_commit_in: number;
  at: string;
}

type Change = Pick<ChangeRow, 'path' | 'before' | 'after'>;

const AMONG = 'path IN (SELECT value FROM json_each(@paths))';

/** A file that is back at what it was has not changed. After a commit, a file's next change starts afresh. */
export function noteChange(db: Db, { id, burst }: TreeRow, change: Change, at: string): void {
  const row = db.get<ChangeRow>(
    `INSERT INTO recent_changes VALUES (@id, @path, @before, @after, 'waiting', @burst, NULL, 0, @at)
     ON CONFLICT DO UPDATE SET
       before = iif(committed_in IS NULL AND coalesce(before, @after) IS NOT NULL, before, @before),
       began_in = iif(committed_in IS NULL, began_in, @burst),
       previous_commit_in = coalesce(committed_in, previous_commit_in),
       after = @after, state = 'waiting', committed_in = NULL, at = @at
     RETURNING before, after, previous_commit_in`,
    { ...change, id, burst, at },
  );
  if (!row || row.before !== row.after) return;
  const undo = row.previous_commit_in
    ? "UPDATE recent_changes SET state = 'unjudged', committed_in = previous_commit_in"
    : 'DELETE FROM recent_changes';
  db.run(`${undo} WHERE tree_id = ? AND path = ?`, id, change.path);
}

/** The latest first. */
export function changesIn(db: Db, treeId: string, state: ChangeRow['state'], limit: number): ChangeRow[] {
  const sql = 'SELECT * FROM recent_changes WHERE tree_id = ? AND state = ? ORDER BY at DESC, path DESC LIMIT ?';
  return db.all(sql, treeId, state, limit);
}

export function changeOf(db: Db, treeId: string, path: string): ChangeRow | undefined {
  return db.get('SELECT * FROM recent_changes WHERE tree_id = ? AND path = ?', treeId, path);
}

/** Files that have gone, uncommitted, and whose content has not turned up under a new name. */
export function vanishedFiles(db: Db, treeId: string): ChangeRow[] {
  return db.all(
    `SELECT * FROM recent_changes WHERE tree_id = @treeId AND after IS NULL AND committed_in IS NULL
       AND before NOT IN (SELECT after FROM recent_changes WHERE tree_id = @treeId AND before IS NULL)
     ORDER BY began_in, path`,
    { treeId },
  );
}

export function changeState(db: Db, treeId: string, from: ChangeRow['state'], to: ChangeRow['state']): void {
  db.run('UPDATE recent_changes SET state = ? WHERE tree_id = ? AND state = ?', to, treeId, from);
}

/** Marks `paths`, and every change that is not judged. */
export function markCommitted(db: Db, { id, burst }: TreeRow, paths: string[]): void {
  db.run(
    `UPDATE recent_changes SET committed_in = @burst
     WHERE tree_id = @id AND committed_in IS NULL AND (state = 'unjudged' OR ${AMONG})`,
    { id, burst, paths: JSON.stringify(paths) },
  );
}

export function forgetChanges(db: Db, treeId: string, paths: string[]): void {
  db.run(`DELETE FROM recent_changes WHERE tree_id = @treeId AND ${AMONG}`, { treeId, paths: JSON.stringify(paths) });
}

export function forgetCheckout(db: Db, treeId: string): void {
  db.run("DELETE FROM recent_changes WHERE tree_id = ? AND state = 'git'", treeId);
}

/** Git has rewritten the worktree. Only `paths` are still someone's work, and what it has just removed is set apart. */
export function keepThroughCheckout(db: Db, treeId: string, paths: string[]): void {
  const others = `tree_id = @treeId AND NOT ${AMONG}`;
  const params = { treeId, paths: JSON.stringify(paths) };
  db.run(`DELETE FROM recent_changes WHERE ${others} AND NOT (state = 'waiting' AND after IS NULL)`, params);
  db.run(`UPDATE recent_changes SET state = 'git' WHERE ${others}`, params);
}

export function forgetChangesBefore(db: Db, treeId: string, time: string): void {
  const sql = "DELETE FROM recent_changes WHERE tree_id = ? AND state IN ('edit', 'unjudged', 'git') AND at < ?";
  db.run(sql, treeId, time);
}
