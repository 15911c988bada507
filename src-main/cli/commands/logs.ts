import { setTimeout as delay } from 'node:timers/promises';
import type { LogLine } from '../../../src-shared/operations/doctor.ts';
import { SECOND } from '../../base/clock.ts';
import { type LogFilter, matchesFilter, readLogLines } from '../../base/log-reader.ts';
import type { CliContext } from '../context.ts';
import { lines, oneLine } from '../format/layout.ts';
import { print, printJson } from '../terminal.ts';
import { withWholeSessionId } from './session-id.ts';
import type { SpecialCommands } from './special-command.ts';

// Often enough to look live. Looking again, unlike a watch, outlives rotation and a folder that is not there yet.
const POLL_MS = 250;
// Three programs write the logs, and a line can land this long after the time that it bears.
const OVERLAP_MS = 5 * SECOND;

export const logCommands: SpecialCommands = {
  logs: {
    switches: { follow: 'Go on printing lines as they are written. With --json, one object a line' },
    async run({ input, json, switches, ...context }) {
      const filter = await withWholeSessionId(context, input);
      if (switches.follow) return follow(context, filter, json ? printJson : (line) => print(formatLogLine(line)));
      const lines = readLogLines(context.paths, filter);
      return { result: { lines }, text: lines.map(formatLogLine).join('\n') || 'No log lines match.' };
    },
  },
};

/** Names each line by its content, and by its number among lines that are the same. */
function byIdentity(lines: LogLine[]): Map<string, LogLine> {
  const counts = new Map<string, number>();
  return new Map(
    lines.map((line) => {
      const text = JSON.stringify(line);
      counts.set(text, (counts.get(text) ?? 0) + 1);
      return [`${counts.get(text)} ${text}`, line];
    }),
  );
}

async function follow({ paths, clock }: CliContext, filter: LogFilter, show: (line: LogLine) => void): Promise<never> {
  let since = clock.now() - OVERLAP_MS;
  const recent = (): Map<string, LogLine> => byIdentity(readLogLines(paths, { since, limit: Infinity }));
  const first = readLogLines(paths, filter);
  const shown = byIdentity(first);
  const newest = first.at(-1)?.time ?? '';
  // What came in between the two readings is still to be shown.
  let seen = new Map([...recent()].filter(([key, line]) => shown.has(key) || line.time < newest));
  for (const line of first) show(line);
  // A reader such as `head` may have had enough.
  process.stdout.once('error', () => process.exit());
  for (;;) {
    await delay(POLL_MS);
    const now = clock.now();
    const lines = recent();
    for (const [key, line] of lines) if (!seen.has(key) && matchesFilter(line, filter)) show(line);
    [seen, since] = [lines, Math.max(since, now - OVERLAP_MS)];
  }
}

function formatLogLine({ time, level, kind, message, ...fields }: LogLine): string {
  const pairs = Object.entries(fields).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return lines([time, level.padEnd(5), ...[kind, message ?? '', ...pairs].map((part) => oneLine(part))], ' ');
}
