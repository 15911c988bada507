import { existsSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { TickReport, Watch } from '../../../../src-shared/operations/watch.ts';
import { type CancelTimer, toIso } from '../../../base/clock.ts';
import { type RecurringJob, runJob } from '../../runtime/power/scheduler.ts';
import { type ProjectRow, projectById } from '../../store/projects/projects.ts';
import { unresolvedOfKinds } from '../../store/runtime/alerts.ts';
import * as rows from '../../store/watcher/watches.ts';
import { optionsOf } from '../../store/watcher/watches.ts';
import { AWAKE, awakeProjectIds, eachAwakeProject, isAwake } from '../awake-projects.ts';
import type { WatcherContext } from '../context.ts';
import { PATIENCE_MS } from '../index/index-alerts.ts';
import { createIndexer } from '../index/indexer.ts';
import type { TickListener, Tree } from '../tick.ts';
import { treeKey } from '../tick.ts';
import { resolveTickAlerts } from './after-tick.ts';
import { describeWatch } from './status.ts';
import { createTreeWatch, type TreeWatch, type TreeWatchParts } from './tree-watch.ts';
import { armCaptured, armUnlessChosen, isRemoved, obstacleTo, treesOf } from './trees.ts';

/**
 * A tree without its folder does not tick, so no tick can report it. Only a project in use raises the alert: the
 * folder of one that has been asleep was most likely deleted on purpose.
 */
function createMissingFolderCheck(context: WatcherContext): () => void {
  const { store, alerts, clock, gate } = context;
  const missingSince = new Map<string, number>();

  function missingProject(id: string): ProjectRow | undefined {
    const project = projectById(store.state, id);
    if (!project || existsSync(project.root) || gate.whyNotIn({ folder: project.root })) return undefined;
    return optionsOf(store.state, id)?.armed ? project : undefined;
  }

  return () => {
    const reported = unresolvedOfKinds(store.state, ['watch_folder_missing']).map(({ key }) => key);
    for (const id of new Set([...reported, ...missingSince.keys(), ...awakeProjectIds(context)])) {
      const project = missingProject(id);
      if (!project) {
        missingSince.delete(id);
        alerts.resolve('watch_folder_missing', id);
        continue;
      }
      const since = missingSince.get(id) ?? clock.now();
      missingSince.set(id, since);
      if (clock.now() - since < PATIENCE_MS || reported.includes(id)) continue;
      alerts.raise({
        kind: 'watch_folder_missing',
        key: id,
        projectId: id,
        message: `${project.root} is missing, so ${project.name} is not watched. Its index is kept as it was.`,
        suggestedAction: `Bring the folder back, or run \`hypha watch stop --project ${id}\`.`,
      });
    }
  };
}

interface WatcherObserver {
  listeners: TickListener[];
  /** A file event, or a tick that found work. */
  onActivity(projectId: string): void;
  /** When the project's map will next be reconciled, as shown in the status. */
  reconcileDueAt(projectId: string): number | null;
}

export interface Watcher {
  /** Watches a tree, unless the user stopped it. A folder as broad as the home must be the one they `named`. */
  add(tree: Tree, named?: string): void;
  arm(tree: Tree, options: Omit<rows.WatchOptions, 'armed'>): Promise<void>;
  stop(projectId: string): Promise<void>;
  tick(tree: Tree, maxFiles: number | undefined): Promise<TickReport>;
  status(project: ProjectRow): Watch[];
  /** Whether a burst is open, a tick is in flight or a backlog waits, in any of the project's trees. */
  isBusy(projectId: string): boolean;
  recurringJobs: RecurringJob[];
  start(): void;
  close(): Promise<void>;
}

// Keeps arming out of the hook's path, and makes one review of a stream of hooks.
const REVIEW_DELAY_MS = 500;

export function createWatcher(context: WatcherContext, observer: WatcherObserver): Watcher {
  const { store, clock, events, power, alerts, log } = context;
  const { state } = store;
  const indexer = createIndexer(context);
  const checkMissingFolders = createMissingFolderCheck(context);
  /** A tree keeps its entry while it rests, so that its ticks cannot overlap across a stop and a start. */
  const watches = new Map<string, TreeWatch>();
  const reviewJob: RecurringJob = { name: 'watches', runIn: AWAKE, run: () => review('wake') };
  let cancelReview: CancelTimer | undefined;
  let closed = false;

  const watchesOf = (projectId: string): TreeWatch[] =>
    [...watches.values()].filter(({ tree }) => tree.projectId === projectId);
  const rest = (resting: Iterable<TreeWatch>): Promise<unknown> =>
    Promise.all([...resting].map((watch) => watch.rest()));

  const parts: TreeWatchParts = {
    ...observer,
    indexer,
    coveredInAll: () => [...watches.values()].reduce((sum, watch) => sum + watch.covered(), 0),
    onObstacle: reviewSoon,
  };

  function run(tree: Tree, options: rows.WatchOptions, trigger: 'start' | 'wake'): TreeWatch {
    const watch = watches.get(treeKey(tree)) ?? createTreeWatch(context, parts, tree);
    watches.set(treeKey(tree), watch);
    if (watch.status().running) return watch;
    rows.addTree(state, tree);
    watch.run(options, trigger);
    return watch;
  }

  function runProject(projectId: string, trigger: 'start' | 'wake'): void {
    const project = projectById(state, projectId);
    const options = rows.optionsOf(state, projectId);
    if (closed || !project || !options?.armed || !isAwake(power.state())) return;
    for (const tree of treesOf(context, project)) if (!obstacleTo(context, tree)) run(tree, options, trigger);
  }

  /** A main folder that is missing keeps its index: its disk may only be unplugged. */
  async function forgetRemoved(project: ProjectRow): Promise<void> {
    for (const tree of treesOf(context, project)) {
      if (tree.worktree === project.root || !isRemoved(tree.worktree)) continue;
      await watches.get(treeKey(tree))?.rest();
      if (closed) return;
      await indexer.forget(tree);
      if (closed) return;
      if (!isRemoved(tree.worktree)) continue;
      rows.removeTree(state, tree);
      watches.delete(treeKey(tree));
      resolveTickAlerts(context, tree);
      log.info('watcher.forgot', { project_id: project.id, worktree: tree.worktree });
      events.changed('watch', 'code');
    }
  }

  /** Makes what runs match what is armed, awake and allowed. */
  async function review(trigger: 'start' | 'wake'): Promise<void> {
    if (closed) return;
    armCaptured(context);
    checkMissingFolders();
    const awake = new Set(watches.size > 0 ? awakeProjectIds(context) : []);
    const unwanted = [...watches.values()].filter(
      ({ tree }) => !awake.has(tree.projectId) || obstacleTo(context, tree),
    );
    await Promise.all([
      rest(unwanted),
      eachAwakeProject(context, reviewJob.name, (project) => {
        runProject(project.id, trigger);
        return forgetRemoved(project);
      }),
    ]);
  }

  function reviewSoon(): void {
    if (closed) return;
    if (isAwake(power.state())) {
      cancelReview ??= clock.after(REVIEW_DELAY_MS, () => {
        cancelReview = undefined;
        void runJob(alerts, reviewJob);
      });
    } else void restAll();
  }

  function restAll(): Promise<unknown> {
    cancelReview?.();
    cancelReview = undefined;
    return rest(watches.values());
  }

  function ask(projectId: string): void {
    rows.saveAskedAt(state, projectId, toIso(clock.now()));
    runProject(projectId, 'start');
    events.changed('projects');
  }

  function refuseObstacle(tree: Tree): void {
    const obstacle = obstacleTo(context, tree);
    if (obstacle) throw new HyphaError('conflict', `${tree.worktree} cannot be watched. ${obstacle}`);
  }

  return {
    add(tree, named) {
      armUnlessChosen(context, tree, named);
      ask(tree.projectId);
    },
    async arm(tree, options) {
      refuseObstacle(tree);
      rows.saveOptions(state, tree.projectId, { ...options, armed: true });
      rows.addTree(state, tree);
      await rest(watchesOf(tree.projectId));
      ask(tree.projectId);
    },
    async stop(projectId) {
      rows.saveOptions(state, projectId, { ...rows.optionsOf(state, projectId), armed: false });
      checkMissingFolders();
      const stopping = watchesOf(projectId);
      await rest(stopping);
      for (const { tree } of stopping) resolveTickAlerts(context, tree);
    },
    async tick(tree, maxFiles) {
      const options = rows.optionsOf(state, tree.projectId);
      if (closed || !options?.armed) {
        throw new HyphaError(
          'conflict',
          `The watcher is stopped for ${tree.worktree}. \`hypha watch start\` starts it.`,
        );
      }
      refuseObstacle(tree);
      const watch = run(tree, options, 'wake');
      ask(tree.projectId);
      return watch.tickNow(maxFiles);
    },
    status: (project) =>
      treesOf(context, project).map((tree) =>
        describeWatch(context, {
          project,
          tree,
          index: indexer.state(tree),
          live: watches.get(treeKey(tree))?.status(),
          reconcileDueAt: observer.reconcileDueAt(project.id),
        }),
      ),
    isBusy(projectId) {
      const live = watchesOf(projectId).map((watch) => watch.status());
      if (live.some((status) => status.burst_open || status.tick_in_flight)) return true;
      return rows.worktreesOf(state, projectId).some((worktree) => indexer.state({ projectId, worktree }).backlog > 0);
    },
    recurringJobs: [reviewJob],
    start() {
      // A change of power state is announced as one of the status.
      for (const topic of ['sessions', 'projects', 'settings', 'status'] as const) events.onChange(topic, reviewSoon);
      void runJob(alerts, { ...reviewJob, run: () => review('start') });
    },
    async close() {
      closed = true;
      const resting = restAll();
      indexer.close();
      await resting;
    },
  };
}
