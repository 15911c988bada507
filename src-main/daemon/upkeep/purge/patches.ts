import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, fsyncSync, futimesSync, openSync, writeSync } from 'node:fs';
import { unlessMissing } from '../../../base/files.ts';
import { NEWLINE, splitLines } from '../../../base/lines.ts';
import type { PurgeFilter } from '../../privacy/purge-filter.ts';

/** Bytes to put in the place of as many others. */
export interface Patch {
  at: number;
  bytes: Buffer;
}

/** Overwrites each purged string with asterisks, for content that is not text. */
export function maskPatches(bytes: Buffer, filter: PurgeFilter): Patch[] {
  return filter.find(bytes).map(([start, end]) => ({ at: start, bytes: Buffer.alloc(end - start, '*') }));
}

/** Each line, or the whole, keeps its length with spaces at its end, so offsets into a buffer stay true. */
export function stringPatches(content: Buffer, filter: PurgeFilter, byLine: boolean): Patch[] {
  if (filter.find(content).length === 0) return [];
  const parts = byLine ? [...splitLines(content)] : [{ at: 0, bytes: content }];
  const patched = Buffer.from(content);
  for (const { at, bytes } of parts.filter((part) => isUtf8(part.bytes))) {
    const text = Buffer.from(filter.text(bytes.toString()));
    if (text.length <= bytes.length) text.copy(patched.fill(' ', at, at + bytes.length), at);
  }
  // What is left spans lines, or is not in text.
  for (const { at, bytes } of maskPatches(patched, filter)) bytes.copy(patched, at);
  return parts
    .map(({ at, bytes }) => ({ at, bytes: patched.subarray(at, at + bytes.length) }))
    .filter(({ at, bytes }) => !bytes.equals(content.subarray(at, at + bytes.length)));
}

export function blankingPatches(content: Buffer, isDoomed: (line: string) => boolean): Patch[] {
  return [...splitLines(content)]
    .filter(({ bytes }) => isDoomed(bytes.toString()))
    .map(({ at, bytes }) => ({ at, bytes: Buffer.alloc(bytes.length, NEWLINE) }));
}

/** In place, so that others may append meanwhile. The file keeps its time, which in the spool is the event's. */
export function applyPatches(file: string, patches: Patch[]): void {
  const descriptor = patches.length > 0 ? unlessMissing(() => openSync(file, 'r+')) : null;
  if (descriptor === null) return;
  try {
    const { atimeMs, mtimeMs } = fstatSync(descriptor);
    for (const { at, bytes } of patches) writeSync(descriptor, bytes, 0, bytes.length, at);
    futimesSync(descriptor, atimeMs / 1000, mtimeMs / 1000);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
