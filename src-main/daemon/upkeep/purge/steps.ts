import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Unreached } from '../../../../src-shared/operations/purge.ts';
import { listFolder } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { bufferFile } from '../../capture/hooks/buffer.ts';
import { type Change, type Entry, listEntries } from '../../store/db/journal.ts';
import { type Doomed, purgedMemories, purgedSessions, purgesOf } from '../../store/privacy/purges.ts';
import type { Store } from '../../store/store.ts';
import { sessionIdsOf } from '../../store/upkeep/relocation.ts';
import type { UpkeepContext } from '../context.ts';
import { wipe } from '../wiping.ts';
import { backupEntries, dataPlaces } from './places.ts';
import type { Swept } from './sweep.ts';

/** What one purge removes. It holds no string, only what recognises one. */
export interface PurgeTarget extends Doomed {
  roots: string[];
  spared: string[];
}

export interface PurgeOutcome {
  /** The entries of backups/ that held something to purge. */
  backups: string[];
  unreached: Unreached[];
}

type PurgeEntry = Entry & { kind: 'purge' | 'purge-backups' };

/** An entry for each database, so that one that fails is tried again alone. */
export function purgeChanges(paths: Paths, doomed: PurgeTarget): Change[] {
  const shared = { project_id: null, target: JSON.stringify(doomed) };
  return [
    ...['', ...listFolder(paths.groves)].map((grove) => ({ ...shared, kind: 'purge' as const, grove })),
    { ...shared, kind: 'purge-backups', grove: '' },
  ];
}

/** A backup that fails is named and left: trying again would rewrite all the others each time. */
export async function sweepBackups(
  { paths, jobs }: UpkeepContext,
  target: PurgeTarget,
  dryRun: boolean,
): Promise<PurgeOutcome> {
  const outcome: PurgeOutcome = { backups: [], unreached: [] };
  for (const entry of backupEntries(paths)) {
    const { held, unreached, failed } = await jobs.run('sweep', { ...target, places: [entry], live: false, dryRun });
    if (held) outcome.backups.push(entry);
    outcome.unreached.push(...unreached, ...failed);
  }
  return outcome;
}

function openFileOf(store: Store, grove: string): string | undefined {
  try {
    return store.groveNames().includes(grove) ? store.withGrove(grove, ({ file }) => file) : undefined;
  } catch {
    // The sweep reports a database that it cannot read either.
    return undefined;
  }
}

async function sweepLive(context: UpkeepContext, target: PurgeTarget, grove: string): Promise<PurgeOutcome> {
  const { paths, log, jobs, store } = context;
  // A folder may be no grove's, and a grove may fail to open. The daemon writes to neither.
  const wipedLater = grove ? openFileOf(store, grove) : store.state.file;
  const places = grove ? [join(paths.groves, grove)] : dataPlaces(paths).filter((place) => place !== paths.groves);
  log.flush();
  const { unreached, failed } = await store.health.whileRewriting(() =>
    jobs.run('sweep', { ...target, places, live: true, wipedLater, dryRun: false }),
  );
  const causes = failed.map(({ path, reason }) => `${path}: ${reason}`).join('; ');
  if (causes) throw new HyphaError('unavailable', causes);
  if (wipedLater && !unreached.some(({ path }) => path === wipedLater)) await wipe(context, wipedLater);
  return { backups: [], unreached };
}

export async function finishPurge(context: UpkeepContext, entry: PurgeEntry): Promise<PurgeOutcome> {
  const { store } = context;
  const target = JSON.parse(entry.target) as PurgeTarget;
  const isLast = entry.kind === 'purge-backups';
  // A backup made in the meantime would hold it again.
  if (isLast && listEntries(store.state).some((other) => other.kind === 'purge' && other.target === entry.target)) {
    throw new HyphaError('unavailable', 'The backups are purged once the rest is.');
  }
  const outcome = await (isLast ? sweepBackups(context, target, false) : sweepLive(context, target, entry.grove));
  report(context, outcome.unreached);
  return outcome;
}

function report({ alerts, events }: UpkeepContext, unreached: Unreached[]): void {
  events.changed('memory', 'runs', 'skills', 'alerts');
  for (const { path, reason } of unreached) {
    alerts.raise({
      kind: 'purge_incomplete',
      key: path,
      message: `A purge did not reach ${path}. ${reason}`,
      filePath: path,
    });
  }
}

/** Removes what other machines purged from the grove, its sessions' buffers and its copies in backups, and nowhere else. */
export async function finishGrovePurge(context: UpkeepContext, grove: string): Promise<void> {
  const { paths, store, jobs } = context;
  const target: PurgeTarget = {
    strings: purgesOf(store.state, grove).flatMap(({ strings }) => strings),
    sessions: store.withGrove(grove, purgedSessions),
    projects: [],
    roots: [],
    spared: [],
  };
  const memories = store.withGrove(grove, purgedMemories);
  const sweepCopies = (places: string[]): Promise<Swept> =>
    jobs.run('sweep', { ...target, memories, places: places.filter(existsSync), live: false, dryRun: false });
  const sessions = store.withGrove(grove, (db) => sessionIdsOf(db, null));
  // Buffers first, or a replay would put back what has just been removed.
  const buffers = await sweepCopies(sessions.map((id) => bufferFile(paths, id)));
  const live = await sweepLive(context, target, grove);
  const backups = await sweepCopies(backupEntries(paths).map((entry) => join(entry, 'groves', grove)));
  report(context, [...live.unreached, ...[buffers, backups].flatMap((each) => [...each.unreached, ...each.failed])]);
}
