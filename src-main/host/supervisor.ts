import { errorMessage, HyphaError } from '../../src-shared/errors.ts';
import { backoff } from '../base/backoff.ts';
import { type CancelTimer, MINUTE, SECOND } from '../base/clock.ts';
import type { AlertDraft } from '../daemon/runtime/alerts/alerts.ts';
import { type DaemonWorker, type Ending, type Failure, startWorker, type WorkerContext } from './daemon-worker.ts';
import type { Handover } from './handover.ts';
import type { ThreadData, ToThread } from './protocol.ts';

// A lone crash costs a blink; a daemon that keeps crashing costs little CPU.
const FIRST_BACKOFF = 100;
const LONGEST_BACKOFF = 30 * SECOND;
// A daemon that lasted this long was healthy, so its failure starts a new count.
const STABLE_AFTER = MINUTE;
// A daemon that has never run cannot show an alert, so the user is told instead of left waiting.
const TRIES_AT_FIRST_START = 4;
// Alerts wait here until a daemon can store them. The log has every one.
const MOST_WAITING_ALERTS = 20;

export interface SupervisorOptions extends WorkerContext {
  thread: ThreadData;
  inherited: Handover;
  onReady(): void;
  /** Starting again would not help. */
  onGiveUp(error: HyphaError): void;
  /** The thread cannot be terminated, so it takes a new process to run another. */
  onStuck(): void;
}

export interface Supervisor {
  /** Reaches the daemon, if there is one just now. */
  send(message: ToThread): void;
  /** Keeps the alert until a daemon has stored it, be that the next one or the next process's. */
  raise(alert: AlertDraft): void;
  close(): Promise<Ending>;
  /** What the next process should know. */
  handover(): Handover;
}

/** Keeps one daemon running on a worker thread. */
export function supervise(options: SupervisorOptions): Supervisor {
  const { clock, log, paths } = options;
  let { port, alerts } = options.inherited;
  let worker: DaemonWorker;
  let ending: Promise<Ending> | null = null;
  let cancelBackoff: CancelTimer | undefined;
  let readyAt: number | null = null;
  let hasRun = false;
  let failures = 0;
  let closing = false;

  function launch(): void {
    ending = null;
    readyAt = null;
    const data = { ...options.thread, previousPort: port };
    worker = startWorker(data, options, {
      ready,
      raised: () => alerts.shift(),
      failed: (failure) => void recover(failure),
    });
  }

  function ready(listeningOn: number): void {
    port = listeningOn;
    readyAt = clock.now();
    hasRun = true;
    for (const alert of alerts) worker.send({ type: 'raise', alert });
    options.onReady();
  }

  function record(failure: Failure): HyphaError | null {
    if (failure.type === 'refused') return failure.error;
    const alert = alertFor(failure, paths.daemonLog);
    log.error(`host.${alert.kind}`, { message: alert.message, evidence: alert.evidence });
    alerts = [...alerts, alert].slice(-MOST_WAITING_ALERTS);
    failures = readyAt !== null && clock.now() - readyAt >= STABLE_AFTER ? 1 : failures + 1;
    if (hasRun || failures < TRIES_AT_FIRST_START) return null;
    return new HyphaError('internal', `Hypha cannot start. ${alert.message} See ${paths.daemonLog}.`);
  }

  async function recover(failure: Failure): Promise<void> {
    const fatal = record(failure);
    ending = worker.terminate();
    const outcome = await ending;
    if (closing) return;
    if (fatal) options.onGiveUp(fatal);
    else if (outcome === 'stuck') options.onStuck();
    else cancelBackoff = clock.after(backoff(failures, FIRST_BACKOFF, LONGEST_BACKOFF), launch);
  }

  launch();
  return {
    send: (message) => worker.send(message),
    raise(alert) {
      log.warn(`host.${alert.kind}`, { message: alert.message });
      if (alerts.length >= MOST_WAITING_ALERTS) return;
      alerts.push(alert);
      if (readyAt !== null) worker.send({ type: 'raise', alert });
    },
    close() {
      closing = true;
      cancelBackoff?.();
      ending ??= worker.close();
      return ending;
    },
    handover: () => ({ port, alerts }),
  };
}

function alertFor(failure: Exclude<Failure, { type: 'refused' }>, logFile: string): AlertDraft {
  const suggestedAction = `Events wait in the spool meanwhile. If this keeps happening, report it with ${logFile}.`;
  if (failure.type === 'hung') {
    const evidence = [`It missed ${failure.missedPings} pings in a row.`];
    return { kind: 'daemon_hung', message: 'The daemon stopped answering and was ended.', evidence, suggestedAction };
  }
  const { error } = failure;
  const evidence = error instanceof Error && error.stack ? [error.stack] : [];
  return { kind: 'daemon_crashed', message: `The daemon crashed (${errorMessage(error)}).`, evidence, suggestedAction };
}
