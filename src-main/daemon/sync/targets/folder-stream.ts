// One stream in a folder: a `head` file, and segments in numbered shelves, so that no listing grows with the stream.

import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { toIso } from '../../../base/clock.ts';
import { errorCode, movePathAsync, orNothing } from '../../../base/files.ts';
import { placeOf, type SealedRecord } from '../records/record.ts';
import { type Entry, encodeSegment, type SegmentFile, UNFILLED, unlessGone, withSegment } from './folder-segment.ts';
import { type StreamHead, TargetError } from './target.ts';

export interface FolderStream {
  /** Null if nothing of it can be read. `beforeListing` is told of each folder in which news may come. */
  head(beforeListing?: (folder: string) => void): Promise<StreamHead | null>;
  read(from: number, mostBytes: number): Promise<SealedRecord[]>;
  append(records: SealedRecord[], now: number): Promise<void>;
  erase(names: Set<string>): Promise<void>;
}

interface Shelf {
  segments: SegmentFile[];
  /** What a tool that syncs folders has kept of a file that had two versions. Each tool adds to the name in its own way. */
  copies: SegmentFile[];
}

interface End {
  number: number;
  heardAt?: string;
  tail?: SegmentFile;
  /** The last segment lacks records that the head file counts. */
  isShort: boolean;
}

// The last segment is rewritten until it is this large: a file for each record would be 100,000s, which Dropbox takes badly.
const FULL_SEGMENT = 64 * 1024;
const RECORDS_TO_A_SHELF = 1000;
const DIGITS = 12;
const SHELF = /^\d{12}$/;
const SEGMENT_OR_COPY = /^(\d{12})\D/;
const EXTENSION = '.records';
const HEAD = 'head';
const LARGEST_HEAD = 1024;
// Dropbox and OneDrive do not copy a file with such a name.
const UNFINISHED = /^~[\w-]{36}\.tmp$/;

const headFile = z.object({
  number: z
    .int()
    .min(0)
    .lt(10 ** DIGITS),
  heard_at: z.iso.datetime(),
});

const padded = (number: number): string => String(number).padStart(DIGITS, '0');
const shelfOf = (number: number): string => padded(number - (number % RECORDS_TO_A_SHELF));

/** The names of a folder's files and of its folders, in order. */
export async function list(folder: string): Promise<{ files: string[]; folders: string[] }> {
  const entries = (await unlessGone(readdir(folder, { withFileTypes: true }))) ?? [];
  const names = (chosen: typeof entries): string[] => chosen.map(({ name }) => name).sort();
  return {
    files: names(entries.filter((each) => each.isFile())),
    folders: names(entries.filter((each) => each.isDirectory())),
  };
}

/** Never makes a parent, which would fill the empty mount point of a folder that is unmounted. */
export async function makeFolder(path: string): Promise<void> {
  await mkdir(path).catch((error) => (errorCode(error) === 'EEXIST' ? undefined : Promise.reject(error)));
}

export function openStream(groveFolder: string, stream: string): FolderStream {
  const folder = join(groveFolder, stream);
  const shelvesIn = (folders: string[]): string[] => folders.filter((name) => SHELF.test(name));

  async function listShelf(shelf: string): Promise<Shelf> {
    const found: Shelf = { segments: [], copies: [] };
    for (const name of (await list(join(folder, shelf))).files) {
      const first = Number(SEGMENT_OR_COPY.exec(name)?.[1]);
      const isSegment = name === padded(first) + EXTENSION;
      if (first > 0) found[isSegment ? 'segments' : 'copies'].push({ path: join(folder, shelf, name), first });
    }
    return found;
  }

  /** The last segment that begins at or before `number`. */
  async function segmentAt(shelves: string[], number: number): Promise<SegmentFile | undefined> {
    for (const shelf of shelves.filter((name) => Number(name) <= number).reverse()) {
      const found = (await listShelf(shelf)).segments.findLast(({ first }) => first <= number);
      if (found) return found;
    }
    return undefined;
  }

  const entriesOf = (file: SegmentFile): Promise<Entry[]> => withSegment(file, ({ entries }) => entries);

  async function readHeadFile(): Promise<z.output<typeof headFile> | null> {
    const path = join(folder, HEAD);
    const found = await unlessGone(stat(path));
    const text = found?.isFile() && found.size <= LARGEST_HEAD ? await unlessGone(readFile(path, 'utf8')) : null;
    return text === null ? null : orNothing(() => headFile.parse(JSON.parse(text)));
  }

  /** The head file and the last segment are copied in any order, and a kill may come between their writing. */
  async function readEnd(shelves: string[]): Promise<End> {
    const written = await readHeadFile();
    const tail = await segmentAt(shelves, Infinity);
    const last = tail ? ((await entriesOf(tail)).at(-1)?.number ?? tail.first - 1) : 0;
    const changed = tail && !written ? await unlessGone(stat(tail.path)) : null;
    const heardAt = changed ? toIso(changed.mtimeMs) : written?.heard_at;
    const number = Math.max(last, written?.number ?? 0);
    return { number, heardAt, tail, isShort: last < number };
  }

  /** Most conflict copies are only an older or a newer version of their file. */
  async function hasFork(shelves: string[]): Promise<boolean> {
    for (const shelf of shelves) {
      for (const copy of (await listShelf(shelf)).copies) {
        const kept = await entriesOf({ ...copy, path: join(folder, shelf, padded(copy.first) + EXTENSION) });
        const differs = ({ header }: Entry, position: number): boolean =>
          kept[position]?.header.equals(header) === false;
        if ((await entriesOf(copy)).some(differs)) return true;
      }
    }
    return false;
  }

  async function* segmentsFrom(number: number): AsyncGenerator<SegmentFile> {
    const shelves = shelvesIn((await list(folder)).folders);
    const start = (await segmentAt(shelves, number))?.first ?? number;
    for (const shelf of shelves.filter((name) => name >= shelfOf(start)))
      yield* (await listShelf(shelf)).segments.filter(({ first }) => first >= start);
  }

  /** Readers see the old file or the new. The daemon's own atomic write would block hooks on a slow share. */
  async function replace(path: string, data: Buffer | string): Promise<void> {
    const unfinished = join(folder, `~${randomUUID()}.tmp`);
    try {
      await writeFile(unfinished, data, { flush: true });
      await movePathAsync(unfinished, path);
    } catch (error) {
      await rm(unfinished, { force: true });
      throw error;
    }
  }

  /** The records of a last segment that has room and is whole. */
  function recordsToExtend(tail: SegmentFile): Promise<SealedRecord[]> {
    return withSegment(tail, async ({ entries, size, load }) => {
      const records = size < FULL_SEGMENT ? await load(entries) : [];
      return records.length === entries.length ? records : [];
    });
  }

  async function eraseIn(file: SegmentFile, names: Set<string>): Promise<void> {
    const isNamed = ({ number, subject, erases, bytes }: Entry): boolean =>
      bytes !== null && erases === null && (names.has(placeOf(stream, number)) || names.has(subject ?? ''));
    const left = await withSegment(file, async ({ entries, load }) => {
      if (!entries.some(isNamed)) return null;
      const bodies = new Map((await load(entries)).map(({ number, body }) => [number, body]));
      // A body that was cut off must not come to look erased.
      return entries.map((entry) => ({
        ...entry,
        body: entry.bytes === null || isNamed(entry) ? null : (bodies.get(entry.number) ?? UNFILLED),
      }));
    });
    if (left) await replace(file.path, encodeSegment(left));
  }

  return {
    async head(beforeListing) {
      beforeListing?.(folder);
      const { files, folders } = await list(folder);
      const shelves = shelvesIn(folders);
      const lastShelf = shelves.slice(-1);
      for (const shelf of lastShelf) beforeListing?.(join(folder, shelf));
      const { number, heardAt } = await readEnd(shelves);
      if (!heardAt) return null;
      // Two writers both write the head, so only a copy of it is a reason to look far back.
      const hasTwoHeads = files.some((name) => name.startsWith(HEAD) && name !== HEAD);
      return { stream, member: null, number, heardAt, isForked: await hasFork(hasTwoHeads ? shelves : lastShelf) };
    },
    async read(from, mostBytes) {
      let records: SealedRecord[] = [];
      let room = mostBytes;
      for await (const file of segmentsFrom(from)) {
        await withSegment(file, async ({ entries, load }) => {
          let waiting = entries.filter(({ number }) => number >= from && number > (records.at(-1)?.number ?? 0));
          while (waiting.length > 0 && (room > 0 || records.length === 0)) {
            const page = firstWithin(waiting, room);
            const loaded = await load(page);
            waiting = waiting.slice(page.length);
            records = records.concat(loaded);
            for (const { header, body } of loaded) room -= header.length + (body?.length ?? 0);
          }
        });
        if (room <= 0 && records.length > 0) break;
      }
      return records;
    },
    async append(records, now) {
      const { number, tail, isShort } = await readEnd(shelvesIn((await list(folder)).folders));
      // Writing on past lost records would hide their loss from the only machine that can send them again.
      if (isShort || records.some((record, position) => record.number !== number + 1 + position)) {
        const cause = `Stream ${stream} does not end where this machine left it.`;
        throw new TargetError('taken', cause, 'None is needed: this machine begins a new stream.');
      }
      await makeFolder(folder);
      if (records.length > 0) {
        const earlier = tail ? await recordsToExtend(tail) : [];
        const first = number + 1 - earlier.length;
        const path = join(folder, shelfOf(first), padded(first) + EXTENSION);
        await makeFolder(dirname(path));
        await replace(path, encodeSegment([...earlier, ...records]));
      }
      await replace(join(folder, HEAD), JSON.stringify({ number: number + records.length, heard_at: toIso(now) }));
    },
    async erase(names) {
      const { files, folders } = await list(folder);
      // What a kill left half written may hold the same bodies.
      for (const name of files.filter((each) => UNFINISHED.test(each))) await rm(join(folder, name), { force: true });
      for (const shelf of shelvesIn(folders)) {
        const { segments, copies } = await listShelf(shelf);
        for (const file of [...segments, ...copies]) await eraseIn(file, names);
      }
    },
  };
}

/** At least one. */
function firstWithin(entries: Entry[], mostBytes: number): Entry[] {
  let bytes = 0;
  const last = entries.findIndex((entry) => {
    bytes += entry.header.length + (entry.bytes ?? 0);
    return bytes >= mostBytes;
  });
  return last === -1 ? entries : entries.slice(0, last + 1);
}
