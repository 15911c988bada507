import { errorMessage, HyphaError } from '../../../src-shared/errors.ts';
import type { IntentKind, UpdateStatus } from '../../../src-shared/operations/updates.ts';
import { toIso } from '../../base/clock.ts';
import { versionOf } from '../../base/intents/files.ts';
import { listIntents } from '../../base/intents/pending.ts';
import type { UpdateRequest } from '../../daemon/runtime/host.ts';
import type { IntentContext } from '../intents/context.ts';
import type { Installer } from './installer.ts';
import { isAtLeast, type Source } from './source.ts';
import type { Updater } from './updater.ts';

interface Parts {
  source: Source;
  installer: Installer;
  reconcile(): void;
  cancel(kind: IntentKind): void;
}

/** What the tray, the window and the CLI can ask. None installs anything: that takes an intent, and the reconciler. */
export function createUpdateRequests(
  context: IntentContext,
  parts: Parts,
): Record<UpdateRequest, () => Promise<UpdateStatus>> {
  const { source, installer, reconcile, cancel } = parts;
  const status = (): Promise<UpdateStatus> => describe(context, parts);

  // A failed check is part of the status.
  const checkQuietly = (updater: Updater): Promise<unknown> => source.check(updater).catch(errorMessage);

  function requireFailure(): void {
    if (!installer.error()) throw new HyphaError('conflict', 'No update has failed.');
  }

  async function start(): Promise<UpdateStatus> {
    const error = installer.error();
    if (error) {
      const advice = 'Run `hypha update retry` or `hypha update dismiss`.';
      throw new HyphaError('conflict', `An earlier update failed. ${error.message} ${advice}`);
    }
    if (installer.activity()) return status();
    const updater = await source.updater();
    if (typeof updater === 'string') throw new HyphaError('conflict', updater);
    const { version } = await source.check(updater);
    if (!isAtLeast(context.install.version, version) && !installer.activity()) {
      const { raiseIntent } = await import('../../base/intents/format.ts');
      raiseIntent(context, 'update', { reason: 'requested through the API', target_version: version });
      reconcile();
    }
    return status();
  }

  return {
    status,
    start,
    async check() {
      const updater = installer.activity() ? null : await source.updater();
      if (updater && typeof updater !== 'string') await checkQuietly(updater);
      return status();
    },
    async checkIfDue() {
      const updater = source.isDue() && !installer.activity() ? await source.updater() : null;
      // Not awaited: a daemon that is closing waits for its jobs.
      if (updater && typeof updater !== 'string') void checkQuietly(updater);
      return status();
    },
    async retry() {
      requireFailure();
      installer.resume();
      if (!versionOf(context.paths.intents.update)) return start();
      reconcile();
      return status();
    },
    async dismiss() {
      requireFailure();
      cancel('update');
      return status();
    },
  };
}

async function describe(context: IntentContext, { source, installer }: Parts): Promise<UpdateStatus> {
  const running = context.install.version;
  const [target, updater] = await Promise.all([pendingTarget(context), installer.activity() ?? source.updater()]);
  const [error, activity, check] = [installer.error(), installer.activity(), source.lastCheck()];
  const offer = check?.release && !isAtLeast(running, check.release.version) ? check.release : null;
  const known = {
    current_version: running,
    version: offer?.version ?? null,
    notes: offer?.notes ?? null,
    progress: null,
    message: null,
    error,
    checked_at: check && toIso(check.at),
  };
  if (error) return { ...known, state: 'failed', version: error.target_version, message: error.message };
  if (activity?.stage === 'download') return { ...known, state: 'downloading', progress: activity.progress };
  if (activity && activity.stage !== 'check') return { ...known, state: 'ready' };
  if (target) return { ...known, state: 'checking', version: target };
  if (typeof updater === 'string') return { ...known, state: 'unavailable', message: updater };
  if (source.isChecking()) return { ...known, state: 'checking' };
  if (!check) return { ...known, state: 'unchecked' };
  if (!check.release) return { ...known, state: 'failed', message: check.failure };
  return { ...known, state: offer ? 'available' : 'up_to_date' };
}

async function pendingTarget({ paths, install }: IntentContext): Promise<string | null> {
  if (!versionOf(paths.intents.update)) return null;
  const intent = (await listIntents(paths, true)).find(({ kind, state }) => kind === 'update' && state !== 'halted');
  return intent?.target_version && !isAtLeast(install.version, intent.target_version) ? intent.target_version : null;
}
