import { existsSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { errorMessage, HyphaError, toErrorBody } from '../../src-shared/errors.ts';
import { type Clock, SECOND } from '../base/clock.ts';
import { readTextIfExists, writeFileAtomic } from '../base/files.ts';
import { entryFile } from '../base/install.ts';
import type { Log } from '../base/log.ts';
import type { Paths } from '../base/paths.ts';
import type { FromThread, HostCalls, ThreadData, ToThread } from './protocol.ts';
import { startWatchdog } from './watchdog.ts';

const RESOURCE_LIMITS = {
  // V8 would grow the nursery to several times this in a burst, and keep it while idle.
  maxYoungGenerationSizeMb: 6,
  // Room for many copies of the largest event. A leak then ends in a restart and an alert, not in swap.
  maxOldGenerationSizeMb: 1536,
};
// Together under the ten seconds that container runtimes allow between SIGTERM and SIGKILL.
const CLOSE_DEADLINE = 5 * SECOND;
const TERMINATE_DEADLINE = 3 * SECOND;

export type Failure =
  { type: 'crashed'; error: unknown } | { type: 'hung'; missedPings: number } | { type: 'refused'; error: HyphaError };

/** `stuck`: the thread is in native code, and only the end of the process ends it. */
export type Ending = 'ended' | 'stuck';

export interface WorkerContext {
  paths: Paths;
  clock: Clock;
  log: Log;
  calls: HostCalls;
}

export interface WorkerEvents {
  ready(port: number): void;
  /** The daemon has stored the oldest alert that it was sent. */
  raised(): void;
  /** At most once, and not after `close` or `terminate`. */
  failed(failure: Failure): void;
}

/** One life of the daemon. */
export interface DaemonWorker {
  send(message: ToThread): void;
  /** Asks the daemon to close, and terminates it when it has or the deadline passes. */
  close(): Promise<Ending>;
  terminate(): Promise<Ending>;
}

export function startWorker(data: ThreadData, context: WorkerContext, events: WorkerEvents): DaemonWorker {
  const { paths, clock, log, calls } = context;
  const worker = new Worker(entryFile(data.install, 'daemon-thread'), {
    workerData: data,
    resourceLimits: RESOURCE_LIMITS,
  });
  const send = (message: ToThread): void => worker.postMessage(message);
  const finished = Promise.withResolvers<void>();
  let watched = true;
  let restoreDaemonFile: (() => void) | null = null;

  const watchdog = startWatchdog({
    clock,
    log,
    spool: paths.spool,
    ping: () => send({ type: 'ping' }),
    onHung: (missedPings) => fail({ type: 'hung', missedPings }),
  });

  function stopWatching(): void {
    watched = false;
    restoreDaemonFile = null;
    watchdog.stop();
  }

  function fail(failure: Failure): void {
    finished.resolve();
    if (!watched) return;
    stopWatching();
    events.failed(failure);
  }

  function receive(message: FromThread): void {
    if (message.type === 'pong') {
      watchdog.answered();
      restoreDaemonFile?.();
    } else if (message.type === 'closed') finished.resolve();
    else if (message.type === 'raised') events.raised();
    else if (message.type === 'power') watchdog.setDeepSleep(message.state === 'deep_sleep');
    else if (message.type === 'call') void answer(calls, message).then(send);
    else if (message.type === 'refused') {
      fail({ type: 'refused', error: new HyphaError(message.error.code, message.error.message) });
    } else if (message.type === 'ready' && watched) {
      watchdog.daemonStarted();
      restoreDaemonFile = keepDaemonFile(paths, log);
      events.ready(message.port);
    }
  }

  async function terminate(): Promise<Ending> {
    stopWatching();
    return (await settlesWithin(clock, TERMINATE_DEADLINE, worker.terminate())) ? 'ended' : 'stuck';
  }

  worker.on('message', receive);
  worker.on('exit', (code) => fail({ type: 'crashed', error: `its thread exited with code ${code}` }));
  worker.on('error', (error) => {
    if (!watched) log.error('host.close_failed', { message: errorMessage(error) });
    fail({ type: 'crashed', error });
  });

  return {
    send(message) {
      send(message);
      // A daemon that hung in deep sleep is found as soon as anything is asked of it.
      watchdog.check();
    },
    async close() {
      stopWatching();
      send({ type: 'close' });
      if (!(await settlesWithin(clock, CLOSE_DEADLINE, finished.promise))) {
        log.warn('host.close_timed_out', { message: 'The daemon did not close in time, so it is terminated.' });
      }
      return terminate();
    },
    terminate,
  };
}

async function answer(calls: HostCalls, { id, name, args }: FromThread & { type: 'call' }): Promise<ToThread> {
  try {
    return { type: 'reply', id, outcome: { result: await Reflect.apply(calls[name], calls, args) } };
  } catch (error) {
    return { type: 'reply', id, outcome: toErrorBody(error) };
  }
}

function settlesWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  const outcome = Promise.withResolvers<boolean>();
  const cancel = clock.after(ms, () => outcome.resolve(false));
  work.then(() => outcome.resolve(true), outcome.reject);
  return outcome.promise.finally(cancel);
}

/**
 * Remembers daemon.json, and returns the function that puts it back. Without that file nobody could reach the
 * daemon, not even to stop it, while its lock would keep any other from starting.
 */
function keepDaemonFile(paths: Paths, log: Log): () => void {
  const content = readTextIfExists(paths.daemonFile);
  return () => {
    try {
      // With the lock file gone too, the user is deleting the whole home.
      if (content === null || readTextIfExists(paths.daemonFile) === content || !existsSync(paths.instanceLock)) return;
      writeFileAtomic(paths.daemonFile, content);
      log.warn('host.daemon_file_restored');
    } catch (error) {
      log.error('host.daemon_file_lost', { message: errorMessage(error) });
    }
  };
}
