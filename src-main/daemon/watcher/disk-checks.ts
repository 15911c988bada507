import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDisk, stampOf } from './index/disk.ts';
import type { Tree } from './tick.ts';

// A hook may be waiting, and this much is read and hashed in about a millisecond.
const MOST_BYTES_READ = 256 * 1024;

/** A file that cannot be looked at may well be there. */
export function isOnDisk({ worktree }: Tree, path: string): boolean {
  try {
    return openDisk(worktree).stat(path) !== null;
  } catch {
    return true;
  }
}

/** Whether a file surely has the content that it was known with. It is read only if its stamp has changed. */
export function isAsKnown({ worktree }: Tree, path: string, known: { stamp: string | null; hash: string }): boolean {
  try {
    const stats = openDisk(worktree).stat(path);
    if (!stats) return false;
    if (stampOf(stats) === known.stamp) return true;
    return stats.size <= MOST_BYTES_READ && hash('sha256', readFileSync(join(worktree, path))) === known.hash;
  } catch {
    return false;
  }
}
