import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { NO_COUNTS, type RestoreReport } from '../../../../src-shared/operations/backups.ts';
import { describeDamagedGroves } from '../../../../src-shared/restore-summary.ts';
import { toIso } from '../../../base/clock.ts';
import type { Paths } from '../../../base/paths.ts';
import { type BackupEntry, describeEntry } from './entries.ts';
import { discardRestore, readPlan, savePlan } from './restore-plan.ts';
import { captureChanges } from './restore-preview.ts';
import { clearLeftovers } from './restore-swap.ts';
import { type BackupBasics, onOwnThread } from './thread.ts';

/** `resolved` is what the user gave, made absolute. A bare name is also looked for in backups/. */
export function findBackup(paths: Paths, given: string, resolved: string): BackupEntry {
  const places = basename(given) === given ? [resolved, join(paths.backups, given)] : [resolved];
  const path = places.find((place) => existsSync(place));
  const refuse = (cause: string): HyphaError =>
    new HyphaError(path ? 'invalid_input' : 'not_found', `${cause} \`hypha backups\` lists those you have.`);
  if (!path) throw refuse(`There is no backup at ${resolved}.`);
  if (!statSync(path).isDirectory()) throw refuse(`${path} is a file, and a backup is a folder.`);
  if (existsSync(paths.home) && realpathSync(path) === realpathSync(paths.home)) {
    throw refuse(`${path} is Hypha's home, not a backup.`);
  }
  const entry = describeEntry(path);
  if (!entry.complete) throw refuse(`${path} is not a whole backup: state.db or a grove's hypha.db is missing.`);
  return entry;
}

/** Checks a copy of the backup and leaves a plan, which the next start carries out. The home is not touched yet. */
export async function requestRestore(
  basics: BackupBasics,
  backup: BackupEntry,
  wholly: boolean,
): Promise<RestoreReport> {
  const { paths, clock } = basics;
  if (readPlan(paths)) throw new HyphaError('conflict', 'Another restore is under way. `hypha backups` shows it.');
  clearLeftovers(basics);
  try {
    const request = { paths, backup: backup.path, wholly };
    const {
      missingAttachments: missing,
      purged,
      replacesData,
    } = await onOwnThread(basics, (jobs) => jobs.run('stageIncoming', request));
    const report: RestoreReport = {
      id: randomUUID(),
      status: 'pending',
      path: backup.path,
      requested_at: toIso(clock.now()),
      error: null,
      kept: null,
      sessions: 0,
      sessions_replayed: 0,
      wholly,
      replaces_data: replacesData,
      capture_changes: captureChanges(paths, backup.path, replacesData),
      came_back: NO_COUNTS,
      kept_since: NO_COUNTS,
      not_restored: NO_COUNTS,
      notes: [
        ...describeDamagedGroves(backup),
        ...(missing > 0 ? [`Attachments that are neither in the backup nor in the home: ${missing}.`] : []),
      ],
    };
    savePlan(paths, { step: 'prepare', report, purged, sessions: [], unmerged: [], backed_up_at: backup.created_at });
    return report;
  } catch (cause) {
    discardRestore(paths);
    const message = `Nothing was changed: the backup cannot be restored. ${errorMessage(cause)}`;
    throw new HyphaError('invalid_input', message, { cause });
  }
}
