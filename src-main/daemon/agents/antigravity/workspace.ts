// No step says where its session ran, so the folder is taken from the CLI's list of prompts, or else from hints.
import { dirname, join, win32 } from 'node:path';
import { MINUTE } from '../../../base/clock.ts';
import { readTextIfExists } from '../../../base/files.ts';
import { type Fields, fieldsOf, parseOrKeep, textOf } from '../values.ts';
import { callsIn, requestIn } from './steps.ts';

/** Where Antigravity keeps its plans and scratch files, and runs commands when it has no workspace. */
const OWN_FOLDER = /[/\\]\.gemini[/\\]antigravity/;
const OPEN_FILE = /<ADDITIONAL_METADATA>[\s\S]*?^Active Document: (.+) \(LANGUAGE_/m;
// The list and the transcript are written within seconds of each other.
const SAME_PROMPT_MS = MINUTE;

/** `home` holds `history.jsonl`, where a session's first prompt has no session id, and is known by its words and time. */
export function listedWorkspace(home: string, sessionId: string, steps: Fields[]): string | undefined {
  const lines = (readTextIfExists(join(home, 'history.jsonl')) ?? '').split('\n');
  const first = steps.find(({ type }) => type === 'USER_INPUT') ?? {};
  const entriesWith = (text: string): Fields[] =>
    lines.filter((line) => line.includes(text)).map((line) => fieldsOf(parseOrKeep(line)));
  const own = entriesWith(sessionId).find(({ conversationId, workspace }) => conversationId === sessionId && workspace);
  if (own) return textOf(own.workspace);

  const typed = requestIn(textOf(first.content) ?? '');
  const distance = ({ timestamp }: Fields): number => Math.abs(Number(timestamp) - Date.parse(`${first.created_at}`));
  const [nearest] = entriesWith(/\w+/.exec(typed)?.[0] ?? '')
    .filter((entry) => !entry.conversationId && textOf(entry.display)?.trim() === typed)
    .filter((entry) => distance(entry) < SAME_PROMPT_MS)
    .sort((a, b) => distance(a) - distance(b));
  return textOf(nearest?.workspace);
}

/** The first folder that a command ran in; failing that, one that was listed, or that holds a file in use. */
export function hintedWorkspace(steps: Fields[], path: string): string | undefined {
  const inputs = steps.flatMap((step) => callsIn(step, path)).map(({ input }) => input);
  const files = [
    ...inputs.map((input) => textOf(input.TargetFile ?? input.AbsolutePath)),
    ...steps.map(({ type, content }) =>
      type === 'USER_INPUT' ? OPEN_FILE.exec(textOf(content) ?? '')?.[1] : undefined,
    ),
  ];
  return [
    ...inputs.map((input) => input.Cwd),
    ...inputs.map((input) => input.DirectoryPath),
    ...files.map((file) => file && (file.startsWith('/') ? dirname(file) : win32.dirname(file))),
  ].find(isProjectFolder);
}

export function isProjectFolder(folder: unknown): folder is string {
  // By Windows' rules a POSIX path is absolute too.
  return typeof folder === 'string' && win32.isAbsolute(folder) && !OWN_FOLDER.test(folder);
}
