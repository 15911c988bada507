import * as z from 'zod';
import { defineOperation, noInput, timestamp } from './define.ts';
import { groveName, PERSONAL_GROVE } from './groves.ts';

export const SHARE_LEVELS = ['memories', 'sessions'] as const;

/** Of a machine or a person. */
export const LONGEST_NAME = 100;

/** To begin a sentence. */
export const linkTitle = (grove: string): string =>
  grove === PERSONAL_GROVE ? 'Personal memory' : `The "${grove}" grove`;

/** How a command names the link. */
export const linkFlag = (grove: string): string => (grove === PERSONAL_GROVE ? '--personal' : `--grove ${grove}`);

/** Every confirmation of a deletion says this. */
export const REACHES_OTHERS = 'In a grove that syncs, this reaches every other machine too.';

const choices = z.object({ share: z.enum(SHARE_LEVELS), fixes: z.boolean(), imported: z.boolean() });
/** What a link sends. */
export type SyncChoices = z.output<typeof choices>;
export const DEFAULT_CHOICES: SyncChoices = { share: 'memories', fixes: false, imported: false };

const machine = z.object({
  id: z.string(),
  name: z.string(),
  /** What its user is called. */
  person: z.string().nullable(),
  /** Who it is to the target. Null in a folder. */
  member: z.string().nullable(),
  is_this: z.boolean(),
  heard_at: timestamp.nullable(),
  /** How many of its records this machine has yet to fetch. For this machine, how many changes it has yet to send. */
  behind: z.int(),
  /** Its records that were fetched and cannot be applied yet. `message` says why, as a sentence. */
  waiting: z.array(z.object({ reason: z.string(), count: z.int(), message: z.string() })),
});
export type SyncMachine = z.output<typeof machine>;

const link = choices.extend({
  /** `_personal` for personal memory. */
  grove: z.string(),
  personal: z.boolean(),
  kind: z.enum(['folder', 'postgres']),
  /** It holds no password. */
  target: z.string(),
  state: z.enum(['synced', 'syncing', 'asleep', 'failing']),
  problem: z.object({ message: z.string(), remedy: z.string() }).nullable(),
  /** When a round last ended well. */
  synced_at: timestamp.nullable(),
  /** How many changes wait to be sent. */
  outgoing: z.int(),
  /** This machine is first. */
  machines: z.array(machine),
});
export type SyncLink = z.output<typeof link>;

const status = z.object({ links: z.array(link) });

const preview = z.object({
  /** The names of the projects from which something leaves. */
  projects: z.array(z.string()),
  leaving: z.object({ spores: z.int(), rules: z.int(), skills: z.int(), maps: z.int(), sessions: z.int() }),
  staying: z.object({ marked: z.int(), fixes: z.int(), imported: z.int(), sessions: z.int() }),
});
export type SyncPreview = z.output<typeof preview>;

/** With neither key: the only grove that syncs, or else the default one. */
export const linkScope = {
  grove: groveName.optional().describe('The grove (default: the only one that syncs, or else "default")'),
  personal: z.boolean().default(false).describe('Your personal memory, which has a target and a key of its own'),
};

/** A choice that is left out stays as it is, or has its default in a new link. */
const chosen = {
  share: z
    .enum(SHARE_LEVELS)
    .optional()
    .describe('`memories`, the default, is spores, rules, skills and blocks. `sessions` adds prompts and answers'),
  fixes: z.boolean().optional().describe('Also send automatic fixes'),
  imported: z.boolean().optional().describe('Also send memories imported from other tools'),
};

const newLinkScope = { ...linkScope, grove: groveName.optional().describe('The grove (default: "default")') };
const key = z.string().trim().min(1).max(1000);
const shownName = z.string().trim().min(1).max(LONGEST_NAME);
const keyResult = z.object({ key: z.string() });
const write = { access: 'write', callers: ['admin'], topics: ['sync'] } as const;

export const syncOperations = {
  sync: defineOperation({
    summary: 'Show what syncs: each machine, when it was last heard and what is waiting',
    access: 'read',
    callers: ['admin'],
    input: noInput,
    output: status,
    topics: ['sync', 'projects'],
    passive: true,
    cli: { command: ['sync'] },
  }),
  sync_preview: defineOperation({
    summary: 'Show what would leave this machine if a grove synced. It sends nothing',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ ...newLinkScope, ...chosen }),
    output: preview,
    topics: ['sync', 'memory', 'rules', 'skills', 'projects'],
    cli: { command: ['sync', 'preview'] },
  }),
  sync_add: defineOperation({
    ...write,
    summary: 'Sync a grove through a folder or PostgreSQL, or change what it sends there',
    input: z.strictObject({
      target: z.string().trim().min(1).max(4096).describe('A folder, or a postgres:// URL'),
      ...newLinkScope,
      ...chosen,
      key: key.optional().describe('The key from another machine, to join it. `-` reads it from standard input'),
      password: z.string().min(1).optional().describe("PostgreSQL's password. `-` reads it from standard input"),
      name: shownName.optional().describe('What teammates see as your name (default: your PostgreSQL role)'),
      machine: shownName.optional().describe("What the others call this machine (default: its host's name)"),
    }),
    output: keyResult.extend({ link }),
    cli: { command: ['sync', 'add'], positional: ['target'] },
  }),
  sync_now: defineOperation({
    ...write,
    summary: 'Sync now, and return when both directions are done',
    input: z.strictObject({
      ...linkScope,
      grove: groveName.optional().describe('Only this grove'),
      resend: z
        .boolean()
        .default(false)
        .describe('Send all that is shared again, for machines that found records damaged or missing'),
    }),
    /** The counts are of records. */
    output: status.extend({ sent: z.int(), received: z.int() }),
    cli: { command: ['sync', 'now'] },
  }),
  sync_remove: defineOperation({
    ...write,
    summary: 'Stop syncing a grove. What this machine and the target hold stays',
    input: z.strictObject(linkScope),
    /** `unsent` is how many changes never left. */
    output: status.extend({ unsent: z.int() }),
    cli: { command: ['sync', 'remove'] },
  }),
  sync_key: defineOperation({
    ...write,
    summary: 'Show the key with which another machine joins',
    access: 'read',
    input: z.strictObject(linkScope),
    output: keyResult,
    cli: { command: ['sync', 'key'] },
  }),
  sync_key_change: defineOperation({
    ...write,
    summary: 'Make a new key. The other machines stop sending until they are given it',
    input: z.strictObject(linkScope),
    output: keyResult,
    cli: { command: ['sync', 'key', 'change'] },
  }),
  sync_key_set: defineOperation({
    ...write,
    summary: 'Take the new key that another machine made',
    input: z.strictObject({ key: key.describe('The new key. `-` reads it from standard input'), ...linkScope }),
    output: status,
    cli: { command: ['sync', 'key', 'set'], positional: ['key'] },
  }),
};
