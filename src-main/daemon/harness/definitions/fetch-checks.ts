import * as z from 'zod';
import type { PhaseDefinition } from '../../../../src-shared/task-definition.ts';
import { TASK_TOOLS, type TaskTool } from '../../../../src-shared/task-tools.ts';
import type { Mistake } from '../../../base/config/parse.ts';
import { didYouMean } from '../../../base/config/suggest.ts';

type Fetch = NonNullable<PhaseDefinition['fetchConfig']>;

export function unknownTool(name: string): string {
  const hint = didYouMean(name, TASK_TOOLS.keys()) || ' `hypha tasks tools` lists them.';
  return `${name} is not a tool.${hint}`;
}

/** Checks `fetchConfig` and `argMap` against the schemas of the tools that they name. */
export function* fetchMistakes(phase: PhaseDefinition): Iterable<Mistake> {
  const { mode, fetchConfig, accelerator, argMap } = phase;
  if (mode === 'map' && !fetchConfig) {
    yield { path: ['mode'], sentence: 'a map phase needs a fetchConfig, which says what it goes through.' };
  }
  if (mode !== 'map' && Object.keys(argMap).length > 0) {
    yield { path: ['argMap'], sentence: "argMap fills in an item's fields, so it needs mode: map." };
  }
  if (accelerator.initial_batch_size > accelerator.max_batch_size) {
    yield { path: ['accelerator'], sentence: 'initial_batch_size must be at most max_batch_size.' };
  }
  const tool = fetchConfig && TASK_TOOLS.get(fetchConfig.tool);
  if (!tool) return;
  if (tool.operation.access === 'write') {
    yield { path: ['fetchConfig', 'tool'], sentence: `${tool.name} writes, and a fetch must only read.` };
    return;
  }
  yield* paramMistakes(tool, fetchConfig);
  yield* emptyListMistakes(fetchConfig);
  const lists = listsOf(tool);
  if (lists.has(fetchConfig.itemField)) yield* argMapMistakes(phase, lists.get(fetchConfig.itemField));
  else {
    const choice = lists.size > 0 ? ` It gives ${[...lists.keys()].join(', ')}.` : '';
    const sentence = `${tool.name} gives no list named ${fetchConfig.itemField}.${choice}`;
    yield { path: ['fetchConfig', 'itemField'], sentence };
  }
}

/** The lists in a tool's result, each with the fields of its items where those are known. */
export function listsOf({ operation }: TaskTool): Map<string, string[] | undefined> {
  const { properties = {} } = z.toJSONSchema(operation.output, { unrepresentable: 'any' });
  return new Map(
    Object.entries(properties).flatMap(([name, schema]) => {
      if (typeof schema !== 'object' || schema.type !== 'array') return [];
      const fields = (schema.items as z.core.JSONSchema.JSONSchema | undefined)?.properties;
      return [[name, fields && Object.keys(fields)] as const];
    }),
  );
}

function noSuchArgument({ name, operation }: TaskTool, argument: string): string {
  return `${name} takes no ${argument}.${didYouMean(argument, Object.keys(operation.input.shape))}`;
}

function* paramMistakes(tool: TaskTool, { params }: Fetch): Iterable<Mistake> {
  const at = ['fetchConfig', 'params'];
  for (const issue of tool.operation.input.safeParse(params).error?.issues ?? []) {
    if (issue.code === 'unrecognized_keys') {
      yield* issue.keys.map((key) => ({ path: [...at, key], sentence: noSuchArgument(tool, key) }));
    } else {
      const sentence = `${tool.name} would refuse ${issue.path.join('.') || 'these params'}: ${issue.message}.`;
      yield { path: [...at, ...issue.path], sentence };
    }
  }
}

/** `vault_unprocessed` fills one of its two lists. A fetch of the other would be skipped for ever. */
function* emptyListMistakes({ tool, params, itemField }: Fetch): Iterable<Mistake> {
  const [filled, empty] = params.by === 'session' ? ['sessions', 'batches'] : ['batches', 'sessions'];
  if (tool !== 'vault_unprocessed' || itemField !== empty) return;
  const sentence = `with these params ${tool} fills ${filled}, and ${empty} is always empty. Set params.by to choose.`;
  yield { path: ['fetchConfig', 'itemField'], sentence };
}

function* argMapMistakes({ argMap, tools }: PhaseDefinition, itemFields: string[] | undefined): Iterable<Mistake> {
  for (const [name, filled] of Object.entries(argMap)) {
    if (!tools.includes(name)) {
      const sentence = `argMap names ${name}, which is not among the phase's tools.${didYouMean(name, tools)}`;
      yield { path: ['argMap', name], sentence };
      continue;
    }
    const tool = TASK_TOOLS.get(name);
    for (const [argument, field] of Object.entries(filled)) {
      const path = ['argMap', name, argument];
      if (tool && !(argument in tool.operation.input.shape)) yield { path, sentence: noSuchArgument(tool, argument) };
      if (itemFields && !itemFields.includes(field)) {
        yield { path, sentence: `an item has no ${field}. It has ${itemFields.join(', ')}.` };
      }
    }
  }
}
