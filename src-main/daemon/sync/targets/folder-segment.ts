// A segment is one file of a stream in a folder: a mark, the length of an index, the index, and then the bodies.
// Its records are numbered on from the number in its name.

import { type FileHandle, open } from 'node:fs/promises';
import * as z from 'zod';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { isMissing, orNothing } from '../../../base/files.ts';
import { parseWithinLimits } from '../../../base/json.ts';
import type { SealedRecord } from '../records/record.ts';

export interface SegmentFile {
  path: string;
  first: number;
}

/** A record as the index lists it. */
export interface Entry extends Omit<SealedRecord, 'body'> {
  /** Where its body begins in the file. */
  at: number;
  /** Of its body, or null once that is erased. */
  bytes: number | null;
}

export interface Segment {
  /** None if the index cannot be read. */
  entries: Entry[];
  size: number;
  /** Those of these adjacent entries whose bodies have been copied. */
  load(entries: Entry[]): Promise<SealedRecord[]>;
}

const MARK = Buffer.from('HYPHA-1\n');
const INDEX_AT = MARK.length + 4;
// A copy to a share sets the file's length first. A body ends in a random tag, so these zeros are what it has yet to fill.
export const UNFILLED = Buffer.alloc(16);

// The rest of what a record may take is room for the cipher's tag and the framing of what does not compress.
const LARGEST_BODY = 1.01 * LIMITS.syncRecord.most;

const name = z.string().nullable();
const index = z.array(z.tuple([name, name, z.string(), z.int().min(0).max(LARGEST_BODY).nullable()]));

/** The records must be numbered without a gap. */
export function encodeSegment(records: SealedRecord[]): Buffer {
  const listed: z.input<typeof index> = records.map(({ subject, erases, header, body }) => [
    subject,
    erases,
    header.toString('base64'),
    body?.length ?? null,
  ]);
  const json = Buffer.from(JSON.stringify(listed));
  const length = Buffer.alloc(INDEX_AT - MARK.length);
  length.writeUInt32BE(json.length);
  return Buffer.concat([MARK, length, json, ...records.flatMap(({ body }) => body ?? [])]);
}

/** Fewer than `length` where the file ends first. */
async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(Math.max(0, length));
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await file.read(bytes, filled, length - filled, position + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

async function readIndex(file: FileHandle, first: number): Promise<Entry[]> {
  const start = await readAt(file, 0, INDEX_AT);
  if (start.length < INDEX_AT || !start.subarray(0, MARK.length).equals(MARK)) return [];
  const length = start.readUInt32BE(MARK.length);
  if (length > LIMITS.syncRecord.most) return [];
  const json = await readAt(file, INDEX_AT, length);
  const listed = orNothing(() => index.parse(parseWithinLimits(json.toString()))) ?? [];
  let end = INDEX_AT + length;
  return listed.map(([subject, erases, header, bytes], position) => {
    const at = end;
    end += bytes ?? 0;
    return { number: first + position, subject, erases, header: Buffer.from(header, 'base64'), at, bytes };
  });
}

const endOf = ({ at, bytes }: Entry): number => at + (bytes ?? 0);

async function load(file: FileHandle, size: number, entries: Entry[]): Promise<SealedRecord[]> {
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last) return [];
  const bodies = await readAt(file, first.at, Math.min(endOf(last), size) - first.at);
  return entries.flatMap(({ at, bytes, ...fields }): SealedRecord[] => {
    if (bytes === null) return [{ ...fields, body: null }];
    const body = bodies.subarray(at - first.at, at - first.at + bytes);
    return body.length < bytes || body.subarray(-UNFILLED.length).equals(UNFILLED) ? [] : [{ ...fields, body }];
  });
}

/** Null when there is no such file. Any other failure throws. */
export const unlessGone = <Value>(reading: Promise<Value>): Promise<Value | null> =>
  reading.catch((error) => (isMissing(error) ? null : Promise.reject(error)));

/** `use` sees one version of the file, though another may replace it meanwhile. One that has gone is empty. */
export async function withSegment<Result>(
  { path, first }: SegmentFile,
  use: (segment: Segment) => Result | Promise<Result>,
): Promise<Result> {
  const file = await unlessGone(open(path));
  if (!file) return use({ entries: [], size: 0, load: async () => [] });
  try {
    const { size } = await file.stat();
    return await use({ entries: await readIndex(file, first), size, load: (entries) => load(file, size, entries) });
  } finally {
    await file.close();
  }
}
