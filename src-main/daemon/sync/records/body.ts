import * as z from 'zod';
import { type Content, EXPORT_RECORDS } from '../../../../src-shared/export-format.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { SHORTEST_PURGED } from '../../../../src-shared/operations/purge.ts';

// What a record says once it is opened, as docs/sync-format.md describes it. Unknown keys are ignored.

/** A rule is stored as a spore, and is named as one. */
const subjectKind = z.enum(['session', 'spore', 'skill', 'blocks']);
export type SubjectKind = z.output<typeof subjectKind>;

const id = z.string().min(1).max(4096);
const name = z.string().max(4096);
const hex = z.string().regex(/^[0-9a-f]*$/);

const { header: _header, end: _end, project, ...underProject } = EXPORT_RECORDS;
const exported: z.ZodType<Content> = z.discriminatedUnion('type', [project, ...Object.values(underProject)]);

/** Lines of an export that are all about one subject, and need no other record. */
const content = z.object({
  type: z.literal('content'),
  records: z.array(exported).refine(([first]) => first?.type === 'project', 'must begin with a project'),
  /** Sent on for someone else, so its sender does not vouch for it. */
  relayed: z.boolean().optional(),
});

/** What people call the machine that writes the stream, and its user. */
const machine = z.object({ type: z.literal('machine'), name, person: name });

const tombstone = z.object({ type: z.literal('tombstone'), kind: subjectKind, id, purged: z.boolean() });

/** Lets the body of one record be erased. */
const erasure = z.object({ type: z.literal('erasure'), stream: id, number: z.int().min(1) });

// The longest spelling of a character is a backslash's, escaped for JSON four times.
const LONGEST_SPELLING = 16 * LIMITS.purgedString.most;
const probe = z.int().min(0).max(0xffff);

const purgedString = z.object({
  salt: hex.max(64),
  length: z.int().min(SHORTEST_PURGED).max(LONGEST_SPELLING),
  first_probe: probe,
  last_probe: probe,
  hash: hex.length(64),
  starts: hex.max(2 * LONGEST_SPELLING),
  ends: hex.max(2 * LONGEST_SPELLING),
});

/** The salted hashes by which each machine finds a purged string. */
const purge = z.object({ type: z.literal('purge'), strings: z.array(purgedString) });

/** The secrets of the grove's earlier keys, sealed under the present one. */
const keys = z.object({ type: z.literal('keys'), secrets: z.array(hex.length(64)) });

/** The last record under a key. `key` is the id of the one that follows it. */
const keyChanged = z.object({ type: z.literal('key_changed'), key: hex.length(16) });

/** The sender's past, just before this, stands in for its `stream` up to `number`. */
const resent = z.object({ type: z.literal('resent'), stream: id, number: z.int().min(0) });

export const recordBody = z.discriminatedUnion('type', [
  content,
  machine,
  tombstone,
  erasure,
  purge,
  keys,
  keyChanged,
  resent,
]);

type AnyBody = z.output<typeof recordBody>;
export type Body<Type extends AnyBody['type'] = AnyBody['type']> = Extract<AnyBody, { type: Type }>;

/** A record that has no place in a stream yet. */
export interface Outbound {
  body: Body;
  /** The subject of a `content` body, by which a tombstone erases it. */
  about?: { kind: SubjectKind; id: string };
  /** In place of `about`, for a body that replaces a sealed record: that record's subject. */
  subject?: string | null;
}
