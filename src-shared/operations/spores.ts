import * as z from 'zod';
import { agentName } from '../agents.ts';
import { LIMITS } from '../limits.ts';
import { MEMORY_SOURCE_LABELS } from '../memory-sources.ts';
import { defineOperation, pageOffset, pageSize, projectScope, rowId, teammate, timestamp } from './define.ts';
import { memorySource } from './memories.ts';

export const SPORE_TYPES = ['decision', 'gotcha', 'fix', 'discovery', 'trade_off', 'wisdom'] as const;
const sporeType = z.enum(SPORE_TYPES).describe('What kind of memory it is');
/**
 * Only a fix that Hypha noticed can be `dormant`, until its error comes back. Such a fix is `retired` when it is of no
 * further use, and an imported spore when its memory has left its store.
 */
export const SPORE_STATUSES = ['active', 'superseded', 'dormant', 'retired'] as const;
export const STATUS_LABELS = { superseded: 'Superseded', dormant: 'Dormant', retired: 'Retired' } as const;
const STATUS_REASONS = {
  dormant: 'Agents are told it only if its error comes back. Pin or edit it to make it active.',
  retired: 'It is unlikely to help again, so agents are not told it. Pin or edit it to make it active.',
} as const;

/** Why agents are not told a spore that is dormant or retired. */
export function statusReason({ status, imported }: Pick<Spore, 'status' | 'imported'>): string | null {
  if (status === 'active' || status === 'superseded') return null;
  if (!imported) return STATUS_REASONS[status];
  return `${MEMORY_SOURCE_LABELS[imported.source]} no longer keeps it, so agents are not told it. Pin or edit it to make it active.`;
}

const sporeStatus = z.enum(SPORE_STATUSES);
const listedStatus = z.enum([...SPORE_STATUSES, 'inactive']);
export type ListedStatus = z.output<typeof listedStatus>;

/** `unknown` is for a spore with no anchor, and for code that is not indexed. It is recalled as a fresh one is. */
export const FRESHNESS = ['fresh', 'needs_check', 'gone', 'unknown'] as const;
export const freshness = z.enum(FRESHNESS);
export type Freshness = z.output<typeof freshness>;

/** A file or a symbol that a spore is about, by its present path and name. */
const anchor = z.object({ path: z.string(), symbol: z.string().nullable(), freshness });

/** `hypha` noticed it in a session, with no model. An `imported` text is as another program wrote it. */
export const SPORE_AUTHORS = ['user', 'agent', 'hypha', 'task', 'imported'] as const;
const author = z.enum(SPORE_AUTHORS);

/** The program whose memory a spore was made of, and where that program keeps it. It outlasts edits. */
export const sporeOrigin = z.object({
  source: memorySource,
  path: z.string(),
  line: z.int().nullable(),
  /** A record of what was done or seen. It can be searched, but is never told unasked. */
  routine: z.boolean(),
});
export type SporeOrigin = z.output<typeof sporeOrigin>;

const spore = z.object({
  id: z.int(),
  project_id: z.string(),
  project_name: z.string(),
  /** It holds in all of the user's projects. Its `project_id` is then "personal". */
  personal: z.boolean(),
  type: sporeType,
  status: sporeStatus,
  content: z.string(),
  pinned: z.boolean(),
  author,
  teammate,
  /** Sync leaves it on this machine. */
  stay: z.boolean(),
  imported: sporeOrigin.nullable(),
  /** From the project's root, with forward slashes. */
  files: z.array(z.string()),
  anchors: z.array(anchor),
  /** In the caller's worktree, or else in the project's main one. */
  freshness,
  /** What has changed or gone, when it needs a check or is gone. */
  warning: z.string().nullable(),
  /** With a warning: the other watched worktrees in which it is fresh. */
  fresh_in: z.array(z.string()),
  sources: z.array(z.object({ session_id: z.string(), prompt_number: z.int().nullable(), agent: agentName })),
  superseded_by: z.int().nullable(),
  /** How many earlier versions it has. */
  edits: z.int(),
  created_at: timestamp,
  updated_at: timestamp,
});
export type Spore = z.output<typeof spore>;

/** What a spore was until `editor` changed it. */
const revision = spore
  .pick({ id: true, author: true, type: true, files: true, content: true })
  .extend({ editor: author, edited_at: timestamp });
export type Revision = z.output<typeof revision>;

/** `retire` supersedes a spore with nothing. */
export const PROPOSED_ACTIONS = ['edit', 'supersede', 'retire', 'forget'] as const;

/** A change to a spore of the user's that awaits the user's decision. What is null would stay as it is. */
const proposal = z.object({
  id: z.int(),
  spore_id: z.int(),
  action: z.enum(PROPOSED_ACTIONS),
  author: z.enum(['agent', 'task']),
  session_id: z.string().nullable(),
  created_at: timestamp,
  content: z.string().nullable(),
  type: sporeType.nullable(),
  files: z.array(z.string()).nullable(),
  symbols: z.array(z.string()).nullable(),
  unpin: z.boolean(),
});
export type Proposal = z.output<typeof proposal>;

/** Such as "An agent proposes to change its text and unpin it". */
export function describeProposal({ author, action, content, type, files, symbols, unpin }: Proposal): string {
  const changes = [
    action === 'edit' ? content && 'change its text' : `${action} it`,
    type && `make it a ${type.replace('_', '-')}`,
    files && (files.length > 0 ? `set its files to ${files.join(', ')}` : 'clear its files'),
    symbols && (symbols.length > 0 ? `set its symbols to ${symbols.join(', ')}` : 'clear its symbols'),
    unpin && 'unpin it',
  ];
  return `${author === 'task' ? 'A task' : 'An agent'} proposes to ${changes.filter(Boolean).join(' and ')}`;
}

const id = rowId.describe("The spore's id");
const text = z
  .string()
  .trim()
  .min(1)
  .max(LIMITS.spore.most)
  .describe('The memory, in a few sentences that stand alone');
const file = z.array(z.string().min(1)).max(50).describe('Files that it is about');
const symbol = z
  .array(z.string().trim().min(1))
  .max(50)
  .describe('Functions, classes or Class.method that it is about. By default, those of its files that the text names');

const sporeChange = { access: 'write', callers: ['admin', 'agent'], output: spore, topics: ['memory'] } as const;
const decision = {
  access: 'write',
  callers: ['admin'],
  input: z.strictObject({ id: rowId.describe("The proposal's id") }),
  output: proposal,
} as const;

export const sporeOperations = {
  spores: defineOperation({
    summary: 'List spores: pinned ones first, then the newest',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({
      ...projectScope,
      personal: z.boolean().default(false).describe('Only your personal spores'),
      type: sporeType.optional(),
      status: listedStatus.default('active').describe('Only those with this status. `inactive` is all but the active'),
      file: z.string().min(1).optional().describe('Only those about this file'),
      source: memorySource.optional().describe('Only those imported from this program'),
      routine: z.boolean().default(false).describe('Only the routine observations, which are otherwise left out'),
      freshness: freshness.optional().describe('Only those that are this fresh in your worktree'),
      limit: pageSize(50),
      offset: pageOffset,
    }),
    output: z.object({ spores: z.array(spore), total: z.int() }),
    topics: ['memory'],
    cli: { command: ['spores'] },
  }),
  spore: defineOperation({
    ...sporeChange,
    summary: 'Show one spore',
    access: 'read',
    input: z.strictObject({ id }),
    cli: { command: ['spores', 'show'], positional: ['id'] },
    mcp: {
      name: 'read_spore',
      description: 'Read a spore in full: its text, its files, the turns that it came from, and what superseded it.',
    },
  }),
  remember: defineOperation({
    ...sporeChange,
    summary: 'Keep a memory for every agent that works on this project, or on any of yours',
    input: z.strictObject({
      text,
      type: sporeType.default('discovery'),
      file: file.default([]),
      symbol: symbol.optional(),
      pinned: z.boolean().default(false).describe('Put it in every briefing'),
      project: projectScope.project,
      personal: z.boolean().default(false).describe('For all projects. Only the user may'),
      stay: z.boolean().default(false).describe('Keep it on this machine: sync never sends it'),
    }),
    cli: { command: ['remember'], positional: ['text'] },
    mcp: {
      description:
        'Save one lasting fact and its reason, with no secrets. Name its files and symbols, so that it is flagged when they change. If a spore already covers it, use supersede.',
    },
  }),
  spore_edit: defineOperation({
    ...sporeChange,
    summary: "Correct a spore's text, type, files or symbols, pin it, or keep it on this machine",
    input: z.strictObject({
      id,
      text: text.optional(),
      type: sporeType.optional(),
      file: file.optional(),
      symbol: symbol.optional(),
      pinned: z.boolean().optional().describe('Put it in every briefing'),
      stay: z
        .boolean()
        .optional()
        .describe('Keep it on this machine. If sync has sent it, the other machines lose it. Only the user may'),
    }),
    cli: { command: ['spores', 'edit'], positional: ['id'] },
    mcp: {
      name: 'edit_spore',
      description:
        'Pin, unpin or reword a spore: also its type and files. If the fact itself has changed, use supersede.',
    },
  }),
  spore_history: defineOperation({
    summary: 'Show what a spore was before each edit, the latest first',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ id }),
    output: z.object({ revisions: z.array(revision) }),
    topics: ['memory'],
    cli: { command: ['spores', 'history'], positional: ['id'] },
  }),
  spore_undo: defineOperation({
    ...sporeChange,
    summary: "Undo a spore's last edit. What it undoes stays in the history",
    callers: ['admin'],
    input: z.strictObject({ id, revision: rowId.optional().describe('Go back to this revision instead') }),
    cli: { command: ['spores', 'undo'], positional: ['id'] },
  }),
  spore_proposals: defineOperation({
    summary: 'List the changes that agents and tasks propose to spores that you wrote, edited or pinned',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject(projectScope),
    output: z.object({
      proposals: z.array(proposal.extend({ spore: spore.pick({ content: true, project_name: true }) })),
    }),
    topics: ['memory'],
    cli: { command: ['spores', 'proposals'] },
  }),
  spore_accept: defineOperation({
    ...decision,
    summary: 'Make a proposed change',
    topics: ['memory', 'deletions'],
    cli: { command: ['spores', 'accept'], positional: ['id'] },
  }),
  spore_reject: defineOperation({
    ...decision,
    summary: 'Discard a proposed change',
    topics: ['memory'],
    cli: { command: ['spores', 'reject'], positional: ['id'] },
  }),
  spore_confirm: defineOperation({
    ...sporeChange,
    summary: 'Say that a spore still holds for the code as it is now',
    input: z.strictObject({ id }),
    cli: { command: ['spores', 'confirm'], positional: ['id'] },
    mcp: {
      name: 'confirm_spore',
      description: 'Clear the warning of a spore you found true. If it does not, use supersede.',
    },
  }),
  supersede: defineOperation({
    ...sporeChange,
    summary: 'Replace a spore that has stopped being true. The old one stays as history, and is not recalled',
    input: z.strictObject({ id, text, type: sporeType.optional(), file: file.optional(), symbol: symbol.optional() }),
    cli: { command: ['supersede'], positional: ['id', 'text'] },
    mcp: {
      description: 'Replace an outdated spore. The old one stays as history, and is no longer recalled.',
    },
  }),
  forget: defineOperation({
    ...sporeChange,
    summary: 'Delete a spore for good',
    input: z.strictObject({ id }),
    output: z.object({ forgotten: z.int() }),
    topics: ['memory', 'deletions'],
    cli: { command: ['forget'], positional: ['id'] },
    mcp: {
      description:
        'Delete a spore for good, if the user asks: also one that should never have been saved. If it is only out of date, use supersede.',
      destructive: true,
    },
  }),
};
