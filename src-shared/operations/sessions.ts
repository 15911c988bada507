import * as z from 'zod';
import { agentName } from '../agents.ts';
import {
  defineOperation,
  noInput,
  otherMachine,
  pageOffset,
  pageSize,
  projectScope,
  rowId,
  timestamp,
} from './define.ts';

const sessionStatus = z.enum(['active', 'completed']);
const sessionId = z.string().min(1).describe("The session's id");

const session = z.object({
  id: z.string(),
  project_id: z.string(),
  project_name: z.string(),
  agent: agentName,
  machine: otherMachine,
  status: sessionStatus,
  title: z.string().nullable(),
  /** Written by a task once the session has settled. */
  summary: z.string().nullable(),
  worktree: z.string().nullable(),
  branch: z.string().nullable(),
  /** `recovered`: found in a transcript although its hooks never fired. */
  source: z.enum(['hooks', 'recovered', 'imported']),
  /** Why it holds less than it should, such as a transcript that the agent never wrote. */
  notice: z.string().nullable(),
  started_at: timestamp,
  last_event_at: timestamp,
  ended_at: timestamp.nullable(),
  prompt_count: z.int(),
  activity_count: z.int(),
});
export type Session = z.output<typeof session>;

/** What a tool call does, whatever its agent calls the tool. */
const action = z.enum(['read', 'edit', 'shell', 'search', 'subagent', 'mcp', 'other']);
export type Action = z.output<typeof action>;

const activity = z.object({
  id: z.int(),
  prompt_batch_id: z.int().nullable(),
  tool_name: z.string(),
  action,
  /** The command, path or pattern that tells this call from others of its tool. */
  summary: z.string(),
  file_path: z.string().nullable(),
  /** Every file that the call touches, `file_path` first. */
  file_paths: z.array(z.string()),
  /** Null while no result has been seen. */
  success: z.boolean().nullable(),
  /** The user, a rule or a sandbox stopped it. It has not succeeded, and yet is no error. */
  refused: z.boolean(),
  subagent_id: z.string().nullable(),
  started_at: timestamp,
});
export type Activity = z.output<typeof activity>;

const attachment = z.object({ id: z.int(), media_type: z.string(), bytes: z.int() });
export type Attachment = z.output<typeof attachment>;

const origin = z.enum(['human', 'command', 'system']);
export type Origin = z.output<typeof origin>;

/**
 * `correction`: what the user typed on refusing a call. `decision`: the agent's questions with the user's answers.
 * `plan`: one that the agent proposed, unless the user refused it. `compaction`: the agent's summary of the session.
 */
export const remarkKind = z.enum(['correction', 'decision', 'plan', 'rejected_plan', 'compaction']);
export type RemarkKind = z.output<typeof remarkKind>;

export const REMARK_LABELS: Record<RemarkKind, string> = {
  correction: 'Correction',
  decision: 'Decision',
  plan: 'Plan',
  rejected_plan: 'Rejected plan',
  compaction: 'Compaction summary',
};

const remark = z.object({
  id: z.int(),
  prompt_batch_id: z.int().nullable(),
  /** The call that carried it, if one did. */
  activity_id: z.int().nullable(),
  kind: remarkKind,
  at: timestamp,
  text: z.string(),
});
export type Remark = z.output<typeof remark>;

const batch = z.object({
  id: z.int(),
  /** The same on every machine, once the turn has been read from its transcript. */
  uid: z.string(),
  prompt_number: z.int(),
  origin,
  status: sessionStatus,
  /** Null when only the answer has arrived. */
  user_prompt: z.string().nullable(),
  response: z.string().nullable(),
  /** Typed while the agent was still working on the prompt before. */
  mid_turn: z.boolean(),
  /** The user took the turn back. */
  rewound: z.boolean(),
  started_at: timestamp,
  attachments: z.array(attachment),
});
export type Batch = z.output<typeof batch>;

export const sessionOperations = {
  sessions: defineOperation({
    summary: 'List sessions, most recently active first',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({
      ...projectScope,
      agent: agentName.optional().describe("Only this agent's sessions"),
      status: sessionStatus.optional().describe('Only active or completed sessions'),
      worktree: z.string().optional().describe('Only sessions in the worktree at this path'),
      branch: z.string().optional().describe('Only sessions on this branch'),
      limit: pageSize(50),
      offset: pageOffset,
    }),
    output: z.object({ sessions: z.array(session), total: z.int() }),
    topics: ['sessions'],
    cli: { command: ['sessions'] },
  }),
  session_filters: defineOperation({
    summary: 'List the agents, worktrees and branches that sessions can be filtered by',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject(projectScope),
    output: z.object({ agents: z.array(agentName), worktrees: z.array(z.string()), branches: z.array(z.string()) }),
    topics: ['sessions'],
  }),
  session: defineOperation({
    summary: "Show a session's prompts, answers, remarks and tool calls, in order",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ id: sessionId }),
    sessionKey: 'id',
    output: z.object({ session, batches: z.array(batch), activities: z.array(activity), remarks: z.array(remark) }),
    topics: ['sessions'],
    cli: { command: ['sessions', 'show'], positional: ['id'] },
  }),
  sessions_reset_title: defineOperation({
    summary: 'Take away the title and summary that a model gave a session. No task writes the same ones again',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ id: sessionId }),
    sessionKey: 'id',
    output: z.object({
      /** False if no model had given it any. */
      reset: z.boolean(),
      title: z.string().nullable(),
    }),
    topics: ['sessions'],
    cli: { command: ['sessions', 'reset-title'], positional: ['id'] },
  }),
  read_session: defineOperation({
    summary: "Read a few of a session's turns",
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      session_id: sessionId,
      from: z.int().min(1).default(1).describe('The first prompt number to read'),
      limit: pageSize(5),
    }),
    output: z.object({
      title: z.string().nullable(),
      agent: agentName,
      machine: otherMachine,
      turns: z.array(
        z.object({
          prompt_number: z.int(),
          at: timestamp,
          prompt: z.string().nullable(),
          answer: z.string().nullable(),
          calls: z.array(z.string()),
          remarks: z.array(remark.pick({ kind: true, text: true })).optional(),
          /** Set if the user took the turn back. */
          rewound: z.literal(true).optional(),
        }),
      ),
      /** The `from` of the next page. */
      next: z.int().nullable(),
    }),
    topics: ['sessions'],
    mcp: {
      description:
        "Read a session's turns: each prompt, its tool calls and its answer. For the next page, pass next_from as from.",
    },
  }),
  activity: defineOperation({
    summary: "Show one tool call's input, output and diff",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ session_id: sessionId, id: rowId }),
    output: activity.extend({
      input: z.unknown(),
      output: z.string().nullable(),
      /** Lines that start with "+", "-", " " or "@@". */
      diff: z.string().nullable(),
      truncated: z.boolean(),
      /** Retention has removed the output. */
      output_pruned: z.boolean(),
    }),
    topics: ['sessions'],
  }),
  attachment: defineOperation({
    summary: "Read an attachment's bytes, as base64",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ session_id: sessionId, id: rowId }),
    output: attachment.extend({ data: z.string() }),
    topics: [],
  }),
  pause: defineOperation({
    summary: 'Pause capture. What happens meanwhile is never stored',
    access: 'write',
    callers: ['admin'],
    input: noInput,
    output: z.object({ paused_since: timestamp }),
    topics: ['status'],
    cli: { command: ['pause'] },
  }),
  resume: defineOperation({
    summary: 'Resume capture',
    access: 'write',
    callers: ['admin'],
    input: noInput,
    output: z.object({ paused_since: z.null() }),
    topics: ['status'],
    cli: { command: ['resume'] },
  }),
};
