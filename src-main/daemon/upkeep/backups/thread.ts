import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { type Clock, toIso } from '../../../base/clock.ts';
import { entryFile, type Install } from '../../../base/install.ts';
import { createJobRunner, type JobRunner } from '../../../base/job-runner.ts';
import type { Paths } from '../../../base/paths.ts';
import { type BackupRequest, writeBackup } from '../../store/upkeep/backup.ts';
import { stageIncoming } from './restore-prepare.ts';

export const BACKUP_JOBS = { writeBackup, stageIncoming };

export interface BackupBasics {
  paths: Paths;
  clock: Clock;
  install: Install;
  /** Ends the work, because Hypha is closing. */
  signal?: AbortSignal;
}

/** Checking a database blocks for a time that grows with it, and hooks with large payloads need the usual job thread. */
export async function onOwnThread<Result>(
  { install, clock, signal }: BackupBasics,
  work: (jobs: JobRunner<typeof BACKUP_JOBS>) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  const jobs = createJobRunner<typeof BACKUP_JOBS>(entryFile(install, 'job-thread'), clock);
  signal?.addEventListener('abort', jobs.close);
  try {
    return await work(jobs);
  } finally {
    signal?.removeEventListener('abort', jobs.close);
    await jobs.close();
  }
}

/** Resolves to the path of the new entry. */
export async function makeBackup(basics: BackupBasics, kind: BackupRequest['kind']): Promise<string> {
  const { paths, clock, install } = basics;
  const request = { paths, kind, created_at: toIso(clock.now()), version: install.version };
  try {
    return await onOwnThread(basics, (jobs) => jobs.run('writeBackup', request));
  } catch (cause) {
    throw new HyphaError('unavailable', `No backup was made. ${errorMessage(cause)}`, { cause });
  }
}
