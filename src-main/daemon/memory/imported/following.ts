// Notices when an agent changes its own memories. A watch tells of a known store at once, and each tick finds new ones.
import { statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { MEMORY_SOURCE_LABELS, type MemorySource } from '../../../../src-shared/memory-sources.ts';
import { type CancelTimer, SECOND } from '../../../base/clock.ts';
import { createWatches } from '../../capture/history/folder-watches.ts';
import { type RecurringJob, runJob } from '../../runtime/power/scheduler.ts';
import { followedSources } from '../../store/memory/imported.ts';
import type { MemoryContext } from '../context.ts';
import type { ReadStore } from './reading.ts';

interface Following {
  /** Watches these stores of the source in place of any others, and raises or resolves the alert of their problems. */
  watch(source: MemorySource, stores: ReadStore[]): void;
  job: RecurringJob;
  close(): void;
}

// An agent writes a memory and then its index, and an editor may save in several steps.
const SETTLING_MS = SECOND;

/** A file is watched through its folder, since saving may replace it. */
function foldersOf({ store, memories }: ReadStore): Set<string> {
  const isFolder = statSync(store.path, { throwIfNoEntry: false })?.isDirectory();
  return new Set([isFolder ? store.path : dirname(store.path), ...memories.map(({ path }) => dirname(path))]);
}

/** `catchUp` brings the spores in line with a source, and gives the stores that it read. */
export function createFollowing(
  context: MemoryContext,
  catchUp: (source: MemorySource) => Promise<ReadStore[]>,
): Following {
  const { alerts, clock, hold, log, store } = context;
  const watchesOf = new Map<MemorySource, ReturnType<typeof createWatches>>();
  let cancelWait: CancelTimer | undefined;
  let closed = false;

  const job: RecurringJob = {
    name: 'imported memories',
    // Agents write memories only while they work.
    runIn: ['active'],
    async run() {
      if (hold.reason() !== null) return;
      for (const { source } of followedSources(store.state)) {
        try {
          watch(source, await catchUp(source));
        } catch (error) {
          if (!closed) throw error;
          return;
        }
      }
    },
  };

  function runSoon(): void {
    cancelWait ??= clock.after(SETTLING_MS, () => {
      cancelWait = undefined;
      void runJob(alerts, job);
    });
  }

  function reportProblems(source: MemorySource, stores: ReadStore[]): void {
    const [first] = stores.flatMap(({ problems }) => problems);
    if (!first) return void alerts.resolve('memories_unreadable', source);
    alerts.raise({
      kind: 'memories_unreadable',
      key: source,
      filePath: first.path,
      message: `Some of ${MEMORY_SOURCE_LABELS[source]}'s memories cannot be read. ${first.message}`,
      suggestedAction: 'What was imported before stays. `hypha memories` lists every problem.',
    });
  }

  function watch(source: MemorySource, stores: ReadStore[]): void {
    if (closed) return;
    reportProblems(source, stores);
    const paths = stores.map((read) => read.store.path);
    const onChange = (changed: string): void => {
      if (paths.some((path) => changed === path || changed.startsWith(path + sep))) runSoon();
    };
    const [previous, watches] = [watchesOf.get(source), createWatches(false)];
    watchesOf.set(source, watches);
    try {
      for (const folder of new Set(stores.flatMap((read) => [...foldersOf(read)]))) watches.add(folder, onChange);
    } catch (error) {
      // The next tick still finds the change.
      log.warn('memories.unwatched', { source, message: errorMessage(error) });
    }
    previous?.close();
  }

  return {
    watch,
    job,
    close() {
      closed = true;
      cancelWait?.();
      for (const watches of watchesOf.values()) watches.close();
    },
  };
}
