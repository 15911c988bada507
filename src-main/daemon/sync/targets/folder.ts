// One person's target: a folder that something else copies between machines. Each machine writes only its own streams.

import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { errorSentence, HyphaError } from '../../../../src-shared/errors.ts';
import { type Clock, MINUTE, systemClock } from '../../../base/clock.ts';
import { withDeadline } from '../../../base/deadline.ts';
import { errorCode } from '../../../base/files.ts';
import { unlessGone } from './folder-segment.ts';
import { type FolderStream, list, makeFolder, openStream } from './folder-stream.ts';
import { type FolderWatch, watchFolder } from './folder-watch.ts';
import { type StreamHead, type Target, TargetError } from './target.ts';

// A conflict copy of a whole stream has a space or a dot in its name, and is none.
const STREAM = /^\w+(-\w+)+$/;
// A share whose server has gone can hang for ever. This is long enough to write the largest record to a slow one.
const PATIENCE_MS = 3 * MINUTE;

const MOUNT_IT = 'Mount the folder, or connect to the network that it is on.';

export function failureOf(path: string, error: unknown): TargetError {
  if (error instanceof TargetError) return error;
  const options = { cause: error };
  switch (errorCode(error)) {
    case 'ENOSPC':
    case 'EDQUOT':
      return new TargetError('full', `${path} is full.`, 'Free some space there.', options);
    case 'EACCES':
    case 'EPERM':
    case 'EROFS': {
      const remedy = 'Let your user read and write everything in it.';
      return new TargetError('refused', `${path} refuses Hypha: ${errorSentence(error)}`, remedy, options);
    }
    default: {
      const cause = error instanceof HyphaError ? error.message : `${path} cannot be used: ${errorSentence(error)}`;
      return new TargetError('unreachable', cause, MOUNT_IT, options);
    }
  }
}

const isFolder = async (path: string): Promise<boolean> => (await unlessGone(stat(path)))?.isDirectory() ?? false;

export function openFolder(path: string, groveId: string, clock: Clock): Target {
  const root = join(path, `hypha-${groveId}`);
  // Appending and erasing both rewrite files, and a share that hangs must take only one of Node's four threads for files.
  const queue = new PQueue({ concurrency: 1 });
  /** A change in these is this machine's own doing, and no news. */
  const written = new Set<string>();
  const listeners = new Set<() => void>();
  let watch: FolderWatch | undefined;
  let isClosed = false;

  /** The wait is by the system's clock, since it is the system that is waited for. */
  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const queued = (signal: AbortSignal): Promise<Result> =>
      queue.add(() => {
        signal.throwIfAborted();
        if (isClosed) throw new Error('it has been closed');
        return work();
      });
    return withDeadline(systemClock, PATIENCE_MS, queued, path).catch((error) =>
      Promise.reject(failureOf(path, error)),
    );
  }

  async function checkFolder(): Promise<void> {
    if (!(await isFolder(path))) throw new TargetError('unreachable', `There is no folder at ${path}.`, MOUNT_IT);
  }

  async function checkGrove(): Promise<void> {
    if (await isFolder(root)) return;
    await checkFolder();
    const remedy =
      'If the folder is not mounted, mount it. If it is still being copied, wait. Otherwise check the key.';
    throw new TargetError('unknown_grove', `${path} has no grove with this key.`, remedy);
  }

  /** Checked afterwards too, or a folder that was unmounted meanwhile would pass for one that had lost its streams. */
  function inGrove<Result>(work: () => Promise<Result>): Promise<Result> {
    return inTurn(async () => {
      await checkGrove();
      return work().finally(checkGrove);
    });
  }

  function streamNamed(name: string): FolderStream {
    if (STREAM.test(name)) return openStream(root, name);
    throw new TargetError('refused', `${JSON.stringify(name)} cannot name a stream.`, 'Report it.');
  }

  async function readHeads(beforeListing?: (folder: string) => void): Promise<StreamHead[]> {
    beforeListing?.(root);
    const found: StreamHead[] = [];
    for (const name of (await list(root)).folders.filter((each) => STREAM.test(each))) {
      const head = await openStream(root, name).head(beforeListing);
      if (head) found.push(head);
    }
    return found;
  }

  const heads = (): Promise<StreamHead[]> => inGrove(() => (watch ? watch.renew(readHeads) : readHeads()));

  function announce(stream?: string): void {
    if (!written.has(stream ?? '')) for (const listener of listeners) listener();
  }

  function stopWatching(): void {
    watch?.close();
    watch = undefined;
  }

  return {
    create: () => inTurn(() => checkFolder().then(() => makeFolder(root))),
    member: () => inGrove(async () => null),
    heads,
    read: (stream, from, mostBytes) => inGrove(() => streamNamed(stream).read(from, mostBytes)),
    append(stream, records) {
      written.add(stream);
      return inGrove(() => streamNamed(stream).append(records, clock.now()));
    },
    async erase(names, own) {
      if (names.length === 0) return;
      const named = new Set(names);
      for (const stream of own) await inGrove(() => streamNamed(stream).erase(named));
    },
    watch(onNews) {
      listeners.add(onNews);
      watch ??= watchFolder(root, announce);
      // News may have come before the watches stood. A folder that cannot be read is for the listener's round to report.
      void heads().then(
        () => announce(),
        () => undefined,
      );
      return () => {
        listeners.delete(onNews);
        if (listeners.size === 0) stopWatching();
      };
    },
    async close() {
      listeners.clear();
      stopWatching();
      // What is in hand may be hanging, so it is waited for no longer than any other call.
      const last = inTurn(async () => undefined).catch(() => undefined);
      isClosed = true;
      await last;
    },
  };
}
