import { stripVTControlCharacters } from 'node:util';
import { AGENT_PROFILES } from '../../src-shared/agents.ts';
import { errorCode } from '../base/files.ts';
import type { Environment } from '../base/paths.ts';

// Every control character but tab and newline, and the marks that reorder text.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;
const READER_GONE = new Set(['EPIPE', 'EIO', 'ECONNRESET', 'ERR_STREAM_DESTROYED']);
// Agents set these for their commands, and some run those in a pseudo-terminal.
const AGENT_VARIABLES = Object.values(AGENT_PROFILES).flatMap(({ commandVariables = [] }) => commandVariables);

/** Whether a person seems to have typed this command. */
export function isAttended(env: Environment): boolean {
  return Boolean(process.stdin.isTTY) && !AGENT_VARIABLES.some((name) => env[name]);
}

/** Captured text must not move the cursor, set the title or write to the clipboard. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, '');
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** For errors and questions, which are no part of a command's result. */
export function printAside(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** One line. What a terminal would act on is escaped, so the value is unchanged. */
export function printJson(value: unknown): void {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(value).replace(UNPRINTABLE, escaped)}\n`);
}

/** A reader such as `head` may leave early. That is no failure, and least of all a reason for a daemon to die. */
export function surviveClosedOutput(): void {
  process.stdout.on('error', (error) => {
    if (READER_GONE.has(errorCode(error) ?? '')) return;
    printAside(`The output could not be written (${error.message}).`);
    process.exitCode = 1;
  });
  process.stderr.on('error', (error) => {
    if (!READER_GONE.has(errorCode(error) ?? '')) process.exitCode = 1;
  });
}
