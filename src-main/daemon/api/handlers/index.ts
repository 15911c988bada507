import type { Output } from '../../../../src-shared/operations/index.ts';
import { readLogLines } from '../../../base/log-reader.ts';
import { measureUsage } from '../../upkeep/retention/usage.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { auditHandlers } from './audit.ts';
import { blockHandlers } from './blocks.ts';
import { canopyHandlers, insightHandlers } from './canopy.ts';
import { doctorHandlers } from './doctor.ts';
import { embeddingHandlers } from './embeddings.ts';
import { exchangeHandlers, importHandlers } from './exchange.ts';
import { injectionHandlers } from './injection.ts';
import { agentHandlers, lifecycleHandlers, updateHandlers } from './lifecycle.ts';
import { memoryHandlers } from './memories.ts';
import { modelHandlers } from './models.ts';
import { groveHandlers, projectHandlers } from './projects.ts';
import { ruleSuggestionHandlers } from './rule-suggestions.ts';
import { ruleHandlers } from './rules.ts';
import { knownProject } from './scope.ts';
import { fileHistoryHandlers, searchHandlers } from './search.ts';
import { readingHandlers, sessionHandlers } from './sessions.ts';
import { skillHandlers } from './skills.ts';
import { sporeHandlers } from './spores.ts';
import { syncHandlers, syncMemberHandlers } from './sync.ts';
import { codeToolHandlers, vaultToolHandlers } from './task-tools.ts';
import { runHandlers, taskHandlers } from './tasks.ts';
import { backupHandlers, purgeHandlers } from './upkeep.ts';
import { watchHandlers } from './watch.ts';
import { whyHandlers } from './why.ts';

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
    ...ruleHandlers(services),
    ...readingHandlers(services),
    ...fileHistoryHandlers(services),
    ...auditHandlers(services),
    ...whyHandlers(services),
    ...searchHandlers(services),
    ...injectionHandlers(services),
    ...ruleSuggestionHandlers(services),
    ...importHandlers(services),
    ...memoryHandlers(services),
    ...exchangeHandlers(services),
    ...projectHandlers(services),
    ...purgeHandlers(services),
    ...groveHandlers(services),
    ...syncHandlers(services),
    ...syncMemberHandlers(services),
    ...doctorHandlers(services),
    ...watchHandlers(services),
    ...canopyHandlers(services),
    ...insightHandlers(services),
    ...blockHandlers(services),
    ...taskHandlers(services),
    ...runHandlers(services),
    ...modelHandlers(services),
    ...embeddingHandlers(services),
    ...vaultToolHandlers(services),
    ...codeToolHandlers(services),
    ...skillHandlers(services),
    ...backupHandlers(services),
    logs: (filter) => ({ lines: readLogLines(paths, filter) }),
    storage: () => measureUsage(paths),
    prune: () => services.upkeep.retention.prune(),
    alerts({ include_acked, ...page }, caller) {
      const project = (): string | null =>
        store.health.isDamaged(paths.stateDb) ? null : (knownProject(services, caller)?.id ?? null);
      const onlyProject = caller.role === 'admin' ? undefined : project();
      return alerts.list({ ...page, includeClosed: include_acked, onlyProject });
    },
    alerts_ack: ({ ids }) => ({ acked: alerts.ack(ids) }),
    settings,
    settings_expand: () => config.expand().then(settings),
    async settings_set({ key, value }) {
      await config.set(key, value);
      return settings();
    },
  };
}
