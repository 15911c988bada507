import * as z from 'zod';
import { agentName } from '../agents.ts';
import { defineOperation, pageSize, projectScope, timestamp } from './define.ts';

/** The layers that the doctor checks, in the order in which an event passes through them. */
export const LAYER_IDS = ['hook', 'delivery', 'dispatch', 'database', 'transcript', 'mcp'] as const;
export type LayerId = (typeof LAYER_IDS)[number];
const layerId = z.enum(LAYER_IDS);

export const LAYER_QUESTIONS: Record<LayerId, string> = {
  hook: 'Did the hook fire?',
  delivery: 'Did it reach the daemon?',
  dispatch: 'Was the event dispatched?',
  database: 'Did the rows land?',
  transcript: 'Were the later turns mined?',
  mcp: 'Did MCP calls arrive?',
};

/** The fixes that are safe to make on a click, and their buttons. */
export const REMEDIES = {
  reconnect: 'Reconnect',
  rewrite_launchers: 'Rewrite the launchers',
  replay_spool: 'Replay the spool',
  replay_buffer: 'Replay the buffer',
  mine_again: 'Mine the transcript again',
  move_to_project: 'Move to the right project',
} as const;
export type Remedy = keyof typeof REMEDIES;
const remedy = z.enum(Object.keys(REMEDIES) as [Remedy, ...Remedy[]]);

const layer = z.object({
  id: layerId,
  /** What could not be checked fails, with the cause `could_not_check`. */
  status: z.enum(['pass', 'fail', 'not_applicable', 'not_reached']),
  /** What was checked and found, in plain words. */
  summary: z.string(),
  /** A failure's stable name, such as `launcher_not_executable`. */
  cause: z.string().nullable(),
  /** Paths, counts and log lines. Never captured text. */
  evidence: z.array(z.string()),
  /** A shell command that shows the same by hand. */
  command: z.string().nullable(),
  /** What to do about a failure. */
  fix: z.string().nullable(),
  remedy: remedy.nullable(),
});
export type Layer = z.output<typeof layer>;

const diagnosis = z.object({
  first_failure: layerId.nullable(),
  layers: z.array(layer),
  /** What was examined. */
  agent: agentName.nullable(),
  session_id: z.string().nullable(),
  folder: z.string().nullable(),
});
export type Diagnosis = z.output<typeof diagnosis>;

const symptom = z.strictObject({
  session: z.string().min(1).optional().describe("A session's id"),
  agent: agentName.optional().describe("This agent's latest session (default: every connected agent's)"),
  project: projectScope.project,
});
export type Symptom = z.output<typeof symptom>;

const probeStep = z.object({
  id: layerId,
  status: z.enum(['waiting', 'pass', 'fail', 'not_applicable', 'not_reached']),
  /** Milliseconds since the hook's command was started. */
  ms: z.number().nullable(),
  summary: z.string(),
});
const probe = z.object({
  agent: agentName.nullable(),
  running: z.boolean(),
  /** The agent's configured command, as it was run. */
  command: z.string().nullable(),
  first_failure: layerId.nullable(),
  layers: z.array(probeStep),
});
export type Probe = z.output<typeof probe>;

export const LOG_LEVELS = ['info', 'warn', 'error'] as const;
const logLine = z.looseObject({
  time: timestamp,
  level: z.enum(LOG_LEVELS),
  kind: z.string(),
  session_id: z.string().optional(),
  message: z.string().optional(),
});
export type LogLine = z.output<typeof logLine>;

export const doctorOperations = {
  doctor: defineOperation({
    summary: 'Find which of six layers lost a capture. It changes nothing, and works with the daemon down',
    access: 'read',
    callers: ['admin'],
    input: symptom,
    output: diagnosis,
    topics: [],
    passive: true,
    cli: { command: ['doctor'] },
  }),
  doctor_fix: defineOperation({
    summary: 'Make the safe fixes for what the doctor finds, then check again',
    access: 'write',
    callers: ['admin'],
    input: symptom,
    output: diagnosis.extend({
      applied: z.array(remedy),
      recovered: z.object({ prompts: z.int(), answers: z.int(), tool_calls: z.int() }),
    }),
    topics: ['sessions', 'agents', 'status'],
  }),
  doctor_sessions: defineOperation({
    summary: 'List recent sessions to diagnose: first those on disk that were never captured',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ ...projectScope, agent: agentName.optional(), limit: pageSize(20) }),
    output: z.object({
      sessions: z.array(
        z.object({
          id: z.string(),
          agent: agentName,
          folder: z.string().nullable(),
          title: z.string().nullable(),
          at: timestamp,
          capture: z.enum(['never', 'recovered', 'captured', 'left_out']),
        }),
      ),
    }),
    topics: [],
    passive: true,
  }),
  doctor_test: defineOperation({
    summary: "Send a test event through the agent's own hook command, and time each layer. It leaves no session",
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ agent: agentName.describe('Whose hook to run'), project: projectScope.project }),
    output: probe,
    topics: ['probe'],
    cli: { command: ['doctor', 'test'], positional: ['agent'] },
  }),
  doctor_test_status: defineOperation({
    summary: 'Show how far the latest test event has come',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({}),
    output: probe,
    topics: ['probe'],
    passive: true,
  }),
  doctor_report: defineOperation({
    summary: 'Save a diagnosis as one redacted file for a bug report, with no prompt text',
    access: 'write',
    callers: ['admin'],
    input: symptom,
    output: z.object({ path: z.string() }),
    topics: [],
    cli: { command: ['doctor', 'report'] },
  }),
  logs: defineOperation({
    summary: "Show the latest lines of the daemon's and the hooks' logs, oldest first",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({
      level: z.enum(LOG_LEVELS).default('info').describe('This level and worse'),
      kind: z.string().optional().describe('Kinds that start with this, such as hooks or mcp.call'),
      session: z.string().optional().describe("Only this session's lines"),
      limit: pageSize(100),
    }),
    output: z.object({ lines: z.array(logLine) }),
    topics: ['logs'],
    passive: true,
    cli: { command: ['logs'] },
  }),
};
