// A chat as the editor saves it: one JSON document, or a log of the changes that build that document.
import { HyphaError } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { readBytes, readWithin, unlessMissing } from '../../../base/files.ts';
import { parseWithinLimits } from '../../../base/json.ts';
import { decodeText } from '../../../base/text.ts';
import { type Fields, fieldsOf, isFields, listOf, parseOrKeep } from '../values.ts';

export interface ChatFile {
  chat: Fields;
  damagedLines: number;
}

export const CHAT_FOLDER = /[/\\](?:chatSessions|emptyWindowChatSessions|transferredChatSessions)[/\\][^/\\]+\.jsonl?$/;
// Enough for the keys that tell a chat, which come first.
const OPENING_BYTES = 512;
const LOG_OPENING = /^\s*\{\s*"kind"\s*:\s*0\s*,\s*"v"\s*:/;
const DOCUMENT_OPENING = /^\s*\{[^{[]*"(?:requesterUsername|responderUsername|creationDate|requests)"\s*:/;
const [SNAPSHOT, SET, PUSH, DELETE] = [0, 1, 2, 3];

/** By its place or, since it may have been copied or exported, by how it opens. */
export function isChatFile(path: string): boolean {
  if (CHAT_FOLDER.test(path)) return true;
  if (!/\.jsonl?$/.test(path)) return false;
  const opening = unlessMissing(() => decodeText(readBytes(path, OPENING_BYTES))) ?? '';
  if (path.endsWith('.jsonl')) return LOG_OPENING.test(opening);
  return DOCUMENT_OPENING.test(opening) && /"(?:sessionId|requesterUsername|responderUsername)"/.test(opening);
}

/** Throws when the file holds no chat at all. */
export function readChatFile(path: string): ChatFile {
  const text = decodeText(readWithin(LIMITS.transcriptDocument, path));
  // The file's size bounds a document, and a long chat has more values than one line may.
  const file = path.endsWith('.jsonl')
    ? replay(text)
    : { chat: fieldsOf(parseWithinLimits(text, Infinity)), damagedLines: 0 };
  if (!Array.isArray(file.chat.requests))
    throw new HyphaError('invalid_input', 'it has no list of requests, so it is damaged or of an unknown version');
  return file;
}

function replay(log: string): ChatFile {
  const file: ChatFile = { chat: {}, damagedLines: 0 };
  const lines = log.split('\n');
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue;
    const change = parseOrKeep(line);
    const isBeingWritten = index === lines.length - 1 && !isFields(change);
    if (fieldsOf(change).kind === SNAPSHOT) file.chat = fieldsOf(fieldsOf(change).v);
    else if (!isBeingWritten && !apply(file.chat, fieldsOf(change))) file.damagedLines++;
  }
  return file;
}

/** False for a change that does not fit the chat so far. */
function apply(chat: Fields, { kind, k: path, v: value, i: keep }: Fields): boolean {
  const keys = listOf(path);
  let parent: unknown = chat;
  for (const key of keys.slice(0, -1)) parent = hasRoomFor(parent, key) ? ownValue(parent, key) : undefined;
  const key = keys.at(-1);
  if (!hasRoomFor(parent, key)) return false;
  if (kind === SET || kind === DELETE) return Reflect.set(parent, String(key), value);
  if (kind !== PUSH) return false;
  const kept = listOf(ownValue(parent, key)).slice(0, typeof keep === 'number' ? keep : undefined);
  return Reflect.set(parent, String(key), kept.concat(listOf(value)));
}

/** The keys come from the file, so none may reach a prototype or stretch a list. */
function hasRoomFor(parent: unknown, key: unknown): parent is object {
  if (Array.isArray(parent)) return typeof key === 'number' && key >= 0 && key <= parent.length;
  return isFields(parent) && typeof key === 'string' && key !== '__proto__';
}

function ownValue(parent: object, key: unknown): unknown {
  return Object.getOwnPropertyDescriptor(parent, String(key))?.value;
}
