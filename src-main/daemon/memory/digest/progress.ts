// A session's goal, commits, to-dos and last failure, read from its turns and calls.
import { openTodos, TODO_TOOLS, type Todo } from '../../agents/todo-lists.ts';
import type { Db } from '../../store/db/database.ts';
import { callText, type SessionHead } from '../../store/memory/digests.ts';
import * as threads from '../../store/memory/threads.ts';
import { tellingLines } from '../spores/error-signature.ts';
import { checksIn } from './checks.ts';

export interface Failure {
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

// "commit this" and "yes, do both" are shorter in any language, and set no goal. Edits vouch for a shorter prompt.
const WORDS_OF_A_GOAL = 8;
const WORDS_WITH_EDITS = 5;
const WORD_BREAKS = new Intl.Segmenter(undefined, { granularity: 'word' });
// Claude Code's mark on a call that it rejected or cancelled itself.
const NEVER_RAN = /^<tool_use_error>/;
const COMMIT_REPORT = /^\[(?<branch>[^\]\n]+?) (?:\([^)\n]+\) )?(?<hash>[0-9a-f]{7,40})\] (?<subject>.+)$/gm;
// The next two patterns are matched against a call's input, which is JSON.
const FOLDER_GIVEN = /(?:\b|\\n)(?:cd|git -C) (?:\\"|')?(?=([/$].*))/g;
const COMMIT_MESSAGE = /git commit\b[^;&|]*? -[a-z]*m ?(?:\\"|')(?:\$\(cat <<\S+?\\n)?(?<subject>[^\\']+)/;

function setsGoal({ prompt, has_edits }: threads.AskedTurn): boolean {
  const needed = has_edits ? WORDS_WITH_EDITS : WORDS_OF_A_GOAL;
  const words = Iterator.from(WORD_BREAKS.segment(prompt.slice(0, 500))).filter(({ isWordLike }) => isWordLike);
  return words.take(needed).toArray().length === needed;
}

/** Of turns that are the latest first, the latest that asks for something of its own. */
export function goalTurn(turns: threads.AskedTurn[]): threads.AskedTurn | undefined {
  return turns.find(setsGoal) ?? turns.find((turn) => turn.has_edits) ?? turns[0];
}

/** The request that the latest edits served, in its own turn or after a "go ahead". With no edits, the goal. */
export function workTurn(turns: threads.AskedTurn[]): threads.AskedTurn | undefined {
  const lastEdited = turns.findIndex((turn) => turn.has_edits);
  return goalTurn(turns.slice(Math.max(0, lastEdited)));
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

/** Agents try things out in scratch repositories. */
function isInOtherRepository(input: string, { root, worktree }: SessionHead): boolean {
  const [beforeCommit = ''] = input.split(/ commit\b/);
  const folder = Array.from(beforeCommit.matchAll(FOLDER_GIVEN)).at(-1)?.[1];
  return folder !== undefined && ![root, worktree].some((base) => base && folder.startsWith(base));
}

/** Oldest first. An amended commit stands in for the one before it. */
export function commitsOf(grove: Db, session: SessionHead): Commit[] {
  const commits: Commit[] = [];
  for (const call of threads.callsThatMayCommit(grove, session.id)) {
    const made = isInOtherRepository(call.input ?? '', session) ? [] : commitsOfCall(call);
    if (made.length > 0 && call.input?.includes('--amend')) commits.pop();
    commits.push(...made);
  }
  return commits;
}

/**
 * The latest command whose failure still stands: a check with none of its kind passing since, or the very last command.
 * Any other was a step on the way, as a refused call or a slip of the edit tool is.
 */
export function unresolvedFailure(grove: Db, sessionId: string): Failure | null {
  const calls = threads.shellCalls(grove, sessionId);
  const settled = new Set<string>();
  for (const [index, { id, summary, success }] of calls.entries()) {
    const kinds = checksIn(summary).map(({ kind }) => kind);
    const stands = index === 0 || (kinds.length > 0 && !kinds.some((kind) => settled.has(kind)));
    if (success === 0 && stands) {
      const output = callText(grove, id).output ?? '';
      if (NEVER_RAN.test(output)) continue;
      return { summary, error: tellingLines(output).join('\n') };
    }
    for (const kind of kinds) settled.add(kind);
  }
  return null;
}
