import { type FSWatcher, watch } from 'node:fs';
import { basename, join } from 'node:path';
import { errorMessage } from '../../../src-shared/errors.ts';
import type { IntentKind } from '../../../src-shared/operations/updates.ts';
import { type CancelTimer, SECOND, toIso } from '../../base/clock.ts';
import { intentKinds, removeVersion, undoRemoval, versionOf } from '../../base/intents/files.ts';
import { record, reportFailure } from './attempts.ts';
import type { Action, IntentContext } from './context.ts';

// One write is several events: create, write, rename.
const SETTLE_MS = 20;
// A malformed file may be only half written, so it is set aside after it has stayed the same for this long.
const HALF_WRITTEN_GRACE = 2 * SECOND;

export interface Reconciler {
  /** Looks at every intent file. Each kind goes at its own pace, so that a download never holds up a restart. */
  reconcile(): void;
  close(): void;
}

interface Lane {
  /** Looks now or, while a step is under way, as soon as that ends. */
  run(): void;
  runAfter(ms: number): void;
  close(): void;
}

/** Lives in the host's thread and watches the home, so it works in deep sleep and when the daemon hangs. */
export function startReconciler(context: IntentContext, actions: Record<IntentKind, Action>): Reconciler {
  const { paths } = context;
  const lanes = intentKinds(paths).map((kind) => ({ kind, ...createLane(context, kind, actions[kind]) }));

  const watcher = watchHome(context, (name) => {
    for (const { kind, runAfter } of lanes) {
      const files = [paths.intents[kind], ...(kind === 'update' ? [paths.updateError] : [])];
      if (name !== null && !files.some((file) => basename(file) === name)) continue;
      runAfter(SETTLE_MS);
      context.changed();
    }
  });

  let watching = watcher !== null;
  watcher?.once('error', () => {
    watching = false;
  });

  return {
    reconcile() {
      if (watching) context.resolve('intent_failed', 'watch');
      for (const lane of lanes) lane.run();
    },
    close() {
      watcher?.close();
      for (const lane of lanes) lane.close();
    },
  };
}

function createLane(context: IntentContext, kind: IntentKind, action: Action): Lane {
  const { paths, clock, log } = context;
  const file = paths.intents[kind];
  let cancelTimer: CancelTimer | undefined;
  let malformed: { stamp: string; since: number } | undefined;
  let running = false;
  let wanted = false;
  let closed = false;

  async function step(): Promise<void> {
    undoRemoval(file);
    if (!versionOf(file)) {
      if (kind === 'update' && !versionOf(paths.updateError)) context.resolve('update_failed');
      context.resolve('intent_failed', kind);
      context.resolve('intent_looping', kind);
      return;
    }
    const reading = (await import('../../base/intents/format.ts')).readIntent(paths, kind);
    if (!reading || closed || context.isLeaving()) return;
    if ('problem' in reading) setAsideAfterGrace(reading.stamp, reading.problem);
    else if (await action(reading)) {
      removeVersion(file, reading.stamp);
      // The stamp is forgotten, because a link or a copy can bring it back as a new request.
      record(context, kind, { stamp: '', attempts: 0, state: 'pending' });
      log.info('lifecycle.reconcile', { intent: kind, message: 'done' });
      wanted = true;
    }
  }

  function setAsideAfterGrace(stamp: string, problem: string): void {
    if (malformed?.stamp !== stamp) malformed = { stamp, since: clock.now() };
    const graceLeft = HALF_WRITTEN_GRACE - Math.abs(clock.now() - malformed.since);
    if (graceLeft > 0) runAfter(graceLeft);
    else setAside(context, file, stamp, problem);
  }

  async function drain(): Promise<void> {
    running = true;
    while (wanted && !closed) {
      wanted = false;
      await step().catch((error: unknown) => reportFailure(context, kind, error));
    }
    running = false;
  }

  function run(): void {
    // Only a restart can help a daemon that has not started.
    wanted = kind === 'restart' || context.hasStarted();
    if (!running) void drain();
  }

  function runAfter(ms: number): void {
    cancelTimer?.();
    cancelTimer = clock.after(ms, run);
  }

  function close(): void {
    closed = true;
    cancelTimer?.();
  }

  return { run, runAfter, close };
}

function setAside({ paths, clock, raise }: IntentContext, file: string, stamp: string, problem: string): void {
  const name = basename(file);
  const keptAs = join(paths.malformedIntents, `${toIso(clock.now()).replaceAll(':', '-')}-${name}`);
  if (!removeVersion(file, stamp, keptAs)) return;
  raise({
    kind: 'intent_malformed',
    key: name,
    message: `${name} was set aside, because ${problem}.`,
    suggestedAction: `Correct it and move it back to ${file}.`,
    filePath: keptAs,
  });
}

function watchHome({ paths, raise }: IntentContext, onChange: (name: string | null) => void): FSWatcher | null {
  const report = (error: unknown): void =>
    raise({
      kind: 'intent_failed',
      key: 'watch',
      message: `Intent files wait for the next tick, because ${paths.home} cannot be watched (${errorMessage(error)}).`,
      suggestedAction: "Raise the system's limit on watched files, then restart Hypha.",
    });
  try {
    return watch(paths.home, (_event, name) => onChange(name)).on('error', report);
  } catch (error) {
    report(error);
    return null;
  }
}
