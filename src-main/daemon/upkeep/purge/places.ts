import { join } from 'node:path';
import { listFolder } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';

/** Where Hypha keeps what it has captured or made, apart from backups. */
export function dataPlaces(paths: Paths): string[] {
  const { spool, buffers, setAside, logs, reports, malformedIntents, groves, stateDb } = paths;
  return [spool, buffers, setAside, logs, reports, malformedIntents, groves, stateDb];
}

/** The user's settings, tasks and keys, and the like. Hypha could stop working if a purge rewrote them. */
export function otherPlaces(paths: Paths): string[] {
  const known = [...dataPlaces(paths), paths.backups, paths.instanceLock];
  return listFolder(paths.home)
    .map((name) => join(paths.home, name))
    .filter((path) => !known.includes(path.replace(/-(wal|shm|journal)$/, '')));
}

export const backupEntries = ({ backups }: Paths): string[] => listFolder(backups).map((name) => join(backups, name));
