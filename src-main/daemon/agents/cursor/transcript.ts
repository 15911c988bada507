import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import * as z from 'zod';
import { errorCode, listFolder } from '../../../base/files.ts';
import { userHome } from '../../../base/paths.ts';
import type { RowAt, TranscriptFormat, TranscriptParser } from '../agent.ts';
import { blocksOf, textsOf } from '../claude-code/prompts.ts';
import type { Fact } from '../facts.ts';
import { endingState, followEndings } from '../turn-endings.ts';
import { type Fields, fieldsOf, isGarbledPart, listOf, textOf, timeOf } from '../values.ts';
import { applicationData } from '../vscode/folders.ts';
import { STORE_NAME, storedSessions } from './store-chats.ts';
import { createStoreParser, storeRows } from './store-messages.ts';

/** `<history>/<project>/agent-transcripts/`, then `<id>.jsonl` or `<id>/<id>.jsonl`. */
const LAYOUT = /^(?<history>.*)[/\\](?<project>[^/\\]+)[/\\]agent-transcripts[/\\]/;
/** "Monday, Aug 24, 2026, 3:01 PM (UTC-5)" */
const WRITTEN_TIME = /<timestamp>\w+, (\w+ \d+, \d+), (\d+:\d+ [AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)/;
const QUERY_START = '<user_query>';
// What Cursor leaves in place of the model's reasoning.
const HIDDEN_REASONING = /^\[REDACTED\]$/gm;

const parserState = z.object({
  turn: z.object({ promptKey: z.string().optional(), at: z.string().optional() }).prefault({}),
  ending: endingState,
  conversed: z.boolean().optional(),
});

const isStore = (path: string): boolean => path.endsWith('.vscdb');
const slugOf = (text: string): string => text.replace(/[^A-Za-z0-9]+/g, '-').replace(/^-|-$/g, '');

export const transcript: TranscriptFormat = {
  version: 2,
  folders(env) {
    const data = join(applicationData(env), 'Cursor', 'User');
    // The store is read first, because only it has the results of calls.
    const stores = [join(data, 'globalStorage', STORE_NAME), join(data, 'workspaceStorage')];
    return [...stores, join(userHome(env), '.cursor', 'projects')];
  },
  folderOf: (path) => LAYOUT.exec(path)?.groups?.history ?? null,
  identify(path, head) {
    if (isStore(path)) return storedSessions(path);
    if (!head.some(isMessage)) return null;
    const startedAt = writtenTime(textIn(fieldsOf(head.find(isMessage))));
    return [{ id: sessionOf(path), cwd: cwdOf(path), startedAt, ...(subagentOf(path) && { partial: true }) }];
  },
  companions(path) {
    if (basename(dirname(path)) !== sessionOf(path)) return [];
    const folder = join(dirname(path), 'subagents');
    return listFolder(folder)
      .filter((name) => name.endsWith('.jsonl'))
      .sort()
      .map((name) => join(folder, name));
  },
  rows: (path, sessionId, skip = 0) => (isStore(path) ? storeRows(path, sessionId, skip) : null),
  isGarbled: ({ message }) => listOf(fieldsOf(message).content).some(isGarbledPart),
  parser: (path, saved, rowAt) => (isStore(path) ? createStoreParser(saved, rowAt) : createParser(path, saved, rowAt)),
};

function subagentOf(path: string): string | undefined {
  return basename(dirname(path)) === 'subagents' ? basename(path, '.jsonl') : undefined;
}

/** No row has an id, so the file's name is the only one. */
function sessionOf(path: string): string {
  const name = subagentOf(path) ? basename(dirname(dirname(path))) : basename(path, '.jsonl');
  return name.replace(/[^\w.-]/g, '_');
}

function cwdOf(path: string): string | undefined {
  const project = LAYOUT.exec(path)?.groups?.project;
  return project && workspaceNamed(project);
}

function isMessage(row: unknown): boolean {
  const { role, type, message } = fieldsOf(row);
  return (role === 'user' || role === 'assistant') && type === undefined && Array.isArray(fieldsOf(message).content);
}

const contentOf = (row: Fields): Fields[] => blocksOf(fieldsOf(row.message).content);
const textIn = (row: Fields): string => textsOf(contentOf(row)).join('\n\n');
const replyIn = (row: Fields): string => textIn(row).replace(HIDDEN_REASONING, '').trim();

function queryIn(text: string): string {
  const start = text.indexOf(QUERY_START);
  const end = text.lastIndexOf('</user_query>');
  return (start >= 0 && end > start ? text.slice(start + QUERY_START.length, end) : text).trim();
}

function writtenTime(text: string): string | undefined {
  const [, day, time, sign = '+', hours = '0', minutes = '00'] = WRITTEN_TIME.exec(text) ?? [];
  return day && timeOf(`${day} ${time} GMT${sign}${hours.padStart(2, '0')}${minutes}`);
}

function createParser(path: string, saved: unknown, rowAt: RowAt): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const subagentId = subagentOf(path);
  const endings = followEndings(state.ending, (offset) => replyIn(fieldsOf(rowAt(offset))));

  function readUser(row: Fields, offset: number): Fact[] {
    const whole = textIn(row);
    const text = queryIn(whole);
    if (text === '') return [];
    const at = writtenTime(whole);
    state.turn = { at, promptKey: subagentId ? undefined : `offset:${offset}` };
    return subagentId ? [] : [{ kind: 'prompt', key: state.turn.promptKey, at, text, origin: 'human' }];
  }

  function readAssistant(row: Fields, offset: number): Fact[] {
    const calls = contentOf(row)
      .filter((block) => block.type === 'tool_use')
      .map((block, index): Fact => {
        // Hooks report every edit as Write, and like calls pair by their name.
        const name = block.name === 'StrReplace' ? 'Write' : (textOf(block.name) ?? 'unknown');
        const key = `${subagentId ?? 'offset'}:${offset}:${index}`;
        return { kind: 'call', key, ...state.turn, subagentId, name, input: block.input ?? {} };
      });
    if (subagentId) return calls;
    state.conversed = true;
    const text = replyIn(row);
    return text ? [{ kind: 'answer', ...state.turn, text, final: false }, ...calls] : calls;
  }

  return {
    read(row, offset) {
      const fields = fieldsOf(row);
      if (isMessage(row))
        return endings.follow((fields.role === 'user' ? readUser : readAssistant)(fields, offset), offset);
      if (fields.type !== 'turn_ended') return null;
      return fields.status === 'aborted' || fields.status === 'error' ? endings.dismiss() : endings.close();
    },
    end: endings.presume,
    session: () => ({ id: sessionOf(path), cwd: cwdOf(path), conversed: state.conversed }),
    state: () => structuredClone({ ...state, ending: endings.state() }),
  };
}

/**
 * Cursor names a project's folder after its path, with a dash for every other character, so "a-b" may be "a/b" or
 * "a.b". The name is believed only when exactly one folder on this machine has it.
 */
function workspaceNamed(name: string): string | undefined {
  const [, drive, rest = name] = (process.platform === 'win32' && /^([a-z])-(.+)/i.exec(name)) || [];
  const matches = foldersMatching(drive ? `${drive}:\\` : parse(process.cwd()).root, slugOf(rest));
  return matches.length === 1 ? matches[0] : undefined;
}

function foldersMatching(parent: string, slug: string): string[] {
  return namesIn(parent).flatMap((name) => {
    const part = slugOf(name);
    const path = join(parent, name);
    if (part !== '' && part === slug) return isFolder(path) ? [path] : [];
    return part !== '' && slug.startsWith(`${part}-`) ? foldersMatching(path, slug.slice(part.length + 1)) : [];
  });
}

const namesIn = (folder: string): string[] => unlessClosed(() => readdirSync(folder)) ?? [];
const isFolder = (path: string): boolean => unlessClosed(() => statSync(path).isDirectory()) ?? false;

/** A path that is gone, is a file, or is closed to this user is simply not the project. */
function unlessClosed<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (errorCode(error)) return null;
    throw error;
  }
}
