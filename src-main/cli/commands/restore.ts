import { resolve } from 'node:path';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { RestoreReport } from '../../../src-shared/operations/backups.ts';
import { describeRestore, summariseRestore } from '../../../src-shared/restore-summary.ts';
import { expandHome, userHome } from '../../base/paths.ts';
import { callDaemon, OUTCOME_DEADLINE, until } from '../call.ts';
import { confirm } from '../confirm.ts';
import type { CliContext } from '../context.ts';
import { lines } from '../format/layout.ts';
import { findDaemon } from '../running-instance.ts';
import type { SpecialCommands } from './special-command.ts';

export const restoreCommands: SpecialCommands = {
  restore: {
    asks: true,
    async run({ input, yes, ...context }) {
      const { paths, env, host } = context;
      const { findBackup } = await import('../../daemon/upkeep/backups/restore-request.ts');
      const { path, created_at } = findBackup(paths, input.path, resolve(expandHome(input.path, userHome(env))));
      const { wholly = false } = input;
      if (!yes) {
        const { previewRestore } = await import('../../daemon/upkeep/backups/restore-preview.ts');
        const effects = describeRestore(previewRestore(paths, path, wholly), wholly);
        await confirm(lines([...effects, `Restore the backup of ${new Date(created_at).toLocaleString()}?`]));
      }
      const result = (await host.restoreIfStopped(path, wholly)) ?? (await restoreThroughDaemon(context, path, wholly));
      const text = lines(summariseRestore(result));
      if (result.status !== 'restored') throw new HyphaError('internal', text);
      return { result, text };
    },
  },
};

/** The daemon restores by restarting. Returns once the report is written and the new daemon answers. */
async function restoreThroughDaemon(context: CliContext, path: string, wholly: boolean): Promise<RestoreReport> {
  const { paths, clock, host } = context;
  const { latestRestore } = await import('../../daemon/upkeep/backups/restore-plan.ts');
  const { id } = await callDaemon(context, 'restore', { path, wholly });
  // A long replay has no deadline, as long as there is a process to do it.
  do {
    const report = await until(clock, OUTCOME_DEADLINE, async () => {
      const latest = latestRestore(paths);
      return latest?.id === id && latest.status !== 'pending' && (await findDaemon(paths)) ? latest : null;
    });
    if (report) return report;
  } while (host.isRunning());
  const advice = `Start it, and it finishes the restore; \`hypha backups\` then shows the result. See ${paths.hostLog}.`;
  throw new HyphaError('unavailable', `Hypha has not come back from its restart. ${advice}`);
}
