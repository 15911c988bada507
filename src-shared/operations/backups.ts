import * as z from 'zod';
import { defineOperation, noInput, timestamp } from './define.ts';

export const BACKUP_KINDS = [
  'daily',
  'manual',
  'before-update',
  'before-migration',
  'before-restore',
  'other',
] as const;
export type BackupKind = (typeof BACKUP_KINDS)[number];

/** A grove that was damaged when a backup was made, which holds its last good copy instead. */
export const damagedGrove = z.object({ name: z.string(), as_of: timestamp });

const backup = z.object({
  path: z.string(),
  /** The backup holds all that was stored before this moment. */
  created_at: timestamp,
  kind: z.enum(BACKUP_KINDS),
  /** Its databases passed SQLite's integrity check when it was made. */
  verified: z.boolean(),
  /** It holds state.db and every grove, so it can be restored. */
  complete: z.boolean(),
  damaged_groves: z.array(damagedGrove),
  bytes: z.int(),
});
export type Backup = z.output<typeof backup>;

const counts = z.object({ sessions: z.int(), prompts: z.int(), spores: z.int(), runs: z.int() });
export const NO_COUNTS = { sessions: 0, prompts: 0, spores: 0, runs: 0 };

const restorePreview = z.object({
  /** The backup takes the place of the present data. Otherwise that stays, and gains what only the backup holds. */
  replaces_data: z.boolean(),
  /** Each way in which what is captured, or where it may be sent, changes or differs from the backup. */
  capture_changes: z.array(z.string()),
});
export type RestorePreview = z.output<typeof restorePreview>;

const restoreInput = z.strictObject({
  path: z.string().min(1).describe("A backup's folder, or its name in backups/"),
  wholly: z.boolean().default(false).describe('Go back wholly: undo the spores, edits and imports made since'),
});

export const restoreReport = z.object({
  id: z.string(),
  /**
   * `pending` until Hypha has restarted. After `failed`, nothing has been changed. After `incomplete` the backup is in
   * place, but not all that came since could be replayed or merged.
   */
  status: z.enum(['pending', 'restored', 'incomplete', 'failed']),
  path: z.string(),
  requested_at: timestamp,
  error: z.string().nullable(),
  /** The entry of backups/ that holds what was replaced, if there was anything. */
  kept: z.string().nullable(),
  /** How many sessions there are now, and how many of them are newer than the backup. */
  sessions: z.int(),
  sessions_replayed: z.int(),
  /** What was there before the restore, and is now only in `kept`. */
  not_restored: counts,
  // The defaults are true of a restore that 0.1.0 began or reported.
  wholly: z.boolean().default(true),
  replaces_data: restorePreview.shape.replaces_data.default(true),
  capture_changes: restorePreview.shape.capture_changes.default([]),
  /** What the home lacked before the restore, and has now. */
  came_back: counts.default(NO_COUNTS),
  /** What the backup lacks, and the home still has. An edited spore counts. */
  kept_since: counts.default(NO_COUNTS),
  notes: z.array(z.string()),
});
export type RestoreReport = z.output<typeof restoreReport>;

export const backupOperations = {
  backup: defineOperation({
    summary: 'Back up the databases, attachments, settings and tasks now',
    access: 'write',
    callers: ['admin'],
    input: noInput,
    output: backup,
    topics: ['backups'],
    cli: { command: ['backup'] },
  }),
  backups: defineOperation({
    summary: 'List the backups, newest first',
    access: 'read',
    callers: ['admin'],
    input: noInput,
    output: z.object({ folder: z.string(), backups: z.array(backup), last_restore: restoreReport.nullable() }),
    topics: ['backups'],
    cli: { command: ['backups'] },
  }),
  restore_preview: defineOperation({
    summary: 'Say what restoring a backup would do to your data and to what is captured',
    access: 'read',
    callers: ['admin'],
    input: restoreInput,
    output: restorePreview,
    topics: ['backups'],
  }),
  restore: defineOperation({
    summary: 'Bring back what a backup holds, and keep what was added since',
    access: 'write',
    callers: ['admin'],
    input: restoreInput,
    output: restoreReport,
    topics: ['backups'],
    cli: { command: ['restore'], positional: ['path'] },
  }),
};
