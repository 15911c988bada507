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

const disconnection = z.object({ agent: z.string(), started_at: z.string(), ended_at: z.string().nullable() });

/** A span of time for which the user had disconnected an agent. A client that is running keeps firing its hooks. */
export type Disconnection = z.output<typeof disconnection>;

const manifest = z.object({ files: z.array(fileRecord), disconnections: z.array(disconnection).optional() });
type Manifest = z.output<typeof manifest>;

/** Null when the manifest is damaged. */
function readManifest(paths: Paths): Manifest | null {
  const bytes = unlessMissing(() => readFileSync(paths.connections));
  try {
    return bytes ? manifest.parse(JSON.parse(decodeText(bytes))) : { files: [] };
  } catch {
    return null;
  }
}

function amendManifest(paths: Paths, change: Partial<Manifest>): void {
  const amended = { files: [], ...readManifest(paths), ...change };
  writeFileAtomic(paths.connections, `${JSON.stringify(amended, null, 2)}\n`);
}

/** Null when the manifest is damaged. */
export function readRecords(paths: Paths): FileRecord[] | null {
  return readManifest(paths)?.files ?? null;
}

/** Null when the manifest is damaged. */
export function readDisconnections(paths: Paths): Disconnection[] | null {
  const found = readManifest(paths);
  return found && (found.disconnections ?? []);
}

/** Begins or ends a disconnection of the agent, unless it is in that state already. */
export function setDisconnected(paths: Paths, clock: Clock, agent: string, disconnected: boolean): void {
  const disconnections = readDisconnections(paths) ?? [];
  const open = disconnections.find((span) => span.agent === agent && !span.ended_at);
  if (disconnected === Boolean(open)) return;
  const now = toIso(clock.now());
  if (open) open.ended_at = now;
  else disconnections.push({ agent, started_at: now, ended_at: null });
  amendManifest(paths, { disconnections });
}

/** Replaces the file's record. Null removes it. */
export function saveRecord(paths: Paths, path: string, record: FileRecord | null): void {
  const others = (readRecords(paths) ?? []).filter((other) => other.path !== path);
  amendManifest(paths, { files: record ? [...others, record] : others });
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
