import type { CleanPrompt } from '../../privacy/clean-facts.ts';
import { adoptActivities, reclaimActivities } from '../../store/capture/activities.ts';
import type { BatchIdentity } from '../../store/capture/batches.ts';
import * as batches from '../../store/capture/batches.ts';
import { positionByTime } from '../../store/capture/transcripts.ts';
import type { Recording } from './recording.ts';

export function keyOfPrompt(prompt: CleanPrompt, deliveryId: string): string {
  return prompt.key ?? (prompt.turnId ? `${prompt.turnId}:${prompt.fingerprint}` : deliveryId);
}

/** Stores a prompt once, however often and from whichever source it is seen. False for a repeat. */
export function recordPrompt(recording: Recording, prompt: CleanPrompt): boolean {
  const { grove, sessionId, source } = recording;
  const column = source === 'hook' ? 'hook_key' : 'transcript_key';
  const key = keyOfPrompt(prompt, recording.deliveryId);
  const known = batches.batchByKey(grove, sessionId, column, key);
  if (known) return source === 'transcript' && correctPrompt(recording, known, prompt, key);

  const last = batches.lastBatch(grove, sessionId);
  const previous = source === 'transcript' ? batches.lastMinedBatch(grove, sessionId) : undefined;
  const twin = findTwin(recording, prompt, column);
  // A row with no time has only its file's, and the hook's is nearer the truth.
  const at = prompt.at ?? (twin?.hook_key ? twin.started_at : recording.at);
  if (previous && prompt.follows !== undefined && prompt.follows !== previous.transcript_key)
    rewindErased(recording, prompt.follows, at);
  const batch = twin ?? batches.appendBatch(grove, sessionId, at, null);
  const turnId = (source === 'hook' ? (prompt.turnId ?? batch.turn_id) : (batch.turn_id ?? prompt.turnId)) ?? null;
  const position = source === 'hook' ? batch.transcript_position : (previous?.transcript_position ?? 0) + 1;
  batches.setBatchKeys(grove, { ...batch, [column]: key, turn_id: turnId, transcript_position: position });

  if (source === 'transcript' || batch.transcript_key === null) {
    const { text, origin, fingerprint } = prompt;
    const midTurn = prompt.midTurn ? 1 : 0;
    batches.setPrompt(grove, batch.id, { user_prompt: text, origin, started_at: at, mid_turn: midTurn, fingerprint });
  }
  if (prompt.rewound) batches.setRewound(grove, sessionId, key, true);
  if (turnId) adoptActivities(grove, sessionId, turnId, batch.id);
  if (prompt.midTurn && previous) carryAnswerOver(recording, previous, batch);

  const absorbed = absorbEarlyAnswers(recording, { ...batch, turn_id: turnId, started_at: at });

  const inOrder = twin ? keepsItsPlace(recording, twin, at, previous) : !last || isAfter(at, last);
  if (!inOrder || absorbed) renumber(recording);
  reclaimActivities(grove, sessionId, batch.id, at);
  batches.completeAllButLastBatch(grove, sessionId);
  return true;
}

/** A transcript that is read again, perhaps by a better parser, corrects what it gave before. */
function correctPrompt(recording: Recording, batch: BatchIdentity, prompt: CleanPrompt, key: string): boolean {
  const { grove, sessionId } = recording;
  const { text, origin, fingerprint, midTurn, rewound } = prompt;
  const previous = midTurn && batches.batchBefore(grove, sessionId, batch.transcript_position);
  if (previous && previous.response_source === 'interim') batches.setResponse(grove, previous.id, null, null);
  const marked = rewound !== undefined && batches.setRewound(grove, sessionId, key, rewound);
  return batches.correctPrompt(grove, batch.id, { user_prompt: text, origin, fingerprint }) || marked;
}

/** Marks the turns that the transcript once had between the prompt `keptKey` and a new one. */
function rewindErased({ grove, sessionId }: Recording, keptKey: string | null, at: string): void {
  const position = keptKey ? batches.batchByKey(grove, sessionId, 'transcript_key', keptKey)?.transcript_position : 0;
  if (typeof position === 'number') batches.rewindBetween(grove, sessionId, position, at);
}

function isAfter(at: string, batch: BatchIdentity): boolean {
  return at >= batch.started_at;
}

/** Whether `renumber` would leave a batch where it is, once a second source has seen it. `previous` is the last mined. */
function keepsItsPlace(
  recording: Recording,
  twin: BatchIdentity,
  at: string,
  previous: BatchIdentity | undefined,
): boolean {
  const { grove, sessionId, source } = recording;
  if (source === 'hook') return twin.transcript_key !== null;
  if (previous && previous.prompt_number > twin.prompt_number) return false;
  const [before, after] = [-1, 1].map((step) => batches.batchNumbered(grove, sessionId, twin.prompt_number + step));
  return (!before || before.started_at < at) && (!after || after.started_at >= at);
}

/** The other source's row for this prompt, or the row that its answer made by arriving first. */
function findTwin(
  { grove, sessionId, source }: Recording,
  prompt: CleanPrompt,
  column: 'hook_key' | 'transcript_key',
): BatchIdentity | undefined {
  const unpaired = (batch: BatchIdentity): boolean => batch[column] === null;
  const sameTurn = prompt.turnId ? batches.batchesOfTurn(grove, sessionId, prompt.turnId).filter(unpaired) : [];
  const sameWords = batches.unpairedLike(grove, sessionId, prompt.fingerprint, column);
  // Two turn ids that differ mean two prompts, except mid-turn, where the sources disagree about the turn.
  const idsAllow = (batch: BatchIdentity): boolean =>
    !prompt.turnId || !batch.turn_id || Boolean(prompt.midTurn) || batch.mid_turn === 1;
  const answerOnly = source === 'transcript' ? batches.batchesLike(grove, sessionId, null) : [];
  // A transcript that opens in the middle of a turn has an answer whose prompt will never come.
  const mayAnswer = (batch: BatchIdentity): boolean =>
    batch.response_source === 'hook' || batch.started_at >= (prompt.at ?? '');
  return (
    sameTurn.find((batch) => batch.fingerprint === prompt.fingerprint) ??
    sameWords.find(idsAllow) ??
    sameTurn[0] ??
    answerOnly.find((batch) => batch.turn_id === null && mayAnswer(batch))
  );
}

/** A stop hook that overtook its prompt made a batch with only an answer. True if any has now found its prompt. */
export function absorbEarlyAnswers(
  { grove, sessionId }: Pick<Recording, 'grove' | 'sessionId'>,
  batch: BatchIdentity,
  spared?: Set<number>,
): boolean {
  const early = batches
    .batchesLike(grove, sessionId, null)
    .filter(({ id, response_source: source }) => source === 'hook' && !spared?.has(id))
    .filter((other) => (other.turn_id ? other.turn_id === batch.turn_id : isAfter(other.started_at, batch)));
  for (const { id } of early) {
    if (batch.response_source !== 'final') batches.setResponse(grove, batch.id, batches.responseOf(grove, id), 'hook');
    batches.mergeBatch(grove, id, batch.id);
  }
  return early.length > 0;
}

/** A turn's answer belongs to its last prompt. The stop hook may have given it to the one before. */
function carryAnswerOver({ grove }: Recording, from: BatchIdentity, to: BatchIdentity): void {
  if (from.response_source === 'final') return;
  if (from.response_source === 'hook' && to.response_source === null) {
    batches.setResponse(grove, to.id, batches.responseOf(grove, from.id), 'hook');
  }
  batches.setResponse(grove, from.id, null, null);
}

/** The transcript's order is the truth. Prompts that only a hook has seen go between by their time. */
export function renumber({ grove, sessionId }: Pick<Recording, 'grove' | 'sessionId'>): void {
  const all = batches.allBatches(grove, sessionId);
  const unmined = all
    .filter((batch) => batch.transcript_position === null)
    .sort((a, b) => Date.parse(a.started_at) - Date.parse(b.started_at));
  const ordered = all
    .filter((batch) => batch.transcript_position !== null)
    .sort((a, b) => Number(a.transcript_position) - Number(b.transcript_position))
    .flatMap((mined) => {
      const firstLater = unmined.findIndex((batch) => isAfter(batch.started_at, mined));
      return [...unmined.splice(0, firstLater === -1 ? unmined.length : firstLater), mined];
    });
  [...ordered, ...unmined].forEach((batch, index) => {
    if (batch.prompt_number !== index + 1) batches.setPromptNumber(grove, batch.id, index + 1);
  });
}

/** Puts turns that were mined late in their places. */
export function orderByTime({ grove, sessionId }: Pick<Recording, 'grove' | 'sessionId'>): void {
  grove.transaction(() => {
    positionByTime(grove, sessionId);
    renumber({ grove, sessionId });
  });
}
