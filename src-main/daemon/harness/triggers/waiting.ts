import type { TaskDefinition } from '../../../../src-shared/task-definition.ts';
import { HOUR, MINUTE, toIso } from '../../../base/clock.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { type LastRun, sessionsSettledAfter, settledStamp } from '../../store/harness/schedules.ts';
import { undistilled } from '../../store/harness/watermarks.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { HarnessContext } from '../context.ts';
import { toolsOf } from '../definitions/rules.ts';

/** The settled sessions that a task has yet to see. */
export interface Waiting {
  sessions: number;
  awaitingConsent: number;
  /** The same for as long as they are the same sessions. */
  signature?: string;
}

export type CountWaiting = (
  project: ProjectRow,
  task: TaskDefinition,
  known: { sessionsFrom: number; lastRun: LastRun | undefined; awake: boolean },
) => Waiting;

export const NONE_WAITING: Waiting = { sessions: 0, awaitingConsent: 0 };

// Only a bound on memory: a count that is forgotten is made again.
const REMEMBERED_COUNTS = 5000;

const keepsWatermark = ({ phases }: TaskDefinition): boolean =>
  phases.flatMap(toolsOf).some(({ name }) => name === 'vault_unprocessed');

export function createWaitingCounter({ store, clock, withholding }: HarnessContext): CountWaiting {
  const { isSessionWithheld } = withholding;
  const counts = new RecentMap<string, { stamp: string; waiting: Waiting }>(REMEMBERED_COUNTS);

  return ({ id: projectId, grove: groveName }, task, { sessionsFrom, lastRun, awake }) =>
    store.withGrove(groveName, (grove) => {
      const idleMs = task.triggers.settledSessionIdleMinutes * MINUTE;
      const before = (time: number): string => toIso(Math.max(0, time - idleMs));
      const gate = { projectId, settledBefore: before(clock.now()) };
      if (!keepsWatermark(task)) {
        const settled = sessionsSettledAfter(grove, gate, before(sessionsFrom));
        return { ...NONE_WAITING, sessions: settled.filter((id) => !isSessionWithheld(id)).length };
      }

      // Counting reads all the project's batches, so it is done only when the answer may have changed. The hour is for
      // what the stamp cannot see: a turn that is mined late, or a session that is withheld afterwards.
      const key = `${projectId} ${task.name}`;
      const known = counts.get(key);
      const settled = settledStamp(grove, gate);
      const hour = (awake || Boolean(known?.waiting.sessions)) && Math.floor(clock.now() / HOUR);
      const stamp = [settled, lastRun?.ended_at, hour].join();
      if (known?.stamp === stamp) return known.waiting;
      const { sessions, awaitingConsent } = undistilled(
        grove,
        projectId,
        task.name,
        gate.settledBefore,
        isSessionWithheld,
      );
      const waiting = { sessions, awaitingConsent, signature: `${sessions},${settled}` };
      counts.set(key, { stamp, waiting });
      return waiting;
    });
}
