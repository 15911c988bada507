import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { refreshLaunchers } from './agents/refresh-launchers.ts';
import type { Services } from './api/services.ts';
import type { RecurringJob } from './runtime/power/scheduler.ts';

/** The host does the work. These jobs lend it the scheduler's timer, so that it needs none of its own. */
export function hostJobs(services: Services): RecurringJob[] {
  const { config, host, paths } = services;
  return [
    {
      name: 'self-reconcile',
      runIn: ['active', 'idle', 'sleep'],
      run() {
        if (!existsSync(join(paths.launchers, 'hook')) && !existsSync(paths.intents['refresh-launchers'])) {
          refreshLaunchers(services, { skipIntent: false, reason: 'The hook launcher is missing.' });
        }
        return host.reconcile();
      },
    },
    {
      name: 'update-check',
      runIn: ['active', 'idle', 'sleep'],
      async run() {
        const source = config.current().update;
        if (source.feed_url || source.package) await host.update('checkIfDue');
      },
    },
  ];
}
