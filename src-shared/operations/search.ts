import * as z from 'zod';
import { agentName } from '../agents.ts';
import { defineOperation, otherMachine, pageOffset, pageSize, projectScope, teammate, timestamp } from './define.ts';

export const HIT_KINDS = [
  'prompt',
  'answer',
  'tool_call',
  'error',
  'spore',
  'summary',
  'correction',
  'decision',
  'plan',
  'compaction',
  /** A spore that was imported as a routine observation. */
  'observation',
] as const;

export const isSporeKind = (kind: (typeof HIT_KINDS)[number]): boolean => kind === 'spore' || kind === 'observation';

const hit = z.object({
  kind: z.enum(HIT_KINDS),
  /** The id of the batch, activity, remark or spore. A summary has the id of its session's first batch. */
  id: z.int(),
  /** Null for a spore that came from no session. */
  session_id: z.string().nullable(),
  session_title: z.string().nullable(),
  prompt_number: z.int().nullable(),
  project_id: z.string(),
  project_name: z.string(),
  /** A spore that holds in all of the user's projects. */
  personal: z.boolean(),
  agent: agentName.nullable(),
  machine: otherMachine,
  teammate,
  at: timestamp,
  /** A snippet around the match. */
  text: z.string(),
  /** Where the query's words are in `text`, as start and end. */
  highlights: z.array(z.tuple([z.int(), z.int()])),
  file_path: z.string().nullable(),
  /** For a spore that needs a check: what has changed. Otherwise, that the user rejected the plan or rewound the turn. */
  warning: z.string().nullable(),
  score: z.number(),
});
export type Hit = z.output<typeof hit>;

const day = z.union([z.iso.date(), z.iso.datetime({ offset: true })], { error: 'expected a date such as 2026-03-31' });

export const searchOperations = {
  search: defineOperation({
    summary: 'Search prompts, answers, plans, decisions, tool calls, errors and spores, best first',
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      query: z.string().optional().describe('Words, a "phrase", a path, an error or a commit. Optional with dates'),
      ...projectScope,
      agent: agentName.optional().describe("Only this agent's sessions"),
      kind: z.enum(HIT_KINDS).optional().describe('Only this kind of hit'),
      file: z.string().min(1).optional().describe('Only turns and spores that involve this file'),
      since: day.optional().describe('Only from this date on'),
      until: day.optional().describe('Only up to and including this date'),
      limit: pageSize(10),
      offset: pageOffset,
    }),
    output: z.object({
      hits: z.array(hit),
      more: z.boolean(),
      /** Whether meaning was searched as well as words. */
      semantic: z.boolean(),
      /** What was degraded, such as an embedding provider that is down. */
      notice: z.string().nullable(),
    }),
    topics: ['sessions', 'memory'],
    cli: { command: ['search'], positional: ['query'] },
    mcp: {
      description:
        'Search earlier sessions and spores: what every agent has asked, answered, run and remembered in this project, best first. Follow a hit with read_session (its session_id, from its prompt_number) or read_spore (its spore_id).',
    },
  }),
};
