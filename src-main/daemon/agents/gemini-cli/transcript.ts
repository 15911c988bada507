import * as z from 'zod';
import type { RowAt, TranscriptParser } from '../agent.ts';
import type { CallFact, Fact } from '../facts.ts';
import { type Fields, fieldsOf, isFields, textOf, timeOf } from '../values.ts';
import { parentOf, projectRootOf } from './layout.ts';
import { isPart, partsOf, promptOf, textIn } from './parts.ts';
import { resultOf } from './tools.ts';

const NOTICES = new Set<unknown>(['info', 'warning', 'error']);
const FINISHED = new Set<unknown>(['success', 'error', 'cancelled']);
const WORKSPACE = /^<session_context>.*?\*\*Workspace Directories:\*\*\n +- ([^\n]+)/s;
// Nobody rewinds further, and the saved state stays small.
const RECENT_PROMPTS = 100;
const SNAPSHOT_TAG = /^.*<state_snapshot>|<\/state_snapshot>.*$/gs;

const optionalText = z.string().optional();
const parserState = z.object({
  session: z.object({ id: optionalText, cwd: optionalText, conversed: z.boolean().optional() }).prefault({}),
  subagentId: optionalText,
  prompt: z.object({ key: z.string(), at: optionalText }).optional(),
  /**
   * Resuming and compacting both reopen the log. Compacting then appends a summary and the kept messages, under new ids
   * and with no mark. What gives them away is that they come in one run, while a `$set` follows each live message.
   */
  phase: z.enum(['live', 'reopened', 'copying']).default('live'),
  /** The offset of the first user message after reopening, until the next row tells which it is. */
  held: z.int().min(0).optional(),
  /** The keys of the prompts that have not been rewound. */
  keys: z.array(z.string()).default([]),
  /** The offset of the latest row that gives the session a summary. */
  summaryRow: z.int().min(0).optional(),
});

/** The file is a log of edits. What was said stays said, so removals and snapshots yield no facts. */
export function createParser(path: string, saved: unknown, rowAt: RowAt): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const { session } = state;
  session.cwd ??= projectRootOf(path);

  function readHeader(row: Fields): Fact[] {
    if (row.kind === 'subagent') state.subagentId ??= textOf(row.sessionId);
    session.id ??= (state.subagentId && parentOf(path)) ?? textOf(row.sessionId);
    return [];
  }

  function readEdit(set: Fields): Fact[] {
    const facts = release();
    state.phase = set.sessionId && !set.lastUpdated ? 'reopened' : 'live';
    if (Array.isArray(set.messages)) noteWorkspace(fieldsOf(set.messages[0]));
    return facts;
  }

  function rewindTo(id: unknown): Fact[] {
    const first = state.keys.indexOf(textOf(id) ?? '');
    return first === -1 ? [] : [{ kind: 'rewind', promptKeys: state.keys.splice(first) }];
  }

  function compaction(offset: number): Fact[] {
    const message = fieldsOf(rowAt(offset));
    const whole = textIn(partsOf(message.content));
    const text = whole.replace(SNAPSHOT_TAG, '').trim();
    if (!text || state.subagentId || WORKSPACE.test(whole)) return [];
    const key = `compaction:${textOf(message.id) ?? offset}`;
    return [
      { kind: 'remark', remark: 'compaction', key, at: timeOf(message.timestamp), promptKey: state.prompt?.key, text },
    ];
  }

  function title(): Fact[] {
    const text = state.summaryRow !== undefined && !state.subagentId && summaryIn(fieldsOf(rowAt(state.summaryRow)));
    return text ? [{ kind: 'title', text }] : [];
  }

  function release(): Fact[] {
    const { held } = state;
    state.held = undefined;
    return held === undefined ? [] : readUser(fieldsOf(rowAt(held)), held);
  }

  /** A file that was copied out of its folder names its project only in what the model was told. */
  function noteWorkspace(message: Fields): void {
    session.cwd ??= WORKSPACE.exec(textIn(partsOf(message.content)))?.[1];
  }

  function readUser(message: Fields, offset: number): Fact[] {
    noteWorkspace(message);
    const prompt = state.subagentId ? null : promptOf(message.content ?? message.parts);
    if (!prompt) return [];
    state.prompt = { key: textOf(message.id) ?? `offset:${offset}`, at: timeOf(message.timestamp) };
    state.keys = [...state.keys, state.prompt.key].slice(-RECENT_PROMPTS);
    return [{ kind: 'prompt', ...state.prompt, ...prompt }];
  }

  function readReply(message: Fields, offset: number): Fact[] {
    const { subagentId, prompt } = state;
    const at = timeOf(message.timestamp);
    // A message that is written again after the next prompt is placed by its time.
    const promptKey = at && prompt?.at && at < prompt.at ? undefined : prompt?.key;
    const calls = (Array.isArray(message.toolCalls) ? message.toolCalls.filter(isFields) : []).map((call, index) =>
      callOf(call, `${textOf(message.id) ?? offset}:${index}`, { at, promptKey, subagentId }),
    );
    if (subagentId) return calls;
    session.conversed = true;
    const text = textIn(partsOf(message.content ?? message.parts));
    // No row marks a turn's end, and the stop hook joins all the turn's text, so this has to outrank the hook.
    return text.trim() ? [{ kind: 'answer', at, promptKey, text, final: calls.length === 0 }, ...calls] : calls;
  }

  function readMessage(message: Fields, offset: number): Fact[] {
    const fromUser = message.type === 'user';
    // A live reply is a string, and a copied one a list of parts.
    if (!fromUser && typeof message.content === 'string') {
      state.phase = 'live';
      return [...release(), ...readReply(message, offset)];
    }
    if (state.phase === 'live') return fromUser ? readUser(message, offset) : readReply(message, offset);
    const first = fromUser && state.phase === 'reopened' && state.held === undefined;
    // The run begins with the summary, in the user's name, and the model's thanks for it.
    const summary = state.held === undefined || fromUser ? [] : compaction(state.held);
    state.held = first ? offset : undefined;
    if (!first) state.phase = 'copying';
    return summary;
  }

  function read(row: unknown, offset: number): Fact[] | null {
    if (!isFields(row)) return null;
    if (row.type === 'user' || row.type === 'gemini' || row.type === 'model') {
      return (row.content ?? row.parts ?? row.toolCalls) === undefined ? null : readMessage(row, offset);
    }
    if (summaryIn(row)) state.summaryRow = offset;
    if (row.$set || row.$patch || row.$rewindTo) return [...readEdit(fieldsOf(row.$set)), ...rewindTo(row.$rewindTo)];
    if (NOTICES.has(row.type)) return [];
    return isHeader(row) ? readHeader(row) : null;
  }

  return { read, end: title, session: () => ({ ...session }), state: () => structuredClone(state) };
}

function summaryIn(row: Fields): string | undefined {
  return textOf(fieldsOf(row.$set ?? row).summary);
}

export function isHeader(row: Fields): boolean {
  return textOf(row.sessionId) !== undefined && typeof row.projectHash === 'string';
}

export function isGarbled({ content, toolCalls }: Fields): boolean {
  const calls = toolCalls ?? [];
  return ![content ?? []].flat().every(isPart) || !Array.isArray(calls) || !calls.every(isFields);
}

function callOf(call: Fields, place: string, context: Pick<CallFact, 'at' | 'promptKey' | 'subagentId'>): CallFact {
  const name = textOf(call.name) ?? 'unknown';
  const id = textOf(call.id) ?? place;
  // A subagent's ids are made from the clock, so two that run together can give the same one.
  const key = context.subagentId ? `${context.subagentId}:${id}` : id;
  const fact: CallFact = { kind: 'call', key, ...context, name, input: call.args ?? {} };
  if (!FINISHED.has(call.status)) return fact;
  const result = resultOf(name, call.result ?? call.resultDisplay, call.status !== 'success');
  return { ...fact, result, resultAt: timeOf(call.timestamp) };
}
