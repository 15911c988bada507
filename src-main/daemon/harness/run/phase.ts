import { errorMessage } from '../../../../src-shared/errors.ts';
import type { PhaseDefinition } from '../../../../src-shared/task-definition.ts';
import { TASK_TOOLS } from '../../../../src-shared/task-tools.ts';
import { itemsOf, type PhaseEnd } from '../../store/harness/run-phases.ts';
import { notePage } from '../../store/harness/runs.ts';
import { itemsSetAside } from '../../store/harness/strikes.ts';
import { converse, type Material } from './conversation.ts';
import { beginExecution, type Execution } from './execution.ts';
import { hashOf, redactedJson } from './json.ts';
import { labelled, mapOver } from './map.ts';
import type { Run } from './run.ts';
import { Stop, stopFor } from './stop.ts';
import { dispatch } from './tools.ts';

type Fetch = NonNullable<PhaseDefinition['fetchConfig']>;

/** Asks for as many more as are set aside, as far as the tool allows, so that those do not fill the page. */
function widened({ tool, params }: Fetch, extra: number): Fetch['params'] {
  const schema = TASK_TOOLS.get(tool)?.operation.input;
  const limit = schema?.safeParse(params).data?.limit;
  for (let more = extra; typeof limit === 'number' && more > 0; more--) {
    const wider = { ...params, limit: limit + more };
    if (schema?.safeParse(wider).success) return wider;
  }
  return params;
}

async function fetchInput(execution: Execution, fetch: Fetch): Promise<{ fetched: unknown; items: unknown[] }> {
  const { run, key } = execution;
  const { tool, itemField, emptySkip } = fetch;
  const aside = run.withGrove((grove) => itemsSetAside(grove, { ...run, ...key }));
  const fetched = (await dispatch(execution, tool, widened(fetch, aside.size)).catch((error: unknown) => {
    throw new Error(`Its fetch with ${tool} failed: ${errorMessage(error)}`);
  })) as Record<string, unknown>;
  const listed = fetched[itemField];
  if (!Array.isArray(listed)) throw new Error(`${tool} gave no list named ${itemField}.`);
  const page = labelled(listed).filter(({ label }) => !aside.has(label));
  const items = page.map(({ item }) => item);
  // By their labels, since an item's score or age may differ each time that it is fetched.
  const pageHash = hashOf(page.map(({ label }) => label));
  if (fetched.more === true) run.record((grove) => notePage(grove, run.runId, pageHash));
  // A replayed map phase may find that its items are all done. It still has their results to hand on.
  if (items.length === 0 && emptySkip && run.withGrove((grove) => itemsOf(grove, key)).length === 0) {
    throw new Stop('skipped', 'empty_fetch', `${tool} gave no ${itemField}. ${fetched.notice ?? ''}`.trim());
  }
  return { fetched, items };
}

async function work(execution: Execution, material: Material): Promise<PhaseEnd> {
  const { run, phase } = execution;
  run.check();
  const input = phase.fetchConfig && (await fetchInput(execution, phase.fetchConfig));
  if (phase.mode === 'map') return mapOver(execution, material, input?.items ?? []);
  const subject = { material: { ...material, fetched: input?.fetched } };
  const result = await converse(execution, execution.openModel(), subject);
  return { status: 'completed', ending: 'finished', error: null, result: redactedJson(result) };
}

/** Executes a phase, or skips it for the reason given. Either way it leaves a row that says how it ended. */
export async function runPhase(run: Run, phase: PhaseDefinition, start: Material | Stop): Promise<PhaseEnd> {
  const execution = beginExecution(run, phase);
  const end =
    start instanceof Stop ? start.end : await work(execution, start).catch((error) => stopFor(error, run.signal).end);
  execution.end(end);
  return end;
}
