import type { AlertKind } from '../../src-shared/alert-kinds.ts';
import type { Topic } from '../../src-shared/events.ts';
import type { Clock } from '../base/clock.ts';
import type { Install } from '../base/install.ts';
import type { Environment } from '../base/paths.ts';
import type { AlertDraft } from './runtime/alerts/alerts.ts';
import type { Host } from './runtime/host.ts';

export type { Host };

export interface DaemonOptions {
  env: Environment;
  install: Install;
  clock: Clock;
  host: Host;
  /** The port before a restart. It is tried ahead of any free one, so that a browser's window carries on. */
  previousPort?: number;
}

/** What the host asks of a running daemon. */
export interface Daemon {
  port: number;
  raise(alert: AlertDraft): void;
  resolve(kind: AlertKind, key?: string): void;
  changed(topic: Topic): void;
  /** The machine is going to sleep. */
  suspend(): void;
  resume(): void;
  /** Answers the requests in flight, writes out buffers and log, closes the databases and removes daemon.json. */
  close(): Promise<void>;
}
