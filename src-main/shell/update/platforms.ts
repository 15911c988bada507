import { once } from 'node:events';
import { autoUpdater as squirrel } from 'electron';
import { AppImageUpdater, type AppUpdater, MacUpdater, NsisUpdater } from 'electron-updater';
import { MINUTE } from '../../base/clock.ts';
import type { Launch } from '../../host/successor.ts';
import { replaceAppImage } from './app-image.ts';

export interface PlatformOptions {
  appImage: string | null;
  successor(): Launch;
}

/** `quitAndInstall` is of no use here: it ends the process and starts the next, which is the host's to do. */
export interface Installer {
  engine: AppUpdater;
  install(download: string): Promise<Launch>;
}

// Squirrel unpacks the archive and checks its signature, which takes seconds.
const STAGING_DEADLINE_MS = 5 * MINUTE;
// Squirrel's helper swaps the bundle once this process has gone. The brackets keep pgrep from finding this script.
const AFTER_SWAP =
  'while kill -0 "$HYPHA_PREDECESSOR" 2>/dev/null || pgrep -qf "dev.hypha.app.[S]hipIt"; do sleep 0.2; done; exec "$@"';

export function platformInstaller({ appImage, successor }: PlatformOptions): Installer {
  if (appImage) {
    return { engine: new AppImageUpdater(), install: (file) => replaceAppImage(appImage, file).then(successor) };
  }
  if (process.platform === 'darwin') return { engine: new MacUpdater(), install: () => stageWithSquirrel(successor) };
  // electron-updater's own arguments: the installer waits for the app to end, works silently and starts the new one.
  return {
    engine: new NsisUpdater(),
    install: async (installer) => ({ command: installer, args: ['--updated', '/S', '--force-run'] }),
  };
}

/** MacUpdater has by now pointed Squirrel at the verified download. */
async function stageWithSquirrel(successor: () => Launch): Promise<Launch> {
  const staged = once(squirrel, 'update-downloaded', { signal: AbortSignal.timeout(STAGING_DEADLINE_MS) });
  squirrel.checkForUpdates();
  await staged;
  const { command, args } = successor();
  return { command: '/bin/sh', args: ['-c', AFTER_SWAP, 'hypha', command, ...args] };
}
