// How far a session's job has come, as its turns and calls show.
import { openTodos, TODO_TOOLS, type Todo } from '../../agents/todo-lists.ts';
import type { Db } from '../../store/database.ts';
import { callText } from '../../store/digests.ts';
import * as threads from '../../store/threads.ts';
import { tellingLines } from '../spores/error-signature.ts';
import { checksIn } from './checks.ts';

export interface Failure {
  tool: string;
  summary: string;
  /** The telling lines of its output. */
  error: string;
}

export interface Commit {
  /** Null, as is the branch, when git's report of it was not kept. */
  hash: string | null;
  branch: string | null;
  subject: string;
  at: string;
}

// "commit this" and "yes, do both" are shorter in any language, and set no goal.
const WORDS_OF_A_GOAL = 8;
const WORD_BREAKS = new Intl.Segmenter(undefined, { granularity: 'word' });
const COMMIT_REPORT = /^\[(?<branch>[^\]\n]+?) (?:\([^)\n]+\) )?(?<hash>[0-9a-f]{7,40})\] (?<subject>.+)$/gm;
// Matched in a call's input, which is JSON.
const COMMIT_MESSAGE = /git commit\b[^;&|]*? -[a-z]*m ?(?:\\"|')(?:\$\(cat <<\S+?\\n)?(?<subject>[^\\']+)/;

function saysSomething(prompt: string): boolean {
  const words = Iterator.from(WORD_BREAKS.segment(prompt.slice(0, 500))).filter(({ isWordLike }) => isWordLike);
  return words.take(WORDS_OF_A_GOAL).toArray().length === WORDS_OF_A_GOAL;
}

/**
 * Of turns that are the latest first, the one that set the present goal: the latest request that says something and
 * led to edits, in its own turn or after a "go ahead". In a session with no such request, the latest that says something.
 */
export function goalTurn(turns: threads.AskedTurn[]): threads.AskedTurn | undefined {
  const [last] = turns;
  if (last && !last.answer && saysSomething(last.prompt)) return last;
  const lastEdited = turns.findIndex((turn) => turn.has_edits);
  const isRequest = ({ prompt }: threads.AskedTurn): boolean => saysSomething(prompt);
  return turns.slice(Math.max(0, lastEdited)).find(isRequest) ?? turns[lastEdited] ?? last;
}

export function openTasks(grove: Db, sessionId: string): Todo[] {
  return openTodos(threads.callsOfTools(grove, sessionId, TODO_TOOLS));
}

function commitsOfCall({ input, output, success, at }: threads.CallRecord): Commit[] {
  const reported = Array.from(output?.matchAll(COMMIT_REPORT) ?? [], ({ groups }) => ({ ...groups, at }) as Commit);
  const subject = reported.length === 0 && success === 1 && COMMIT_MESSAGE.exec(input ?? '')?.groups?.subject;
  // A pipe hides a commit's failure, so one that git should have reported and did not is none.
  const isUnreported = output === null || / (?:-q|--quiet|-qa?m)\b/.test(input ?? '');
  return subject && isUnreported ? [{ hash: null, branch: null, subject, at }] : reported;
}

/** Oldest first. An amended commit stands in for the one before it. */
export function commitsOf(grove: Db, sessionId: string): Commit[] {
  const commits: Commit[] = [];
  for (const call of threads.callsThatMayCommit(grove, sessionId)) {
    const made = commitsOfCall(call);
    if (made.length > 0 && call.input?.includes('--amend')) commits.pop();
    commits.push(...made);
  }
  return commits;
}

/**
 * The latest command whose failure still stands: a check with none of its kind passing since, or the very last command.
 * Any other was a step on the way, as a refused call or a slip of the edit tool is.
 */
export function standingFailure(grove: Db, sessionId: string): Failure | null {
  const calls = threads.shellCalls(grove, sessionId);
  const settled = new Set<string>();
  for (const [index, { id, tool_name, summary, success }] of calls.entries()) {
    const kinds = checksIn(summary).map(({ kind }) => kind);
    const stands = index === 0 || (kinds.length > 0 && !kinds.some((kind) => settled.has(kind)));
    if (success === 0 && stands) {
      return { tool: tool_name, summary, error: tellingLines(callText(grove, id).output ?? '').join('\n') };
    }
    for (const kind of kinds) settled.add(kind);
  }
  return null;
}
