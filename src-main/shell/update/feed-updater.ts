import { rm } from 'node:fs/promises';
import type { UpdateInfo } from 'electron-updater';
import { type AppUpdater, CancellationToken, type ProgressInfo } from 'electron-updater';
import { DownloadedUpdateHelper } from 'electron-updater/out/DownloadedUpdateHelper.js';
import { errorMessage } from '../../../src-shared/errors.ts';
import { settingsSchema } from '../../../src-shared/settings.ts';
import { type Clock, SECOND } from '../../base/clock.ts';
import { withDeadline } from '../../base/deadline.ts';
import { errorCode } from '../../base/files.ts';
import type { Log } from '../../base/log.ts';
import type { Release, Updater } from '../../host/update/updater.ts';
import { type PlatformOptions, platformInstaller } from './platforms.ts';
import { unlessStalled } from './stall.ts';

export interface FeedOptions extends PlatformOptions {
  feedUrl: string;
  /** Where downloads are kept. */
  cache: string;
  clock: Clock;
  log: Log;
}

// The feed's answer is a few hundred bytes.
const CHECK_DEADLINE_MS = 30 * SECOND;

export function createFeedUpdater(options: FeedOptions): Updater {
  const { feedUrl, cache, clock } = options;
  const { engine, install } = platformInstaller(options);
  configure(engine, options);
  let offered: string | null = null;
  let downloaded: string | undefined;

  async function attempt<Value>(step: string, work: () => Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (cause) {
      // electron-updater leaves a request open when it is given up.
      await engine.netSession.closeAllConnections();
      throw new Error(`${explainFailure(cause)} (${step} ${URL.parse(feedUrl)?.host}).`, { cause });
    }
  }

  function latest(): Promise<Release> {
    return attempt('checking', async () => {
      const result = await withDeadline(clock, CHECK_DEADLINE_MS, () => engine.checkForUpdates(), 'The feed');
      if (!result) throw new Error('Updates are turned off in this build.');
      const { updateInfo, isUpdateAvailable } = result;
      offered = isUpdateAvailable ? updateInfo.version : null;
      return { version: updateInfo.version, notes: notesOf(updateInfo.releaseNotes) };
    });
  }

  return {
    latest,
    async download({ version }, onProgress) {
      if (offered !== version) await latest();
      if (offered !== version) throw new Error(`The feed does not offer ${version} as an update for this system.`);
      const token = new CancellationToken();
      const report = ({ percent }: ProgressInfo): void => onProgress(percent / 100);
      engine.on('download-progress', report);
      try {
        [downloaded] = await attempt(`downloading ${version} from`, () =>
          unlessStalled(clock, cache, engine.downloadUpdate(token)),
        );
      } finally {
        token.cancel();
        engine.off('download-progress', report);
      }
    },
    async install() {
      if (!downloaded) throw new Error('No update has been downloaded.');
      const launch = await install(downloaded);
      // On Windows the download is the installer, which has yet to run.
      if (launch.command !== downloaded) await rm(cache, { recursive: true, force: true });
      return launch;
    },
  };
}

function configure(engine: AppUpdater, { feedUrl, cache, log }: FeedOptions): void {
  engine.autoDownload = false;
  engine.autoInstallOnAppQuit = false;
  engine.allowDowngrade = false;
  engine.disableWebInstaller = true;
  // One plain download can be watched for a stall, and works with any static file server.
  engine.disableDifferentialDownload = true;
  // The default is an id that would let the feed follow this install from one check to the next.
  engine.requestHeaders = { 'x-user-staging-id': 'none' };
  engine.isUserWithinRollout = () => true;
  const warn = (message: unknown): void => log.warn('shell.updater', { message: String(message) });
  engine.logger = { info() {}, warn, error: warn };
  engine.setFeedURL({ provider: 'generic', url: feedUrl });
  // There is no option for the cache's place. Left alone, it comes from app-update.yml and is outside the home.
  Object.assign(engine, { downloadedUpdateHelper: new DownloadedUpdateHelper(cache) });
  // Redirects, and the addresses inside the feed, are held to the same rule as the feed's own.
  engine.netSession.webRequest.onBeforeRequest(({ url }, decide) => {
    decide({ cancel: !settingsSchema.shape.update.safeParse({ feed_url: url }).success });
  });
}

const CAUSES: [RegExp, string][] = [
  [/ERR_CHECKSUM_MISMATCH/, 'The download does not match the feed’s checksum'],
  [
    /ERR_(CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED|CONNECTION_(RESET|CLOSED)|EMPTY_RESPONSE)/,
    'The connection to the feed was cut',
  ],
  [/ERR_UPDATER_CHANNEL_FILE_NOT_FOUND/, 'There is no release for this system at update.feed_url'],
  [/ERR_UPDATER_(INVALID_UPDATE_INFO|INVALID_VERSION)/, 'What update.feed_url serves does not describe a release'],
  [/ERR_CONNECTION_REFUSED/, 'The feed refused the connection'],
  [/ERR_(INTERNET_DISCONNECTED|NAME_NOT_RESOLVED)/, 'The feed cannot be found; this machine may be offline'],
  [/ERR_BLOCKED_BY_CLIENT/, 'The feed leads to an address that is not HTTPS'],
];

/** electron-updater's own messages hold stack traces and response headers. The log has those. */
function explainFailure(error: unknown): string {
  const [firstLine = ''] = errorMessage(error).split('\n');
  return (
    CAUSES.find(([pattern]) => pattern.test(`${errorCode(error)} ${firstLine}`))?.[1] ?? firstLine.replace(/\.$/, '')
  );
}

/** A feed gives one text, or one for each version. */
function notesOf(notes: UpdateInfo['releaseNotes']): string | null {
  const text = Array.isArray(notes) ? notes.map((entry) => entry?.note ?? '').join('\n\n') : notes;
  return (typeof text === 'string' && text.trim()) || null;
}
