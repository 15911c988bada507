import { basename, join } from 'node:path';
import * as z from 'zod';
import type { TranscriptFormat, TranscriptParser } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, textOf, timeOf } from '../values.ts';
import { isChatFile } from './chat-file.ts';
import { CHAT_PARSER, chatRows, identifyChat } from './chat-sessions.ts';
import { dataFolders, workspaceOf } from './folders.ts';

/** `<history>/<workspace>/GitHub.copilot-chat/transcripts/<id>.jsonl` */
export const LAYOUT = /^(?<workspace>(?<history>.*)[/\\][^/\\]+)[/\\]github\.copilot-chat[/\\]transcripts[/\\]/i;
const HISTORIES = [
  'workspaceStorage',
  'globalStorage/emptyWindowChatSessions',
  'globalStorage/transferredChatSessions',
];
const BOOKKEEPING_ROWS = new Set<unknown>(['assistant.turn_start', 'assistant.turn_end']);

const optionalText = z.string().optional();
const parserState = z.object({
  session: z.object({ id: optionalText, cwd: optionalText, conversed: z.boolean().optional() }).prefault({}),
  promptKey: optionalText,
});

export const transcript: TranscriptFormat = {
  version: 2,
  folders: (env) => dataFolders(env).flatMap((folder) => HISTORIES.map((history) => join(folder, 'User', history))),
  folderOf: (path) => LAYOUT.exec(path)?.groups?.history ?? null,
  identify(path, head) {
    if (isChatFile(path)) return identifyChat(path);
    const { type, data, timestamp } = fieldsOf(head[0]);
    // Copilot CLI writes rows of the same kinds, without the editor's version.
    const isMarked = type === 'session.start' && textOf(fieldsOf(data).vscodeVersion);
    if (!isMarked && !(LAYOUT.test(path) && head.length > 0)) {
      // The editor keeps much else in the same folders.
      return /[/\\]User[/\\]workspaceStorage[/\\]/.test(path) && !LAYOUT.test(path) ? [] : null;
    }
    const { id = basename(path, '.jsonl'), cwd } = sessionIn(fieldsOf(data), path);
    return [{ id, cwd, startedAt: timeOf(timestamp) }];
  },
  companions: () => [],
  rows: (path) => (isChatFile(path) ? chatRows(path) : null),
  parser: (path, saved) => (isChatFile(path) ? CHAT_PARSER : createParser(path, saved)),
};

function sessionIn(start: Fields, path: string): { id?: string; cwd?: string } {
  const storage = LAYOUT.exec(path)?.groups?.workspace;
  return { id: textOf(start.sessionId), cwd: textOf(fieldsOf(start.context).cwd) ?? (storage && workspaceOf(storage)) };
}

function createParser(path: string, saved: unknown): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});

  function read(row: unknown, offset: number): Fact[] | null {
    const { type, id, timestamp, data: body } = fieldsOf(row);
    const data = fieldsOf(body);
    const at = timeOf(timestamp);
    const text = textOf(data.content)?.trim() && textOf(data.content);
    const key = textOf(data.toolCallId);
    const { promptKey } = state;

    switch (type) {
      case 'session.start':
        Object.assign(state.session, sessionIn(data, path));
        return [];
      case 'user.message':
        if (!text) return typeof data.content === 'string' ? [] : null;
        state.promptKey = textOf(id) ?? `offset:${offset}`;
        return [{ kind: 'prompt', key: state.promptKey, at, text, origin: 'human' }];
      case 'assistant.message': {
        state.session.conversed = true;
        const final = !Array.isArray(data.toolRequests) || data.toolRequests.length === 0;
        return text ? [{ kind: 'answer', at, promptKey, text, final }] : [];
      }
      case 'tool.execution_start': {
        const name = textOf(data.toolName) ?? 'unknown';
        return key ? [{ kind: 'call', key, at, promptKey, name, input: data.arguments ?? {} }] : null;
      }
      case 'tool.execution_complete': {
        const success = typeof data.success === 'boolean' ? data.success : null;
        return key ? [{ kind: 'result', key, at, result: { success, output: readableOutput(data.result) } }] : null;
      }
      default:
        return BOOKKEEPING_ROWS.has(type) ? [] : null;
    }
  }

  return { read, session: () => ({ ...state.session }), state: () => structuredClone(state) };
}
