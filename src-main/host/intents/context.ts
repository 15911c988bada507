import type { AlertKind } from '../../../src-shared/alert-kinds.ts';
import type { Clock } from '../../base/clock.ts';
import type { Install } from '../../base/install.ts';
import type { FileVersion } from '../../base/intents/files.ts';
import type { IntentContent } from '../../base/intents/format.ts';
import type { Log } from '../../base/log.ts';
import type { Environment, Paths } from '../../base/paths.ts';
import type { AlertDraft } from '../../daemon/runtime/alerts/alerts.ts';
import type { Launch } from '../successor.ts';

/** What the reconciler and the update flow need of their host. None of it waits for the daemon. */
export interface IntentContext {
  env: Environment;
  install: Install;
  paths: Paths;
  clock: Clock;
  log: Log;
  raise(alert: AlertDraft): void;
  resolve(kind: AlertKind, key?: string): void;
  /** Tells the tray and the window that intents or the update's status have changed. */
  changed(): void;
  /** Resolves once the restart is accepted. */
  restart(reason: string, launch?: Launch): Promise<void>;
  /** Whether this process's daemon has answered yet. */
  hasStarted(): boolean;
  /** Whether a restart or a stop is under way. What is left is then the next process's to do. */
  isLeaving(): boolean;
}

export type FoundIntent = FileVersion & { content: IntentContent };

/** Takes one kind of intent a step further. True when its outcome has been seen, so that its file can go. */
export type Action = (intent: FoundIntent) => Promise<boolean>;
