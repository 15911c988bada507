import { HyphaError } from '../../../src-shared/errors.ts';
import type { Runtime } from '../runtime/context.ts';
import { confirmLoss, type Loss, unconfirmedLoss } from '../store/lost-state.ts';

/**
 * Says when Hypha cannot know what the user keeps out. Capture, import and providers then wait: nothing is stored,
 * dropped or marked as read, and hooks' events stay in the spool. Each cause has an alert of its own.
 */
export interface Hold {
  /** Why everything waits, as a sentence with the remedy, or null if nothing does. It reads only memory. */
  reason(): string | null;
  /** Throws the reason, if there is one. */
  refuse(): void;
  /** Accepts the state.db that stands in for a lost one. `alongside` runs first. False if none was lost. */
  confirm(alongside: (loss: Loss) => void): boolean;
  onLifted(listener: () => void): void;
}

/** Work was refused because everything waits. The cause has its alert, so this needs none. */
export class HeldError extends HyphaError {
  constructor(reason: string) {
    super('unavailable', reason);
  }
}

const LOST = 'state.db was lost, and with it the record of what you had paused, limited, disabled and deleted.';
const REMEDY =
  'Restore a backup in Settings or with `hypha restore PATH`. Or set your limits again with `hypha groves limit`, ' +
  'then run `hypha confirm`, with `--paused` if capture was paused. A later import may bring back what you had kept out.';

export function createHold({ paths, store, config, alerts, log, events }: Runtime): Hold {
  const listeners: (() => void)[] = [];
  let loss = unconfirmedLoss(store.state);
  let rulesUnknown = config.rulesUnknown();

  function reason(): string | null {
    if (store.health.isDamaged(paths.stateDb)) return 'Hypha waits, because state.db is unusable. See `hypha alerts`.';
    if (loss) return `Hypha waits, because ${LOST} ${REMEDY}`;
    if (!config.rulesUnknown()) return null;
    return `Hypha waits, because a mistake in the settings may hide an exclusion. ${config.problems()[0]?.message}`;
  }

  function announceIfLifted(): void {
    if (reason() !== null) return;
    log.info('privacy.hold_lifted');
    events.changed('status');
    for (const listener of listeners) listener();
  }

  if (loss) {
    alerts.raise({
      kind: 'database_missing',
      key: paths.stateDb,
      filePath: paths.stateDb,
      message: `${LOST} Capture, import and providers wait for you, and new events wait on disk.`,
      suggestedAction: REMEDY,
    });
  }
  config.onChange(() => {
    const was = rulesUnknown;
    rulesUnknown = config.rulesUnknown();
    if (was) announceIfLifted();
  });

  return {
    reason,
    refuse() {
      const why = reason();
      if (why !== null) throw new HeldError(why);
    },
    confirm(alongside) {
      if (!loss) return false;
      alongside(loss);
      confirmLoss(store.state);
      loss = undefined;
      alerts.resolve('database_missing', paths.stateDb);
      announceIfLifted();
      return true;
    },
    onLifted: (listener) => void listeners.push(listener),
  };
}
