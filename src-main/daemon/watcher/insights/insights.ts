import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { INSIGHT_KINDS } from '../../../../src-shared/operations/insights.ts';
import { DAY, toIso } from '../../../base/clock.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import type { RecurringJob } from '../../runtime/power/scheduler.ts';
import { deleteHintsResolvedBefore, unresolvedOfKinds } from '../../store/runtime/alerts.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import * as rows from '../../store/watcher/insights.ts';
import * as changes from '../../store/watcher/recent-changes.ts';
import type { WatcherContext } from '../context.ts';
import { isOnDisk } from '../disk-checks.ts';
import type { FileChange, TickListener, TickResult, Tree } from '../tick.ts';
import { settleBurst, type WithView } from './bursts.ts';
import { type Verdict, verdictsOn } from './verdicts.ts';
import { type View, viewOf } from './view.ts';

export interface Insights {
  onTick: TickListener;
  /** Resolves what time has settled, or what has lost its worktree, whether or not anything still ticks. */
  job: RecurringJob;
}

// A hint is about the work in hand. By the next day it is only clutter.
const CHANGES_LAST_MS = DAY;
const RESOLVED_KEPT_MS = 7 * DAY;

const treeIdOf = (key: string): string => key.slice(0, key.indexOf(':'));

/** Files that have become ignored or unwatched, or were renamed: whatever becomes of the new name is its own change. */
function leftWithoutVanishing(tree: Tree, changed: FileChange[]): string[] {
  const arrived = new Set(changed.filter(({ before }) => before === null).map(({ after }) => after));
  return changed
    .filter(({ path, before, after }) => after === null && (arrived.has(before) || isOnDisk(tree, path)))
    .map(({ path }) => path);
}

export function createInsights(context: WatcherContext): Insights {
  const { store, projects, alerts, clock, events, env } = context;

  function inGrove<Result>(
    { projectId, worktree }: Tree,
    work: (grove: Grove) => Synchronous<Result>,
  ): Result | undefined {
    return projects.isExcluded(worktree) ? undefined : withProjectIfAny<Result>(store, projectId, work);
  }

  function scopeOf(tree: Tree): WithView {
    return (work) =>
      inGrove(tree, (grove) => {
        const view = viewOf(context, grove, tree);
        return view && work(view);
      });
  }

  /** Makes the tree's open alerts equal to the verdicts, and leaves alone those that already are. */
  function publish({ id, project_id, worktree }: rows.TreeRow, verdicts: Verdict[]): void {
    const standing = new Set(unresolvedOfKinds(store.state, INSIGHT_KINDS).filter(({ key }) => treeIdOf(key) === id));
    for (const { kind, path, message, confidence, evidence, suggested_action: suggestedAction } of verdicts) {
      const key = `${id}:${path ?? ''}`;
      const twin = [...standing].find((alert) => alert.kind === kind && alert.key === key);
      if (twin) standing.delete(twin);
      if (twin?.message === message && twin.evidence === JSON.stringify(evidence)) continue;
      const filePath = path === null ? undefined : join(worktree, path);
      alerts.raise({ kind, key, message, confidence, evidence, suggestedAction, projectId: project_id, filePath });
    }
    for (const { kind, key } of standing) alerts.resolve(kind, key);
  }

  const isGathering = ({ db, tree }: View): boolean => changes.changesIn(db, tree.id, 'waiting', 1).length > 0;

  async function judge(tree: Tree): Promise<void> {
    const withView = scopeOf(tree);
    const burst = withView((view) => {
      if (isGathering(view)) return undefined;
      changes.forgetChangesBefore(view.db, view.tree.id, toIso(clock.now() - CHANGES_LAST_MS));
      return view.tree.burst;
    });
    if (burst === undefined) return;
    const verdicts = await verdictsOn(withView);
    withView((view) => {
      // A burst that has come meanwhile gets a judgement of its own.
      if (view.tree.burst === burst && !isGathering(view)) publish(view.tree, verdicts);
    });
  }

  /** Returns whether there is a burst to settle. */
  function gather(grove: Grove, { tree, refs, source, firstScan, changes: changed }: TickResult): boolean {
    const known = rows.findTree(grove, tree.projectId, tree.worktree);
    const row = known ?? rows.insertTree(grove, tree.projectId, tree.worktree);
    if (!firstScan && changed.length > 0) {
      const at = toIso(clock.now());
      const accountedFor = leftWithoutVanishing(tree, changed);
      grove.transaction(() => {
        for (const change of changed) changes.noteChange(grove, row, change, at);
        changes.forgetChanges(grove, row.id, accountedFor);
      });
      return true;
    }
    return (source === 'git' && refs.head !== row.head) || changes.changesIn(grove, row.id, 'waiting', 1).length > 0;
  }

  async function onTick(result: TickResult): Promise<void> {
    const { tree, source, deferred, backlog } = result;
    if (deferred || !inGrove(tree, (grove) => gather(grove, result)) || backlog > 0) return;
    await settleBurst(scopeOf(tree), source === 'git' ? { cwd: tree.worktree, env } : null);
    await judge(tree);
    events.changed('code');
  }

  function livingTrees(grove: Grove): rows.TreeRow[] {
    const trees = Map.groupBy(rows.listTrees(grove), ({ worktree }) => existsSync(worktree));
    for (const { id } of trees.get(false) ?? []) rows.deleteTree(grove, id);
    return (trees.get(true) ?? []).filter(({ worktree }) => !projects.isExcluded(worktree));
  }

  async function review(): Promise<void> {
    const trees = eachGrove(context, livingTrees).flat();
    for (const { kind, key } of unresolvedOfKinds(store.state, INSIGHT_KINDS)) {
      if (!trees.some(({ id }) => id === treeIdOf(key))) alerts.resolve(kind, key);
    }
    for (const { project_id, worktree } of trees) await judge({ projectId: project_id, worktree });
    deleteHintsResolvedBefore(store.state, toIso(clock.now() - RESOLVED_KEPT_MS));
  }

  return { onTick, job: { name: 'insights', runIn: ['active', 'idle', 'sleep'], run: review } };
}
