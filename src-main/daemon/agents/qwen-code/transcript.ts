import { basename, dirname, isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { listFolder } from '../../../base/files.ts';
import type { Environment } from '../../../base/paths.ts';
import type { FoundSession, TranscriptFormat, TranscriptParser } from '../agent.ts';
import { historyFolders } from '../discovery.ts';
import type { CallFact, Fact } from '../facts.ts';
import { isPart, partsOf, textIn } from '../gemini-cli/parts.ts';
import { type Fields, fieldsOf, isFields, listOf, textOf, timeOf } from '../values.ts';
import { installer } from './installer.ts';
import { promptOf } from './prompts.ts';
import { resultOf } from './tools.ts';

// <home>/projects/<project>/chats/<session>.jsonl, and a subagent's in <project>/subagents/<session>/.

/** What else the client keeps in a project's folder. */
const SIDE_FILE = /[/\\]\.qwen[/\\]projects[/\\][^/\\]+[/\\](?!(?:chats|subagents)[/\\].*\.jsonl$)/;
/** The subtypes of a user's row that the user typed. The others are notifications, scheduled prompts and the like. */
const TYPED = new Set<unknown>([undefined, 'mid_turn_user_message', 'realtime_message']);
const SUMMARY_FRAME =
  /^.*<state_snapshot>|<\/state_snapshot>.*$|\n\nResume the prior task using the summary above.*$/gs;
// Nobody rewinds further, and the saved state stays small.
const RECENT_PROMPTS = 100;

const optionalText = z.string().optional();
const parserState = z.object({
  session: z
    .object({ id: optionalText, cwd: optionalText, branch: optionalText, conversed: z.boolean().optional() })
    .prefault({}),
  folder: optionalText,
  /** The prompts that have not been rewound, each with the row that it grew from. */
  prompts: z.array(z.object({ key: z.string(), parent: optionalText })).default([]),
});

export const transcript: TranscriptFormat = {
  version: 1,
  folders,
  folderOf: (path) => (basename(dirname(path)) === 'chats' ? join(path, '../../..') : null),
  identify,
  companions(path) {
    // An archived session has moved one folder down, and its subagents' files have not.
    const project = join(path, basename(dirname(path)) === 'archive' ? '../../..' : '../..');
    const folder = join(project, 'subagents', basename(path, '.jsonl'));
    const names = listFolder(folder).filter((name) => name.endsWith('.jsonl'));
    return names.sort().map((name) => join(folder, name));
  },
  isGarbled: ({ message }) => !listOf(fieldsOf(message).parts).every(isPart),
  parser: (_path, saved) => createParser(saved),
};

/** QWEN_RUNTIME_DIR moves the history and leaves the settings. */
function folders(env: Environment): string[] {
  const runtime = env.QWEN_RUNTIME_DIR;
  const moved = runtime && isAbsolute(runtime) ? [join(runtime, 'projects')] : [];
  return [...new Set([...moved, ...historyFolders(installer, env, 'projects')])];
}

function identify(path: string, head: unknown[]): FoundSession[] | null {
  const first = head.filter(isFields).find(isQwenRow);
  const id = textOf(first?.sessionId);
  if (!first || !id) return SIDE_FILE.test(path) ? [] : null;
  return [{ id, partial: first.isSidechain === true, cwd: textOf(first.cwd), startedAt: timeOf(first.timestamp) }];
}

/** Rows are linked as Claude Code's are, but hold Gemini's parts. */
export function isQwenRow(row: Fields): boolean {
  return 'uuid' in row && (Array.isArray(fieldsOf(row.message).parts) || 'systemPayload' in row);
}

function createParser(saved: unknown): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const { session, prompts } = state;
  const placeOf = (row: Fields): Pick<CallFact, 'at' | 'promptKey'> => ({
    at: timeOf(row.timestamp),
    promptKey: prompts.at(-1)?.key,
  });

  function readUser(row: Fields, parts: Fields[], offset: number): Fact[] {
    const prompt = row.isSidechain === true ? null : promptOf(parts);
    if (!prompt) return [];
    const uuid = textOf(row.uuid);
    const key = uuid ?? `offset:${offset}`;
    if (prompts.push({ key, parent: textOf(row.parentUuid) }) > RECENT_PROMPTS) prompts.shift();
    const origin = TYPED.has(row.subtype) ? prompt.origin : 'system';
    return [{ kind: 'prompt', key, copiedByForks: uuid !== undefined, at: timeOf(row.timestamp), ...prompt, origin }];
  }

  function readReply(row: Fields, parts: Fields[], offset: number): Fact[] {
    const place = placeOf(row);
    const calls = parts.flatMap(({ functionCall: call }, index): CallFact[] => {
      if (!isFields(call)) return [];
      const key = textOf(call.id) ?? `${textOf(row.uuid) ?? offset}:${index}`;
      return [{ kind: 'call', key, ...place, subagentId: textOf(row.agentId), ...toolOf(call) }];
    });
    if (row.isSidechain === true) return calls;
    session.conversed = true;
    const text = textIn(parts);
    return text.trim() ? [{ kind: 'answer', ...place, text, final: calls.length === 0 }, ...calls] : calls;
  }

  function readNotice(row: Fields, offset: number): Fact[] {
    const { customTitle, compressedHistory } = fieldsOf(row.systemPayload);
    if (row.subtype === 'rewind') {
      const first = prompts.findIndex(({ parent }) => parent === textOf(row.parentUuid));
      return first === -1 ? [] : [{ kind: 'rewind', promptKeys: prompts.splice(first).map(({ key }) => key) }];
    }
    const title = textOf(customTitle);
    if (title) return [{ kind: 'title', text: title }];
    const text = summaryIn(compressedHistory);
    const key = `compaction:${textOf(row.uuid) ?? offset}`;
    return text ? [{ kind: 'remark', remark: 'compaction', key, ...placeOf(row), text }] : [];
  }

  function read(row: unknown, offset: number): Fact[] | null {
    if (!isFields(row)) return null;
    session.id ??= textOf(row.sessionId);
    session.cwd ??= textOf(row.cwd);
    session.branch ??= textOf(row.gitBranch);
    state.folder = textOf(row.cwd) ?? state.folder;
    if (row.type === 'system') return row.isSidechain === true ? [] : readNotice(row, offset);
    const { parts } = fieldsOf(row.message);
    if (!Array.isArray(parts)) return null;
    if (row.type === 'user') return readUser(row, partsOf(parts), offset);
    if (row.type === 'assistant') return readReply(row, partsOf(parts), offset);
    return row.type === 'tool_result' ? resultsOf(row, partsOf(parts)) : null;
  }

  return { read, session: () => ({ ...session }), folder: () => state.folder, state: () => structuredClone(state) };
}

/** A tool that the model had to search for is called through `tool_call`. Hooks name the tool inside. */
function toolOf({ name, args }: Fields): Pick<CallFact, 'name' | 'input'> {
  const inner = name === 'tool_call' && textOf(fieldsOf(args).name);
  if (inner) return { name: inner, input: fieldsOf(args).arguments ?? {} };
  return { name: textOf(name) ?? 'unknown', input: args ?? {} };
}

function resultsOf(row: Fields, parts: Fields[]): Fact[] {
  const { callId, status = 'success' } = fieldsOf(row.toolCallResult);
  return parts.flatMap((part): Fact[] => {
    if (!isFields(part.functionResponse)) return [];
    const { id, name, response } = part.functionResponse;
    const key = textOf(id) ?? textOf(callId);
    // A subagent's rows have no status.
    const failed = status !== 'success' || fieldsOf(response).error !== undefined;
    const result = resultOf(textOf(name) ?? '', part, failed);
    return key ? [{ kind: 'result', key, at: timeOf(row.timestamp), result }] : [];
  });
}

/** Empty where the client only dropped old outputs, and so begins the history with what it began with before. */
function summaryIn(history: unknown): string {
  const opening = textIn(partsOf(fieldsOf(listOf(history)[0]).parts));
  const summary = opening.replace(SUMMARY_FRAME, '');
  return summary === opening ? '' : summary.trim();
}
