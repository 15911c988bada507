import { hash } from 'node:crypto';
import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { appendTo, fileBytes, listFolder, unlessMissing } from '../../../base/files.ts';
import { NEWLINE } from '../../../base/lines.ts';
import type { Paths } from '../../../base/paths.ts';
import type { BufferMark } from '../../store/capture/sessions.ts';
import type { CleanEvent } from './parse-event.ts';

/** One line of a session's buffer. */
export interface BufferedEvent extends CleanEvent {
  /** The delivery's id: its spool file's name, or one made up on arrival. */
  id: string;
  at: string;
}

/** Events, and the bytes of the buffer that they fill. */
export interface BufferSpan {
  events: BufferedEvent[];
  start: number;
  end: number;
}

export const BUFFER_EXTENSION = '.jsonl';
// Replay commits this much at a time, so that a long buffer never fills memory.
const SPAN_BYTES = 2_000_000;
// A line begins with its event's id and time.
const IDENTIFYING_BYTES = 128;

export function bufferFile(paths: Paths, sessionId: string): string {
  return join(paths.buffers, sessionId + BUFFER_EXTENSION);
}

export function bufferedSessions(paths: Paths): string[] {
  return listFolder(paths.buffers)
    .filter((name) => name.endsWith(BUFFER_EXTENSION))
    .map((name) => name.slice(0, -BUFFER_EXTENSION.length));
}

/** Stays the same as the buffer grows, and tells it from the session's earlier buffers. */
export function bufferIdentity(file: string): string | null {
  const descriptor = unlessMissing(() => openSync(file, 'r'));
  if (descriptor === null) return null;
  try {
    const [opening = ''] = readRange(descriptor, 0, IDENTIFYING_BYTES).toString().split('\n', 1);
    return hash('sha256', opening).slice(0, 16);
  } finally {
    closeSync(descriptor);
  }
}

/** How much of the file a database holds. None, if its mark was made in a buffer that has gone since. */
export function heldBytes(file: string, mark: BufferMark | undefined): number {
  const fits = mark && mark.buffer_offset > 0 && mark.buffer_offset <= fileBytes(file);
  return fits && mark.buffer_identity === bufferIdentity(file) ? mark.buffer_offset : 0;
}

export function holdsWholeBuffer(file: string, mark: BufferMark | undefined): boolean {
  return heldBytes(file, mark) === fileBytes(file);
}

function readRange(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
}

export function appendToBuffer(file: string, events: BufferedEvent[]): BufferSpan {
  return appendTo(file, (descriptor) => {
    const start = fstatSync(descriptor).size;
    // A crash or a full disk can leave half a line, which must not swallow the next.
    const torn = start > 0 && readRange(descriptor, start - 1, 1)[0] !== NEWLINE;
    const bytes = Buffer.from((torn ? '\n' : '') + events.map((event) => `${JSON.stringify(event)}\n`).join(''));
    appendFileSync(descriptor, bytes);
    return { events, start, end: start + bytes.length };
  });
}

/** The next whole lines from `start`, or null at the end. */
export function readBuffer(file: string, start: number): (BufferSpan & { damagedLines: number }) | null {
  const bytes = unlessMissing(() => readWholeLines(file, start));
  if (!bytes?.length) return null;
  const lines = bytes.toString().split('\n').filter(Boolean);
  const events = lines.flatMap((line) => parseLine(line) ?? []);
  return { events, start, end: start + bytes.length, damagedLines: lines.length - events.length };
}

function readWholeLines(file: string, start: number): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const remaining = Math.max(0, fstatSync(descriptor).size - start);
    for (let length = SPAN_BYTES; ; length *= 2) {
      const bytes = readRange(descriptor, start, Math.min(length, remaining));
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      if (end > 0 || length >= remaining) return bytes.subarray(0, end);
    }
  } finally {
    closeSync(descriptor);
  }
}

function parseLine(line: string): BufferedEvent | null {
  try {
    const event = JSON.parse(line) as Partial<BufferedEvent>;
    const whole = event.id && event.at && event.agent && event.sessionId && Array.isArray(event.facts);
    return whole ? (event as BufferedEvent) : null;
  } catch {
    return null;
  }
}
