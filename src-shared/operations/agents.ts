import * as z from 'zod';
import { AGENT_PROFILES, agentName } from '../agents.ts';
import { MEMORY_TOOL_VARIABLES } from '../memory-sources.ts';
import { defineOperation, noInput, timestamp } from './define.ts';

const agentStatus = z.object({
  agent: agentName,
  found: z.boolean(),
  connected: z.boolean(),
  /** Why its settings could not be read, if so. */
  problem: z.string().nullable(),
  /** Set while the agent waits for the user to trust the hooks: how to do that. */
  needs_approval: z.string().nullable(),
  /** Connected, but without the pre-tool hook: no rule blocks or reminds until the agent is connected again. */
  needs_reconnect: z.boolean(),
  /** Set when its hook lines are due to be replaced by connecting again: what is wrong with them. */
  outdated: z.string().nullable(),
  /** Every agent can block a call. This is when a rule that does not block reaches its model. */
  reminds: z.enum(['before_call', 'after_call']),
  /** What else the user should know, such as how soon the agent deletes its transcripts. */
  notes: z.array(z.string()),
  last_event_at: timestamp.nullable(),
});
export type AgentStatus = z.output<typeof agentStatus>;

const fileChange = z.object({
  path: z.string(),
  action: z.enum(['create', 'update', 'delete']),
  /** Lines that start with "+", "-", " " or "@@". */
  diff: z.string(),
});
export type FileChange = z.output<typeof fileChange>;

export const CHANGE_VERBS: Record<FileChange['action'], string> = {
  create: 'Creates',
  update: 'Changes',
  delete: 'Deletes',
};

const connection = z.object({
  agent: agentName,
  /** The changes in one line, such as "Changes ~/.codex/config.toml". */
  summary: z.string(),
  /** Empty when there is nothing to do. */
  changes: z.array(fileChange),
  /** What the user still has to do or know. */
  notes: z.array(z.string()),
});
export type Connection = z.output<typeof connection>;

export const callerEnvironment = z
  .record(z.string(), z.string())
  .default({})
  .describe("The caller's variables that move an agent's files, since a tray app does not see a shell's");

const connectionInput = z.strictObject({
  agents: z.array(agentName).default([]).describe('Which agents (default: all that apply)'),
  dry_run: z.boolean().default(false).describe('Show what would change, and change nothing'),
  env: callerEnvironment,
});
const connectionOutput = z.object({
  dry_run: z.boolean(),
  agents: z.array(connection),
  /** When no agent was named: those that were left as they are, and why. */
  failures: z.array(z.object({ agent: agentName, message: z.string() })),
});

/** The variables that `env` carries. */
export const AGENT_HOME_VARIABLES = [
  ...Object.values(AGENT_PROFILES).flatMap((agent) => agent.homeVariables ?? []),
  ...MEMORY_TOOL_VARIABLES,
];

export const agentOperations = {
  agents: defineOperation({
    summary: 'List agents: found, connected, and their last event',
    access: 'read',
    callers: ['admin'],
    input: noInput,
    output: z.object({ agents: z.array(agentStatus) }),
    topics: ['agents', 'sessions'],
    cli: { command: ['agents'] },
  }),
  connect: defineOperation({
    summary: "Add Hypha to agents' settings",
    access: 'write',
    callers: ['admin'],
    input: connectionInput,
    output: connectionOutput,
    topics: ['agents'],
    cli: { command: ['connect'], positional: ['agents'] },
  }),
  disconnect: defineOperation({
    summary: 'Undo what connect added',
    access: 'write',
    callers: ['admin'],
    input: connectionInput,
    output: connectionOutput,
    topics: ['agents'],
    cli: { command: ['disconnect'], positional: ['agents'] },
  }),
};
