import * as z from 'zod';
import { defineOperation, pageSize, projectScope, timestamp } from './define.ts';

export const INSIGHT_KINDS = [
  'co_change_prediction',
  'untouched_test_companion',
  'trust_drop',
  'tremor_hotspot',
  'graph_vs_disk_drift',
] as const;
export type InsightKind = (typeof INSIGHT_KINDS)[number];

/** The risk figures that come from a file's history. */
const record = z.object({
  /** From 0 to 1: the share of its commits and captured failures that were no defect, the recent ones counting most. */
  trust: z.number(),
  /** Fix commits and captured failures, of the last 180 days. */
  defects: z.int(),
  /** Commits in the last 7 days, and in the 28 before them. */
  recent_changes: z.int(),
  earlier_changes: z.int(),
  last_changed_at: timestamp.nullable(),
  /** Whether it is past the threshold of `trust_drop`, and of `tremor_hotspot`. */
  low_trust: z.boolean(),
  speeding_up: z.boolean(),
});
export type FileRecord = z.output<typeof record>;

const risk = z.object({
  kind: z.enum(INSIGHT_KINDS),
  message: z.string(),
  confidence: z.number(),
  evidence: z.array(z.string()),
  suggested_action: z.string(),
});
export type Risk = z.output<typeof risk>;

const hotSpot = record.extend({ path: z.string() });
export type HotSpot = z.output<typeof hotSpot>;

const worktree = z.string().min(1).optional().describe("A worktree's root (default: the caller's, else the main one)");

export const insightOperations = {
  file_risks: defineOperation({
    summary: 'Show what to mind when changing a file: its tests, what changes with it, and its record of fixes',
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      file: z.string().min(1).describe("The file, from the caller's folder or the project's root"),
      project: projectScope.project,
      worktree,
    }),
    output: record.extend({
      path: z.string(),
      tests: z.array(z.object({ path: z.string(), found_by: z.enum(['name', 'import']) })),
      /** `support` counts the commits that changed both, and `confidence` is their share of this file's commits. */
      changes_with: z.array(z.object({ path: z.string(), support: z.int(), confidence: z.number() })),
      /** What a change to this file alone would be told. */
      risks: z.array(risk),
    }),
    topics: ['code'],
    cli: { command: ['risks'], positional: ['file'] },
    mcp: {
      description:
        'Before changing a file, learn its risks: the tests that cover it, the files that usually change with it, and whether it keeps needing fixes or is changing faster and faster.',
    },
  }),
  hot_spots: defineOperation({
    summary: "List a project's files that change most and need most fixes, hottest first",
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({ project: projectScope.project, worktree, limit: pageSize(20) }),
    output: z.object({ hot_spots: z.array(hotSpot) }),
    topics: ['code'],
    cli: { command: ['hot-spots'] },
  }),
};
