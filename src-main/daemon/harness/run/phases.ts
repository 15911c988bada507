import type { PhaseDefinition } from '../../../../src-shared/task-definition.ts';
import { checkpointOf, type PhaseEnd } from '../../store/harness/run-phases.ts';
import { sessionsPassing } from '../../store/harness/session-gate.ts';
import { allOver } from './all-over.ts';
import type { Material } from './conversation.ts';
import { runPhase } from './phase.ts';
import type { Run } from './run.ts';
import { Stop } from './stop.ts';

/** How each phase ended, by name. A phase that was not reached is missing. */
export type Ends = Map<string, PhaseEnd>;

interface Step {
  phase: PhaseDefinition;
  /** The phases whose results it is given. */
  inputs: string[];
  /** Those, and the one that `skipIfEmpty` looks at. */
  needs: string[];
}

export const isCheckpointed = (end: PhaseEnd | undefined): boolean =>
  end !== undefined && (end.result !== null || end.status === 'skipped');

/** Neighbours go together if they only read, and none needs another. A phase that writes goes alone. */
function wavesOf(phases: PhaseDefinition[]): Step[][] {
  const waves: Step[][] = [];
  for (const [index, phase] of phases.entries()) {
    const inputs = phase.dependsOn ?? phases.slice(Math.max(0, index - 1), index).map(({ name }) => name);
    const step = { phase, inputs, needs: [...inputs, ...(phase.skipIfEmpty?.split('.', 1) ?? [])] };
    const last = waves.at(-1);
    const fitsBeside = (other: Step): boolean => other.phase.readOnly && !step.needs.includes(other.phase.name);
    if (phase.readOnly && last?.every(fitsBeside)) last.push(step);
    else waves.push([step]);
  }
  return waves;
}

const isEmpty = (value: unknown): boolean => !value || (typeof value === 'object' && Object.keys(value).length === 0);

/** What a phase starts from, or why it is skipped. */
function startOf({ phase, inputs }: Step, ends: Ends): Material | Stop {
  const resultOf = (name: string): Record<string, unknown> | null => JSON.parse(ends.get(name)?.result ?? 'null');
  const given = inputs.filter((name) => resultOf(name) !== null);
  if (inputs.length > 0 && given.length === 0) {
    return new Stop('skipped', 'dependency_skipped', `It has no input from ${inputs.join(' or ')}.`);
  }
  const [source, field] = phase.skipIfEmpty?.split('.') ?? [];
  if (source && field && isEmpty(resultOf(source)?.[field])) {
    return new Stop('skipped', 'empty_input', `${phase.skipIfEmpty} is empty.`);
  }
  return given.length > 0 ? { results: Object.fromEntries(given.map((name) => [name, resultOf(name)])) } : {};
}

function closedGate(run: Run): Stop | undefined {
  const { projectId, settledBefore, definition, context } = run;
  if (settledBefore === null) return undefined;
  const settled = run.withGrove((grove) => sessionsPassing(grove, { projectId, settledBefore }));
  if (settled.some((id) => !context.withholding.isSessionWithheld(id))) return undefined;
  const message =
    `No session has been quiet for ${definition.triggers.settledSessionIdleMinutes} min. ` +
    'Imported and old ones count only after `hypha distil-history`.';
  return new Stop('skipped', 'gate_skipped', message);
}

/** Runs the phases beyond the checkpoint. A failure holds back only those that need the failed phase. */
export async function runPhases(run: Run, resumed: boolean): Promise<Ends> {
  const ends = run.withGrove((grove) => checkpointOf(grove, run.runId));
  const gate = resumed ? undefined : closedGate(run);
  const isReady = ({ phase, needs }: Step): boolean =>
    !ends.has(phase.name) && needs.every((name) => isCheckpointed(ends.get(name)));
  const take = async (step: Step): Promise<void> =>
    void ends.set(step.phase.name, await runPhase(run, step.phase, gate ?? startOf(step, ends)));

  for (const wave of wavesOf(run.definition.phases)) {
    run.signal.throwIfAborted();
    await allOver(wave.filter(isReady).map(take));
    if (ends.values().some(({ status }) => status === 'paused' || status === 'cancelled')) break;
  }
  return ends;
}
