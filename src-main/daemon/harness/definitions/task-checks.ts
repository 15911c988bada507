import * as z from 'zod';
import { errorMessage } from '../../../../src-shared/errors.ts';
import type { PhaseDefinition, TaskDefinition } from '../../../../src-shared/task-definition.ts';
import { TASK_TOOLS } from '../../../../src-shared/task-tools.ts';
import { isTable, type KeyPath } from '../../../base/config/keys.ts';
import type { Mistake } from '../../../base/config/parse.ts';
import { didYouMean } from '../../../base/config/suggest.ts';
import { fetchMistakes, unknownTool } from './fetch-checks.ts';
import { scheduleFault } from './schedule.ts';

const KEYS_OF_CONVERSATION = [
  'systemPrompt',
  'turnBudget',
  'advisor',
  'fetchConfig',
  'result',
  'mustCall',
  'finishAs',
  'resultIn',
  'restates',
  'omit',
  'question',
  'compact',
] as const;

/** The tools that a phase calls, or has the harness call, each with where it is named. */
export function toolsOf({ tools, fetchConfig }: PhaseDefinition): { name: string; path: KeyPath }[] {
  const listed = tools.map((name, index) => ({ name, path: ['tools', index] }));
  return fetchConfig ? [{ name: fetchConfig.tool, path: ['fetchConfig', 'tool'] }, ...listed] : listed;
}

/** What the schema cannot see: how a task's parts fit each other, the tools and the user's providers. */
export function mistakesOf(task: TaskDefinition, providers: string[]): Mistake[] {
  const fault = task.triggers.schedule === undefined ? null : scheduleFault(task.triggers.schedule);
  return [
    ...(fault ? [{ path: ['triggers', 'schedule'], sentence: `schedule ${fault}.` }] : []),
    ...inPhases(task, (phase, earlier) => [
      ...toolMistakes(phase, task.triggers.requireSettledSessions),
      ...advisorMistakes(phase, providers),
      ...orderMistakes(phase, earlier),
      ...fieldMistakes(phase, 'skipIfEmpty', earlier),
      ...fieldMistakes(phase, 'oncePer', earlier),
      ...fieldMistakes(phase, 'forEach', earlier),
      ...modelMistakes(phase),
      ...compactMistakes(phase),
      ...resultMistakes(phase),
      ...fetchMistakes(phase),
    ]),
  ];
}

/** What loads, but will not do what it seems to. */
export function warningsOf(task: TaskDefinition): Mistake[] {
  return inPhases(task, function* ({ readOnly, tools }) {
    for (const [index, name] of tools.entries()) {
      if (!readOnly || TASK_TOOLS.get(name)?.operation.access !== 'write') continue;
      yield { path: ['tools', index], sentence: `${name} writes, so this read-only phase will be refused it.` };
    }
  });
}

function inPhases(
  { phases }: TaskDefinition,
  check: (phase: PhaseDefinition, earlier: PhaseDefinition[]) => Iterable<Mistake>,
): Mistake[] {
  return phases.flatMap((phase, index) =>
    Array.from(check(phase, phases.slice(0, index)), ({ path, sentence }) => ({
      path: ['phases', index, ...path],
      sentence,
    })),
  );
}

function* toolMistakes(phase: PhaseDefinition, gated: boolean): Iterable<Mistake> {
  for (const { name, path } of toolsOf(phase)) {
    const tool = TASK_TOOLS.get(name);
    if (!tool) yield { path, sentence: unknownTool(name) };
    else if (tool.readsTranscripts && !gated) {
      yield { path, sentence: `${name} reads sessions, so the task needs triggers.requireSettledSessions: true.` };
    }
  }
  if (phase.mustCall && !phase.tools.includes(phase.mustCall)) {
    yield { path: ['mustCall'], sentence: `mustCall names ${phase.mustCall}, which is not among the phase's tools.` };
  }
  if (phase.oncePer && (!phase.mustCall || phase.result)) {
    yield { path: ['oncePer'], sentence: 'oncePer ends a phase without finish, so it needs mustCall and no result.' };
  }
}

function* advisorMistakes({ advisor }: PhaseDefinition, providers: string[]): Iterable<Mistake> {
  const provider = advisor?.split('/')[0];
  if (provider === undefined || providers.includes(provider)) return;
  const hint = didYouMean(provider, providers) || (providers.length > 0 ? ` They have ${providers.join(', ')}.` : '');
  yield { path: ['advisor'], sentence: `advisor names the provider ${provider}, which is not in the settings.${hint}` };
}

function* orderMistakes({ name, dependsOn = [] }: PhaseDefinition, earlier: PhaseDefinition[]): Iterable<Mistake> {
  const names = earlier.map((phase) => phase.name);
  if (names.includes(name)) yield { path: ['name'], sentence: `an earlier phase is also named ${name}.` };
  for (const [index, needed] of dependsOn.entries()) {
    if (names.includes(needed)) continue;
    const sentence = `dependsOn names ${needed}, which is not an earlier phase.${didYouMean(needed, names)}`;
    yield { path: ['dependsOn', index], sentence };
  }
}

/** A phase is either a conversation or a `forEach`, and has only the keys of its kind. */
function* modelMistakes(phase: PhaseDefinition): Iterable<Mistake> {
  if (phase.forEach === undefined) {
    if (!phase.systemPrompt) yield { path: ['systemPrompt'], sentence: 'systemPrompt is missing or empty.' };
    if (!phase.turnBudget) yield { path: ['turnBudget'], sentence: 'turnBudget is missing. It must be at least 1.' };
    return;
  }
  if (phase.mode === 'map') yield { path: ['mode'], sentence: 'a phase with forEach cannot be a map.' };
  if (phase.tools.length !== 1) yield { path: ['tools'], sentence: 'a phase with forEach needs exactly one tool.' };
  for (const key of KEYS_OF_CONVERSATION.filter((key) => phase[key])) {
    yield { path: [key], sentence: `a phase with forEach calls no model, so it takes no ${key}.` };
  }
}

function* compactMistakes(phase: PhaseDefinition): Iterable<Mistake> {
  const { tools, result, restates } = phase.compact ?? {};
  const path = ['compact', 'tools'];
  for (const name of tools?.filter((name) => !phase.tools.includes(name)) ?? []) {
    yield { path, sentence: `compact.tools names ${name}, which is not among the phase's tools.` };
  }
  if (tools && phase.mustCall && !tools.includes(phase.mustCall)) {
    yield { path, sentence: `compact.tools leaves out ${phase.mustCall}, which the phase must call.` };
  }
  if (!result && !restates) return;
  for (const mistake of resultMistakes({ ...phase, ...phase.compact }))
    yield { ...mistake, path: ['compact', ...mistake.path] };
}

function* fieldMistakes(
  phase: PhaseDefinition,
  key: 'skipIfEmpty' | 'oncePer' | 'forEach',
  earlier: PhaseDefinition[],
): Iterable<Mistake> {
  const reference = phase[key];
  if (reference === undefined) return;
  const path = [key];
  const [, name, field = ''] = /^([^.]+)\.([^.]+)$/.exec(reference) ?? [];
  const source = earlier.find((other) => other.name === name);
  if (!source) {
    yield { path, sentence: `${key} must be phase.field, where the phase is an earlier one.` };
    return;
  }
  // A map phase's schema is that of one item, not of what the phase hands on.
  const fields = source.mode === 'map' || source.resultIn ? undefined : source.result?.properties;
  if (isTable(fields) && !(field in fields)) {
    yield { path, sentence: `the result of ${name} has no ${field}.${didYouMean(field, Object.keys(fields))}` };
  }
}

function* resultMistakes({ result, restates }: PhaseDefinition): Iterable<Mistake> {
  if (restates && !(isTable(result?.properties) && restates in result.properties)) {
    yield { path: ['restates'], sentence: 'restates must be a name from result.properties.' };
  }
  if (!result) return;
  if (result.type !== 'object') {
    yield { path: ['result', 'type'], sentence: 'result must be a JSON Schema with type: object.' };
    return;
  }
  const { properties = {}, required = [] } = result;
  if (!isTable(properties) || !Object.values(properties).every(isTable)) {
    const sentence = 'each of result.properties must be a schema, such as { type: string }.';
    yield { path: ['result', 'properties'], sentence };
  } else if (!Array.isArray(required) || !required.every((name) => name in properties)) {
    yield { path: ['result', 'required'], sentence: 'result.required must be a list of names from result.properties.' };
  }
  try {
    z.fromJSONSchema(result);
  } catch (error) {
    yield { path: ['result'], sentence: `result is not a JSON Schema that can be checked (${errorMessage(error)}).` };
  }
}
