import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { BACKUP_KINDS, damagedGrove } from '../../../../src-shared/operations/backups.ts';
import { listFolder, readJsonObject, writeFileAtomic } from '../../../base/files.ts';

// A backup is laid out like the home, so `root` may be either.

const manifestSchema = z.object({
  created_at: z.iso.datetime(),
  kind: z.enum(BACKUP_KINDS).catch('other'),
  /** The version of Hypha that made the backup. */
  version: z.string(),
  verified: z.boolean(),
  groves: z.array(z.string()),
  damaged_groves: z.array(damagedGrove).default([]),
});
export type Manifest = z.output<typeof manifestSchema>;

/** What a user writes, as against what Hypha stores. */
export const SETTINGS_FILES = ['config.toml', 'tasks'];

export const stateFile = (root: string): string => join(root, 'state.db');
export const groveFile = (root: string, grove: string): string => join(root, 'groves', grove, 'hypha.db');
export const attachmentsFolder = (root: string, grove: string): string => join(root, 'groves', grove, 'attachments');

export function grovesIn(root: string): string[] {
  return listFolder(join(root, 'groves')).filter((grove) => existsSync(groveFile(root, grove)));
}

/** Sorts by time, and is a valid name on every system. */
export function entryName(createdAt: string, label: string): string {
  return `${createdAt.replaceAll(':', '-')}-${label}`;
}

export function readManifest(entry: string): Manifest | null {
  return manifestSchema.safeParse(readJsonObject(join(entry, 'manifest.json'))).data ?? null;
}

export function writeManifest(entry: string, manifest: z.input<typeof manifestSchema>): void {
  writeFileAtomic(join(entry, 'manifest.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}
