import { versionOf } from '../../base/intents/files.ts';
import { readProgress } from '../../base/intents/ledger.ts';
import { attempt } from './attempts.ts';
import type { Action, IntentContext } from './context.ts';

/** Call this as the process starts: a restart intent that is already on disk is satisfied by this start. */
export function restartAction(context: IntentContext): Action {
  const { paths } = context;
  const atBoot = versionOf(paths.intents.restart);
  const { stamp, state } = readProgress(paths, 'restart');
  // An intent that was written while an earlier restart was under way gets a restart of its own.
  const precedesUs =
    atBoot && (atBoot.stamp === stamp || (state !== 'in_progress' && atBoot.writtenAt < performance.timeOrigin));

  return async (intent) => {
    const isSatisfied = precedesUs && intent.stamp === atBoot.stamp && intent.writtenAt === atBoot.writtenAt;
    if (isSatisfied) return context.hasStarted();
    await attempt(context, intent, () => context.restart(intent.content.reason ?? 'requested by an intent file'));
    // Only the next process can see the outcome.
    return false;
  };
}

export function refreshLaunchersAction(context: IntentContext): Action {
  return (intent) => attempt(context, intent, () => writeLaunchersNow(context));
}

export async function writeLaunchersNow(context: IntentContext): Promise<void> {
  const { refreshLaunchers } = await import('../../daemon/agents/refresh-launchers.ts');
  refreshLaunchers(context, { skipIntent: true });
  context.resolve('launchers_unwritable');
}
