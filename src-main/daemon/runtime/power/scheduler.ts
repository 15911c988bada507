import { errorMessage } from '../../../../src-shared/errors.ts';
import type { PowerState } from '../../../../src-shared/power.ts';
import type { Alerts } from '../alerts/alerts.ts';

export interface RecurringJob {
  name: string;
  runIn: readonly Exclude<PowerState, 'deep_sleep'>[];
  run(): void | Promise<void>;
}

export interface Scheduler {
  add(...jobs: RecurringJob[]): void;
  /** Starts each job that runs in `state` and is not still running from an earlier tick. */
  tick(state: PowerState): void;
  /** Resolves when no job is running. */
  settled(): Promise<void>;
}

/** Never rejects: a failure is an alert, which the next success resolves. */
export async function runJob(alerts: Alerts, job: RecurringJob): Promise<void> {
  try {
    await job.run();
    alerts.resolve('job_failed', job.name);
  } catch (error) {
    alerts.raise({
      kind: 'job_failed',
      key: job.name,
      message: `The ${job.name} job failed: ${errorMessage(error)}`,
      suggestedAction: 'It is tried again on every tick, and this alert resolves when it succeeds.',
    });
  }
}

export function createScheduler(alerts: Alerts): Scheduler {
  const jobs: RecurringJob[] = [];
  const running = new Map<RecurringJob, Promise<void>>();

  return {
    add: (...added) => void jobs.push(...added),
    tick(state) {
      for (const job of jobs) {
        if (running.has(job) || !job.runIn.some((allowed) => allowed === state)) continue;
        running.set(
          job,
          runJob(alerts, job).finally(() => running.delete(job)),
        );
      }
    },
    async settled() {
      await Promise.all(running.values());
    },
  };
}
