import type { AnswerFact } from '../../agents/facts.ts';
import * as batches from '../../store/capture/batches.ts';
import { renumber } from './prompts.ts';
import { batchOf, type Recording } from './recording.ts';

interface Response {
  text: string;
  source: batches.ResponseSource;
}

const BREAK = '\n\n';

/** Hooks and transcripts join a message's blocks with different spacing. */
const squash = (text: string): string => text.replace(/\s+/g, '');

/** `stored` without its last paragraphs, where they are the start or the end of `text`. */
function withoutOverlap(stored: string, text: string): string {
  const paragraphs = stored.split(BREAK);
  const [whole, added] = [squash(stored), squash(text)];
  let start = 0;
  const first = paragraphs.findIndex((paragraph) => {
    const rest = whole.slice(start);
    start += squash(paragraph).length;
    return added.startsWith(rest) || added.endsWith(rest);
  });
  return first === -1 ? stored : paragraphs.slice(0, first).join(BREAK);
}

/** A turn that ends again keeps its earlier answers, each of them once. */
function joined(stored: string, text: string): string {
  if (squash(stored).includes(squash(text))) return stored;
  return [withoutOverlap(stored, text), text].filter(Boolean).join(BREAK);
}

function afterHook(stored: Response, { text, further }: AnswerFact): Response {
  if (further) return { ...stored, text: joined(stored.text, text) };
  return stored.source === 'final' || stored.text.startsWith(text + BREAK) ? stored : { text, source: 'hook' };
}

function afterFinal(stored: Response, text: string): Response {
  if (stored.source === 'final') return { ...stored, text: joined(stored.text, text) };
  // The hooks may have reported a later answer of this turn than the transcript holds yet.
  return { text: stored.text.startsWith(text + BREAK) ? stored.text : text, source: 'final' };
}

/** Text from the middle of a turn displaces no answer, unless it is the very text that was taken for one. */
function afterInterim(stored: Response, text: string): Response {
  if (stored.source === 'hook') return stored;
  if (stored.text === text) return { text, source: 'interim' };
  const ending = BREAK + text;
  return stored.text.endsWith(ending) ? { ...stored, text: stored.text.slice(0, -ending.length) } : stored;
}

function respond(stored: Response | null, answer: AnswerFact, source: batches.ResponseSource): Response {
  if (!stored || stored.source === 'interim') return { text: answer.text, source };
  if (source === 'hook') return afterHook(stored, answer);
  return source === 'final' ? afterFinal(stored, answer.text) : afterInterim(stored, answer.text);
}

function sourceOf(recording: Recording, answer: AnswerFact, batch: batches.BatchIdentity): batches.ResponseSource {
  if (recording.source === 'hook') return 'hook';
  // Hooks know better than a transcript's last row whether the turn is over, and what its answer was.
  const hooksKnow = batch.response_source === 'hook' || (batch.hook_key !== null && batch.status === 'active');
  return answer.final && !(answer.presumed && hooksKnow) ? 'final' : 'interim';
}

/** Adds a batch for an answer with no prompt. It is numbered at once, because calls that have only a time look for their batch by that order. */
function batchWithoutPrompt(recording: Recording, { at, turnId }: AnswerFact): batches.BatchIdentity {
  const batch = batches.appendBatch(recording.grove, recording.sessionId, at ?? recording.at, turnId ?? null);
  renumber(recording);
  return batch;
}

/** False when its turn is not stored. */
export function recordAnswer(recording: Recording, answer: AnswerFact): boolean {
  const { grove } = recording;
  const batch = batchOf(recording, answer) ?? batchWithoutPrompt(recording, answer);
  if (batch === 'skipped') return false;
  const source = sourceOf(recording, answer, batch);
  const stored = batch.response_source && {
    text: batches.responseOf(grove, batch.id) ?? '',
    source: batch.response_source,
  };
  const next = respond(stored, answer, source);
  if (next.text !== stored?.text || next.source !== stored.source)
    batches.setResponse(grove, batch.id, next.text, next.source);
  if (source !== 'interim' && !answer.presumed) batches.completeBatch(grove, batch.id);
  return true;
}
