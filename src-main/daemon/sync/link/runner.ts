// Decides when a link's rounds run, holds its connection, and keeps its one alert.

import { errorSentence, HyphaError } from '../../../../src-shared/errors.ts';
import { linkTitle, type SyncLink } from '../../../../src-shared/operations/sync.ts';
import { backoff } from '../../../base/backoff.ts';
import { type CancelTimer, MINUTE, SECOND, toIso } from '../../../base/clock.ts';
import { HeldError } from '../../privacy/hold.ts';
import { updatePosition } from '../../store/sync/streams.ts';
import { machineOf } from '../records/record.ts';
import { type Target, TargetError } from '../targets/target.ts';
import { type OpenLink, openTarget, type Round } from './open-link.ts';
import { createReader } from './reader.ts';
import { awaitsKey, reportWaiting, TAKE_KEY, waitingIn } from './waiting.ts';
import { createWriter } from './writer.ts';

export type Problem = NonNullable<SyncLink['problem']>;

/** In records. */
export interface Traffic {
  sent: number;
  received: number;
}

export interface Runner {
  open: OpenLink;
  /** `member` is undefined until the target has been reached. */
  condition(): { isBusy: boolean; problem: Problem | null; member: string | null | undefined };
  /** Has a round start shortly, unless the daemon is in deep sleep. */
  soon(): void;
  /** Runs a whole round that starts after this call. Rejects with its problem. */
  now(): Promise<Traffic>;
  /** Has the next round send all that is shared again. */
  resend(): void;
  /** Ends the round under way, and lets go of the target and of every timer, until the next round. */
  rest(): Promise<void>;
  /** For good. */
  stop(): Promise<void>;
}

// Gathers a burst of changes into one round, and leaves most of two seconds for the way to another machine.
const GATHER_MS = 200;
// After this the scheduler's ticks try as often.
const LONGEST_RETRY = MINUTE;

function problemOf(error: unknown): Problem {
  const remedy =
    error instanceof TargetError ? error.remedy : 'Nothing is lost, and sync goes on by itself once that is mended.';
  return { message: errorSentence(error), remedy };
}

export function createRunner(open: OpenLink): Runner {
  const { context, link, outgoing, erasure, inGrove } = open;
  const { alerts, clock, events, hold, log, power } = context;
  const traffic: Traffic = { sent: 0, received: 0 };
  const writer = createWriter(open, (records) => progress('sent', records));
  const reader = createReader(open, () => progress('received', 1));
  let connection: Promise<{ target: Target; unwatch(): void }> | undefined;
  let interruption = new AbortController();
  /** Resolves when every round that was asked for has ended. */
  let queue: Promise<unknown> = Promise.resolve();
  let isQueued = false;
  const timers = new Map<'gather' | 'retry', CancelTimer>();
  let isBusy = false;
  let isStopped = false;
  let failures = 0;
  let problem: Problem | null = null;
  let member: string | null | undefined;

  function progress(direction: keyof Traffic, records: number): void {
    traffic[direction] += records;
    isBusy = true;
    events.changed('sync');
  }

  async function connect(): Promise<Target> {
    connection ??= openTarget(context, link.target, open.secrets).then((target) => ({
      target,
      unwatch: target.watch(soon),
    }));
    return (await connection).target;
  }

  async function disconnect(): Promise<void> {
    const connected = await connection?.catch(() => undefined);
    connection = undefined;
    connected?.unwatch();
    await connected?.target.close();
  }

  async function exchange(isAsked: boolean, signal: AbortSignal): Promise<void> {
    hold.refuse();
    const target = await connect();
    if (isAsked || failures > 0 || member === undefined) {
      writer.distrust();
      member = await target.member();
    }
    const round: Round = { target, member, heads: await target.heads(), isAsked, signal };
    const stream = await writer.claim(round);
    await reader.receive(round, stream);
    reportWaiting(open, round);
    // Whoever the key was changed to keep out could read what is sealed with the old one.
    if (awaitsKey(waitingIn(open, round))) {
      throw new TargetError('refused', 'Another machine has changed the key, so this one sends nothing.', TAKE_KEY);
    }
    await writer.send(round, stream);
    const own = round.heads.filter((head) => machineOf(head.stream) === link.machine && head.member === member);
    await erasure.sweep(target, [...new Set([stream, ...own.map((head) => head.stream)])], (records) =>
      writer.append(round, stream, records),
    );
    // Deleting a session may have left tombstones to send.
    await writer.send(round, stream);
    inGrove((grove) => updatePosition(grove, { synced_at: toIso(clock.now()) }));
  }

  function fail(error: unknown): Problem {
    const found = problemOf(error);
    // A hold has an alert of its own.
    if (found.message !== problem?.message && !(error instanceof HeldError)) {
      log.warn('sync.failed', { grove: link.grove, message: found.message });
      const message = `${linkTitle(link.grove)} cannot sync. ${found.message}`;
      alerts.raise({ kind: 'sync_failing', key: link.id, message, suggestedAction: found.remedy });
    }
    const delay = backoff(++failures, SECOND, LONGEST_RETRY);
    if (delay < LONGEST_RETRY) schedule('retry', delay);
    return found;
  }

  /** Never rejects. Resolves to what kept the round from its end, if anything did. */
  async function run(isAsked: boolean, signal: AbortSignal): Promise<Problem | null> {
    const release = power.hold();
    const before = { ...traffic };
    try {
      signal.throwIfAborted();
      await exchange(isAsked, signal).catch((error) => {
        // Someone else has written to this machine's stream since it was claimed.
        if (error instanceof TargetError && error.fault === 'taken') return exchange(true, signal);
        throw error;
      });
      failures = 0;
      problem = null;
      alerts.resolve('sync_failing', link.id);
    } catch (error) {
      writer.distrust();
      if (signal.aborted) return { message: 'Sync was interrupted.', remedy: 'Try again.' };
      problem = fail(error);
    } finally {
      const moved = since(before);
      if (moved.sent + moved.received > 0) log.info('sync.round', { grove: link.grove, ...moved });
      isBusy = false;
      events.changed('sync');
      release();
    }
    return problem;
  }

  const since = (before: Traffic): Traffic => ({
    sent: traffic.sent - before.sent,
    received: traffic.received - before.received,
  });

  function enqueue(isAsked: boolean): Promise<Problem | null> {
    const { signal } = interruption;
    isQueued = true;
    const round = queue.then(() => {
      isQueued = false;
      return run(isAsked, signal);
    });
    queue = round;
    return round;
  }

  function schedule(purpose: 'gather' | 'retry', ms: number): void {
    if (isStopped || timers.has(purpose) || power.state() === 'deep_sleep') return;
    const cancel = clock.after(ms, () => {
      timers.delete(purpose);
      if (!isQueued) void enqueue(false);
    });
    timers.set(purpose, cancel);
  }

  function soon(): void {
    schedule('gather', GATHER_MS);
  }

  async function rest(): Promise<void> {
    for (const cancel of timers.values()) cancel();
    timers.clear();
    interruption.abort();
    if (!isStopped) interruption = new AbortController();
    writer.distrust();
    // Closing at once ends a request that hangs. The round may yet connect as it ends, so it is closed after too.
    const closed = Promise.allSettled([queue, disconnect()]).then(() => Promise.allSettled([disconnect()]));
    queue = closed;
    await closed;
  }

  const unlisten = outgoing.onChange(soon);

  return {
    open,
    condition: () => ({ isBusy, problem, member }),
    soon,
    resend: writer.resend,
    async now() {
      const before = { ...traffic };
      const found = await enqueue(true);
      if (!found) return since(before);
      throw new HyphaError('conflict', `${linkTitle(link.grove)} cannot sync. ${found.message} ${found.remedy}`);
    },
    rest,
    stop() {
      isStopped = true;
      unlisten();
      return rest();
    },
  };
}
