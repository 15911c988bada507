import * as z from 'zod';
import { tickReport, WATCH_DEFAULTS } from '../../../../src-shared/operations/watch.ts';
import type { Db } from '../db/database.ts';
import type { Tree } from './canopy.ts';

/** What another version saved still loads: a key that is missing or makes no sense takes its default. */
const watchOptions = z.object({
  armed: z.boolean().catch(true),
  paths: z.array(z.string()).catch([]),
  manual: z.boolean().catch(false),
  max_files: z.int().positive().catch(WATCH_DEFAULTS.max_files),
  poll_interval_ms: z.int().positive().catch(WATCH_DEFAULTS.poll_interval_ms),
});
export type WatchOptions = z.output<typeof watchOptions>;

const treeRecord = z.object({
  last_tick: tickReport.nullable().catch(null),
  deferrals: z.int().catch(0),
  deferred_since: z.string().nullable().catch(null),
  /** How many files have been on the backlog since it was last empty. */
  backlog_total: z.int().catch(0),
});
export type TreeRecord = z.output<typeof treeRecord>;

function load<Schema extends z.ZodObject>(schema: Schema, json: string = '{}'): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return schema.parse({});
  }
}

export const defaultOptions = (): WatchOptions => load(watchOptions);

/** Undefined for a project that has never been armed or stopped. */
export function optionsOf(state: Db, projectId: string): WatchOptions | undefined {
  const row = state.get<{ options: string }>('SELECT options FROM watches WHERE project_id = ?', projectId);
  return row && load(watchOptions, row.options);
}

export function saveOptions(state: Db, projectId: string, options: Partial<WatchOptions>): void {
  state.run(
    `INSERT INTO watches (project_id, options) VALUES (?, ?)
     ON CONFLICT (project_id) DO UPDATE SET options = excluded.options`,
    projectId,
    JSON.stringify(options),
  );
}

export function saveAskedAt(state: Db, projectId: string, at: string): void {
  state.run('UPDATE watches SET asked_at = ? WHERE project_id = ?', at, projectId);
}

export function watchesAskedSince(state: Db, since: string): { project_id: string; at: string }[] {
  return state.all('SELECT project_id, asked_at AS at FROM watches WHERE asked_at >= ?', since);
}

export function worktreesOf(state: Db, projectId: string): string[] {
  return state
    .all<{ worktree: string }>('SELECT worktree FROM watched_trees WHERE project_id = ?', projectId)
    .map((row) => row.worktree);
}

export function indexedWorktrees(grove: Db, projectId: string): string[] {
  return grove
    .all<{ worktree: string }>('SELECT worktree FROM canopy_trees WHERE project_id = ?', projectId)
    .map((row) => row.worktree);
}

export function addTree(state: Db, tree: Tree): void {
  state.run('INSERT OR IGNORE INTO watched_trees (project_id, worktree) VALUES (@projectId, @worktree)', tree);
}

export function removeTree(state: Db, tree: Tree): void {
  state.run('DELETE FROM watched_trees WHERE project_id = @projectId AND worktree = @worktree', tree);
}

export function recordOf(state: Db, tree: Tree): TreeRecord {
  const sql = 'SELECT record FROM watched_trees WHERE project_id = @projectId AND worktree = @worktree';
  return load(treeRecord, state.get<{ record: string }>(sql, tree)?.record);
}

export function saveRecord(state: Db, tree: Tree, record: TreeRecord): void {
  state.run('UPDATE watched_trees SET record = @record WHERE project_id = @projectId AND worktree = @worktree', {
    ...tree,
    record: JSON.stringify(record),
  });
}

export function lastEventsSince(grove: Db, since: string): { project_id: string; at: string }[] {
  return grove.all(
    `SELECT project_id, max(last_event_at) AS at FROM sessions INDEXED BY sessions_by_time
     WHERE last_event_at >= ? GROUP BY project_id`,
    since,
  );
}

/** Where sessions have lately been captured. Imported history is no sign that a folder is in use. */
export function treesCapturedSince(grove: Db, since: string): Tree[] {
  return grove.all(
    `SELECT DISTINCT project_id AS projectId, worktree FROM sessions INDEXED BY sessions_by_time
     WHERE last_event_at >= ? AND source != 'imported' AND worktree IS NOT NULL`,
    since,
  );
}
