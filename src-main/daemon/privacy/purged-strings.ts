import { createHash, randomBytes } from 'node:crypto';
import { SHORTEST_PURGED } from '../../../src-shared/operations/purge.ts';
import type { PurgedString } from '../store/privacy/purges.ts';
import { LONGEST_SUMMARY } from './clean-facts.ts';

/** From `start` up to `end`, in bytes. */
export type Span = [start: number, end: number];

/** Where purged strings are, in order and without overlap. */
export type Finder = (bytes: Buffer) => Span[];

// A string's starts and ends are hashed in steps of this many bytes: too many to guess one step from the one before.
const STRIDE = 12;
const PIECE_HASH_LENGTH = 16;
// A tool's input is JSON inside a buffer's JSON, and may hold a command with JSON in it.
const DEEPEST_ESCAPE = 3;
const WINDOW = SHORTEST_PURGED;
const MULTIPLIER = 0x9e3779b1 | 0;
const LEAVING = Array.from({ length: WINDOW }).reduce<number>((power) => Math.imul(power, MULTIPLIER), 1);

// Hypha's marks of a cut, read as Latin-1: the first is "…".
const CUT_FOLLOWS = /\xe2\x80\xa6|(?:\n|\\+n)\[truncated by Hypha/;
const CUT_PRECEDES = /^.*(?:\xe2\x80\xa6|characters cut\](?:\n|\\+n))/s;
const LONGEST_MARK = 32;

const roll = (hash: number, entering: number, leaving: number): number =>
  (Math.imul(hash, MULTIPLIER) + entering - Math.imul(leaving, LEAVING)) | 0;

const probeOf = (window: Buffer): number => window.reduce((hash, byte) => roll(hash, byte, 0), 0) >>> 16;

const hashOf = (salt: string, bytes: Buffer): string => createHash('sha256').update(salt).update(bytes).digest('hex');

const pieceHash = (salt: string, bytes: Buffer): string => hashOf(salt, bytes).slice(0, PIECE_HASH_LENGTH);

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

function spellingsOf(text: string): Set<string> {
  const asciiJson = inJson(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const spellings = new Set([
    text,
    text.replace(/\r?\n/g, '\n'),
    text.replace(/\r?\n/g, '\r\n'),
    // As in a title or an excerpt.
    text.replace(/\s+/g, ' '),
    encodeURIComponent(text),
    asciiJson,
    asciiJson.replaceAll('/', '\\/'),
  ]);
  for (let depth = 0; depth < DEEPEST_ESCAPE; depth++) for (const known of [...spellings]) spellings.add(inJson(known));
  return spellings;
}

function describe(bytes: Buffer): PurgedString {
  const salt = randomBytes(16).toString('hex');
  const lengths = Array.from({ length: Math.floor((bytes.length - 1) / STRIDE) }, (_, index) => (index + 1) * STRIDE);
  return {
    salt,
    length: bytes.length,
    first_probe: probeOf(bytes.subarray(0, WINDOW)),
    last_probe: probeOf(bytes.subarray(-WINDOW)),
    hash: hashOf(salt, bytes),
    starts: lengths.map((length) => pieceHash(salt, bytes.subarray(0, length))).join(''),
    ends: lengths.map((length) => pieceHash(salt, bytes.subarray(-length))).join(''),
  };
}

/** What it takes to recognise each spelling of a string. One that is among `known` keeps its record. */
export function describeString(text: string, known: PurgedString[]): PurgedString[] {
  return Array.from(spellingsOf(text.toWellFormed()), (spelling) => Buffer.from(spelling))
    .filter((bytes) => bytes.length >= WINDOW)
    .map((bytes) => known.find(({ salt, hash }) => hashOf(salt, bytes) === hash) ?? describe(bytes));
}

/** How many bytes the `hashes` vouch for, given the piece of each length. */
function provenLength(salt: string, hashes: string, piece: (length: number) => Buffer): number {
  let proven = 0;
  while (hashes.startsWith(pieceHash(salt, piece(proven + STRIDE)), (proven / STRIDE) * PIECE_HASH_LENGTH)) {
    proven += STRIDE;
  }
  return proven;
}

/** The whole string from `start`, or as much as there is of it before a cut. */
function spanFrom(bytes: Buffer, start: number, { salt, length, hash, starts }: PurgedString): Span | null {
  const piece = (size: number): Buffer => bytes.subarray(start, start + size);
  if (hashOf(salt, piece(length)) === hash) return [start, start + length];
  const proven = provenLength(salt, starts, piece);
  if (proven === 0) return null;
  const from = start + proven;
  const rest = bytes.toString('latin1', from, from + STRIDE + LONGEST_MARK);
  // A call's summary is cut with no mark.
  const endsSummary = rest.length < STRIDE && bytes.toString().length === LONGEST_SUMMARY;
  const unproven = endsSummary ? rest.length : rest.search(CUT_FOLLOWS);
  return unproven >= 0 && unproven < Math.min(STRIDE, length - proven) ? [start, from + unproven] : null;
}

/** The end of the string, where it follows a cut. */
function spanUpTo(bytes: Buffer, end: number, { salt, length, ends }: PurgedString): Span | null {
  const proven = provenLength(salt, ends, (size) => bytes.subarray(Math.max(0, end - size), end));
  if (proven === 0) return null;
  const before = bytes.toString('latin1', Math.max(0, end - proven - STRIDE - LONGEST_MARK), end - proven);
  const unproven = before.length - (CUT_PRECEDES.exec(before)?.[0].length ?? -STRIDE);
  return unproven < Math.min(STRIDE, length - proven) ? [end - proven - unproven, end] : null;
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

/** One pass with a rolling hash, however many strings there are. */
export function createFinder(strings: PurgedString[]): Finder {
  if (strings.length === 0) return () => [];
  const byFirst = Map.groupBy(strings, (string) => string.first_probe);
  const byLast = Map.groupBy(strings, (string) => string.last_probe);
  const isProbe = new Uint8Array(2 ** 16);
  for (const probe of [...byFirst.keys(), ...byLast.keys()]) isProbe[probe] = 1;

  return (bytes) => {
    const spans: (Span | null)[] = [];
    let hash = 0;
    for (let end = 1; end <= bytes.length; end++) {
      hash = roll(hash, bytes[end - 1] as number, end > WINDOW ? (bytes[end - 1 - WINDOW] as number) : 0);
      const probe = hash >>> 16;
      if (!isProbe[probe] || end < WINDOW) continue;
      for (const string of byFirst.get(probe) ?? []) spans.push(spanFrom(bytes, end - WINDOW, string));
      for (const string of byLast.get(probe) ?? []) spans.push(spanUpTo(bytes, end, string));
    }
    return merged(spans.filter((span) => span !== null));
  };
}
