// The runtime is what every other part stands on. It offers settings, log, store, alerts, power and the job thread.

import { errorMessage } from '../../../src-shared/errors.ts';
import { openConfig } from '../../base/config/config.ts';
import { ensureFolder } from '../../base/files.ts';
import { entryFile } from '../../base/install.ts';
import { createJobRunner, type JobTable } from '../../base/job-runner.ts';
import { openLog } from '../../base/log.ts';
import { resolvePaths } from '../../base/paths.ts';
import { openAlertBook } from '../store/runtime/alert-book.ts';
import { openStore } from '../store/store.ts';
import { createAlerts } from './alerts/alerts.ts';
import { describeMissing, findCauses } from './alerts/causes.ts';
import { type ExplainedAlerts, explainAlerts } from './alerts/explain.ts';
import type { Runtime } from './context.ts';
import { createEventBus } from './event-bus.ts';
import type { Host } from './host.ts';
import { watchClock } from './power/clock-watch.ts';
import { createPower } from './power/power.ts';
import { createScheduler, type Scheduler } from './power/scheduler.ts';

export interface OpenRuntime<Jobs extends JobTable> extends Runtime<Jobs> {
  alerts: ExplainedAlerts;
  scheduler: Scheduler;
  close(): Promise<void>;
}

interface RuntimeOptions extends Pick<Runtime, 'env' | 'install' | 'clock'> {
  host: Pick<Host, 'powerChanged' | 'useUpdateSettings'>;
}

/** `Jobs` is the table that the job thread's entry file serves. */
export function openRuntime<Jobs extends JobTable>({ env, install, clock, host }: RuntimeOptions): OpenRuntime<Jobs> {
  const paths = resolvePaths(env);
  for (const folder of [paths.home, paths.logs, paths.spool, paths.buffers, paths.unsaved]) ensureFolder(folder);
  const store = openStore(paths, clock);
  const events = createEventBus(clock);
  const reportLogFailure = (error: unknown): void =>
    alerts.raise({
      kind: 'log_unwritable',
      message: `The log cannot be written: ${errorMessage(error)}`,
      filePath: paths.daemonLog,
    });
  const announceLines = (): void => {
    alerts.resolve('log_unwritable');
    // Gathering changes takes a timer, and deep sleep has none.
    if (power.state() === 'deep_sleep') events.publish({ type: 'changed', topics: ['logs'] });
    else events.changed('logs');
  };
  const log = openLog(paths.daemonLog, clock, reportLogFailure, announceLines);
  const book = openAlertBook(store.state, store.health.isDamaged(paths.stateDb));
  const alerts = explainAlerts(createAlerts({ book, clock, log, events }), {
    log,
    findCauses: () => findCauses(paths, store.health),
  });
  store.health.onDamage(alerts.examine);
  for (const file of store.missing) alerts.raise(describeMissing(file));
  const clockWatch = watchClock(clock, alerts);
  const config = openConfig(paths.config);
  const scheduler = createScheduler(alerts);
  const power = createPower({
    clock: clockWatch.steady,
    thresholds: () => config.current().power,
    onTick(state) {
      store.health.findReplaced();
      alerts.review();
      alerts.flush();
      scheduler.tick(state);
    },
    onChange(state, previous) {
      log.info('power.changed', { state, previous });
      events.changed('status');
      host.powerChanged(state);
    },
  });

  function applySettings(): void {
    const messages = config.problems().map((problem) => problem.message);
    if (messages.length === 0) alerts.resolve('config_invalid');
    else {
      alerts.raise({
        kind: 'config_invalid',
        message: messages.join(' '),
        suggestedAction: config.rulesUnknown()
          ? 'Correct the file and save it. The mistake may hide an exclusion, so until then capture, import and providers wait, and new events wait on disk.'
          : 'Correct the file and save it. Until then the last good settings stay in force.',
        filePath: paths.config,
      });
    }
    void host.useUpdateSettings(config.current().update);
    events.changed('settings');
    power.review();
  }
  config.onChange(applySettings);
  applySettings();

  return {
    env,
    install,
    paths,
    clock,
    clockWatch,
    log,
    config,
    store,
    events,
    alerts,
    power,
    scheduler,
    jobs: createJobRunner(entryFile(install, 'job-thread'), clock),
    async close() {
      power.close();
      await Promise.all([config.close(), scheduler.settled()]);
      log.flush();
      book.close();
      store.close();
    },
  };
}
