import type { Link } from '../../src-shared/bridge.ts';
import type { Client } from '../../src-shared/client.ts';
import { errorMessage } from '../../src-shared/errors.ts';
import type { PushedEvent, Topic } from '../../src-shared/events.ts';
import type { Alert } from '../../src-shared/operations/alerts.ts';
import type { Output } from '../../src-shared/operations/index.ts';
import type { Status } from '../../src-shared/operations/lifecycle.ts';
import type { UpdateStatus } from '../../src-shared/operations/updates.ts';
import { backoff } from '../base/backoff.ts';
import { type CancelTimer, type Clock, MINUTE, SECOND } from '../base/clock.ts';
import { withDeadline } from '../base/deadline.ts';

/** What the daemon last said about itself. */
export interface Reading {
  status: Status;
  /** Open ones, newest first. */
  alerts: Alert[];
  config: Output<'settings'>;
  update: UpdateStatus;
}

export type DaemonView =
  { state: 'connecting' } | { state: 'answering'; reading: Reading } | { state: 'silent'; reason: string };

export interface FollowerOptions {
  client: Client;
  clock: Clock;
  onView(view: DaemonView): void;
  onEvent(event: PushedEvent): void;
}

export interface Follower {
  /** Follows the daemon until `stop`. */
  start(): void;
  stop(): void;
}

// A busy agent changes something many times a second; a tray needs far less.
const THROTTLE_MS = 500;
// A restart takes less than this, so it raises no false alarm.
const GRACE_MS = 4 * SECOND;
const ANSWER_DEADLINE_MS = 5 * SECOND;
const RETRY_MS = { first: 25, longest: 2 * SECOND };
// Far more than a menu or a notification can name.
const ALERTS_READ = 100;
const FOLLOWED: readonly Topic[] = ['status', 'sessions', 'alerts', 'settings', 'update'];

export function linkOf(view: DaemonView): Link {
  return view.state === 'silent' ? { connected: false, reason: view.reason } : { connected: true };
}

/** Keeps a view of the daemon current from its event stream. Its calls never keep the daemon awake. */
export function createFollower({ client, clock, onView, onEvent }: FollowerOptions): Follower {
  const stopped = new AbortController();
  let reason = 'Hypha has not answered yet.';
  let silent = false;
  let cancelGrace: CancelTimer | null = null;
  let failures = 0;

  function lose(cause: string): void {
    reason = cause;
    if (silent || cancelGrace) return;
    cancelGrace = clock.after(GRACE_MS, () => {
      cancelGrace = null;
      silent = true;
      onView({ state: 'silent', reason });
    });
  }

  function accept(reading: Reading): void {
    cancelGrace?.();
    cancelGrace = null;
    silent = false;
    failures = 0;
    onView({ state: 'answering', reading });
  }

  async function followOneConnection(): Promise<void> {
    const broken = new AbortController();
    const signal = AbortSignal.any([broken.signal, stopped.signal]);
    const reader = createReader({ client, clock, signal, accept, fail: (error) => broken.abort(error) });
    // A frozen daemon never says hello; the first reading's deadline covers that too.
    reader.invalidate(FOLLOWED);
    try {
      for await (const event of client.events(signal)) {
        onEvent(event);
        reader.invalidate(event.type === 'changed' ? event.topics : FOLLOWED);
      }
      broken.abort(new Error('Hypha has stopped.'));
    } catch (error) {
      broken.abort(error);
    }
    if (!stopped.signal.aborted) lose(errorMessage(broken.signal.reason));
  }

  async function follow(): Promise<void> {
    while (!stopped.signal.aborted) {
      await followOneConnection();
      await new Promise<void>((resolve) => clock.after(backoff(++failures, RETRY_MS.first, RETRY_MS.longest), resolve));
    }
  }

  return {
    start: () => void follow(),
    stop() {
      stopped.abort();
      cancelGrace?.();
    },
  };
}

interface ReaderOptions {
  client: Client;
  clock: Clock;
  signal: AbortSignal;
  accept(reading: Reading): void;
  fail(error: unknown): void;
}

/** Reads again what has gone stale: one read at a time, the first at once and the rest throttled. */
function createReader({ client, clock, signal, accept, fail }: ReaderOptions): {
  invalidate(topics: readonly Topic[]): void;
} {
  const stale = new Set<Topic>();
  let last: Reading | null = null;
  let busy = false;
  let cancelTimer: CancelTimer | undefined;
  signal.addEventListener('abort', () => cancelTimer?.());

  async function read(deadline: AbortSignal): Promise<Reading> {
    const options = { background: true, signal: AbortSignal.any([signal, deadline]) };
    const current = {
      alerts: !stale.has('alerts') && last,
      config: !stale.has('settings') && last?.config,
      // Whether this install can update depends on the settings.
      update: !stale.has('update') && !stale.has('settings') && last?.update,
    };
    stale.clear();
    const [status, { alerts }, config, update] = await Promise.all([
      client.call('status', {}, options),
      current.alerts || client.call('alerts', { limit: ALERTS_READ }, options),
      current.config || client.call('settings', {}, options),
      current.update || client.call('update_status', {}, options),
    ]);
    return { status, alerts, config, update };
  }

  function refresh(): void {
    if (busy || stale.size === 0 || signal.aborted) return;
    busy = true;
    cancelTimer?.();
    withDeadline(clock, ANSWER_DEADLINE_MS, read).then((reading) => {
      if (signal.aborted) return;
      last = reading;
      cancelTimer = clock.after(THROTTLE_MS, () => rest(reading.status));
      accept(reading);
    }, fail);
  }

  function rest(status: Status): void {
    busy = false;
    if (status.power_state !== 'deep_sleep') {
      cancelTimer = clock.after(untilNextMinute(status, clock.now()), () => invalidate(['status']));
    }
    refresh();
  }

  function invalidate(topics: readonly Topic[]): void {
    for (const topic of topics) if (FOLLOWED.includes(topic)) stale.add(topic);
    refresh();
  }

  return { invalidate };
}

/** A reading each minute notices a frozen daemon. It falls just as "2 min ago" turns into "3 min ago". */
function untilNextMinute({ last_capture }: Status, now: number): number {
  const elapsed = last_capture ? Math.max(0, now - Date.parse(last_capture.at)) : 0;
  return MINUTE - (elapsed % MINUTE);
}
