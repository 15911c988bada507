import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { type Clock, toIso } from '../../../base/clock.ts';
import { unlessMissing, writeFileAtomic } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { decodeText } from '../../../base/text.ts';
import { encodeAs } from './file.ts';

const fileRecord = z.object({
  /** A plain string, so that a newer version's agents survive this one. */
  agent: z.string(),
  /** The agent's settings folder, which a tray app could not learn from its own environment. */
  folder: z.string(),
  path: z.string(),
  /** Null when no copy of the file without our entries was taken. */
  original: z.object({ backup: z.string(), fingerprint_after: z.string() }).nullable(),
  created: z.object({ file: z.boolean(), folders: z.array(z.string()), keys: z.array(z.string()) }),
});

/** What connect did to one settings file. */
export type FileRecord = z.output<typeof fileRecord>;

const manifest = z.object({ files: z.array(fileRecord) });

/** Null when the manifest is damaged. */
export function readRecords(paths: Paths): FileRecord[] | null {
  const bytes = unlessMissing(() => readFileSync(paths.connections));
  try {
    return bytes ? manifest.parse(JSON.parse(decodeText(bytes))).files : [];
  } catch {
    return null;
  }
}

/** Replaces the file's record. Null removes it. */
export function saveRecord(paths: Paths, path: string, record: FileRecord | null): void {
  const others = (readRecords(paths) ?? []).filter((other) => other.path !== path);
  writeFileAtomic(paths.connections, `${JSON.stringify({ files: record ? [...others, record] : others }, null, 2)}\n`);
}

export function fingerprint(text: string): string {
  return hash('sha256', text);
}

/** Returns the copy's path. */
export function backUp(paths: Paths, clock: Clock, file: { agent: string; path: string; text: string }): string {
  const time = toIso(clock.now()).replace(/[-:]|\.\d+/g, '');
  const name = `${time}-${fingerprint(file.text).slice(0, 8)}-${basename(file.path)}`;
  const backup = join(paths.settingsBackups, file.agent, name);
  writeFileAtomic(backup, encodeAs(file.path, file.text));
  return backup;
}
