import type { Injection } from '../../../src-shared/operations/recall.ts';
import type { Activity, Batch, Remark } from '../../../src-shared/operations/sessions.ts';

export type Entry = { key: string } & (
  | { kind: 'prompt'; batch: Batch }
  | { kind: 'answer'; batch: Batch; text: string }
  | { kind: 'injection'; injection: Injection }
  | { kind: 'call'; activity: Activity }
  | { kind: 'remark'; remark: Remark }
  /** Introduces calls that belong to no prompt. */
  | { kind: 'unprompted' }
);

/** Flattens a session for a virtual list: each prompt, its calls and remarks, its answer. Those with no prompt go where their time puts them. */
export function timelineEntries(batches: Batch[], activities: Activity[], remarks: Remark[] = []): Entry[] {
  const known = new Set<number | null>(batches.map(({ id }) => id));
  const byBatch = Map.groupBy(stepsOf(activities, remarks), (step) =>
    known.has(batchIdOf(step)) ? batchIdOf(step) : null,
  );
  const strayBefore = Map.groupBy(byBatch.get(null) ?? [], (step) =>
    batches.find((batch) => batch.started_at > (startOf(step) ?? '')),
  );
  return [
    ...batches.flatMap((batch) => [
      ...strayEntries(strayBefore.get(batch)),
      ...batchEntries(batch, byBatch.get(batch.id)),
    ]),
    ...strayEntries(strayBefore.get(undefined)),
  ];
}

/** A remark follows the call that carried it, or else the last call before it. */
function stepsOf(calls: Activity[], remarks: Remark[]): Entry[] {
  const after = Map.groupBy(
    remarks,
    ({ activity_id, at }) => activity_id ?? calls.findLast((call) => call.started_at <= at)?.id,
  );
  const following = (callId: number | undefined): Entry[] =>
    (after.get(callId) ?? []).map((remark) => ({ kind: 'remark', key: `remark-${remark.id}`, remark }));
  return [
    ...following(undefined),
    ...calls.flatMap((activity): Entry[] => [
      { kind: 'call', key: `call-${activity.id}`, activity },
      ...following(activity.id),
    ]),
  ];
}

function batchEntries(batch: Batch, steps: Entry[] = []): Entry[] {
  const answer: Entry[] = batch.response
    ? [{ kind: 'answer', key: `answer-${batch.id}`, batch, text: batch.response }]
    : [];
  return [{ kind: 'prompt', key: `prompt-${batch.id}`, batch }, ...steps, ...answer];
}

function strayEntries(steps: Entry[] = []): Entry[] {
  const call = steps.find((step) => step.kind === 'call');
  return call
    ? steps.toSpliced(steps.indexOf(call), 0, { kind: 'unprompted', key: `unprompted-${call.activity.id}` })
    : steps;
}

export function batchIdOf(entry: Entry | undefined): number | null {
  if (entry?.kind === 'call') return entry.activity.prompt_batch_id;
  if (entry?.kind === 'remark') return entry.remark.prompt_batch_id;
  return entry && 'batch' in entry ? entry.batch.id : null;
}

export function withInjections(entries: Entry[], injections: Injection[]): Entry[] {
  const before = Map.groupBy(injections, (injection) => injectionIndex(entries, injection));
  const injected = (index: number): Entry[] =>
    (before.get(index) ?? []).map((injection) => ({ kind: 'injection', key: `injection-${injection.id}`, injection }));
  return [...entries.flatMap((entry, index) => [...injected(index), entry]), ...injected(entries.length)];
}

/** A briefing comes before what followed it; the others come right after the prompt or the call that set them off. */
function injectionIndex(entries: Entry[], { kind, at, prompt_batch_id }: Injection): number {
  if (kind === 'briefing') {
    const next = entries.findIndex((entry) => (startOf(entry) ?? '') >= at);
    return next === -1 ? entries.length : next;
  }
  const prompt = entries.findIndex((entry) => entry.kind === 'prompt' && entry.batch.id === prompt_batch_id);
  if (kind === 'prompt' && prompt !== -1) return prompt + 1;
  const latest = entries.findLastIndex((entry) => {
    const start = startOf(entry);
    return start !== undefined && start <= at;
  });
  return Math.max(prompt, latest) + 1;
}

function startOf(entry: Entry): string | undefined {
  if (entry.kind === 'prompt') return entry.batch.started_at;
  if (entry.kind === 'remark') return entry.remark.at;
  return entry.kind === 'call' ? entry.activity.started_at : undefined;
}

/** Whether `place`, the last part of a `sessionHref`, names this entry. */
export function isAt(entry: Entry, place: string | undefined): boolean {
  return place === ('batch' in entry ? `${entry.kind}-${entry.batch.prompt_number}` : entry.key);
}
