import type { AnswerFact } from '../../agents/facts.ts';
import {
  appendBatch,
  type BatchIdentity,
  completeBatch,
  type ResponseSource,
  setResponse,
} from '../../store/batches.ts';
import type { CleanFact } from '../clean-facts.ts';
import { recordCall, recordResult } from './calls.ts';
import { recordPrompt, renumber } from './prompts.ts';
import { batchOf, type Recording } from './recording.ts';
import { recordRemark } from './remarks.ts';

// A stop hook can fire before the transcript has the answer, so it outranks text from the middle of a turn.
export const AUTHORITY: Record<ResponseSource, number> = { interim: 0, hook: 1, final: 2 };

/** It goes in its place at once, because calls that have only a time look for their batch by that order. */
function batchWithoutPrompt(recording: Recording, { at, turnId }: AnswerFact): BatchIdentity {
  const batch = appendBatch(recording.grove, recording.sessionId, at ?? recording.at, turnId ?? null);
  renumber(recording);
  return batch;
}

function recordAnswer(recording: Recording, answer: AnswerFact): boolean {
  const { grove } = recording;
  const batch = batchOf(recording, answer) ?? batchWithoutPrompt(recording, answer);
  if (batch === 'skipped') return false;
  const source = recording.source === 'hook' ? 'hook' : answer.final ? 'final' : 'interim';
  if (AUTHORITY[source] >= AUTHORITY[batch.response_source ?? 'interim'])
    setResponse(grove, batch.id, answer.text, source);
  if (source !== 'interim') completeBatch(grove, batch.id);
  return true;
}

/** False when the fact added nothing. */
export function recordFact(recording: Recording, fact: CleanFact): boolean {
  switch (fact.kind) {
    case 'prompt':
      return recordPrompt(recording, fact);
    case 'call':
      return recordCall(recording, fact);
    case 'result':
      return recordResult(recording, fact);
    case 'answer':
      return recordAnswer(recording, fact);
    case 'remark':
      return recordRemark(recording, fact);
  }
}
