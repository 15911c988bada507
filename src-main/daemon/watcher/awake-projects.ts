import { errorMessage } from '../../../src-shared/errors.ts';
import type { PowerState } from '../../../src-shared/power.ts';
import { type Clock, MINUTE, toIso } from '../../base/clock.ts';
import type { Config } from '../../base/config/config.ts';
import type { Alerts } from '../runtime/alerts/alerts.ts';
import { eachGrove } from '../runtime/alerts/each-grove.ts';
import { type Power, stateAfter } from '../runtime/power/power.ts';
import { type ProjectRow, projectById } from '../store/projects/projects.ts';
import type { Store } from '../store/store.ts';
import { lastEventsSince, watchesAskedSince } from '../store/watcher/watches.ts';

interface Context {
  clock: Clock;
  config: Config;
  store: Store;
  alerts: Alerts;
  power: Power;
}

export const AWAKE = ['active', 'idle'] as const;

export const isAwake = (state: PowerState): boolean => AWAKE.some((awake) => awake === state);

/**
 * Each project's own state, by its last session event or the last time that the user asked to watch it.
 * One that is not listed is in deep sleep.
 */
export function projectPowerStates(context: Context): Map<string, PowerState> {
  const thresholds = context.config.current().power;
  const now = context.clock.now();
  const since = toIso(Math.max(0, now - Math.max(...Object.values(thresholds)) * MINUTE));
  const oldestFirst = eachGrove(context, (grove) => lastEventsSince(grove, since))
    .flat()
    .concat(watchesAskedSince(context.store.state, since))
    .sort((a, b) => a.at.localeCompare(b.at));
  return new Map(
    oldestFirst.map(({ project_id, at }) => [project_id, stateAfter(now - Date.parse(at), thresholds).state]),
  );
}

/** No project is awake while the daemon sleeps. */
export function awakeProjectIds(context: Context): string[] {
  if (!isAwake(context.power.state())) return [];
  return [...projectPowerStates(context)].filter(([, state]) => isAwake(state)).map(([id]) => id);
}

/** Visits the awake projects in turn. One that fails raises an alert, and holds up no other. */
export async function eachAwakeProject(
  context: Context,
  job: string,
  visit: (project: ProjectRow) => void | Promise<void>,
): Promise<void> {
  const { store, alerts } = context;
  for (const id of awakeProjectIds(context)) {
    // It may have gone during an earlier visit.
    const project = projectById(store.state, id);
    if (!project) continue;
    const key = `${job}:${id}`;
    try {
      await visit(project);
      alerts.resolve('job_failed', key);
    } catch (error) {
      alerts.raise({
        kind: 'job_failed',
        key,
        projectId: id,
        message: `The ${job} job failed for ${project.name}: ${errorMessage(error)}`,
        suggestedAction: 'It is tried again while the project is awake, and this alert resolves when it succeeds.',
      });
    }
  }
}
