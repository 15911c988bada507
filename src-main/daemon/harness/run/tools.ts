import * as z from 'zod';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { PhaseDefinition } from '../../../../src-shared/task-definition.ts';
import { TASK_TOOLS, type TaskTool } from '../../../../src-shared/task-tools.ts';
import { isTable } from '../../../base/config/keys.ts';
import { flawInRestating } from '../../memory/digest/grounding.ts';
import type { ToolSpec } from '../models/model.ts';
import type { Execution } from './execution.ts';
import { type HeldWrites, holdWrites } from './held-writes.ts';
import type { Journal } from './write-journal.ts';

/** The name of the tool that ends a phase. */
export const finishOf = ({ finishAs }: PhaseDefinition): string => finishAs ?? 'finish';

// A run has one project and one worktree, so the model has no say in these.
const SCOPE_ARGUMENTS = ['project', 'all', 'worktree'];
// In characters: about 40,000 tokens. Cutting an answer short would pass over work unseen, so it is refused.
const LONGEST_ANSWER = 160_000;
const ANY_RESULT = {
  type: 'object',
  properties: { summary: { type: 'string', description: 'What you did or found' } },
};

export const isWrite = (name: string): boolean => TASK_TOOLS.get(name)?.operation.access === 'write';

const without = (values: object, names: string[]): Record<string, unknown> =>
  Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)));

const hiddenArguments = ({ argMap }: PhaseDefinition, tool: string): string[] => [
  ...SCOPE_ARGUMENTS,
  ...Object.keys(argMap[tool] ?? {}),
];

function toolNamed(name: string): TaskTool {
  const tool = TASK_TOOLS.get(name);
  if (!tool) throw new HyphaError('not_found', `There is no tool named ${name}.`);
  return tool;
}

/** Takes out what costs a model tokens and tells it nothing: the bounds of any integer, and that an id may be text. */
function simplify({ jsonSchema: schema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.anyOf?.[0]?.type !== 'integer') return;
  delete schema.anyOf;
  schema.type = 'integer';
}

/** The phase's tools as the model sees them. */
export function toolSpecs(phase: PhaseDefinition): ToolSpec[] {
  const listed = [...new Set(phase.tools)].map((name): ToolSpec => {
    const { description, operation } = toolNamed(name);
    const hidden = hiddenArguments(phase, name);
    const options = { io: 'input', unrepresentable: 'any', override: simplify } as const;
    const { properties = {}, required = [] } = z.toJSONSchema(operation.input, options);
    const input = {
      type: 'object',
      properties: without(properties, hidden),
      required: required.filter((argument) => !hidden.includes(argument)),
      additionalProperties: false,
    };
    return { name, description, input };
  });
  const description = 'End your work and hand in its result. Call it once all else is done.';
  return [...listed, { name: finishOf(phase), description, input: phase.result ?? ANY_RESULT }];
}

function asObject(name: string, input: unknown): Record<string, unknown> {
  if (isTable(input)) return input;
  throw new HyphaError('invalid_input', `The arguments of ${name} must be one whole JSON object. Were they cut off?`);
}

function checked(name: string, schema: z.ZodType, input: unknown): unknown {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw new HyphaError('invalid_input', `Invalid input for ${name}.\n${z.prettifyError(parsed.error)}`);
}

const textsIn = (value: unknown): string[] =>
  typeof value === 'object' ? Object.values(value ?? {}).flatMap(textsIn) : [String(value)];

function requireRestatement(field: string, text: string, material: object): void {
  const flaw = flawInRestating(text, textsIn(material));
  if (!flaw) return;
  const cause = flaw === 'copied' ? 'only copies a piece of the input' : 'says what the input does not';
  const remedy = "Write one new sentence with the input's own words and names, or leave it empty.";
  throw new HyphaError('invalid_input', `Nothing was saved: ${field} ${cause}. ${remedy}`);
}

/** Throws, in words for the model, unless `input` is a valid result of the phase. */
export function resultFrom(phase: PhaseDefinition, input: unknown, material: object): unknown {
  const { result, resultIn, restates } = phase;
  const given = asObject(finishOf(phase), input);
  const [first] = (result?.required ?? []) as string[];
  if (resultIn && first && given[first] === '') return { [resultIn]: [] };
  const valid = checked(finishOf(phase), z.fromJSONSchema(result ?? { type: 'object' }), given);
  if (restates && given[restates]) requireRestatement(restates, String(given[restates]), material);
  return resultIn ? { [resultIn]: [valid] } : valid;
}

/** Goes through the dispatcher, which holds the call to the run's project and gate and to the phase's `readOnly`. */
export async function dispatch(
  { run, phase, room }: Execution,
  name: string,
  input: unknown,
  { rehearsal = false, signal = run.signal }: { rehearsal?: boolean; signal?: AbortSignal } = {},
): Promise<unknown> {
  const { task, runId, projectId, settledBefore, dryRun } = run;
  const scope = { task, runId, projectId, settledBefore, dryRun, rehearsal, room, readOnly: phase.readOnly };
  const answer = await run.callTool(toolNamed(name).operationName, input, scope, signal);
  if (JSON.stringify(answer).length <= LONGEST_ANSWER) return answer;
  throw new HyphaError('too_large', `${name} gave more than ${LONGEST_ANSWER} characters. Ask for less.`);
}

/** How many different calls of `mustCall` are the whole of a conversation's work. Infinity where only the model knows. */
export function callsThatFinish(phase: PhaseDefinition, results: Record<string, unknown> = {}): number {
  const { mustCall, oncePer, result, tools, argMap } = phase;
  if (!mustCall || result) return Infinity;
  if (oncePer) {
    const [source = '', field = ''] = oncePer.split('.');
    const list = isTable(results[source]) && results[source][field];
    return Array.isArray(list) ? Math.max(1, list.length) : Infinity;
  }
  const { subject } = toolNamed(mustCall).operation.tool ?? {};
  const isAboutItem = subject !== undefined && subject in (argMap[mustCall] ?? {});
  return isAboutItem && tools.filter(isWrite).every((name) => name === mustCall) ? 1 : Infinity;
}

interface BoundTools extends Pick<HeldWrites, 'commit'> {
  call(name: string, input: unknown): Promise<unknown>;
}

/** The tools of one conversation. In a map phase, `item` fills the arguments that `argMap` names. */
export function bindTools(execution: Execution, journal: Journal, item: unknown): BoundTools {
  const { run, phase } = execution;
  const fields = isTable(item) ? item : {};
  const write = (name: string, input: unknown, signal: AbortSignal): Promise<unknown> =>
    journal.write(name, input, () => dispatch(execution, name, input, { signal }));
  const { hold, commit } = holdWrites({
    rehearse: (name, input) => dispatch(execution, name, input, { rehearsal: true }),
    // The item has finished by then, and a cancel must not leave half of its writes.
    write: (name, input) => write(name, input, new AbortController().signal),
  });

  return {
    commit,
    async call(name, given) {
      if (!phase.tools.includes(name)) {
        throw new HyphaError(
          'forbidden',
          `${name} is not one of your tools: ${[...phase.tools, finishOf(phase)].join(', ')}.`,
        );
      }
      const input = without(asObject(name, given), hiddenArguments(phase, name));
      for (const [argument, field] of Object.entries(phase.argMap[name] ?? {})) input[argument] = fields[field];
      if (!isWrite(name) || phase.readOnly) return dispatch(execution, name, input);
      const parsed = asObject(name, checked(name, toolNamed(name).operation.input, input));
      // A summary leads the briefing, so in any kind of phase it counts only if the conversation ends well.
      const isHeld = !run.dryRun && (phase.mode === 'map' || name === 'vault_set_summary');
      return isHeld ? hold(name, parsed) : write(name, parsed, run.signal);
    },
  };
}
