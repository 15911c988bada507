import { chmodSync, closeSync, constants, copyFileSync, fsyncSync, openSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ensureFolder, PRIVATE_FILE, unlessMissing } from '../../../base/files.ts';

/**
 * Copies a file or a folder over whatever is at `to`, privately and through to the disk. Links are followed.
 * False when there is nothing at `from`. Never give it an open database: closing the file would drop our locks.
 */
export function copyDurably(from: string, to: string): boolean {
  const stats = statSync(from, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    ensureFolder(to);
    for (const name of readdirSync(from)) copyDurably(join(from, name), join(to, name));
    return true;
  }
  if (!stats?.isFile()) return false;
  ensureFolder(dirname(to));
  // Where the file system can share blocks, the copy takes no room.
  if (unlessMissing(() => copyFileSync(from, to, constants.COPYFILE_FICLONE)) === null) return false;
  chmodSync(to, PRIVATE_FILE);
  const descriptor = openSync(to, 'r+');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  return true;
}
