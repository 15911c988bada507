import * as z from 'zod';
import { agentName } from '../agents.ts';
import { callerEnvironment } from './agents.ts';
import { defineOperation, noInput, timestamp } from './define.ts';

const sources = {
  paths: z.array(z.string().min(1)).default([]).describe("Files or folders (default: every agent's history)"),
  agent: agentName.optional().describe("Only this agent's transcripts"),
  env: callerEnvironment,
};

const foundProject = z.object({
  root: z.string(),
  name: z.string(),
  /** Whether its folder is still there. */
  exists: z.boolean(),
  excluded: z.boolean(),
  /** Whether the last import that found this project left it out. */
  left_out: z.boolean(),
  agents: z.array(agentName),
  sessions: z.int(),
  /** The sessions that hold something not yet imported. */
  new_sessions: z.int(),
  bytes: z.int(),
  last_at: timestamp,
});
export type FoundProject = z.output<typeof foundProject>;

/** Sessions that another memory tool ran for itself, which are never imported. */
const memoryToolSessions = z.int().default(0);

const findings = z.object({
  projects: z.array(foundProject),
  folders: z.array(z.string()),
  memory_tool_sessions: memoryToolSessions,
  unknown_files: z.int(),
});

const importStatus = z.object({
  /** `cancelled` goes on where it stopped when it is started again. */
  state: z.enum(['idle', 'scanning', 'importing', 'done', 'cancelled', 'failed']),
  message: z.string().nullable(),
  sessions_total: z.int(),
  sessions_done: z.int(),
  bytes_total: z.int(),
  bytes_done: z.int(),
  seconds_left: z.number().nullable(),
  added: z.object({ sessions: z.int(), prompts: z.int(), tool_calls: z.int() }),
  /** Sessions that were excluded, left out, disabled or deleted. */
  withheld: z.int(),
  memory_tool_sessions: memoryToolSessions,
  unknown_files: z.int(),
  unknown_rows: z.int(),
  damaged_lines: z.int(),
  failed: z.array(z.object({ path: z.string(), message: z.string() })),
});
export type ImportStatus = z.output<typeof importStatus>;

export const importOperations = {
  import: defineOperation({
    summary: 'Import the transcripts that are on disk, or an export. What is already stored is not added again',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      ...sources,
      paths: sources.paths.describe(
        "Transcripts or folders; on the command line also an export, or - (default: every agent's history)",
      ),
      leave_out: z.array(z.string()).optional().describe('Projects to leave out, by their folders'),
      dry_run: z.boolean().default(false).describe('Show what there is, by project, and store nothing'),
      wait: z.boolean().default(true).describe('Answer when it is done; otherwise follow import_status'),
    }),
    /** A dry run gives `found`. */
    output: importStatus.extend({ found: findings.optional() }),
    topics: ['import'],
    cli: { command: ['import'], positional: ['paths'] },
  }),
  import_preview: defineOperation({
    summary: 'Show the history that is on disk, by project',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject(sources),
    output: findings,
    topics: [],
  }),
  import_status: defineOperation({
    summary: 'Show the progress of the running import, or the result of the last',
    access: 'read',
    callers: ['admin'],
    input: noInput,
    output: importStatus,
    topics: ['import'],
    passive: true,
    cli: { command: ['import', 'status'] },
  }),
  import_cancel: defineOperation({
    summary: 'Stop the running import, keeping what it has stored',
    access: 'write',
    callers: ['admin'],
    input: noInput,
    output: importStatus,
    topics: ['import'],
    cli: { command: ['import', 'cancel'] },
  }),
};
