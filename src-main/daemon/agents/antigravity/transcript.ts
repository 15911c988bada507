import { basename, dirname, extname, join } from 'node:path';
import * as z from 'zod';
import { fileBytes } from '../../../base/files.ts';
import { userHome } from '../../../base/paths.ts';
import type { FoundSession, TranscriptFormat, TranscriptParser } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { type Fields, fieldsOf, listOf, textOf, timeOf } from '../values.ts';
import { callsIn, FULL_TRANSCRIPT, isStep, requestIn, resultIn } from './steps.ts';
import { hintedWorkspace, isProjectFolder, listedWorkspace } from './workspace.ts';

const HOMES = ['antigravity', 'antigravity-cli', 'antigravity-ide'];
/** `<home>/brain/<id>/.system_generated/logs/transcript.jsonl` */
const LAYOUT = /^(?<home>.*)[/\\][^/\\]+[/\\](?<id>[^/\\]+)[/\\]\.system_generated[/\\]logs[/\\][^/\\]+$/;
/** Beside a transcript are the session's plans, screenshots and messages. */
const SESSION_FOLDER = /[/\\]antigravity[^/\\]*[/\\]brain[/\\]/;
const OBJECTIVE = /^# USER Objective:\n(.+)/m;
const BOOKKEEPING = new Set<unknown>([
  'CONVERSATION_HISTORY',
  'EPHEMERAL_MESSAGE',
  'ERROR_MESSAGE',
  'KNOWLEDGE_ARTIFACTS',
  'KNOWLEDGE_GENERATION',
  'SYSTEM_MESSAGE',
]);

const parserState = z.object({
  promptKey: z.string().optional(),
  /** The keys of the latest calls that have no result yet. Results name no call, and come in the calls' order. */
  waiting: z.array(z.string()).default([]),
  conversed: z.boolean().optional(),
});

export const transcript: TranscriptFormat = {
  version: 1,
  folders: (env) => HOMES.map((home) => join(userHome(env), '.gemini', home, 'brain')),
  folderOf: () => null,
  identify,
  companions: () => [],
  parser: createParser,
};

function sessionOf(path: string): string {
  return LAYOUT.exec(path)?.groups?.id ?? basename(path, extname(path));
}

function identify(path: string, head: unknown[]): FoundSession[] | null {
  const steps = head.filter(isStep).map(fieldsOf);
  const home = LAYOUT.exec(path)?.groups?.home;
  const mayBeDamaged = home !== undefined && path.endsWith('.jsonl');
  if (steps.length === 0) return SESSION_FOLDER.test(path) && !mayBeDamaged ? [] : null;
  if (home && basename(path) !== FULL_TRANSCRIPT && fileBytes(join(dirname(path), FULL_TRANSCRIPT)) > 0) return [];
  const id = sessionOf(path);
  const cwd = (home && listedWorkspace(home, id, steps)) || hintedWorkspace(steps, path);
  return [{ id, cwd, startedAt: timeOf(steps[0]?.created_at), folderToCome: !cwd && !steps.some(endsTurn) }];
}

function endsTurn({ type, content, tool_calls: calls }: Fields): boolean {
  return type === 'PLANNER_RESPONSE' && textOf(content) !== undefined && listOf(calls).length === 0;
}

function createParser(path: string, saved: unknown): TranscriptParser {
  const state = parserState.safeParse(saved).data ?? parserState.parse({});
  let folder: string | undefined;

  function readRequest({ source, content }: Fields, key: string, at?: string): Fact[] | null {
    if (typeof content !== 'string') return null;
    const text = requestIn(content);
    if (text === '') return [];
    Object.assign(state, { promptKey: key, waiting: [] });
    return [{ kind: 'prompt', key, at, text, origin: source === 'USER_EXPLICIT' ? 'human' : 'system' }];
  }

  function readResponse(step: Fields, key: string, at?: string): Fact[] {
    const turn = { at, promptKey: state.promptKey };
    const calls = callsIn(step, path).map((call, index) => ({ ...call, ...turn, key: `${key}:${index}` }));
    Object.assign(state, { conversed: true, waiting: calls.map((call) => call.key) });
    folder = calls.map(({ input }) => input.Cwd).find(isProjectFolder);
    const text = textOf(step.content)?.trim();
    const answer: Fact[] = text ? [{ kind: 'answer', ...turn, text, final: endsTurn(step) }] : [];
    return [...answer, ...calls.map((call): Fact => ({ kind: 'call', ...call }))];
  }

  function read(row: unknown): Fact[] | null {
    if (!isStep(row)) return null;
    const step = fieldsOf(row);
    const { source, type } = step;
    const at = timeOf(step.created_at);
    // A step that replaces one which was taken back may get its number.
    const key = `${step.step_index}@${at ?? ''}`;
    folder = undefined;
    if (type === 'USER_INPUT') return readRequest(step, key, at);
    if (type === 'PLANNER_RESPONSE') return readResponse(step, key, at);
    if (type === 'CHECKPOINT') {
      const title = OBJECTIVE.exec(textOf(step.content) ?? '')?.[1];
      return title ? [{ kind: 'title', text: title }] : [];
    }
    const callKey = (source === 'MODEL' || type === 'ERROR_MESSAGE') && state.waiting.shift();
    if (callKey) return [{ kind: 'result', key: callKey, at, result: resultIn(step) }];
    // The user's other steps are what they did in the editor.
    return BOOKKEEPING.has(type) || source === 'MODEL' || source === 'USER_EXPLICIT' ? [] : null;
  }

  return {
    read,
    session: () => ({ id: sessionOf(path), conversed: state.conversed }),
    folder: () => folder,
    state: () => structuredClone(state),
  };
}
