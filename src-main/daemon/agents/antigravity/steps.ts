// Reads the parts of a step, which is one row of a transcript.
import { basename } from 'node:path';
import type { CallResult } from '../facts.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, listOf, parseOrKeep, textOf } from '../values.ts';

/** The same steps as `transcript.jsonl`, with no text cut short. */
export const FULL_TRANSCRIPT = 'transcript_full.jsonl';

const REQUEST_START = '<USER_REQUEST>';
const CLIENT_NOTES = /<(?:ADDITIONAL_METADATA|USER_SETTINGS_CHANGE)>/;
const STEP_TIMES = /^(?:(?:Created|Completed) At: .*\n?)+\s*/;
// Only the first line is the client's own. The rest is output, which may quote anything.
const FAILURE = /^(?:The command failed\b|Encountered error\b|Exit code: (?!0\b)|The command exited with code (?!0\b))/;

export function isStep(row: unknown): boolean {
  const { step_index: index, source, type } = fieldsOf(row);
  return typeof index === 'number' && typeof source === 'string' && typeof type === 'string';
}

/** What the user typed. */
export function requestIn(content: string): string {
  const start = content.indexOf(REQUEST_START);
  const end = content.lastIndexOf('</USER_REQUEST>');
  if (start >= 0 && end > start) return content.slice(start + REQUEST_START.length, end).trim();
  return (content.split(CLIENT_NOTES)[0] ?? '').replace(REQUEST_START, '').trim();
}

export function callsIn(step: Fields, path: string): { name: string; input: Fields }[] {
  // The short transcript holds each argument as JSON in a string.
  const decode = basename(path) === FULL_TRANSCRIPT ? (value: unknown): unknown => value : parseOrKeep;
  return listOf(step.tool_calls)
    .map(fieldsOf)
    .map(({ name, args }) => ({
      name: textOf(name) ?? 'unknown',
      input: Object.fromEntries(Object.entries(fieldsOf(args)).map(([key, value]) => [key, decode(value)])),
    }));
}

export function resultIn({ type, status, content, error }: Fields): CallResult {
  const text = readableOutput(content ?? error).replace(STEP_TIMES, '');
  // The client indents its own lines, and the first of the output, with tabs.
  const output = (type === 'RUN_COMMAND' ? text.replace(/^\t{3,4}/gm, '') : text).trimEnd();
  if (type === 'ERROR_MESSAGE' || status === 'ERROR' || FAILURE.test(output)) return { success: false, output };
  return { success: status === 'DONE' ? true : null, output };
}
