import type { backupOperations } from '../../../../src-shared/operations/backups.ts';
import { listBackups } from '../../upkeep/backups/entries.ts';
import { discardRestore, latestRestore } from '../../upkeep/backups/restore-plan.ts';
import { findBackup } from '../../upkeep/backups/restore-request.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath } from './scope.ts';

export function backupHandlers(services: Services): Handlers<keyof typeof backupOperations> {
  const { host, paths } = services;
  const { backups } = services.upkeep;
  return {
    backup: () => backups.backUpNow(),
    backups: async () => ({
      folder: paths.backups,
      backups: await listBackups(paths),
      last_restore: latestRestore(paths),
    }),
    async restore({ path }, caller) {
      const resolved = callerPath(services, { ...caller, cwd: caller.cwd ?? paths.backups }, path);
      const report = await backups.requestRestore(findBackup(paths, path, resolved));
      try {
        await host.restart(`restoring ${report.path}`);
      } catch (error) {
        // Or it would happen at some later start, long after the user was told that it had failed.
        discardRestore(paths);
        throw error;
      }
      return report;
    },
  };
}
