import * as z from 'zod';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { PhaseDefinition } from '../../../../src-shared/task-definition.ts';
import { TASK_TOOLS, type TaskTool } from '../../../../src-shared/task-tools.ts';
import { isTable } from '../../../base/config/keys.ts';
import type { ToolSpec } from '../models/model.ts';
import type { Execution } from './execution.ts';
import type { Journal } from './write-journal.ts';

export const FINISH = 'finish';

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

/** The phase's tools as the model sees them. */
export function toolSpecs(phase: PhaseDefinition): ToolSpec[] {
  const listed = [...new Set(phase.tools)].map((name): ToolSpec => {
    const { description, operation } = toolNamed(name);
    const hidden = hiddenArguments(phase, name);
    const { properties = {}, required = [] } = z.toJSONSchema(operation.input, { io: 'input', unrepresentable: 'any' });
    const input = {
      type: 'object',
      properties: without(properties, hidden),
      required: required.filter((argument) => !hidden.includes(argument)),
      additionalProperties: false,
    };
    return { name, description, input };
  });
  const description = 'End your work and hand in its result. Nothing counts as done until you call this.';
  return [...listed, { name: FINISH, description, input: phase.result ?? ANY_RESULT }];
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

/** Throws, in words for the model, unless `input` is a valid result of the phase. */
export function resultFrom({ result }: PhaseDefinition, input: unknown): unknown {
  return checked(FINISH, z.fromJSONSchema(result ?? { type: 'object' }), asObject(FINISH, input));
}

/** Goes through the dispatcher, which holds the call to the run's project and gate and to the phase's `readOnly`. */
export async function dispatch({ run, phase }: Execution, name: string, input: unknown): Promise<unknown> {
  const { task, runId, projectId, settledBefore, dryRun } = run;
  const scope = { task, runId, projectId, settledBefore, dryRun, readOnly: phase.readOnly };
  const answer = await run.callTool(toolNamed(name).operationName, input, scope, run.signal);
  if (JSON.stringify(answer).length <= LONGEST_ANSWER) return answer;
  throw new HyphaError('too_large', `${name} gave more than ${LONGEST_ANSWER} characters. Ask for less.`);
}

/** The tools of one conversation. In a map phase, `item` fills the arguments that `argMap` names. */
export function bindTools(
  execution: Execution,
  journal: Journal,
  item: unknown,
): (name: string, input: unknown) => Promise<unknown> {
  const { phase } = execution;
  const fields = isTable(item) ? item : {};

  return async (name, given) => {
    if (!phase.tools.includes(name)) {
      throw new HyphaError('forbidden', `${name} is not one of your tools: ${[...phase.tools, FINISH].join(', ')}.`);
    }
    const input = without(asObject(name, given), hiddenArguments(phase, name));
    for (const [argument, field] of Object.entries(phase.argMap[name] ?? {})) input[argument] = fields[field];
    const perform = (): Promise<unknown> => dispatch(execution, name, input);
    if (!isWrite(name) || phase.readOnly) return perform();
    return journal.write(name, checked(name, toolNamed(name).operation.input, input), perform);
  };
}
