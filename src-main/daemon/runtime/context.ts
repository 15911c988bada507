import type { Clock } from '../../base/clock.ts';
import type { Config } from '../../base/config/config.ts';
import type { Install } from '../../base/install.ts';
import type { JobRunner, JobTable } from '../../base/job-runner.ts';
import type { Log } from '../../base/log.ts';
import type { Environment, Paths } from '../../base/paths.ts';
import type { Store } from '../store/store.ts';
import type { Alerts } from './alerts/alerts.ts';
import type { EventBus } from './event-bus.ts';
import type { ClockWatch } from './power/clock-watch.ts';
import type { Power } from './power/power.ts';

/** What every part of the daemon stands on. `Jobs` are those that the part runs on the job thread. */
export interface Runtime<Jobs extends JobTable = Record<never, never>> {
  env: Environment;
  install: Install;
  paths: Paths;
  clock: Clock;
  clockWatch: ClockWatch;
  log: Log;
  config: Config;
  store: Store;
  events: EventBus;
  alerts: Alerts;
  power: Power;
  jobs: JobRunner<Jobs>;
}
