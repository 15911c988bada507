import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { alertTitle } from '../../../../src-shared/alert-kinds.ts';
import { INSIGHT_KINDS, type InsightKind, type Risk } from '../../../../src-shared/operations/insights.ts';
import { DAY, toIso } from '../../../base/clock.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import type { RecurringJob } from '../../runtime/power/scheduler.ts';
import { deleteHintsResolvedBefore, unresolvedOfKinds } from '../../store/runtime/alerts.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import * as rows from '../../store/watcher/insights.ts';
import * as changes from '../../store/watcher/recent-changes.ts';
import { type ChangeRow, changeOf, changesIn, vanishedFiles } from '../../store/watcher/recent-changes.ts';
import type { WatcherContext } from '../context.ts';
import { isOnDisk } from '../index/disk.ts';
import type { FileChange, TickListener, TickResult, Tree } from '../tick.ts';
import { MOST_EDITS_FOLLOWED, settleBurst, type WithView } from './bursts.ts';
import { MOST_EVIDENCE, risksOf, vanishing } from './risks.ts';
import { type View, viewOf } from './view.ts';

/** An alert that should be open. A summary has no path. */
interface Verdict extends Risk {
  path: string | null;
}

// Nobody reads more alerts of one kind than this, so the rest share a summary.
const MOST_OF_A_KIND = 10;
const DRIFT = 'graph_vs_disk_drift';

function judgeEdit(view: View, { path, previous_commit_in, committed_in }: ChangeRow): Verdict[] {
  // What went in with the file's previous commit, or before it, belongs to earlier work.
  const changedToo = (other: string): boolean => {
    const change = changeOf(view.db, view.tree.id, other);
    return change !== undefined && (change.committed_in === null || change.committed_in > previous_commit_in);
  };
  const subject = { path, isCommitted: committed_in !== null, changedToo };
  return risksOf(view, subject, INSIGHT_KINDS).map((risk) => ({ ...risk, path }));
}

function driftSummary({ tree }: View, files: ChangeRow[]): Verdict {
  const byGit = files.every((file) => file.state === 'git');
  const amount = files.length === 1 ? 'An indexed file' : `${files.length} indexed files`;
  return {
    kind: DRIFT,
    path: null,
    message: `${amount} vanished from ${tree.worktree}${byGit ? ' in a checkout, pull or stash' : ''}.`,
    confidence: 1,
    evidence: files.slice(0, MOST_EVIDENCE).map((file) => file.path),
    suggested_action: byGit
      ? 'The index has followed. Tell any agent at work there that the code has changed.'
      : 'Restore them if that was a mistake. Otherwise update what refers to them.',
  };
}

function judgeVanished(view: View): Verdict[] {
  const files = vanishedFiles(view.db, view.tree.id);
  if (files.length > MOST_OF_A_KIND || files.some((file) => file.state !== 'edit')) return [driftSummary(view, files)];
  return files.map((file) => ({ kind: DRIFT, path: file.path, ...vanishing(file) }));
}

function capped(kind: InsightKind, verdicts: Verdict[]): Verdict[] {
  const ofKind = verdicts.filter((verdict) => verdict.kind === kind);
  const rest = ofKind.slice(MOST_OF_A_KIND);
  if (!rest[0] || rest.length === 1) return ofKind;
  const summary: Verdict = {
    kind,
    path: null,
    message: `${alertTitle(kind)}: the same goes for ${rest.length} more files.`,
    confidence: Math.min(...rest.map((verdict) => verdict.confidence)),
    evidence: rest.slice(0, MOST_EVIDENCE).map((verdict) => verdict.message),
    suggested_action: 'Run `hypha risks FILE` for any of them.',
  };
  return [...ofKind.slice(0, MOST_OF_A_KIND), summary];
}

/** Every alert that the work under way in a tree calls for. It follows from stored rows, so a restart changes none. */
async function verdictsOn(withView: WithView): Promise<Verdict[]> {
  const verdicts = withView(judgeVanished) ?? [];
  const changed = withView(({ db, tree }) => changesIn(db, tree.id, 'edit', MOST_EDITS_FOLLOWED)) ?? [];
  const edits = changed.filter((edit) => edit.after !== null);
  for (const edit of edits.sort((a, b) => a.began_in - b.began_in || a.path.localeCompare(b.path))) {
    await yieldToEvents();
    const found = withView((view) => judgeEdit(view, edit));
    if (!found) return [];
    verdicts.push(...found);
  }
  return INSIGHT_KINDS.flatMap((kind) => capped(kind, verdicts));
}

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
  const { store, alerts, clock, events, env, gate } = context;

  function inGrove<Result>(
    { projectId, worktree }: Tree,
    work: (grove: Grove) => Synchronous<Result>,
  ): Result | undefined {
    return gate.whyNotOut({ folder: worktree }) ? undefined : withProjectIfAny<Result>(store, projectId, work);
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

  /** Records a tick's changes. Returns whether there is a burst to settle. */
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
    return (trees.get(true) ?? []).filter(({ worktree }) => !gate.whyNotOut({ folder: worktree }));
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
