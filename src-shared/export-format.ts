import * as z from 'zod';
import { agentName } from './agents.ts';
import { LIMITS } from './limits.ts';
import { blockDefinition } from './operations/blocks.ts';
import { groveName, PERSONAL_GROVE } from './operations/groves.ts';
import { ruleText } from './operations/rules.ts';
import { remarkKind } from './operations/sessions.ts';
import { skillName } from './operations/skills.ts';
import { PROPOSED_ACTIONS, SPORE_AUTHORS, SPORE_STATUSES, SPORE_TYPES, sporeOrigin } from './operations/spores.ts';

// The lines of an export, as docs/data.md describes them. No row id is in them, and unknown keys are ignored.

export const EXPORT_FORMAT = 'hypha-export';
/** Raised only when an older Hypha would misread a file. */
export const EXPORT_VERSION = 1;

// Times are compared as text, so each is brought to one spelling.
const time = z.iso
  .datetime({ offset: true })
  .transform((text) => new Date(text).toISOString())
  .refine((text) => /^\d/.test(text), 'must be in the years 0000 to 9999');
const maybe = <Schema extends z.ZodType>(schema: Schema): z.ZodDefault<z.ZodNullable<Schema>> =>
  schema.nullable().default(null);
const flag = z.boolean().default(false);
const key = z.string().min(1).max(4096);
const text = z.string();
/** A reading of the hybrid clock by which sync orders edits. It compares as text, and is empty if there is none. */
const stamp = text.max(200).default('');
/** The name of a teammate or of another machine. Null for the exporter's own. */
const whose = maybe(text.min(1).max(400));

const staysInside = (path: string): boolean => !path.split(/[/\\]/).includes('..') && !path.includes('\0');
const ABSOLUTE = /^([/\\]|[a-z]:[/\\])/i;
const folder = text.max(4096).refine((path) => ABSOLUTE.test(path) && staysInside(path), 'must be an absolute path');
const projectFile = key.refine((path) => !ABSOLUTE.test(path) && staysInside(path), 'must be a path in the project');

const header = z.object({
  type: z.literal('header'),
  format: z.literal(EXPORT_FORMAT),
  version: z.int().min(1),
  hypha: maybe(text),
  exported_at: maybe(text),
});

/** `records` counts the lines between the header and this one. */
const end = z.object({ type: z.literal('end'), records: z.int().min(0) });

const commit = z.string().regex(/^[0-9a-f]{40,64}$/, 'must be a full commit hash');

const project = z.object({
  type: z.literal('project'),
  project: key,
  name: text.min(1).max(4096),
  /** Null for the sessions that never named a folder, and for personal memory. */
  root: folder.nullable(),
  remote: maybe(key),
  first_commit: maybe(commit),
  last_commit: maybe(commit),
  /** `_personal` marks personal memory, which holds only spores. */
  grove: groveName.or(z.literal(PERSONAL_GROVE)),
  /** Required, so that a grove's limit on providers cannot be lost by omission. */
  providers: z.array(key).nullable(),
  /** Its grove takes no personal memory. */
  personal_opt_out: flag,
});

const session = z.object({
  type: z.literal('session'),
  project: key,
  session: key,
  agent: agentName,
  title: maybe(text),
  summary: maybe(text),
  notice: maybe(text),
  cwd: maybe(text),
  worktree: maybe(text),
  branch: maybe(text),
  started_at: time,
  last_event_at: time,
  ended_at: maybe(time),
  machine: whose,
  teammate: whose,
});

/** What tells one turn from the others of its session, on any machine. */
const turnIdentity = z.object({
  started_at: time,
  turn_id: maybe(key),
  hook_key: maybe(key),
  transcript_key: maybe(key),
  fingerprint: maybe(key),
});
export type TurnIdentity = z.output<typeof turnIdentity>;

const inTurn = { session: key, turn: z.int().min(1) };

const turn = z.object({
  type: z.literal('turn'),
  ...inTurn,
  ...turnIdentity.shape,
  transcript_position: maybe(z.int().min(0)),
  origin: z.enum(['human', 'command', 'system']),
  mid_turn: flag,
  rewound: flag,
  prompt: maybe(text),
  answer: maybe(text),
  answer_source: maybe(z.enum(['interim', 'hook', 'final'])),
  spore_forgotten: flag,
});

const call = z.object({
  type: z.literal('call'),
  session: key,
  turn: maybe(inTurn.turn),
  key,
  hook_key: maybe(key),
  turn_id: maybe(key),
  fingerprint: maybe(key),
  tool: text,
  action: z.enum(['read', 'edit', 'shell', 'search', 'subagent', 'mcp', 'other']),
  summary: text,
  file: maybe(text),
  /** Set only for a call that touches several files. */
  files: maybe(z.array(text).min(2)),
  subagent: maybe(text),
  started_at: time,
  success: maybe(z.boolean()),
  refused: flag,
  /** JSON, as text. */
  input: maybe(text),
  output: maybe(text),
  truncated: flag,
  output_pruned: flag,
  in_transcript: flag,
  result_in_transcript: flag,
  in_fix: flag,
});

const remark = z.object({
  type: z.literal('remark'),
  session: key,
  turn: maybe(inTurn.turn),
  /** The `key` of the call that carried it. */
  call: maybe(key),
  key,
  kind: remarkKind,
  at: time,
  text: text.min(1),
});

const attachment = z.object({ type: z.literal('attachment'), ...inTurn, media_type: key, base64: text });

const distilled = z.object({ type: z.literal('distilled'), ...inTurn, tasks: z.array(key) });

const source = z.object({ session: key, turn: maybe(turnIdentity) });
export type ExportedSource = z.output<typeof source>;

const place = z.object({
  path: projectFile,
  name: maybe(text),
  parent: maybe(text),
  likeness: z.object({
    shape: text,
    sketch: z.array(z.number()),
    stamp: text,
    hash: text,
    seenAt: z.number(),
    neighbours: z.array(text),
    copies: z.array(text),
  }),
});

const anchor = z
  .object({
    named: flag,
    shapes: z.array(text),
    parts: z.array(text),
    sketch: z.array(z.number()).optional(),
    places: z.tuple([place], place),
  })
  .transform((given) => ({ ...given, sketch: given.sketch ?? given.places[0].likeness.sketch }));

const author = z.enum(SPORE_AUTHORS);

const revision = z.object({
  editor: author,
  edited_at: time,
  author,
  type: z.enum(SPORE_TYPES),
  files: z.array(projectFile),
  content: text.min(1),
  /** It lost to an edit that was made on another machine. */
  lost: flag,
});

const proposal = z.object({
  session_id: maybe(key),
  action: z.enum(PROPOSED_ACTIONS),
  author: z.enum(['agent', 'task']),
  created_at: time,
  unpin: flag,
  type: maybe(z.enum(SPORE_TYPES)),
  files: maybe(z.array(projectFile)),
  symbols: maybe(z.array(text)),
  content: maybe(text.min(1)),
});

const spore = z.object({
  type: z.literal('spore'),
  project: key,
  spore: key,
  kind: z.enum(SPORE_TYPES),
  status: z.enum(SPORE_STATUSES),
  superseded_by: maybe(key),
  author,
  teammate: whose,
  /** Sync leaves it on its machine. */
  stay: flag,
  text_stamp: stamp,
  pin_stamp: stamp,
  imported: maybe(sporeOrigin),
  /** The agent that loads the text by itself, and the folder in which it does. Only a restore takes these. */
  loaded_by: maybe(key),
  loaded_in: maybe(text),
  pinned: flag,
  /** A pin is the user's unless the file says otherwise. */
  pinned_by_user: z.boolean().default(true),
  content: text.min(1),
  error_signature: maybe(text),
  verdict: maybe(key),
  created_at: time,
  updated_at: time,
  files: z.array(projectFile).default([]),
  anchors: z.array(anchor).default([]),
  sources: z.array(source).default([]),
  overturns: z.array(source).default([]),
  revisions: z.array(revision).default([]),
  proposals: z.array(proposal).default([]),
});

const rule = z.object({
  type: z.literal('rule'),
  project: key,
  rule: key,
  text: ruleText,
  command: maybe(key),
  file: maybe(key),
  block: flag,
  teammate: whose,
  created_at: time,
  last_fired_at: maybe(time),
});

const skill = z.object({
  type: z.literal('skill'),
  project: key,
  name: skillName,
  status: z.enum(['draft', 'approved', 'rejected']),
  description: text,
  body: text,
  spores: z.array(key).default([]),
  concern: maybe(text),
  teammate: whose,
  stamp,
  verified_at: time,
  created_at: time,
});

const receipt = z.object({
  check: key,
  content_hash: key,
  boundary_version: z.int(),
  source: z.enum(['user', 'captured']),
  evidence: maybe(text),
  recorded_at: time,
});

const block = z.object({
  ...blockDefinition.shape,
  boundary_version: z.int(),
  paths_hash: text,
  receipts: z.array(receipt).default([]),
});

const blocks = z.object({
  type: z.literal('blocks'),
  project: key,
  state: z.enum(['candidate', 'ratified']),
  curated: flag,
  ever_curated: flag,
  stamp,
  blocks: z
    .array(block)
    .max(LIMITS.blocks.most)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'two blocks have one name'),
});

const forgotten = z.object({ type: z.literal('forgotten'), project: key, hash: key });

const withheld = z.object({ type: z.literal('withheld'), session: key, reason: z.enum(['deleted', 'disabled']) });

export const EXPORT_RECORDS = {
  header,
  project,
  session,
  turn,
  call,
  remark,
  attachment,
  distilled,
  spore,
  rule,
  skill,
  blocks,
  forgotten,
  withheld,
  end,
};

export type RecordType = keyof typeof EXPORT_RECORDS;
export type Exported<Type extends RecordType = RecordType> = z.output<(typeof EXPORT_RECORDS)[Type]>;
/** Any record of an export other than its header and its end. */
export type Content = Exported<Exclude<RecordType, 'header' | 'end'>>;
