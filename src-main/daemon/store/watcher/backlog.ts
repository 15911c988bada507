import type { Db } from '../db/database.ts';
import { IN_TREE, type Tree } from './canopy.ts';

export interface BacklogItem {
  path: string;
  reason: 'changed' | 'conflicted' | 'unwatched';
  stamp: string | null;
  failures: number;
}

interface TroubledItem extends BacklogItem {
  queuedAt: string;
  error: string | null;
}

const COLUMNS = 'path, reason, stamp, failures';
const TROUBLED = `canopy_backlog INDEXED BY canopy_backlog_troubled
  WHERE ${IN_TREE} AND (reason = 'conflicted' OR failures > 0)`;
const HELD = `(reason = 'conflicted' OR coalesce(retry_at > @now, 0))`;

export function backlogItem(grove: Db, tree: Tree, path: string): BacklogItem | undefined {
  return grove.get(`SELECT ${COLUMNS} FROM canopy_backlog WHERE ${IN_TREE} AND path = @path`, { ...tree, path });
}

export function nextBurst(grove: Db, tree: Tree): number {
  const last = grove.get<{ n: number | null }>(`SELECT max(burst) AS n FROM canopy_backlog WHERE ${IN_TREE}`, tree);
  return (last?.n ?? 0) + 1;
}

/** A file that is waiting already keeps its place, and need not wait for its retry. */
export function enqueue(
  grove: Db,
  tree: Tree,
  item: Omit<BacklogItem, 'failures'> & { burst: number; rank: number; at: string },
): void {
  grove.run(
    `INSERT INTO canopy_backlog (project_id, worktree, path, burst, rank, reason, stamp, queued_at)
     VALUES (@projectId, @worktree, @path, @burst, @rank, @reason, @stamp, @at)
     ON CONFLICT DO UPDATE SET reason = @reason, stamp = @stamp, retry_at = NULL`,
    { ...tree, ...item },
  );
}

export function nextItems(grove: Db, tree: Tree, now: string, limit: number): BacklogItem[] {
  return grove.all(
    `SELECT ${COLUMNS} FROM canopy_backlog WHERE ${IN_TREE} AND NOT ${HELD} ORDER BY burst, rank LIMIT @limit`,
    { ...tree, now, limit },
  );
}

export function dequeue(grove: Db, tree: Tree, path: string): void {
  grove.run(`DELETE FROM canopy_backlog WHERE ${IN_TREE} AND path = @path`, { ...tree, path });
}

export function recordFailure(grove: Db, tree: Tree, failure: { path: string; error: string; retryAt: string }): void {
  grove.run(
    `UPDATE canopy_backlog SET failures = failures + 1, error = @error, retry_at = @retryAt
     WHERE ${IN_TREE} AND path = @path`,
    { ...tree, ...failure },
  );
}

export function countBacklog(grove: Db, tree: Tree, now: string): { backlog: number; held: number } {
  const count = (from: string): number =>
    grove.get<{ n: number }>(`SELECT count(*) AS n FROM ${from}`, { ...tree, now })?.n ?? 0;
  const held = count(`${TROUBLED} AND ${HELD}`);
  return { backlog: count(`canopy_backlog WHERE ${IN_TREE}`) - held, held };
}

/** The files that have a conflict, or have failed. */
export function troubledItems(grove: Db, tree: Tree): TroubledItem[] {
  return grove.all(`SELECT ${COLUMNS}, queued_at AS queuedAt, error FROM ${TROUBLED}`, tree);
}
