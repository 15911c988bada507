import { chmod, copyFile, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { errorMessage } from '../../../src-shared/errors.ts';
import { MINUTE } from '../../base/clock.ts';

// Node's exit code for an unknown option. An AppImage's start script may add --no-sandbox; Node ran all the same.
const UNKNOWN_OPTION = 9;

/**
 * Replaces the AppImage by one rename, so that its path, which the launchers and the login item hold, names a whole
 * version at every moment. electron-updater's own install deletes the old file first, and may change the name.
 */
export async function replaceAppImage(appImage: string, download: string): Promise<void> {
  const target = await realpath(appImage);
  // A fixed name, so that the next attempt overwrites what a kill left behind.
  const staged = join(dirname(target), `.${basename(target)}.update`);
  try {
    await copyFile(download, staged);
    await chmod(staged, (await stat(target)).mode);
    await flush(staged);
    await requireRunnable(staged);
    await rename(staged, target);
  } catch (cause) {
    await rm(staged, { force: true });
    throw new Error(`Cannot replace ${target}: ${errorMessage(cause)}`, { cause });
  }
}

/** Without this, a power cut could keep the rename and lose the content. */
async function flush(file: string): Promise<void> {
  const handle = await open(file, 'r');
  await handle.sync().finally(() => handle.close());
}

/** A checksum does not tell that a build suits this processor and these libraries. */
async function requireRunnable(file: string): Promise<void> {
  const options = { env: { ELECTRON_RUN_AS_NODE: '1' }, timeout: MINUTE, reject: false };
  const { failed, exitCode, signal, code, stderr } = await execa(file, ['-e', '0', '--'], options);
  if (!failed || exitCode === UNKNOWN_OPTION) return;
  const detail = stderr?.trim().split('\n')[0] || `it ended with ${signal ?? exitCode ?? code}`;
  throw new Error(`the new version does not run on this machine (${detail}).`);
}
