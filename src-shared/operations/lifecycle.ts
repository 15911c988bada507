import * as z from 'zod';
import { agentName } from '../agents.ts';
import { SEVERITIES } from '../alert-kinds.ts';
import { POWER_STATES } from '../power.ts';
import { defineOperation, noInput, timestamp } from './define.ts';

export interface Health {
  ok: true;
  pid: number;
  version: string;
  power_state: (typeof POWER_STATES)[number];
}

const status = z.object({
  pid: z.int(),
  version: z.string(),
  power_state: z.enum(POWER_STATES),
  host: z.enum(['desktop', 'headless']),
  home: z.string(),
  port: z.int(),
  started_at: timestamp,
  paused_since: timestamp.nullable(),
  last_capture: z.object({ agent: agentName, at: timestamp }).nullable(),
  /** Warnings and errors that are neither acknowledged nor resolved. */
  attention: z.object({ count: z.int(), severity: z.enum(SEVERITIES).nullable() }),
  capture: z.object({ waiting: z.int(), set_aside: z.int() }),
});
export type Status = z.output<typeof status>;

export const lifecycleOperations = {
  status: defineOperation({
    summary: 'Show the power state, the last capture and whether anything needs attention',
    access: 'read',
    callers: ['admin'],
    input: noInput,
    output: status,
    topics: ['status', 'alerts', 'sessions'],
    passive: true,
    cli: { command: ['status'] },
  }),
  open: defineOperation({
    summary: "Open Hypha's window, or sign a browser in to it with a one-time link",
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      browser: z.boolean().default(false).describe('Use a browser even when the tray app is running'),
    }),
    output: z.object({ url: z.string(), window_shown: z.boolean() }),
    topics: [],
    cli: { command: ['open'] },
  }),
  restart: defineOperation({
    summary: 'Restart Hypha as a new process',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ reason: z.string().max(500).optional().describe('Why, for the log') }),
    output: z.object({ previous_pid: z.int() }),
    topics: [],
    cli: { command: ['restart'] },
  }),
  confirm: defineOperation({
    summary: 'After state.db was lost, let capture, import and providers go on without its record of what was kept out',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      paused: z.boolean().default(false).describe('Capture was paused: keep out all since the last stored event'),
    }),
    output: z.object({ confirmed: z.boolean(), paused_since: timestamp.nullable() }),
    topics: ['status', 'alerts'],
    cli: { command: ['confirm'] },
  }),
  stop: defineOperation({
    summary: 'Stop Hypha. Hooks go on writing to the spool',
    access: 'write',
    callers: ['admin'],
    input: noInput,
    output: z.object({ pid: z.int() }),
    topics: [],
    cli: { command: ['stop'] },
  }),
};
