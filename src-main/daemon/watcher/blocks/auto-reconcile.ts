import PQueue from 'p-queue';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { type CancelTimer, SECOND, toIso } from '../../../base/clock.ts';
import { grovesBeingLeft } from '../../store/db/journal.ts';
import { projectById } from '../../store/projects/projects.ts';
import { liveLease, type MapHead, mapHead } from '../../store/watcher/blocks.ts';
import type { WatcherContext } from '../context.ts';
import { withMapGrove } from './grove-reads.ts';
import type { MapWriter } from './writer.ts';

interface AutoReconciler {
  /** Starts the quiet period again. It never throws, and costs one assignment while a reconcile is due. */
  postpone(projectId: string): void;
  dueAt(projectId: string): number | null;
  close(): Promise<void>;
}

// Longer than the pauses within a piece of work, so that a half-made change is not taken for a new boundary.
const QUIET_MS = 45 * SECOND;
// A tick that found work has pushed the deadline itself, so this is mostly the wait for an idle poll to end.
const BUSY_WAIT_MS = 3 * SECOND;

const isConflict = (error: unknown): boolean => error instanceof HyphaError && error.code === 'conflict';

export function createAutoReconciler(
  { store, clock, power, events, alerts, log, gate }: WatcherContext,
  writer: MapWriter,
  isBusy: (projectId: string) => boolean,
): AutoReconciler {
  const deadlines = new Map<string, number>();
  const timers = new Map<string, CancelTimer>();
  const queue = new PQueue({ concurrency: 1 });
  let closed = false;

  function arm(projectId: string, dueAt: number): void {
    deadlines.set(projectId, dueAt);
    if (closed || timers.has(projectId) || power.state() === 'deep_sleep') return;
    const ring = (): void => {
      timers.delete(projectId);
      const pushedTo = deadlines.get(projectId) ?? dueAt;
      if (pushedTo > dueAt) arm(projectId, pushedTo);
      else {
        deadlines.delete(projectId);
        void queue.add(() => run(projectId));
      }
    };
    timers.set(projectId, clock.after(dueAt - clock.now(), ring));
  }

  function disarmAll(): void {
    for (const cancel of timers.values()) cancel();
    timers.clear();
  }

  function ratifiedMap(projectId: string): MapHead | undefined {
    const project = projectById(store.state, projectId);
    const map = project && store.withGrove(project.grove, (grove) => mapHead(grove, projectId));
    return project && map?.state === 'ratified' && !gate.whyNotOut({ folder: project.root }) ? map : undefined;
  }

  const isMoving = (projectId: string): boolean => grovesBeingLeft(store.state, projectId).length > 0;

  /** Whether the map may be reconciled now. If not, a later attempt is scheduled. */
  function mayReconcileNow(projectId: string): boolean {
    if (closed || deadlines.has(projectId)) return false;
    if (power.state() === 'deep_sleep' || isMoving(projectId) || isBusy(projectId)) {
      arm(projectId, clock.now() + BUSY_WAIT_MS);
    } else if (withMapGrove(store, projectId, (grove) => liveLease(mapHead(grove, projectId), toIso(clock.now())))) {
      arm(projectId, clock.now() + QUIET_MS);
    }
    return !deadlines.has(projectId);
  }

  async function attempt(projectId: string): Promise<void> {
    if (closed || !(isMoving(projectId) || ratifiedMap(projectId)) || !mayReconcileNow(projectId)) return;
    const expected = ratifiedMap(projectId)?.store_version ?? 0;
    if (await writer.reconcile({ projectId, expected }, () => mayReconcileNow(projectId))) {
      alerts.resolve('job_failed', `reconcile:${projectId}`);
    }
  }

  function report(projectId: string, error: unknown): void {
    const project = closed ? undefined : projectById(store.state, projectId);
    if (!project) return;
    if (isConflict(error)) {
      alerts.raise({
        kind: 'auto_reconcile_conflict',
        key: projectId,
        projectId,
        message: `The map of ${project.name} was changed twice while Hypha was reconciling it.`,
        suggestedAction: 'Hypha will try again. Whoever is editing can hold it off with `hypha blocks lease`.',
      });
    } else if (!isMoving(projectId)) {
      const message = `The map of ${project.name} could not be reconciled: ${errorMessage(error)}`;
      alerts.raise({ kind: 'job_failed', key: `reconcile:${projectId}`, projectId, message });
    }
    arm(projectId, clock.now() + QUIET_MS);
  }

  function run(projectId: string): Promise<void> {
    return attempt(projectId)
      .catch((error) => (isConflict(error) ? attempt(projectId) : Promise.reject(error)))
      .catch((error) => report(projectId, error))
      .catch((error) => log.error('blocks.reconcile_failed', { message: errorMessage(error) }))
      .finally(() => closed || power.state() === 'deep_sleep' || events.changed('blocks'));
  }

  // Deep sleep has no timer. What was due then is due after a quiet period of the next waking.
  events.onChange('status', () => {
    if (power.state() === 'deep_sleep') return disarmAll();
    for (const projectId of deadlines.keys()) if (!timers.has(projectId)) arm(projectId, clock.now() + QUIET_MS);
  });

  return {
    postpone(projectId) {
      try {
        if (deadlines.has(projectId) || ratifiedMap(projectId)) arm(projectId, clock.now() + QUIET_MS);
      } catch {
        // The attempt meets the same failure, and raises the alert.
        arm(projectId, clock.now() + QUIET_MS);
      }
    },
    dueAt: (projectId) => (timers.has(projectId) ? (deadlines.get(projectId) ?? null) : null),
    close() {
      closed = true;
      disarmAll();
      return queue.onIdle();
    },
  };
}
