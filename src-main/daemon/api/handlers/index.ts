import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { agentHandlers } from './agents.ts';
import { backupHandlers } from './backups.ts';
import { blockHandlers } from './blocks.ts';
import { canopyHandlers } from './canopy.ts';
import { codeToolHandlers } from './code-tools.ts';
import { doctorHandlers } from './doctor.ts';
import { doctorFixHandlers } from './doctor-fix.ts';
import { exchangeHandlers } from './exchange.ts';
import { fileHistoryHandlers } from './file-history.ts';
import { groveHandlers } from './groves.ts';
import { importHandlers } from './import.ts';
import { injectionHandlers } from './injection.ts';
import { insightHandlers } from './insights.ts';
import { lifecycleHandlers } from './lifecycle.ts';
import { logHandlers } from './logs.ts';
import { modelHandlers } from './models.ts';
import { probeHandlers } from './probe.ts';
import { projectHandlers } from './projects.ts';
import { purgeHandlers } from './purge.ts';
import { readingHandlers } from './reading.ts';
import { runHandlers } from './runs.ts';
import { knownProject } from './scope.ts';
import { searchHandlers } from './search.ts';
import { sessionHandlers } from './sessions.ts';
import { skillHandlers } from './skills.ts';
import { sporeHandlers } from './spores.ts';
import { storageHandlers } from './storage.ts';
import { taskHandlers } from './tasks.ts';
import { updateHandlers } from './updates.ts';
import { vaultToolHandlers } from './vault-tools.ts';
import { watchHandlers } from './watch.ts';

/** One handler for each row of the table of operations; the type checker sees to it. */
export function createHandlers(services: Services): Handlers {
  const { alerts, config, paths, store } = services;
  const settings = (): Output<'settings'> => ({
    file: paths.config,
    settings: config.current(),
    problems: config.problems(),
  });
  return {
    ...lifecycleHandlers(services),
    ...updateHandlers(services),
    ...agentHandlers(services),
    ...sessionHandlers(services),
    ...sporeHandlers(services),
    ...readingHandlers(services),
    ...fileHistoryHandlers(services),
    ...searchHandlers(services),
    ...injectionHandlers(services),
    ...importHandlers(services),
    ...exchangeHandlers(services),
    ...projectHandlers(services),
    ...purgeHandlers(services),
    ...groveHandlers(services),
    ...doctorFixHandlers(services),
    ...doctorHandlers(services),
    ...probeHandlers(services),
    ...watchHandlers(services),
    ...canopyHandlers(services),
    ...insightHandlers(services),
    ...blockHandlers(services),
    ...taskHandlers(services),
    ...runHandlers(services),
    ...modelHandlers(services),
    ...vaultToolHandlers(services),
    ...codeToolHandlers(services),
    ...skillHandlers(services),
    ...backupHandlers(services),
    ...logHandlers(services),
    ...storageHandlers(services),
    alerts({ include_acked, ...page }, caller) {
      const project = (): string | null =>
        store.health.isDamaged(paths.stateDb) ? null : (knownProject(services, caller)?.id ?? null);
      const onlyProject = caller.role === 'admin' ? undefined : project();
      return alerts.list({ ...page, includeClosed: include_acked, onlyProject });
    },
    alerts_ack: ({ ids }) => ({ acked: alerts.ack(ids) }),
    settings,
    async settings_set({ key, value }) {
      await config.set(key, value);
      return settings();
    },
  };
}
