// The layouts with a JSON file for each session: what `opencode export` prints, and the storage folders that came
// before the database. A subagent's session is a file beside its parent's, named by its id.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { listFolder, readJsonObject, readWithin } from '../../../base/files.ts';
import { isSafeName } from '../../../base/paths.ts';
import { decodeText } from '../../../base/text.ts';
import type { FoundSession } from '../agent.ts';
import { type Fields, fieldsOf, isoTime, parseDocument, textOf } from '../values.ts';
import { partsOf } from './parts.ts';
import { createdMs, messageRows, type Row, type Turn, turnsBegunBy } from './rows.ts';

interface SessionFile {
  id: string;
  info: Fields;
  /** Each has `info` and `parts`. */
  messages: Iterable<Fields>;
}

/** A damaged record is empty, so the parser counts it as unknown and goes on. */
export function parseFields(json: string): Fields {
  return fieldsOf(parseDocument(json));
}

export function documentSession(path: string): FoundSession {
  const file = openSession(path);
  const id = rootOf(path, file);
  const startedAt = isoTime(fieldsOf(file.info.time).created);
  return { id, cwd: textOf(file.info.directory), startedAt, ...(id !== file.id && { partial: true }) };
}

export function* documentRows(path: string): Generator<Row> {
  const file = openSession(path);
  const id = rootOf(path, file);
  const { directory, title, revert } = file.info;
  yield { session: { id, subagentId: id === file.id ? undefined : file.id, cwd: textOf(directory), title, revert } };
  const turns = id === file.id ? [] : turnsIn(beside(path, id));
  for (const { info, parts } of file.messages) yield* messageRows(fieldsOf(info), partsOf(parts), turns);
}

function turnsIn(path: string | null): Turn[] {
  const messages = (path && readSession(path)?.messages) || [];
  return [...Iterator.from(messages).flatMap(({ info, parts }) => turnsBegunBy(fieldsOf(info), partsOf(parts)))];
}

export function subagentDocuments(path: string): string[] {
  // The loop also visits what it adds, and so finds the subagents of subagents.
  const found = new Set([path]);
  for (const parent of found) {
    for (const { parts } of readSession(parent)?.messages ?? []) {
      for (const task of partsOf(parts).filter((part) => part.tool === 'task')) {
        const child = beside(path, fieldsOf(fieldsOf(task.state).metadata).sessionId);
        if (child) found.add(child);
      }
    }
  }
  return [...found].slice(1);
}

function openSession(path: string): SessionFile {
  const file = toSession(path, parseFields(decodeText(readWithin(LIMITS.transcriptDocument, path))));
  if (!file) throw new HyphaError('invalid_input', `${path} is not a whole OpenCode or Kilo session in JSON.`);
  return file;
}

function readSession(path: string): SessionFile | null {
  return toSession(path, readJsonObject(path) ?? {});
}

function toSession(path: string, document: Fields): SessionFile | null {
  const isExport = Array.isArray(document.messages);
  const info = isExport ? fieldsOf(document.info) : document;
  const id = textOf(info.id);
  if (!id) return null;
  return { id, info, messages: isExport ? partsOf(document.messages) : storedMessages(join(path, '../../..'), id) };
}

function rootOf(path: string, file: SessionFile): string {
  const lineage = new Set([file.id]);
  for (let id = textOf(file.info.parentID); id && !lineage.has(id); ) {
    lineage.add(id);
    const parent = beside(path, id);
    id = parent ? textOf(readSession(parent)?.info.parentID) : undefined;
  }
  return [...lineage].at(-1) ?? file.id;
}

function beside(path: string, id: unknown): string | null {
  const file = typeof id === 'string' && isSafeName(id) ? join(dirname(path), `${id}.json`) : null;
  return file && existsSync(file) ? file : null;
}

function* storedMessages(storage: string, sessionId: string): Generator<Fields> {
  for (const info of recordsOf(join(storage, 'message'), sessionId).sort((a, b) => createdMs(a) - createdMs(b))) {
    yield { info, parts: recordsOf(join(storage, 'part'), info.id) };
  }
}

function recordsOf(kind: string, ownerId: unknown): Fields[] {
  if (typeof ownerId !== 'string' || !isSafeName(ownerId)) return [];
  const folder = join(kind, ownerId);
  const names = listFolder(folder).filter((name) => name.endsWith('.json'));
  return names.sort().map((name) => parseFields(decodeText(readWithin(LIMITS.transcriptDocument, join(folder, name)))));
}
