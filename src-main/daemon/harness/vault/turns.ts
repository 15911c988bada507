import type { Output } from '../../../../src-shared/operations/index.ts';
import type { SessionOutline, TaskBatch } from '../../../../src-shared/operations/vault-tools.ts';
import { type Digest, digestOf } from '../../memory/digest/digest.ts';
import { excerpt, firstOf, opening } from '../../memory/digest/excerpt.ts';
import { pathNamer } from '../../memory/digest/files.ts';
import { remarksWithin } from '../../memory/digest/reading.ts';
import type { Db } from '../../store/db/database.ts';
import { gatedSession } from '../../store/harness/session-gate.ts';
import type { WaitingBatch } from '../../store/harness/watermarks.ts';
import * as digests from '../../store/memory/digests.ts';
import { callInDetail, digestCalls } from './calls.ts';

/** In characters, of a prompt or an answer. Its start and its end are kept. */
export const LONGEST_TEXT = 2500;
const LONGEST_TEXT_IN_DETAIL = 6000;
const CALLS_IN_DETAIL = 8;
const MOST_PROMPTS = 15;
const LONGEST_LINE = 200;
const MOST_FILES = 15;

function told(db: Db, { id, session_id }: WaitingBatch, longest: number, agent_did: string[]): TaskBatch {
  const { prompt_number, at, origin, prompt, answer, rewound } = digests.turnById(db, id) as digests.Turn;
  return {
    turn_id: id,
    session_id,
    prompt_number,
    at,
    prompt_from: origin,
    prompt: prompt && excerpt(prompt, longest),
    agent_did,
    remarks: remarksWithin(db, id, longest),
    warning: rewound ? 'The user took this turn back. Nothing in it holds.' : undefined,
    agent_answered: answer && excerpt(answer, longest),
  };
}

export function turnInBrief(db: Db, batch: WaitingBatch): TaskBatch {
  const pathName = pathNamer(digests.sessionHead(db, batch.session_id) as digests.SessionHead);
  return told(db, batch, LONGEST_TEXT, digestCalls(db, digests.workOfTurn(db, batch.id), pathName));
}

export function turnInDetail(db: Db, batch: WaitingBatch, fromCall: number): Output<'vault_read_turn'> {
  const calls = digests.workOfTurn(db, batch.id);
  const next = fromCall + CALLS_IN_DETAIL;
  const page = calls.slice(fromCall - 1, next - 1).map((call, index) => callInDetail(db, call, fromCall + index));
  return { ...told(db, batch, LONGEST_TEXT_IN_DETAIL, page), next_call: next <= calls.length ? next : null };
}

/** A run that stops short of a session's end must not take an early guess for its conclusion. */
export function withEnding(db: Db, batch: TaskBatch): TaskBatch {
  const [last] = digests.lastTurns(db, batch.session_id, 1);
  const ending = last && last.prompt_number > batch.prompt_number && digests.lastAnswer(db, batch.session_id);
  return ending ? { ...batch, session_ended_with: excerpt(ending, LONGEST_TEXT) } : batch;
}

export function sessionOutline(db: Db, sessionId: string): SessionOutline {
  const { firstPrompt, outcome, filesChanged, failure } = digestOf(db, sessionId) as Digest;
  const latest = digests.lastTurns(db, sessionId, MOST_PROMPTS).filter(({ origin }) => origin !== 'system');
  const prompts = [firstPrompt, ...latest.map(({ prompt }) => prompt)].flatMap((text) => text || []);
  return {
    ...gatedSession(db, sessionId),
    user_asked: [...new Set(prompts.map((prompt) => opening(prompt, LONGEST_LINE)))],
    files_changed: firstOf(filesChanged, MOST_FILES),
    still_failing: failure && opening(failure.summary, LONGEST_LINE),
    agent_concluded: outcome,
  };
}
