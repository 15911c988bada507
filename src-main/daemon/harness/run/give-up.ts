import { failedItemsOf, failuresOf, itemsOf } from '../../store/harness/run-phases.ts';
import { MOST_STRIKES, strikeBatches, strikeItems } from '../../store/harness/strikes.ts';
import { givenBatches } from '../../store/harness/watermarks.ts';
import { projectById } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import type { Run } from './run.ts';

// Once or twice may be chance. After that, each try costs tokens for the same outcome.
const MOST_FAILURES = 3;
// With the waits between them, about ten hours. An outage should not cost a checkpoint.
const MOST_FAILURES_OF_PROVIDER = 8;
const NAMES_SHOWN = 3;

/** A provider's trouble sends work to the back of the line, but never sets it aside. */
const mostStrikes = ({ providerFailed }: Run): number => MOST_STRIKES - Number(providerFailed);

/** Whether a phase has failed so often that its run must make way for later work. */
export function isHopeless(grove: Grove, run: Run, phase: string): boolean {
  const most = run.providerFailed ? MOST_FAILURES_OF_PROVIDER : MOST_FAILURES;
  return failuresOf(grove, { runId: run.runId, phase }) >= most;
}

export function giveUpBatches(grove: Grove, run: Run): void {
  strikeBatches(grove, run.task, givenBatches(grove, run.runId), mostStrikes(run));
}

/** Takes what its map phases failed on from the run. Returns false if one of them got through no item at all. */
export function giveUpItems(grove: Grove, run: Run): boolean {
  const { runId, task, projectId } = run;
  const failed = failedItemsOf(grove, runId);
  const labels = new Set(failed.map(({ item }) => item));
  const isFruitful = failed.every(({ phase }) => itemsOf(grove, { runId, phase }).some(({ error }) => error === null));
  const batches = givenBatches(grove, runId).filter(
    ({ id, session_id }) => !isFruitful || labels.has(`${id}`) || labels.has(session_id),
  );
  strikeBatches(grove, task, batches, mostStrikes(run));
  for (const { name: phase, mode, fetchConfig } of run.definition.phases) {
    if (mode !== 'map' || fetchConfig?.tool === 'vault_unprocessed') continue;
    strikeItems(grove, { runId, task, projectId, phase }, mostStrikes(run));
  }
  return isFruitful;
}

export function reportSetAside({ context: { alerts, store }, task, projectId }: Run, names: string[]): void {
  const key = `${task} ${projectId}`;
  if (names.length === 0) return void alerts.resolve('work_set_aside', key);
  const project = projectById(store.state, projectId)?.name ?? 'a project';
  const rest = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  alerts.raise({
    kind: 'work_set_aside',
    key,
    projectId,
    message: `In ${project}, ${task} kept failing on ${names.slice(0, NAMES_SHOWN).join(', ')}${rest}, and goes on with other work.`,
    suggestedAction: `Nothing is lost. Change the model or the task, and \`hypha tasks run ${task}\` there tries again.`,
  });
}
