import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { toIso } from '../../../base/clock.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { countBacklog } from '../../store/watcher/backlog.ts';
import { countEntries, deleteTreeSlice, saveTree, type TreeRow, treeRow } from '../../store/watcher/canopy.ts';
import type { WatcherContext } from '../context.ts';
import type { GitRefs, TickRequest, TickResult, Tree } from '../tick.ts';
import { treeKey } from '../tick.ts';
import { detect, NO_REFS } from './detect.ts';
import { drain, SLICE_FILES } from './drain.ts';
import { deferIfUnsettled, reportHeldFiles, reportMalformedManifests, resolveTroubles } from './index-alerts.ts';
import { coverageOf, Deferral, type Pass, type TreeMemory, withTreeGrove, write } from './pass.ts';
import { isRepository } from './repository.ts';

export interface IndexState {
  files: number;
  backlog: number;
  held: number;
  refs: GitRefs;
}

export interface Indexer {
  /** Detects, then drains one slice. The caller sees to it that ticks of one tree never overlap. */
  tick(request: TickRequest): Promise<TickResult>;
  /** What is stored, with no look at the disk. */
  state(tree: Tree): IndexState;
  /** Drops a worktree that is no more, a slice at a time. Should it come back, its ticks wait. A close leaves the rest. */
  forget(tree: Tree): Promise<void>;
  /** Ends git, and makes the ticks in flight reject. Their work stays on the backlog. */
  close(): void;
}

const refsOf = (row: TreeRow | undefined): GitRefs =>
  row ? { head: row.head, branch: row.branch, baseline: row.baseline } : NO_REFS;

async function detectAndDrain(pass: Pass): Promise<void> {
  const { request, tree, memory, result } = pass;
  const stored = withTreeGrove(pass, (grove) => treeRow(grove, tree));
  const coverageIsNew = stored?.coverage !== pass.coverage.signature;
  if (coverageIsNew) {
    memory.suspects = null;
    result.firstScan = true;
  }
  // Even a tick that only drains must not read what has been excluded since it was queued.
  if (request.detect !== 'none' || (stored && coverageIsNew)) await detect(pass, stored);
  else deferIfUnsettled(pass);
  await drain(pass);
  reportHeldFiles(pass);
  reportMalformedManifests(pass);
}

function finishFirstScan(pass: Pass): void {
  const row = withTreeGrove(pass, (grove) => treeRow(grove, pass.tree));
  if (row) write(pass, (grove) => saveTree(grove, pass.tree, { ...row, firstScan: false }));
}

export function createIndexer(context: WatcherContext): Indexer {
  const { store, clock, events, env } = context;
  const memories = new Map<string, TreeMemory>();
  const forgetting = new Map<string, Promise<void>>();
  const closing = new AbortController();

  const storedRow = (tree: Tree): TreeRow | undefined =>
    withProjectIfAny(store, tree.projectId, (grove) => treeRow(grove, tree));

  function waiting(tree: Tree): Pick<IndexState, 'backlog' | 'held'> {
    const counts = withProjectIfAny(store, tree.projectId, (grove) => countBacklog(grove, tree, toIso(clock.now())));
    return counts ?? { backlog: 0, held: 0 };
  }

  function begin(request: TickRequest): Pass {
    const { tree } = request;
    const memory = memories.get(treeKey(tree)) ?? { gitError: null, suspects: null, reported: new Map() };
    memories.set(treeKey(tree), memory);
    const stored = storedRow(tree);
    const result: TickResult = {
      tree,
      source: 'scan',
      gitError: null,
      refs: refsOf(stored),
      headMovedFrom: null,
      deferred: null,
      firstScan: stored?.firstScan ?? true,
      detected: 0,
      changes: [],
      failed: [],
      backlog: 0,
      held: 0,
    };
    const git = { cwd: tree.worktree, env, signal: closing.signal };
    return { context, request, tree, memory, git, result, coverage: coverageOf(context, request) };
  }

  async function drop(tree: Tree): Promise<void> {
    while (withProjectIfAny(store, tree.projectId, (grove) => deleteTreeSlice(grove, tree, SLICE_FILES))) {
      await yieldToEvents();
      if (closing.signal.aborted) return;
    }
    memories.delete(treeKey(tree));
    resolveTroubles(context.alerts, tree);
    events.changed('code');
  }

  return {
    async tick(request) {
      await forgetting.get(treeKey(request.tree));
      const pass = begin(request);
      const { tree, memory, result } = pass;
      const refsBefore = result.refs;
      try {
        await detectAndDrain(pass);
        Object.assign(result, waiting(tree));
        if (result.firstScan && result.backlog === 0) finishFirstScan(pass);
      } catch (error) {
        // The hints have not been followed up, so the next detection looks everywhere.
        memory.suspects = null;
        if (!(error instanceof Deferral)) throw error;
        Object.assign(result, waiting(tree), { deferred: error.message });
      } finally {
        if (result.changes.length > 0 || !isDeepStrictEqual(result.refs, refsBefore)) events.changed('code');
      }
      const { gitError } = memory;
      return { ...result, gitError, source: !gitError && isRepository(tree.worktree) ? 'git' : 'scan' };
    },
    state(tree) {
      const files = withProjectIfAny(store, tree.projectId, (grove) => countEntries(grove, tree)) ?? 0;
      return { files, ...waiting(tree), refs: refsOf(storedRow(tree)) };
    },
    forget(tree) {
      const key = treeKey(tree);
      const done = forgetting.get(key) ?? drop(tree).finally(() => forgetting.delete(key));
      forgetting.set(key, done);
      return done;
    },
    close: () => closing.abort(new Error('Hypha is closing')),
  };
}
