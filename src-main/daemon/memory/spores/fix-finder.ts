import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { errorMessage } from '../../../../src-shared/errors.ts';
import type { CancelTimer } from '../../../base/clock.ts';
import { eachGrove } from '../../alerts/each-grove.ts';
import type { RecurringJob } from '../../power/scheduler.ts';
import { sessionHead } from '../../store/digests.ts';
import * as rows from '../../store/fixes.ts';
import { sessionRow } from '../../store/sessions.ts';
import { type StoredSpore, sporeWithText } from '../../store/spores.ts';
import type { Grove } from '../../store/store.ts';
import { takeAnchors } from '../../watcher/anchors/anchoring.ts';
import { groveOf } from '../../watcher/grove-of.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { MemoryContext } from '../context.ts';
import { fixOf } from './fix.ts';
import { repairsIn } from './repairs.ts';
import { type Draft, keepSpore } from './spores.ts';

/** Makes fix spores of the sessions that the database has marked, however their calls arrived. */
export interface FixFinder {
  job: RecurringJob;
  start(): void;
  close(): Promise<void>;
}

type Anchored = Pick<Draft, 'files' | 'anchors'>;

// After the hook has had its answer, and seldom enough that a busy session is not read for every call.
const SETTLE_MS = 500;

/** A call is part of one fix at most, so reading a session again adds none. */
function* newFixes(grove: Grove, sessionId: string): Generator<{ fix: Draft; callIds: number[] }> {
  const session = sessionHead(grove, sessionId);
  if (!session) return;
  for (const repair of repairsIn(rows.workSinceFailure(grove, sessionId))) {
    const callIds = [repair.pass, ...repair.failures].map(({ id }) => id);
    const fix = callIds.some((id) => rows.isInFix(grove, id)) ? null : fixOf(grove, session, repair);
    if (fix) yield { fix, callIds };
  }
}

/** The same fix again is anchored anew, unless it has been superseded. */
async function anchorFix(context: MemoryContext, tree: Tree, { content, files }: Draft): Promise<Anchored> {
  const earlier = sporeWithText(groveOf(context.store, tree.projectId), tree.projectId, content);
  if (earlier && earlier.status !== 'active') return { files };
  const taken = await takeAnchors(context, tree, {
    text: content,
    files: [...(earlier?.files ?? []), ...files],
    earlier,
  });
  return { files: taken.files, anchors: taken.anchors };
}

/** A fix that has come since the anchors were taken leaves the session marked for the next sweep. */
function keepFixes(grove: Grove, sessionId: string, anchoredByText: Map<string, Anchored>): StoredSpore[] {
  const kept: StoredSpore[] = [];
  for (const { fix, callIds } of newFixes(grove, sessionId)) {
    const anchored = anchoredByText.get(fix.content);
    if (!anchored) return kept;
    for (const id of callIds) rows.markInFix(grove, id);
    kept.push(keepSpore(grove, { ...fix, ...anchored }));
  }
  rows.markSifted(grove, sessionId);
  return kept;
}

export function createFixFinder(context: MemoryContext): FixFinder {
  const { store, registry, clock, events, log } = context;
  let closed = false;
  let cancelTimer: CancelTimer | undefined;
  let lastSweep: Promise<void> = Promise.resolve();

  async function siftSession(sessionId: string): Promise<void> {
    const project = registry.projectOf(sessionId);
    if (!project) return;
    const grove = store.grove(project.grove);
    const found = [...newFixes(grove, sessionId)];
    if (found.length === 0) return rows.markSifted(grove, sessionId);
    const tree = { projectId: project.id, worktree: sessionRow(grove, sessionId)?.worktree ?? project.root };
    // Anchors are stored with their fix, so that no crash leaves one that cannot go stale.
    const anchoredByText = new Map<string, Anchored>();
    for (const { fix } of found) anchoredByText.set(fix.content, await anchorFix(context, tree, fix));
    const home = groveOf(store, project.id);
    const fixes = home.transaction(() => keepFixes(home, sessionId, anchoredByText));
    log.info('memory.fixes', { session_id: sessionId, spore_ids: fixes.map(({ id }) => id) });
    events.changed('memory');
  }

  async function siftAll(): Promise<void> {
    const problems: string[] = [];
    for (const sessionId of closed ? [] : eachGrove(context, rows.unsiftedSessions).flat()) {
      try {
        await siftSession(sessionId);
      } catch (error) {
        problems.push(`session ${sessionId}: ${errorMessage(error)}`);
      }
      await yieldToEvents();
      if (closed) return;
    }
    if (problems.length > 0) throw new Error(problems[0]);
  }

  function sweep(): Promise<void> {
    const done = lastSweep.then(siftAll);
    // The session stays marked, so the recurring job meets the same failure and raises the alert.
    lastSweep = done.catch((error) => log.warn('memory.fixes_failed', { message: errorMessage(error) }));
    return done;
  }

  function sweepSoon(): void {
    if (closed) return;
    cancelTimer ??= clock.after(SETTLE_MS, () => {
      cancelTimer = undefined;
      void sweep();
    });
  }

  return {
    job: { name: 'fixes', runIn: ['active', 'idle', 'sleep'], run: sweep },
    start: () => events.onChange('sessions', sweepSoon),
    async close() {
      closed = true;
      cancelTimer?.();
      await lastSweep;
    },
  };
}
