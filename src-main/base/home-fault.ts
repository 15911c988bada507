import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HyphaError } from '../../src-shared/errors.ts';
import { errorCode, PRIVATE_FILE } from './files.ts';

/** Why nothing can be written in the home, in words for the user. */
export interface HomeFault {
  kind: 'disk_full' | 'home_read_only';
  message: string;
  remedy: string;
}

// With less room than this, one commit would fill the disk again.
const PROBE_BYTES = 1024 * 1024;
// On some systems Node has no name for EDQUOT, and gives its number.
const QUOTA_EXCEEDED = ['EDQUOT', 'Unknown system error -122', 'Unknown system error -69'];

/** Finds out by writing, because free space and modes say nothing of quotas and mounts. */
export function findHomeFault(home: string): HomeFault | null {
  try {
    writeAndRemove(join(home, `.write-test-${process.pid}`));
    return null;
  } catch (error) {
    const code = errorCode(error) ?? '';
    if (code === 'ENOSPC' || QUOTA_EXCEEDED.includes(code)) {
      return { kind: 'disk_full', message: `The disk that holds ${home} is full.`, remedy: 'Free some space on it.' };
    }
    if (!['EROFS', 'EACCES', 'EPERM'].includes(code)) return null;
    const remedy = code === 'EROFS' ? 'Mount its disk for writing.' : 'Give your user the right to write there.';
    return { kind: 'home_read_only', message: `Hypha's home, ${home}, is read-only.`, remedy };
  }
}

function writeAndRemove(file: string): void {
  const descriptor = openSync(file, 'w', PRIVATE_FILE);
  try {
    writeFileSync(descriptor, Buffer.alloc(PROBE_BYTES));
  } finally {
    closeSync(descriptor);
    rmSync(file, { force: true });
  }
}

/** What to tell the user of a start that failed with `cause`, if the home is to blame. */
export function blameHome(home: string, cause: unknown): HyphaError | null {
  const fault = findHomeFault(home);
  if (!fault) return null;
  const message = `Hypha cannot start. ${fault.message} ${fault.remedy} Then start it again: events in the spool are kept.`;
  return new HyphaError('unavailable', message, { cause });
}
