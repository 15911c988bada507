import * as z from 'zod';
import { SEVERITIES } from '../alert-kinds.ts';
import { defineOperation, pageOffset, pageSize, rowId, timestamp } from './define.ts';

const alert = z.object({
  id: z.int(),
  kind: z.string(),
  severity: z.enum(SEVERITIES),
  message: z.string(),
  /** From 0 to 1. What was observed rather than inferred has 1. */
  confidence: z.number(),
  evidence: z.array(z.string()),
  suggested_action: z.string().nullable(),
  project_id: z.string().nullable(),
  session_id: z.string().nullable(),
  file_path: z.string().nullable(),
  count: z.int(),
  created_at: timestamp,
  updated_at: timestamp,
  acked_at: timestamp.nullable(),
  resolved_at: timestamp.nullable(),
});
export type Alert = z.output<typeof alert>;

export const alertOperations = {
  alerts: defineOperation({
    summary: 'List alerts, newest first',
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      limit: pageSize(50),
      offset: pageOffset,
      include_acked: z.boolean().default(false).describe('Include acknowledged and resolved alerts'),
    }),
    output: z.object({ alerts: z.array(alert), total: z.int() }),
    topics: ['alerts'],
    passive: true,
    cli: { command: ['alerts'] },
    mcp: {
      description:
        'List what is wrong with Hypha: its open alerts about this project and about itself, each with its evidence and a suggested action. Check here when memory seems to be missing.',
    },
  }),
  alerts_ack: defineOperation({
    summary: 'Acknowledge alerts',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ ids: z.array(rowId).min(1, 'name at least one alert').describe("The alerts' ids") }),
    output: z.object({ acked: z.int() }),
    topics: ['alerts'],
    cli: { command: ['alerts', 'ack'], positional: ['ids'] },
  }),
};
