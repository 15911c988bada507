import type { LogLine } from '../../../../src-shared/operations/doctor.ts';
import { quoted } from '../../../base/shell-quote.ts';

// Enough to show a pattern. The finding's command prints more.
export const SHOWN_LINES = 3;

export function showLine({ time, kind, message, tool, code }: LogLine): string {
  return [time, kind, tool, code, message].filter(Boolean).join(' ');
}

/** Prints the last lines of a log and its rotated files that hold all of these texts. */
export function grepCommand(log: string, first: string, ...more: string[]): string {
  const filters = more.map((text) => ` | grep -F -e ${quoted(text)}`).join('');
  return `grep -hF -e ${quoted(first)} ${quoted(log)}*${filters} | sort | tail -n 20`;
}

export function sqlCommand(file: string, sql: string): string {
  return `sqlite3 -readonly ${quoted(file)} "${sql.replace(/["$`\\]/g, '\\$&')}"`;
}

export const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`;
