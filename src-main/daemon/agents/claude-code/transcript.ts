import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { unlessMissing } from '../../../base/files.ts';
import { type Environment, userHome } from '../../../base/paths.ts';
import type { FoundSession, RowAt, TranscriptFormat, TranscriptParser } from '../agent.ts';
import type { CallFact, Fact, PromptFact, ResultFact } from '../facts.ts';
import { isQwenRow } from '../qwen-code/transcript.ts';
import { readableOutput } from '../readable-output.ts';
import { endingState, followEndings } from '../turn-endings.ts';
import { type Fields, fieldsOf, isFields, isGarbledPart, listOf, textOf, timeOf } from '../values.ts';
import { followQueue, queueState } from './input-queue.ts';
import { joinMessages, messageState } from './message-joiner.ts';
import { blocksOf, isInterruption, recordedPrompt, summaryIn, textsOf, typedPrompt } from './prompts.ts';
import { followTree, treeState } from './rewinds.ts';
import { followTitles, titlesState } from './titles.ts';

const TURN_ENDINGS = new Set<unknown>(['end_turn', 'stop_sequence', 'refusal']);
const AFTER_TURN = new Set<unknown>(['stop_hook_summary', 'turn_duration']);
const BOOKKEEPING_ROWS = new Set<unknown>(
  `agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
  atis-latch call-started cost-state custom-title file-history-snapshot last-prompt mode permission-mode pr-link
  progress summary tag tools-used worktree-state`.split(/\s+/),
);

const optionalText = z.string().optional();
const parserState = z.object({
  session: z
    .object({ id: optionalText, cwd: optionalText, branch: optionalText, conversed: z.boolean().optional() })
    .prefault({}),
  /** The session goes on from a summary or from the client's own words, so a reply needs no prompt before it. */
  selfStarted: z.boolean().optional(),
  turn: z.object({ turnId: optionalText, promptKey: optionalText }).prefault({}),
  folder: optionalText,
  sidechainTurnId: optionalText,
  message: messageState.prefault({ offsets: [] }),
  queue: queueState.prefault([]),
  ending: endingState,
  tree: treeState.prefault({}),
  titles: titlesState.prefault({}),
});

const SUBAGENT_FILE = /^agent-(.+)\.jsonl$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** What Claude Code keeps beside its transcripts. */
const SIDE_FILE = /[/\\](tool-results|memory|session-memory)[/\\]|agent-[^/\\]+\.meta\.json$|sessions-index\.json$/;
const ROWS_WITHOUT_SESSION = new Set<unknown>(['summary', 'file-history-snapshot']);

export const transcript: TranscriptFormat = {
  version: 2,
  folders,
  folderOf,
  identify,
  companions,
  isGarbled: ({ message }) => listOf(fieldsOf(message).content).some(isGarbledBlock),
  parser: createParser,
};

function createParser(path: string, saved: unknown, rowAt: RowAt): TranscriptParser {
  // Facts carry their own ids, so a state that another version saved costs only the link to the running turn.
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  const { session, turn } = state;
  const queue = followQueue(state.queue, rowAt);
  const message = joinMessages(state.message, rowAt);
  const endings = followEndings(state.ending, message.text);
  const tree = followTree(state.tree);
  const titles = followTitles(state.titles, tree, rowAt);
  const subagentOfFile = SUBAGENT_FILE.exec(basename(path))?.[1];

  function follow(prompt: PromptFact): PromptFact {
    turn.promptKey = prompt.key;
    message.reset();
    return { ...prompt, turnId: turn.turnId };
  }

  function readUser(row: Fields, blocks: Fields[], offset: number): Fact[] {
    const at = timeOf(row.timestamp);
    const results = resultsOf(blocks, at);
    const fromSystem = (fieldsOf(row.origin).kind ?? 'human') !== 'human';
    const generated = row.isCompactSummary === true || (row.isMeta === true && !fromSystem);
    const prompt = results.length > 0 || generated ? null : recordedPrompt(blocks);
    if (generated) state.selfStarted = true;
    const summary = row.isCompactSummary === true && summaryIn(blocks);
    if (summary) {
      const key = `compaction:${identityOf(row, offset).key}`;
      return [{ kind: 'remark', remark: 'compaction', key, at, ...turn, text: summary }];
    }
    if (!prompt) {
      turn.turnId = textOf(row.promptId) ?? turn.turnId;
      return results;
    }
    const typedAt = queue.claim(prompt, 'dequeue');
    const earlier = queue.settle(at).map(follow);
    turn.turnId = textOf(row.promptId);
    const origin = fromSystem ? 'system' : prompt.origin;
    return [...earlier, follow({ kind: 'prompt', ...identityOf(row, offset), at, typedAt, ...prompt, origin })];
  }

  function readAssistant(row: Fields, blocks: Fields[], offset: number): Fact[] {
    const at = timeOf(row.timestamp);
    const facts: Fact[] = queue.settle(at).map(follow);
    const { id, stop_reason: stopReason } = fieldsOf(row.message);
    const texts = isModelReply(row) ? textsOf(blocks) : [];
    if (texts.some((text) => text.trim() !== '')) {
      const text = message.add(textOf(id), texts, offset);
      facts.push({ kind: 'answer', at, ...turn, text, final: TURN_ENDINGS.has(stopReason) });
    }
    return facts.concat(callsOf(blocks, { at, ...turn }));
  }

  function readMessage(row: Fields, blocks: Fields[], offset: number): Fact[] {
    const fromUser = row.type === 'user';
    const cutShort = fromUser ? isInterruption(blocks) : row.isApiErrorMessage === true;
    const dismissed = cutShort ? endings.dismiss() : [];
    const facts = endings.follow((fromUser ? readUser : readAssistant)(row, blocks, offset), offset);
    // Whatever is said to the model next, such as a stop hook's objection, shows that it had finished.
    return [...dismissed, ...facts, ...(fromUser ? endings.close() : [])];
  }

  function readSidechain(row: Fields, blocks: Fields[]): Fact[] {
    const at = timeOf(row.timestamp);
    state.sidechainTurnId = textOf(row.promptId) ?? state.sidechainTurnId;
    if (row.type === 'user') return resultsOf(blocks, at);
    // Early versions give a subagent no id.
    const subagentId = textOf(row.agentId) ?? subagentOfFile ?? 'sidechain';
    return callsOf(blocks, { at, subagentId, promptKey: turn.promptKey, turnId: turn.turnId ?? state.sidechainTurnId });
  }

  function readAttachment(row: Fields, offset: number): Fact[] {
    const { type, prompt: content, commandMode = 'prompt', isMeta, origin } = fieldsOf(row.attachment);
    const prompt = type === 'queued_command' ? typedPrompt(content) : null;
    if (!prompt) return [];
    const typedAt = queue.claim(prompt, 'remove');
    const typed = commandMode === 'prompt' && isMeta !== true && (fieldsOf(origin).kind ?? 'human') === 'human';
    if (!typed || prompt.origin === 'system') return [];
    return [
      follow({
        kind: 'prompt',
        ...identityOf(row, offset),
        at: timeOf(row.timestamp),
        typedAt,
        midTurn: true,
        ...prompt,
      }),
    ];
  }

  function read(row: unknown, offset: number): Fact[] | null {
    if (!isFields(row)) return null;
    session.id ??= textOf(row.sessionId);
    session.cwd ??= textOf(row.cwd);
    state.folder = textOf(row.cwd) ?? state.folder;
    // Work often begins on the main branch and moves to its own. A detached checkout is recorded as "HEAD".
    if (row.gitBranch !== 'HEAD') session.branch = textOf(row.gitBranch) ?? session.branch;
    const isSidechain = row.isSidechain === true || subagentOfFile !== undefined;
    if (!isSidechain && !state.selfStarted && isModelReply(row)) session.conversed = true;
    const facts = readByType(row, offset, isSidechain);
    if (isSidechain) return facts;
    titles.add(row, offset);
    const promptKeys = facts?.flatMap((fact) => (fact.kind === 'prompt' && fact.key) || []) ?? [];
    const rewinds = tree.add(row, promptKeys);
    return facts && [...facts, ...rewinds];
  }

  function readByType(row: Fields, offset: number, isSidechain: boolean): Fact[] | null {
    switch (row.type) {
      case 'user':
      case 'assistant': {
        const { content } = fieldsOf(row.message);
        if (typeof content !== 'string' && !Array.isArray(content)) return null;
        if (isSidechain) return readSidechain(row, blocksOf(content));
        return readMessage(row, blocksOf(content), offset);
      }
      case 'attachment':
        return isSidechain ? [] : endings.follow(readAttachment(row, offset), offset);
      case 'system':
        return !isSidechain && AFTER_TURN.has(row.subtype) ? endings.close() : [];
      case 'queue-operation':
        queue.apply(row, offset);
        return [];
      default:
        return BOOKKEEPING_ROWS.has(row.type) ? [] : null;
    }
  }

  return {
    read,
    end: () => [...endings.presume(), ...titles.best()],
    folder: () => state.folder,
    session: () => ({ ...session }),
    state: () => structuredClone({ ...state, message: message.state(), queue: queue.state(), ending: endings.state() }),
  };
}

function identityOf(row: Fields, offset: number): Pick<PromptFact, 'key' | 'copiedByForks'> {
  const key = textOf(row.uuid);
  return key ? { key, copiedByForks: true } : { key: `offset:${offset}` };
}

/** The client words API errors and notices as if the model had said them. */
function isModelReply(row: Fields): boolean {
  return row.type === 'assistant' && row.isApiErrorMessage !== true && fieldsOf(row.message).model !== '<synthetic>';
}

function isGarbledBlock(block: unknown): boolean {
  const { type, id, tool_use_id: callId } = fieldsOf(block);
  return isGarbledPart(block) || (type === 'tool_use' && !textOf(id)) || (type === 'tool_result' && !textOf(callId));
}

function callsOf(blocks: Fields[], context: Pick<CallFact, 'at' | 'turnId' | 'promptKey' | 'subagentId'>): CallFact[] {
  return blocks.flatMap((block) => {
    const key = block.type === 'tool_use' && textOf(block.id);
    return key
      ? [{ kind: 'call', key, ...context, name: textOf(block.name) ?? 'unknown', input: block.input ?? {} }]
      : [];
  });
}

function resultsOf(blocks: Fields[], at: string | undefined): ResultFact[] {
  return blocks.flatMap((block) => {
    const key = block.type === 'tool_result' && textOf(block.tool_use_id);
    if (!key) return [];
    return [
      { kind: 'result', key, at, result: { success: block.is_error !== true, output: readableOutput(block.content) } },
    ];
  });
}

function folders(env: Environment): string[] {
  const home = userHome(env);
  const moved = env.CLAUDE_CONFIG_DIR?.replace(/^~(?=$|[/\\])/, () => home);
  // Some early versions followed the XDG layout.
  const homes = [join(home, '.claude'), join(env.XDG_CONFIG_HOME || join(home, '.config'), 'claude')];
  return (moved ? [moved, ...homes] : homes).map((folder) => join(folder.normalize(), 'projects'));
}

function folderOf(path: string): string | null {
  const folder = dirname(dirname(path));
  return basename(folder) === 'projects' ? folder : null;
}

function identify(path: string, head: unknown[]): FoundSession[] | null {
  const rows = head.filter(isFields);
  if (rows.some(isQwenRow)) return null;
  const ours = rows.filter(isSessionRow);
  if (ours.length === 0) {
    return SIDE_FILE.test(path) || rows.some((row) => ROWS_WITHOUT_SESSION.has(row.type)) ? [] : null;
  }
  const first = (key: string): string | undefined => ours.map((row) => textOf(row[key])).find(Boolean);
  const name = basename(path, '.jsonl');
  const partial = SUBAGENT_FILE.test(basename(path)) || ours.every((row) => row.isSidechain === true);
  // The rows that a fork copies may keep their parent's id. The name is what the fork's hooks give.
  const id = (!partial && UUID.test(name) ? name : first('sessionId')) ?? name;
  return [{ id, partial, cwd: first('cwd'), startedAt: timeOf(first('timestamp')) }];
}

function isSessionRow(row: Fields): boolean {
  const linked = 'uuid' in row || 'leafUuid' in row || row.type === 'queue-operation';
  // Editors' agents write `sessionId` and `type` too, but never link rows like this.
  return typeof row.type === 'string' && typeof row.sessionId === 'string' && linked;
}

function companions(path: string): string[] {
  const folder = join(dirname(path), basename(path, '.jsonl'), 'subagents');
  const names = unlessMissing(() => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
  return names
    .filter((name) => SUBAGENT_FILE.test(basename(name)))
    .sort()
    .map((name) => join(folder, name));
}
