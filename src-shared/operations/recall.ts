import * as z from 'zod';
import { pinTally } from '../pins.ts';
import { defineOperation, pageOffset, projectScope, teammate, timestamp } from './define.ts';

export const INJECTION_KINDS = ['briefing', 'prompt', 'error'] as const;
export type InjectionKind = (typeof INJECTION_KINDS)[number];

export const recalledItem = z.object({
  spore_id: z.int().nullable(),
  session_id: z.string().nullable(),
  prompt_number: z.int().nullable(),
  text: z.string(),
  /** Why it was chosen, in plain words. */
  reason: z.string(),
});
export type RecalledItem = z.output<typeof recalledItem>;

const injection = z.object({
  id: z.int(),
  /** Hints are switched in the watcher's settings, and rules always hold, so neither is configured here. */
  kind: z.enum([...INJECTION_KINDS, 'hint', 'rule']),
  prompt_batch_id: z.int().nullable(),
  at: timestamp,
  items: z.array(recalledItem),
});
export type Injection = z.output<typeof injection>;

const injectionSetting = z.object({ enabled: z.boolean(), max_bytes: z.int() });
const injectionSettings = z.record(z.enum(INJECTION_KINDS), injectionSetting);

export const recallOperations = {
  briefing: defineOperation({
    summary: 'Preview what a new session in this project would be told',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ project: projectScope.project }),
    output: z.object({ text: z.string(), items: z.array(recalledItem), pins: pinTally, settings: injectionSettings }),
    topics: ['memory', 'sessions', 'settings'],
    cli: { command: ['briefing'] },
  }),
  read_pins: defineOperation({
    summary: "Read a project's pinned spores whole, in the briefing's order",
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({ project: projectScope.project, offset: pageOffset }),
    output: z.object({
      pins: z.array(
        z.object({ id: z.int(), content: z.string(), teammate, warning: z.string().nullable(), personal: z.boolean() }),
      ),
      next_offset: z.int().nullable(),
    }),
    topics: ['memory'],
    mcp: { description: 'Read all pinned spores: also those for which the briefing had no room.' },
  }),
  recall: defineOperation({
    summary: 'Show what a prompt would bring to a new session in this project, and why. It records nothing',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({
      prompt: z.string().describe('What you would type to an agent'),
      project: projectScope.project,
    }),
    output: z.object({
      notes: z.array(recalledItem),
      /** The block as the agent would get it. */
      text: z.string(),
      /** Why no prompt brings anything here, such as a pause, or why this one was matched by words only. */
      notice: z.string().nullable(),
    }),
    topics: ['memory', 'sessions', 'settings'],
    cli: { command: ['recall'], positional: ['prompt'] },
  }),
  injection_set: defineOperation({
    summary: "Set one kind of injection's switch or size budget for a project",
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      kind: z.enum(INJECTION_KINDS).describe('Which injection'),
      project: projectScope.project,
      enabled: z.boolean().optional().describe('Whether to inject it'),
      max_bytes: z.int().min(0).optional().describe('Its size budget'),
    }),
    output: injectionSettings,
    topics: ['settings'],
    cli: { command: ['injection'], positional: ['kind'] },
  }),
  injections: defineOperation({
    summary: 'List what was given back to a session, and why',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ session_id: z.string().min(1) }),
    output: z.object({ injections: z.array(injection) }),
    topics: ['sessions'],
  }),
  session_digest: defineOperation({
    summary: "Show a session's outcome, its files, and its agent's command to resume it",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ session_id: z.string().min(1) }),
    output: z.object({
      outcome: z.string().nullable(),
      files_changed: z.array(z.string()),
      files_read: z.array(z.string()),
      resume_command: z.string().nullable(),
    }),
    topics: ['sessions'],
  }),
  handoff: defineOperation({
    summary: 'Write what another agent needs to carry a session on',
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      session_id: z.string().min(1).optional().describe("Which session (default: this project's latest other one)"),
      project: projectScope.project,
    }),
    output: z.object({ session_id: z.string(), text: z.string(), resume_command: z.string().nullable() }),
    topics: ['sessions'],
    cli: { command: ['handoff'], positional: ['session_id'] },
    mcp: {
      description:
        'Carry on a session, by default the latest: its goal, plan, decisions, open tasks, commits, uncommitted files and last turns.',
    },
  }),
};
