import { join } from 'node:path';
import type { Clock } from '../../base/clock.ts';
import type { Log } from '../../base/log.ts';
import type { Paths } from '../../base/paths.ts';
import type { Launch } from '../../host/successor.ts';
import type { ChooseUpdater, Updater } from '../../host/update/updater.ts';

export interface PackagedOptions {
  /** The AppImage that this process runs from, if any. */
  appImage: string | null;
  paths: Paths;
  clock: Clock;
  log: Log;
  successor(): Launch;
}

const NO_FEED = 'No update feed is set. Set update.feed_url in Settings or in config.toml.';
const NO_APP_IMAGE =
  'On Linux only the AppImage updates itself. Quit Hypha, unpack the new version over this folder and start it again. Your data is kept.';

export function choosePackagedUpdater({ paths, ...options }: PackagedOptions): ChooseUpdater {
  return async ({ feed_url }) => {
    if (!feed_url) return NO_FEED;
    if (process.platform === 'linux' && !options.appImage) return NO_APP_IMAGE;
    return onFirstUse(async () => {
      const { createFeedUpdater } = await import('./feed-updater.ts');
      return createFeedUpdater({ ...options, feedUrl: feed_url, cache: join(paths.desktop, 'updates') });
    });
  };
}

/** electron-updater is large, and the host chooses an updater just to show the status. */
function onFirstUse(load: () => Promise<Updater>): Updater {
  let loading: Promise<Updater> | undefined;
  function loaded(): Promise<Updater> {
    loading ??= load();
    return loading;
  }
  return {
    latest: async () => (await loaded()).latest(),
    download: async (release, onProgress) => (await loaded()).download(release, onProgress),
    install: async () => (await loaded()).install(),
  };
}
