// A session is a folder of JSON files, each rewritten whole: `ID.messages.json`, one such file for each subagent,
// `ID.json` with its folder, and `ID.compaction.json` with its latest summary. An older task has a folder of its own.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { blockFor, listFolder, readBytes, readWithin, unlessMissing } from '../../../base/files.ts';
import { isSafeName } from '../../../base/paths.ts';
import { decodeText } from '../../../base/text.ts';
import type { FoundSession, TranscriptFormat } from '../agent.ts';
import { type Fields, fieldsOf, listOf, parseDocument, textOf, timeOf } from '../values.ts';
import { storeFolders } from './folders.ts';
import { blocksOf, promptOf, textIn } from './messages.ts';
import { taskMessages, taskSession } from './older-tasks.ts';
import { createParser, isGarbled } from './parser.ts';

// Enough for the keys that tell whose a file is, which come first.
const OPENING_BYTES = 1024;
const OPENING = /^\s*\{\s*"version"\s*:[^[]*?"agent"\s*:\s*"(lead|subagent|teammate)"[^[]*?"sessionId"\s*:\s*"([^"]+)"/;
// Cline rewrites a file in place, just as its hook has Hypha read it, so a broken one is tried again. This is on a worker.
const READ_AFTER_MS = [0, 10, 50, 250];
const MESSAGES = '.messages.json';
const COMPACTION = '.compaction.json';
const TASK = 'api_conversation_history.json';
/** What Cline adds after an older task's messages when it copies them into today's store. */
const END_OF_COPY = 'Warning: this is a legacy conversation';

export const transcript: TranscriptFormat = {
  version: 1,
  folders: storeFolders,
  folderOf: (path) => (basename(path) === basename(dirname(path)) + MESSAGES ? join(path, '../..') : null),
  identify(path) {
    const session = basename(path) === TASK ? taskSession(path, listOf(readDocument(path))) : sessionOf(path);
    if (session) return [{ ...session, folderToCome: !session.cwd }];
    return isBookkeeping(path) ? [] : null;
  },
  companions(path) {
    const id = basename(dirname(path));
    if (basename(path) !== id + MESSAGES) return [];
    const names = listFolder(dirname(path)).filter((name) => name.endsWith(MESSAGES) || name === id + COMPACTION);
    return names.map((name) => join(dirname(path), name)).filter((each) => each !== path);
  },
  rows(path) {
    if (basename(path) === TASK) return taskRows(path);
    const session = sessionOf(path);
    return session && sessionRows(path, session);
  },
  isGarbled,
  parser: createParser,
};

function readDocument(path: string): unknown {
  for (const ms of READ_AFTER_MS) {
    blockFor(ms);
    const document = parseDocument(decodeText(readWithin(LIMITS.transcriptDocument, path)));
    if (document) return document;
  }
  throw new HyphaError('invalid_input', `${path} is not a whole Cline session in JSON.`);
}

function sessionOf(path: string): FoundSession | null {
  if (!path.endsWith('.json')) return null;
  const [folder, name] = [basename(dirname(path)), basename(path)];
  // In Cline's own folders the name is enough, which holds for a file that is empty while it is rewritten.
  if (name === folder + COMPACTION || (name.endsWith(MESSAGES) && beside(path, folder, '.json'))) {
    return { ...described(path, folder), partial: name !== folder + MESSAGES };
  }
  const opening = unlessMissing(() => decodeText(readBytes(path, OPENING_BYTES))) ?? '';
  const [, role, id] = OPENING.exec(opening) ?? [];
  if (!id) return null;
  // A subagent's session is named `<its parent's>__<its own>`.
  const partial = role !== 'lead';
  return { ...described(path, partial ? id.replace(/__.*/, '') : id), partial };
}

/** Throws for a manifest that is half written: with no folder, an excluded project's session would be stored. */
function described(path: string, id: string): FoundSession {
  const manifest = beside(path, id, '.json');
  const { cwd, workspace_root, started_at } = fieldsOf(manifest && manifest !== path && readDocument(manifest));
  return { id, cwd: textOf(cwd) ?? textOf(workspace_root), startedAt: timeOf(started_at) };
}

function beside(path: string, id: string, suffix: string): string | null {
  const file = join(dirname(path), id + suffix);
  return isSafeName(id) && existsSync(file) ? file : null;
}

function isBookkeeping(path: string): boolean {
  const folder = dirname(path);
  return [TASK, basename(folder) + MESSAGES].some((name) => name !== basename(path) && existsSync(join(folder, name)));
}

function* taskRows(path: string): Generator<unknown> {
  const messages = listOf(readDocument(path));
  yield { session: taskSession(path, messages) };
  yield* taskMessages(path, messages);
}

function* sessionRows(path: string, { id, cwd, partial }: FoundSession): Generator<unknown> {
  const { version, messages: stored } = fieldsOf(readDocument(path));
  // Anything but a list is one row, of an unknown kind.
  const messages = Array.isArray(stored) ? stored : [stored];
  const isSummary = path.endsWith(COMPACTION);
  const subagentId = partial && !isSummary ? basename(path, MESSAGES) : undefined;
  yield { session: { id, cwd, version, subagentId } };
  if (isSummary) yield* messages.filter((each) => fieldsOf(fieldsOf(each).metadata).kind === 'compaction_summary');
  else if (subagentId) yield* withTurns(messages.map(fieldsOf), beside(path, id, MESSAGES));
  else yield* messages.slice(messages.findIndex(endsCopy) + 1);
}

/** The task's own file has the copied messages, with their times. */
function endsCopy(message: unknown): boolean {
  const { role, content } = fieldsOf(message);
  return role === 'user' && textIn(blocksOf(content)).startsWith(END_OF_COPY);
}

/** Gives each of a subagent's messages the id of the prompt that its parent was working on. */
function withTurns(messages: Fields[], parent: string | null): Fields[] {
  const prompts = listOf(fieldsOf(parent && readDocument(parent)).messages)
    .map(fieldsOf)
    .filter(promptOf);
  const turnAt = (time: unknown): unknown => prompts.findLast(({ ts }) => Number(ts) <= Number(time))?.id;
  return messages.map((message) => ({ ...message, turnId: turnAt(message.ts) }));
}
