// Reads one chat of the editor's store, whose messages Cursor calls bubbles.
import * as z from 'zod';
import { DAMAGED_ROW, type RowAt, type TranscriptParser } from '../agent.ts';
import { EDITOR_KEY_PREFIX, type Fact } from '../facts.ts';
import { endingState, followEndings } from '../turn-endings.ts';
import { type Fields, fieldsOf, isFields, isoTime, textOf, timeOf } from '../values.ts';
import { openStore } from './queries.ts';
import { callIn } from './store-calls.ts';
import { bubbleOf, chatOf, headersOf, subagentsOf } from './store-chats.ts';

/** What is kept of a bubble, most of which is the context that the model was given. */
interface Message {
  role: 'user' | 'assistant' | undefined;
  key: string;
  at?: string;
  text: string;
  call: ReturnType<typeof callIn>;
  subagentId?: string;
}

type Row = Message | { title?: string; status: unknown };

const ROLES = new Map<unknown, Message['role']>([
  [1, 'user'],
  ['user', 'user'],
  [2, 'assistant'],
  ['ai', 'assistant'],
]);

const parserState = z.object({
  turns: z.array(z.object({ promptKey: z.string(), at: z.string().optional() })).default([]),
  /** The latest time so far. Old versions give one to few messages. */
  at: z.string().optional(),
  ending: endingState,
  conversed: z.boolean().optional(),
});

/** The chat's messages, its subagents', and last what it says of itself. The first `skip` rows are not loaded. */
export function* storeRows(path: string, id: string, skip: number): Generator<unknown> {
  using store = openStore(path);
  const chat = chatOf(store, id);
  if (chat === undefined) return;
  if (!isFields(chat)) return yield DAMAGED_ROW;
  let position = 0;
  for (const chatId of [id, ...subagentsOf(chat)]) {
    const own = chatId === id ? chat : fieldsOf(chatOf(store, chatId));
    for (const [index, header] of headersOf(own).entries()) {
      const known = {
        key: `${EDITOR_KEY_PREFIX}${chatId}:${textOf(header.bubbleId ?? header.id) ?? index}`,
        at: index === 0 ? isoTime(own.createdAt ?? own.lastSendTime) : undefined,
        subagentId: chatId === id ? undefined : chatId,
      };
      yield position++ < skip ? null : messageOf(bubbleOf(store, chatId, header), header, known);
    }
  }
  yield { title: textOf(chat.name ?? chat.chatTitle), status: chat.status ?? null } satisfies Row;
}

function messageOf(stored: unknown, header: Fields, known: Pick<Message, 'key' | 'at' | 'subagentId'>): unknown {
  if (stored !== undefined && !isFields(stored)) return DAMAGED_ROW;
  const { type = header.type, text, rawText, createdAt, timestamp, timingInfo, toolFormerData } = fieldsOf(stored);
  return {
    ...known,
    role: ROLES.get(type),
    at: timeOf(createdAt) ?? isoTime(createdAt ?? timestamp ?? fieldsOf(timingInfo).clientRpcSendTime) ?? known.at,
    text: (textOf(text) ?? textOf(rawText) ?? '').trim(),
    call: callIn(fieldsOf(toolFormerData)),
  } satisfies Message;
}

export function createStoreParser(saved: unknown, rowAt: RowAt): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const endings = followEndings(state.ending, (offset) => textOf(fieldsOf(rowAt(offset)).text));

  function readPrompt({ key, text, at: own }: Message): Fact[] {
    if (text === '') return [];
    const follows = state.turns.at(-1)?.promptKey ?? null;
    state.turns.push({ promptKey: key, at: state.at });
    return [{ kind: 'prompt', key, at: state.at, text, origin: 'human', ...(own && { follows }) }];
  }

  function readReply({ key, text, call }: Message): Fact[] {
    state.conversed = true;
    const turn = { promptKey: state.turns.at(-1)?.promptKey, at: state.at };
    const answer: Fact[] = text ? [{ kind: 'answer', ...turn, text, final: false }] : [];
    return call ? [...answer, { kind: 'call', key, ...turn, ...call }] : answer;
  }

  function readSubagent({ key, call, subagentId }: Message): Fact[] {
    const { at, turns } = state;
    const turn = turns.findLast((each) => (each.at ?? '') <= (at ?? '')) ?? turns[0];
    return call ? [{ kind: 'call', key, at, promptKey: turn?.promptKey, subagentId, ...call }] : [];
  }

  function read(given: unknown, offset: number): Fact[] | null {
    const row = given as Row;
    if ('status' in row) {
      const isOver = row.status !== 'generating' && row.status !== 'aborted';
      const title: Fact[] = row.title ? [{ kind: 'title', text: row.title }] : [];
      return [...(isOver ? endings.presume() : []), ...title];
    }
    if (!row.role) return null;
    state.at = row.at ?? state.at;
    if (row.subagentId) return readSubagent(row);
    return endings.follow(row.role === 'user' ? readPrompt(row) : readReply(row), offset);
  }

  return {
    read,
    session: () => ({ conversed: state.conversed }),
    state: () => structuredClone({ ...state, ending: endings.state() }),
  };
}
