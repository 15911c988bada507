import { errorMessage } from '../../../../src-shared/errors.ts';
import { backoff } from '../../../base/backoff.ts';
import { MINUTE, SECOND, toIso } from '../../../base/clock.ts';
import type { Grove } from '../../store/store.ts';
import { type BacklogItem, dequeue, nextItems, recordFailure } from '../../store/watcher/backlog.ts';
import { deleteEntry, fingerprintOf, restampEntry, saveEntry, saveOutline } from '../../store/watcher/canopy.ts';
import { linkImports } from '../imports/link.ts';
import type { FileChange } from '../tick.ts';
import { type Pass, withTreeGrove, write } from './pass.ts';
import type { FileQuery, Reading } from './read-files.ts';
import { MOST_SCOPES } from './scopes.ts';

// One transaction, short enough for a hook to wait behind, however many files the tick may take.
export const SLICE_FILES = 32;
// Soon enough for a file that was locked for a moment; the wait doubles for one that stays unreadable.
const FIRST_RETRY_MS = 5 * SECOND;
const LONGEST_RETRY_MS = 10 * MINUTE;

/** If the job thread dies, the files are read one by one, so that only the one that kills it fails. */
async function read(pass: Pass, files: FileQuery[]): Promise<Reading[]> {
  const { jobs } = pass.context;
  try {
    return await jobs.run('readFiles', { root: pass.tree.worktree, files });
  } catch (error) {
    if (jobs.closed()) throw error;
    if (files.length === 1) return files.map(({ path }) => ({ path, outcome: 'failed', error: errorMessage(error) }));
    const readings: Reading[] = [];
    for (const file of files) readings.push(...(await read(pass, [file])));
    return readings;
  }
}

/** Stores one file and takes it off the backlog. Returns the change to the canopy, if there is one. */
function store({ context, tree }: Pass, grove: Grove, reading: Reading): FileChange[] {
  const { path } = reading;
  const before = fingerprintOf(grove, tree, path)?.hash ?? null;
  dequeue(grove, tree, path);
  if (reading.outcome === 'changed') {
    saveOutline(grove, saveEntry(grove, tree, path, reading.content, toIso(context.clock.now())), reading.outline);
    return [{ path, before, after: reading.content.hash }];
  }
  if (reading.outcome === 'same') {
    restampEntry(grove, tree, path, reading.stamp);
    return [];
  }
  deleteEntry(grove, tree, path);
  return before === null ? [] : [{ path, before, after: null }];
}

async function drainSlice(pass: Pass, items: BacklogItem[]): Promise<void> {
  const { context, tree, memory, result } = pass;
  const isWanted = (item: BacklogItem): boolean => item.reason !== 'unwatched';
  const files = withTreeGrove(pass, (grove) =>
    items.filter(isWanted).map(({ path }) => ({ path, indexed: fingerprintOf(grove, tree, path) })),
  );
  const unwatched = items.filter((item) => !isWanted(item)).map(({ path }): Reading => ({ path, outcome: 'gone' }));
  const readings = [...(await read(pass, files)), ...unwatched];
  const failed = readings.flatMap((reading) =>
    reading.outcome === 'failed' ? [{ path: reading.path, error: reading.error }] : [],
  );

  const changes = write(pass, (grove) => {
    for (const failure of failed) {
      const failures = items.find((item) => item.path === failure.path)?.failures ?? 0;
      const wait = backoff(failures + 1, FIRST_RETRY_MS, LONGEST_RETRY_MS);
      recordFailure(grove, tree, { ...failure, retryAt: toIso(context.clock.now() + wait) });
    }
    const changes = readings.flatMap((reading) => (reading.outcome === 'failed' ? [] : store(pass, grove, reading)));
    if (changes.length > 0) linkImports(grove, tree, changes);
    return changes;
  });
  result.changes.push(...changes);
  result.failed.push(...failed);
  // A full set of suspects gets the root, which stands for every path.
  if (items.length > 0) memory.checked = undefined;
  for (const { path } of items) memory.suspects?.add(memory.suspects.size < MOST_SCOPES ? path : '');
}

/** Indexes up to `maxFiles` from the head of the backlog. */
export async function drain(pass: Pass): Promise<void> {
  const now = toIso(pass.context.clock.now());
  for (let left = pass.request.maxFiles; left > 0; left -= SLICE_FILES) {
    const items = withTreeGrove(pass, (grove) => nextItems(grove, pass.tree, now, Math.min(left, SLICE_FILES)));
    if (items.length === 0) return;
    await drainSlice(pass, items);
  }
}
