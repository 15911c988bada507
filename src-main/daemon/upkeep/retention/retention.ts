import { setImmediate as letHooksRun } from 'node:timers/promises';
import PQueue from 'p-queue';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import { DAY, HOUR } from '../../../base/clock.ts';
import type { RecurringJob } from '../../runtime/power/scheduler.ts';
import { isGood, listEntries } from '../backups/entries.ts';
import type { UpkeepContext } from '../context.ts';
import type { Pass, Slices } from './stages.ts';
import {
  mergeSegments,
  pruneBuffers,
  pruneFiles,
  pruneInjections,
  pruneState,
  pruneToolOutput,
  returnFreeSpace,
} from './stages.ts';
import { measureUsage } from './usage.ts';

/** Removes what has outlived the `[retention]` settings, and gives the space back. */
export interface Retention {
  /** A pass now, after any that is under way. */
  prune(): Promise<Output<'prune'>>;
  job: RecurringJob;
  close(): Promise<void>;
}

// Limits are in days, so a few passes a day keep close to them.
const BETWEEN_PASSES_MS = 6 * HOUR;
// A pass waits for a quiet moment, but a busy server may never have one.
const LONGEST_WAIT_MS = DAY;

/** Files go first: removing them needs no room on the disk, and makes some for the databases' work. */
function stagesOf(pass: Pass, thorough: boolean): [place: string, slices: Slices][] {
  const { store } = pass;
  const inGroves = (stage: (pass: Pass, grove: string) => Slices): [string, Slices][] =>
    store.groveNames().map((name) => [`The "${name}" grove`, whileGroveExists(pass, name, stage(pass, name))]);
  return [
    ['Old files', pruneFiles(pass)],
    ...inGroves(pruneBuffers),
    ...inGroves(pruneToolOutput),
    ...inGroves(pruneInjections),
    ...inGroves((_, name) => mergeSegments((step) => store.withGrove(name, step), thorough)),
    ...inGroves((_, name) => returnFreeSpace((step) => store.withGrove(name, step))),
    ['state.db', pruneState(pass)],
    ['state.db', returnFreeSpace((step) => step(store.state))],
  ];
}

/** Opening a grove that has been renamed or removed would make it anew. */
function* whileGroveExists({ store }: Pass, name: string, slices: Slices): Slices {
  while (store.groveNames().includes(name) && !slices.next().done) yield;
}

export function createRetention(context: UpkeepContext): Retention {
  const { paths, store, clock, config, power, log, events } = context;
  let lastPassAt = clock.now() - BETWEEN_PASSES_MS;
  const passes = new PQueue({ concurrency: 1 });
  let closed = false;

  const isInterrupted = (): boolean => closed || power.state() === 'deep_sleep' || !context.clockWatch.isTrusted();

  function beginPass(): Pass {
    const now = clock.now();
    return {
      paths,
      store,
      settings: config.current(),
      backup: listEntries(paths).find(isGood),
      daysAgo: (days) => now - days * DAY,
      tally: { tool_outputs: 0, buffers: 0, files: 0, records: 0, waiting_for_backup: false },
    };
  }

  function announce({ tally }: Pass): void {
    if (tally.tool_outputs + tally.buffers + tally.files + tally.records > 0) log.info('retention.pruned', tally);
    if (tally.tool_outputs + tally.records > 0) events.changed('sessions', 'alerts');
    events.changed('storage');
  }

  /** Null when it was cut short. A stage that fails holds up no other. */
  async function runPass(thorough: boolean): Promise<Pass['tally'] | null> {
    if (isInterrupted()) return null;
    const pass = beginPass();
    const problems = new Set<string>();
    for (const [place, slices] of stagesOf(pass, thorough)) {
      try {
        do await letHooksRun();
        while (!isInterrupted() && !slices.next().done);
      } catch (error) {
        problems.add(`${place}: ${errorMessage(error)}`);
      }
      if (isInterrupted()) return null;
    }
    announce(pass);
    if (problems.size > 0) throw new HyphaError('unavailable', `Not all could be pruned. ${[...problems].join('; ')}`);
    lastPassAt = clock.now();
    return pass.tally;
  }

  async function pruneNow(): Promise<Output<'prune'>> {
    if (!context.clockWatch.isTrusted()) {
      throw new HyphaError('conflict', 'Nothing was pruned, because the clock has jumped. See `hypha alerts`.');
    }
    const before = await measureUsage(paths);
    const tally = await runPass(true);
    if (!tally) throw new HyphaError('unavailable', 'Pruning was interrupted. Run it again to finish.');
    const after = await measureUsage(paths);
    return { ...tally, freed_bytes: Math.max(0, before.total_bytes - after.total_bytes) };
  }

  return {
    prune: () => passes.add(pruneNow),
    job: {
      name: 'retention',
      runIn: ['active', 'idle', 'sleep'],
      async run() {
        // The clock may have been set back.
        const since = Math.abs(clock.now() - lastPassAt);
        if (since >= (power.state() === 'active' ? LONGEST_WAIT_MS : BETWEEN_PASSES_MS))
          await passes.add(() => runPass(false));
      },
    },
    async close() {
      closed = true;
      await passes.onIdle();
    },
  };
}
