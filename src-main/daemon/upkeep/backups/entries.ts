import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BACKUP_KINDS, type Backup } from '../../../../src-shared/operations/backups.ts';
import { toIso } from '../../../base/clock.ts';
import { folderBytes } from '../../../base/disk-usage.ts';
import { listFolder } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { groveFile, grovesIn, readManifest, stateFile } from '../../store/db/home-layout.ts';

export type BackupEntry = Omit<Backup, 'bytes'>;

const NAMED_TIME = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3}Z)-(.*)/;

/** Every folder of backups/, newest first. One that is still being written has a hidden name, and is left out. */
export function listEntries(paths: Paths): BackupEntry[] {
  return listFolder(paths.backups)
    .filter((name) => !name.startsWith('.'))
    .map((name) => join(paths.backups, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .map(describeEntry)
    .sort((a, b) => b.created_at.localeCompare(a.created_at) || b.path.localeCompare(a.path));
}

/** With sizes, which take a look at every file. */
export function listBackups(paths: Paths): Promise<Backup[]> {
  return Promise.all(listEntries(paths).map(withSize));
}

export async function withSize(entry: BackupEntry): Promise<Backup> {
  return { ...entry, bytes: await folderBytes(entry.path) };
}

export const isGood = (entry: BackupEntry): boolean => entry.verified && entry.complete;

export function describeEntry(path: string): BackupEntry {
  const manifest = readManifest(path);
  const hasState = existsSync(stateFile(path));
  if (manifest) {
    const { created_at, kind, verified, groves, damaged_groves } = manifest;
    const complete = hasState && groves.every((grove) => existsSync(groveFile(path, grove)));
    return { path, created_at, kind, verified, complete, damaged_groves };
  }
  const [, hour, minute, second, label = ''] = NAMED_TIME.exec(basename(path)) ?? [];
  const time = Date.parse(`${hour}:${minute}:${second}`) || statSync(path).mtimeMs;
  const kind = BACKUP_KINDS.find((known) => label.startsWith(known)) ?? 'other';
  const complete = hasState && grovesIn(path).length > 0;
  return { path, created_at: toIso(time), kind, verified: false, complete, damaged_groves: [] };
}
