import { crc32 } from 'node:zlib';
import * as z from 'zod';
import type { RewindFact } from '../facts.ts';
import { PLAN_HANDOVER } from '../typed-text.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { blocksOf, textsOf } from './prompts.ts';

// Rows are known by a checksum of their uuid, and only recent ones, so that the saved state stays small.
const RECENT_ROWS = 300;
const RECENT_PROMPTS = 100;
const LONGEST_LEAD = 6;
const ROOT = 0;

export const treeState = z.object({
  /** The prompts that have not been rewound, each with the rows that led to it. */
  prompts: z.array(z.object({ key: z.string(), lead: z.array(z.int()) })).default([]),
  /** The latest prompt or reply, and the notices, results and hooks' rows that descend from it. */
  lead: z.array(z.int()).default([]),
  recent: z.array(z.int()).default([]),
  /** Some reply has named its parent. Where none does, a prompt with no parent says nothing. */
  linked: z.boolean().optional(),
});
type TreeState = z.output<typeof treeState>;

/**
 * Rows form a tree by `parentUuid`. Parallel calls and retries branch it too, so only a prompt that grows from the same
 * place as an earlier prompt shows a rewind.
 */
export interface Tree {
  /** Takes each row of the main conversation, with the keys of the prompts that it gave. */
  add(row: Fields, promptKeys: string[]): RewindFact[];
  holds(uuid: unknown): boolean;
}

function handsOverPlan(row: Fields): boolean {
  return textsOf(blocksOf(fieldsOf(row.message).content)).some((text) => PLAN_HANDOVER.test(text));
}

export function followTree(state: TreeState): Tree {
  function leadTo({ parentUuid }: Fields): number[] {
    const parent = textOf(parentUuid);
    if (!parent) return [];
    const place = state.lead.indexOf(crc32(parent));
    return place === -1 ? [crc32(parent)] : state.lead.slice(0, place + 1);
  }

  function rewindTo(lead: number[]): RewindFact[] {
    const sibling = state.prompts.findIndex((prompt) => prompt.lead.some((row) => lead.includes(row)));
    if (sibling === -1 || (!state.linked && lead.includes(ROOT))) return [];
    return [{ kind: 'rewind', promptKeys: state.prompts.splice(sibling).map(({ key }) => key) }];
  }

  const holds = (uuid: unknown): boolean => typeof uuid === 'string' && state.recent.includes(crc32(uuid));

  return {
    add(row, promptKeys) {
      const uuid = textOf(row.uuid);
      // A row may be written twice.
      if (!uuid || holds(uuid) || state.prompts.some(({ key }) => key === uuid)) return [];
      const isPrompt = row.type === 'user' && promptKeys.includes(uuid);
      // A compaction, or clearing the context to carry out a plan, also starts a new root, and takes nothing back.
      const lead = isPrompt && row.parentUuid === null && !handsOverPlan(row) ? [ROOT] : leadTo(row);
      const rewinds = isPrompt ? rewindTo(lead) : [];
      for (const key of promptKeys) state.prompts.push({ key, lead: isPrompt && key === uuid ? lead : [] });
      if (state.prompts.length > RECENT_PROMPTS) state.prompts.shift();

      const id = crc32(uuid);
      if (row.type === 'assistant' && textOf(row.parentUuid)) state.linked = true;
      state.lead = isPrompt || row.type === 'assistant' ? [id] : [...lead, id].slice(-LONGEST_LEAD);
      if (row.type !== 'progress' && state.recent.push(id) > RECENT_ROWS) state.recent.shift();
      return rewinds;
    },
    holds,
  };
}
