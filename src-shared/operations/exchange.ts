import * as z from 'zod';
import { defineOperation } from './define.ts';

const tally = z.object({
  projects: z.int(),
  sessions: z.int(),
  prompts: z.int(),
  tool_calls: z.int(),
  attachments: z.int(),
  spores: z.int(),
  skills: z.int(),
  block_maps: z.int(),
});
export type Tally = z.output<typeof tally>;

const mergeReport = z.object({
  /** Whether the end record came, and no line before it is missing. */
  complete: z.boolean(),
  /** What the file holds. */
  read: tally,
  added: tally,
  updated: tally,
  /** Withheld, excluded, deleted, forgotten or purged here. */
  kept_out: tally,
  bad_lines: z.int(),
  /** The first of the bad lines. */
  problems: z.array(z.object({ line: z.int(), message: z.string() })),
  /** Why the file, or a project in it, was not taken whole. */
  failures: z.array(z.string()),
  notices: z.array(z.string()),
});
export type MergeReport = z.output<typeof mergeReport>;

/** A cursor works once, so that no page is repeated or skipped unnoticed. */
const cursor = z.string().optional().describe('From the answer before, to go on');

export const APPROVE_SKILLS = "Keep an export's approved skills approved. Otherwise they come as drafts";
export const DROP_LIMITS = "Take an export's projects without their groves' limits on providers";

export const exchangeOperations = {
  export: defineOperation({
    summary: 'Write everything, a project or a session as JSON Lines for `hypha import`, or as Markdown to read',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({
      project: z.string().min(1).optional().describe('Only this project: its id, or a path inside it'),
      session: z.string().min(1).optional().describe('Only this session, with the spores that cite it'),
      all: z.boolean().default(false).describe('Every project that is not excluded, which is the default'),
      include_excluded: z.boolean().default(false).describe('Also what is stored of excluded folders'),
      format: z.enum(['jsonl', 'markdown']).optional().describe('By default jsonl, or markdown for a .md file'),
      cursor,
    }),
    /** One page. The last has no cursor. The counts are from the start. */
    output: z.object({
      text: z.string(),
      cursor: z.string().nullable(),
      written: tally,
      missing_attachments: z.int(),
      excluded_projects: z.int(),
    }),
    topics: [],
    cli: { command: ['export'] },
  }),
  import_export: defineOperation({
    summary: "Merge the next bytes of an export. The first call's choices hold for the rest",
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      base64: z.base64().describe('The bytes, cut anywhere'),
      last: z.boolean().default(true).describe('Whether the file ends here'),
      dry_run: z.boolean().default(false).describe('Check the lines, and store nothing'),
      approve_skills: z.boolean().default(false).describe(APPROVE_SKILLS),
      drop_limits: z.boolean().default(false).describe(DROP_LIMITS),
      cursor,
    }),
    output: mergeReport.extend({ cursor: z.string().nullable() }),
    topics: ['projects', 'sessions', 'memory', 'skills', 'blocks'],
  }),
};
