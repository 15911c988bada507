import * as z from 'zod';
import type { RowAt, TranscriptParser } from '../agent.ts';
import type { Fact, InlineAttachment, PromptFact } from '../facts.ts';
import { type Fields, fieldsOf, isFields, isoTime, listOf, textOf, timeOf } from '../values.ts';
import { branchesState, followBranches } from './branches.ts';
import { blocksOf, endsTurn, promptOf, resultOf, textIn } from './messages.ts';

/** Kinds of row, and roles of a message, that tell nothing Hypha keeps. What Hypha injects is a `custom_message`. */
const BOOKKEEPING = new Set<unknown>([
  ...['model_change', 'thinking_level_change', 'usage', 'context_edit', 'label', 'branch_summary'],
  ...['custom', 'custom_message', 'hookMessage', 'system'],
]);

const optionalText = z.string().optional();
const parserState = z.object({
  session: z.object({ id: optionalText, cwd: optionalText, conversed: z.boolean().optional() }).prefault({}),
  branches: branchesState,
  /** While a turn is running: the time of its latest row. */
  busyAt: optionalText,
});

interface Entry {
  row: Fields;
  message: Fields;
  offset: number;
  key: string;
  at?: string;
}

export function createParser(_path: string, saved: unknown, rowAt: RowAt): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const { session } = state;
  const branches = followBranches(state.branches);
  const inTurn = ({ at }: Entry): { at?: string; promptKey?: string } => ({
    at,
    promptKey: textOf(state.branches.current),
  });

  function readHeader({ id, cwd }: Fields): Fact[] {
    session.id ??= textOf(id);
    session.cwd ??= textOf(cwd);
    return [];
  }

  function readPrompt(entry: Entry): Fact[] | null {
    const { message, key, offset } = entry;
    // With `!!` the user keeps a command from the model, and Hypha would pass it on to others.
    if (message.excludeFromContext === true) return [];
    const prompt = promptIn(entry);
    if (!prompt) return null;
    const midTurn = prompt.typedAt && state.busyAt && prompt.typedAt < state.busyAt;
    const attachments = blocksOf(message.content).flatMap(imageIn);
    branches.beginTurn(key, offset);
    return [{ ...prompt, ...(midTurn && { midTurn }), ...(attachments[0] && { attachments }) }];
  }

  function readReply(entry: Entry): Fact[] {
    const { message, key, at } = entry;
    session.conversed = true;
    state.busyAt = message.stopReason === 'toolUse' ? at : undefined;
    const text = textIn(message.content);
    const answer: Fact[] = text.trim() ? [{ kind: 'answer', ...inTurn(entry), text, final: endsTurn(message) }] : [];
    // pi runs none of the calls in a reply that failed or was interrupted.
    if (message.stopReason === 'error' || message.stopReason === 'aborted') return answer;
    const calls = blocksOf(message.content).filter(({ type }) => type === 'toolCall');
    return [...answer, ...calls.map((call, index) => callIn(entry, call, `${key}/${index}`))];
  }

  function callIn(entry: Entry, call: Fields, fallbackKey: string): Fact {
    const [key, name] = [textOf(call.id) ?? fallbackKey, textOf(call.name) ?? 'unknown'];
    const result = call.status === 'error' && resultOf({ content: call.error, isError: true });
    return { kind: 'call', ...inTurn(entry), key, name, input: call.arguments, ...(result && { result }) };
  }

  function readResult(entry: Entry): Fact[] | null {
    const { message, at } = entry;
    const key = textOf(message.toolCallId);
    if (!key) return null;
    state.busyAt &&= at;
    // Of the calls that a script made, pi keeps the errors but no other output, and no arguments that are large.
    const nested = listOf(fieldsOf(message.nestedCalls).calls)
      .map(fieldsOf)
      .filter((call) => isFields(call.arguments))
      .map((call, index) => callIn(entry, call, `${key}/${index}`));
    return [...nested, { kind: 'result', key, at, result: resultOf(message) }];
  }

  function readCompaction(entry: Entry): Fact[] | null {
    const text = textOf(entry.row.summary);
    return text ? [{ kind: 'remark', remark: 'compaction', ...inTurn(entry), key: entry.key, text }] : null;
  }

  /** By a message's role, or by the type of any other row. */
  const readers = new Map<unknown, (entry: Entry) => Fact[] | null>([
    ['user', readPrompt],
    ['bashExecution', readPrompt],
    ['assistant', readReply],
    ['toolResult', readResult],
    ['compaction', readCompaction],
    ['session_info', ({ row }) => (textOf(row.name) ? [{ kind: 'title', text: String(row.name) }] : [])],
  ]);

  function changeBranch(row: Fields): Fact[] {
    const { left, rejoined } = branches.moveTo(row);
    const restored = rejoined.flatMap(({ offset }) => promptIn(entryOf(rowAt(offset), offset)) ?? []);
    const rewind: Fact[] = left[0] ? [{ kind: 'rewind', promptKeys: left.map(({ key }) => key) }] : [];
    return [...rewind, ...restored.map((prompt) => ({ ...prompt, rewound: false }))];
  }

  function read(value: unknown, offset: number): Fact[] | null {
    const entry = entryOf(value, offset);
    const { row, message } = entry;
    if (row.type === 'session') return readHeader(row);
    if (branches.holds(row)) return [];
    const moved = changeBranch(row);
    const kind = row.type === 'message' ? message.role : row.type;
    const facts = BOOKKEEPING.has(kind) ? [] : readers.get(kind)?.(entry);
    branches.add(row);
    return facts || moved[0] ? [...moved, ...(facts ?? [])] : null;
  }

  return { read, session: () => ({ ...session }), state: () => structuredClone(state) };
}

/** A row's id is eight hex digits, and so needs its time to be unique across sessions. The first format had no ids. */
function entryOf(value: unknown, offset: number): Entry {
  const row = fieldsOf(value);
  const [id, at] = [textOf(row.id), timeOf(row.timestamp)];
  return { row, message: fieldsOf(row.message), offset, at, key: id ? `${id}@${at}` : `offset:${offset}` };
}

function promptIn({ row, message, key, at }: Entry): PromptFact | null {
  const copiedByForks = textOf(row.id) !== undefined;
  const prompt = { kind: 'prompt', key, at, copiedByForks } as const;
  if (textOf(message.command)) return { ...prompt, text: `!${message.command}`, origin: 'command' };
  if (blocksOf(message.content).length === 0) return null;
  return { ...prompt, ...promptOf(message.content), typedAt: isoTime(message.timestamp) };
}

function imageIn({ type, data, mimeType }: Fields): InlineAttachment[] {
  const [base64, mediaType] = [textOf(data), textOf(mimeType)];
  return type === 'image' && base64 && mediaType ? [{ mediaType, base64 }] : [];
}
