import type { RestoreReport } from '../../../../src-shared/operations/backups.ts';
import { summariseRestore } from '../../../../src-shared/restore-summary.ts';
import { isDeleted } from '../../store/projects/projects.ts';
import { type Inventory, takeInventory } from '../../store/upkeep/backup-inventory.ts';
import { groveFile, grovesIn } from '../../store/upkeep/backup-layout.ts';
import type { UpkeepContext } from '../context.ts';
import { concludeRestore, readPlan } from './restore-plan.ts';

/** Once the buffers have been replayed: looks at what came back and what did not, and ends the restore. */
export function finishRestore(
  { paths, store, log, alerts, events }: UpkeepContext,
  replayFailure: string | null,
): void {
  const plan = readPlan(paths);
  if (plan?.step !== 'replay') return;
  const { kept, notes, error } = plan.report;
  events.changed('backups');
  if (error !== null) {
    const failed: RestoreReport = { ...plan.report, status: 'failed' };
    alerts.raise({ kind: 'restore_failed', message: summariseRestore(failed).join(' ') });
    concludeRestore(paths, failed);
    return;
  }
  const now = takeInventory(paths.home);
  const before = kept ? takeInventory(kept) : now;
  const inBackup = new Set(plan.sessions);
  const report: RestoreReport = {
    ...plan.report,
    status: replayFailure === null ? 'restored' : 'incomplete',
    error: replayFailure,
    sessions: now.promptsBySession.size,
    sessions_replayed: [...now.promptsBySession.keys()].filter((id) => !inBackup.has(id)).length,
    not_restored: missingFrom(now, before, (id) => isDeleted(store.state, id)),
    notes: [
      ...notes,
      ...before.unreadableGroves.map(
        (grove) =>
          `The replaced "${grove}" grove is damaged, so its losses cannot be counted. ` +
          'Spores written there since the backup do not come back, and those forgotten since may.',
      ),
    ],
  };
  concludeRestore(paths, report);
  log.info('backups.restored', { path: report.path, kept, ...report.not_restored });
  for (const file of [paths.stateDb, ...grovesIn(paths.home).map((grove) => groveFile(paths.home, grove))]) {
    alerts.resolve('database_missing', file);
  }
}

function missingFrom(
  now: Inventory,
  before: Inventory,
  deleted: (id: string) => boolean,
): RestoreReport['not_restored'] {
  const sessions = [...before.promptsBySession].filter(([id]) => !deleted(id));
  return {
    sessions: sessions.filter(([id]) => !now.promptsBySession.has(id)).length,
    prompts: sessions.reduce((sum, [id, had]) => sum + Math.max(0, had - (now.promptsBySession.get(id) ?? 0)), 0),
    spores: before.spores.difference(now.spores).size,
    runs: before.runs.difference(now.runs).size,
  };
}
