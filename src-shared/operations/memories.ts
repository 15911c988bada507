import * as z from 'zod';
import { MEMORY_SOURCES } from '../memory-sources.ts';
import { callerEnvironment } from './agents.ts';
import { defineOperation } from './define.ts';

export const memorySource = z.enum(MEMORY_SOURCES);

/** What one program's stores hold. A preview says what an import would do, and an import what it did. */
const sourceReport = z.object({
  source: memorySource,
  /** Its folders, files or databases. */
  stores: z.array(z.string()),
  /** Whether it is an agent's own memory, which an import goes on following, and whether it is being followed. */
  followable: z.boolean(),
  followed: z.boolean(),
  /** All that were read. Each is added, changed, known, withheld or unplaced. */
  memories: z.int(),
  /** Those that can be searched, but are never told unasked. */
  routine: z.int(),
  added: z.int(),
  changed: z.int(),
  known: z.int(),
  /** Those that are excluded, left out, forgotten or deleted, or were written during a pause. */
  withheld: z.int(),
  /** Spores whose memory has left its store. */
  retired: z.int(),
  /** Those that the program marks as sensitive. They are not read, and are not among `memories`. */
  sensitive: z.int(),
  /** Where those that are added, changed or known belong. */
  personal: z.int(),
  projects: z.array(z.object({ root: z.string(), name: z.string(), memories: z.int() })),
  /** Those that wait for `place` to say which project a name means. A suggestion is a known project's folder. */
  unplaced: z.array(z.object({ name: z.string(), memories: z.int(), suggestion: z.string().nullable() })),
  /** What could not be read, such as a store of an unknown version. What was imported from it before stays. */
  problems: z.array(z.object({ path: z.string(), message: z.string() })),
});
export type SourceReport = z.output<typeof sourceReport>;

const reports = z.object({ sources: z.array(sourceReport) });
const sources = z.array(memorySource).min(1);

export const memoryOperations = {
  memories_preview: defineOperation({
    summary: "Show the memories that other programs keep, such as Claude Code's, and how many are new to Hypha",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ env: callerEnvironment }),
    output: reports,
    topics: [],
    cli: { command: ['memories'] },
  }),
  memories_import: defineOperation({
    summary: "Make spores of other programs' memories, and follow an agent's own from then on",
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      sources: sources.describe('Whose memories to import'),
      place: z
        .array(z.string().regex(/^[^=]+=./, 'expected NAME=FOLDER'))
        .default([])
        .describe('NAME=FOLDER: the project that memories mean by a name. NAME=personal makes them personal'),
      env: callerEnvironment,
    }),
    output: reports,
    topics: ['memory', 'import'],
    cli: { command: ['memories', 'import'], positional: ['sources'] },
  }),
  memories_unfollow: defineOperation({
    summary: "Stop following an agent's own memories. The spores made of them stay",
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ sources: sources.describe('Whose memories to stop following') }),
    output: z.object({ unfollowed: z.array(memorySource) }),
    topics: ['import'],
    cli: { command: ['memories', 'unfollow'], positional: ['sources'] },
  }),
};
