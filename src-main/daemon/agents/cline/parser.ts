// The rows are `{ session }`, which Hypha makes up, and then the messages as Cline stores them today.
import * as z from 'zod';
import type { RowAt, TranscriptParser } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { endingState, followEndings } from '../turn-endings.ts';
import { type Fields, fieldsOf, isFields, isGarbledPart, isoTime, listOf, textOf } from '../values.ts';
import { blocksOf, promptOf, textIn } from './messages.ts';
import { ANSWER_TOOLS, resultOf } from './tools.ts';

const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const optionalText = z.string().optional();
const parserState = z.object({
  session: z.object({ id: optionalText, cwd: optionalText, conversed: z.boolean().optional() }).prefault({}),
  subagentId: optionalText,
  turn: z.object({ turnId: optionalText, promptKey: optionalText }).prefault({}),
  ending: endingState,
});

export function createParser(_path: string, saved: unknown, rowAt: RowAt): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const endings = followEndings(state.ending, (offset) => answerIn(blocksOf(fieldsOf(rowAt(offset)).content)));

  function readHeader({ id, cwd, subagentId }: Fields): Fact[] {
    state.session = { id: textOf(id), cwd: textOf(cwd) };
    state.subagentId = textOf(subagentId);
    return [];
  }

  function readUser(message: Fields, offset: number): Fact[] {
    const at = isoTime(message.ts);
    const results = blocksOf(message.content).flatMap((block) => resultIn(block, at));
    if (state.subagentId) return results;
    const { kind, summary, generatedAt = message.ts } = fieldsOf(message.metadata);
    if (kind === 'compaction_summary' && typeof summary === 'string') {
      const time = isoTime(generatedAt);
      return [{ kind: 'remark', remark: 'compaction', key: `compaction:${time}`, at: time, text: summary }];
    }
    const prompt = promptOf(message);
    if (!prompt) return results;
    const turnId = textOf(message.id);
    const key = turnId ?? `offset:${offset}`;
    state.turn = { turnId, promptKey: key };
    // Forking a session or restoring a checkpoint copies its messages, with their ids.
    return [{ kind: 'prompt', key, turnId, at, copiedByForks: UUID.test(key), ...prompt }];
  }

  function readReply(message: Fields): Fact[] {
    const { subagentId } = state;
    const blocks = blocksOf(message.content);
    const place = { at: isoTime(message.ts), ...(subagentId ? { turnId: textOf(message.turnId) } : state.turn) };
    const calls = blocks.flatMap(({ type, id, name, input }): Fact[] => {
      const [key, tool] = [textOf(id), textOf(name)];
      if (type !== 'tool_use' || !key || !tool || ANSWER_TOOLS.has(tool)) return [];
      return [{ kind: 'call', key, name: tool, input: input ?? {}, subagentId, ...place }];
    });
    if (subagentId) return calls;
    state.session.conversed = true;
    const text = answerIn(blocks);
    return text ? [{ kind: 'answer', text, ...place }, ...calls] : calls;
  }

  function read(row: unknown, offset: number): Fact[] | null {
    if (!isFields(row)) return null;
    if (isFields(row.session)) return readHeader(row.session);
    // An error or a status that Cline shows in the conversation.
    if (['error', 'status'].includes(textOf(fieldsOf(row.metadata).displayRole) ?? '')) return [];
    if (row.role === 'user') return endings.follow(readUser(row, offset), offset);
    return row.role === 'assistant' ? endings.follow(readReply(row), offset) : null;
  }

  return {
    read,
    end: endings.presume,
    session: () => ({ ...state.session }),
    state: () => structuredClone({ ...state, ending: endings.state() }),
  };
}

function answerIn(blocks: Fields[]): string {
  const given = blocks.map(({ name, input }) => textOf(fieldsOf(input)[ANSWER_TOOLS.get(name) ?? ''])?.trim());
  return given.find(Boolean) ?? textIn(blocks);
}

function resultIn({ type, tool_use_id, name, content, is_error }: Fields, at: string | undefined): Fact[] {
  const key = textOf(tool_use_id);
  if (type !== 'tool_result' || !key || ANSWER_TOOLS.has(name)) return [];
  const result = resultOf(content, is_error === true);
  return [{ kind: 'result', key, at, result: is_error === null ? { ...result, success: null } : result }];
}

export function isGarbled({ session, content }: Fields): boolean {
  // The version rises only with a change that breaks readers.
  if (isFields(session)) return (session.version ?? 1) !== 1;
  const isNameless = ({ type, id, name }: Fields): boolean => type === 'tool_use' && !(textOf(id) && textOf(name));
  if (typeof content === 'string') return false;
  return !Array.isArray(content) || content.some(isGarbledPart) || listOf(content).map(fieldsOf).some(isNameless);
}
