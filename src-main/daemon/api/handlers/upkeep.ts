import { HyphaError } from '../../../../src-shared/errors.ts';
import type { backupOperations } from '../../../../src-shared/operations/backups.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { purgeOperations } from '../../../../src-shared/operations/purge.ts';
import { installedCopies } from '../../harness/skills/copies.ts';
import { realPath } from '../../projects/checkout.ts';
import { type BackupEntry, listBackups } from '../../upkeep/backups/entries.ts';
import { discardRestore, latestRestore } from '../../upkeep/backups/restore-plan.ts';
import { previewRestore } from '../../upkeep/backups/restore-preview.ts';
import { findBackup } from '../../upkeep/backups/restore-request.ts';
import { projectTarget, purge, sessionsTarget, stringTarget } from '../../upkeep/purge/purge.ts';
import type { PurgeTarget } from '../../upkeep/purge/steps.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, namedProject } from './scope.ts';

export function backupHandlers(services: Services): Handlers<keyof typeof backupOperations> {
  const { host, paths } = services;
  const named = (path: string, caller: Caller): BackupEntry =>
    findBackup(paths, path, callerPath(services, { ...caller, cwd: caller.cwd ?? paths.backups }, path));
  const { backups } = services.upkeep;
  return {
    backup: () => backups.backUpNow(),
    backups: async () => ({
      folder: paths.backups,
      backups: await listBackups(paths),
      last_restore: latestRestore(paths),
    }),
    restore_preview: ({ path, wholly }, caller) => previewRestore(paths, named(path, caller).path, wholly),
    async restore({ path, wholly }, caller) {
      const report = await backups.requestRestore(named(path, caller), wholly);
      try {
        await host.restart(`restoring ${report.path}`);
      } catch (error) {
        // Otherwise the restore would happen at some later start, long after the user was told that it had failed.
        discardRestore(paths);
        throw error;
      }
      return report;
    },
  };
}

export function purgeHandlers(services: Services): Handlers<keyof typeof purgeOperations> {
  const skillCopies = { list: () => installedCopies(services.paths), refresh: services.harness.skills.refresh };

  function targetOf({ project, session, string }: ParsedInput<'purge'>, caller: Caller): PurgeTarget {
    if ([project, session, string].filter(Boolean).length === 1) {
      if (session) return sessionsTarget(services, session);
      if (string) return stringTarget(services, string);
      if (project) {
        const folder = realPath(callerPath(services, caller, project));
        return projectTarget(services, project, folder, () => namedProject(services, project, caller));
      }
    }
    throw new HyphaError('invalid_input', 'Name one thing to purge: --project, --session, --string or --stdin.');
  }

  return {
    purge: (input, caller) => purge(services, targetOf(input, caller), input.dry_run, skillCopies),
  };
}
