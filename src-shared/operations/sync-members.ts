import * as z from 'zod';
import { defineOperation } from './define.ts';
import { linkScope } from './sync.ts';

// PostgreSQL cuts a longer name short without a word, which could make it someone else's.
const MOST_ROLE_BYTES = 63;

const role = z
  .string()
  .trim()
  .regex(/^(?!-)\P{Cc}+$/u, 'expected the name of a PostgreSQL role')
  .refine((name) => new TextEncoder().encode(name).length <= MOST_ROLE_BYTES, {
    error: `a role's name has at most ${MOST_ROLE_BYTES} bytes`,
  })
  .describe("The member's role in PostgreSQL");

const member = z.object({
  role: z.string(),
  /** May add and remove members. */
  admin: z.boolean(),
});
export type SyncMember = z.output<typeof member>;

const write = { access: 'write', callers: ['admin'], topics: ['sync'] } as const;

export const syncMemberOperations = {
  sync_members: defineOperation({
    ...write,
    summary: 'List the members of a grove that syncs through PostgreSQL',
    access: 'read',
    input: z.strictObject(linkScope),
    output: z.object({ members: z.array(member) }),
    cli: { command: ['sync', 'members'] },
  }),
  sync_members_add: defineOperation({
    ...write,
    summary: 'Let a role read the grove and append to it. The role is made if the server has none of that name',
    input: z.strictObject({
      role,
      admin: z.boolean().default(false).describe('Let them add and remove members'),
      ...linkScope,
    }),
    output: member.extend({
      /** Its name on this machine. */
      grove: z.string(),
      /** What they give to `sync add`. */
      url: z.string(),
      /** Only of a role that was made just now. It is kept nowhere. */
      password: z.string().nullable(),
    }),
    cli: { command: ['sync', 'members', 'add'], positional: ['role'] },
  }),
  sync_members_remove: defineOperation({
    ...write,
    summary: 'Shut a member out of the grove. They keep what they have received',
    input: z.strictObject({ role, ...linkScope }),
    output: z.object({ removed: z.string() }),
    cli: { command: ['sync', 'members', 'remove'], positional: ['role'] },
  }),
};
