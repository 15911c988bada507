import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { LOG_LEVELS, type LogLine } from '../../src-shared/operations/doctor.ts';
import { readBytes, unlessMissing } from './files.ts';
import { NEWLINE } from './lines.ts';
import { logFiles } from './log.ts';
import type { Paths } from './paths.ts';

export interface LogFilter {
  /** This level and worse. */
  level?: LogLine['level'];
  /** Kinds that start with this. */
  kind?: string;
  session?: string;
  limit?: number;
  /** No line before this time, in milliseconds. */
  since?: number;
}

/** A line of hook.log. It also has `agent`, `event` and `id`, the spool file; its `message` is the reason. */
export const HOOK_FALLBACK = 'hook.fallback';

// A few screens of a terminal.
const DEFAULT_LIMIT = 100;
// One read holds the default number of lines several times over.
const CHUNK_BYTES = 128 * 1024;
const HOOK_LINE = /^(\S+) (\S+) (\S+) (\S+) (.+)$/;

type Parse = (text: string) => LogLine | null;

/** The latest matching lines of the daemon's, the hook's and the MCP bridge's logs, oldest first. */
export function readLogLines(paths: Paths, filter: LogFilter = {}): LogLine[] {
  const { kind = '', session = '', limit = DEFAULT_LIMIT } = filter;
  // Searching the text first spares parsing nearly every line.
  const needles = [kind, session].map((text) => JSON.stringify(text).slice(1, -1));
  const parseJson: Parse = (text) => (needles.every((needle) => text.includes(needle)) ? parseJsonLine(text) : null);
  return [
    ...latest(paths.hookLog, parseHookLine, filter, limit),
    ...latest(paths.daemonLog, parseJson, filter, limit),
    ...latest(paths.bridgeLog, parseJson, filter, limit),
  ]
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .slice(-limit);
}

function latest(log: string, parse: Parse, filter: LogFilter, limit: number): LogLine[] {
  const found: LogLine[] = [];
  for (const file of logFiles(log)) {
    for (const text of linesBackwards(file)) {
      const line = parse(text);
      if (line && Date.parse(line.time) < (filter.since ?? 0)) return found.reverse();
      if (line && matchesFilter(line, filter) && found.push(line) >= limit) return found.reverse();
    }
  }
  return found.reverse();
}

export function matchesFilter(line: LogLine, { level = 'info', kind = '', session }: LogFilter): boolean {
  return (
    LOG_LEVELS.indexOf(line.level) >= LOG_LEVELS.indexOf(level) &&
    line.kind.startsWith(kind) &&
    (!session || line.session_id === session)
  );
}

function* linesBackwards(file: string): Generator<string> {
  const descriptor = unlessMissing(() => openSync(file, 'r'));
  if (descriptor === null) return;
  try {
    let carried = Buffer.alloc(0);
    for (let end = fstatSync(descriptor).size; end > 0; end -= CHUNK_BYTES) {
      const start = Math.max(0, end - CHUNK_BYTES);
      const chunk = Buffer.alloc(end - start);
      readSync(descriptor, chunk, 0, chunk.length, start);
      const bytes = Buffer.concat([chunk, carried]);
      // What precedes the first newline belongs to a line that began in an earlier chunk.
      const whole = start === 0 ? 0 : bytes.indexOf(NEWLINE) + 1 || bytes.length;
      carried = bytes.subarray(0, whole);
      yield* bytes.toString('utf8', whole).split('\n').filter(Boolean).reverse();
    }
  } finally {
    closeSync(descriptor);
  }
}

function parseJsonLine(text: string): LogLine | null {
  try {
    const line = JSON.parse(text) as LogLine;
    const texts = [line.kind, line.time, line.session_id ?? '', line.message ?? ''];
    return texts.every((field) => typeof field === 'string') && Date.parse(line.time) ? line : null;
  } catch {
    // A kill or a full disk leaves half a line.
    return null;
  }
}

function parseHookLine(text: string): LogLine | null {
  const [, time = '', agent, event, id, message] = HOOK_LINE.exec(text.trim()) ?? [];
  const at = new Date(/^\d{4}-/.test(time) ? time : Number.NaN).toJSON();
  return at ? { time: at, level: 'warn', kind: HOOK_FALLBACK, agent, event, id, message } : null;
}

/** The time of the oldest line that a log and its rotated files still hold. */
export function logBeginning(log: string): string | undefined {
  const oldest = logFiles(log).findLast((file) => existsSync(file));
  const head = oldest ? unlessMissing(() => readBytes(oldest, CHUNK_BYTES)) : null;
  const lines = head?.toString().split('\n') ?? [];
  return lines.map(parseJsonLine).find((line) => line !== null)?.time;
}
