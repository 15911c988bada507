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

export const restoreReport = z.object({
  id: z.string(),
  /**
   * `pending` until Hypha has restarted. After `failed`, nothing has been changed. After `incomplete` the backup is in
   * place, but not all that came since could be replayed.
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
  not_restored: z.object({ sessions: z.int(), prompts: z.int(), spores: z.int(), runs: z.int() }),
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
  restore: defineOperation({
    summary: 'Go back to a backup, keeping what it replaces, and replay what was captured since',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ path: z.string().min(1).describe("A backup's folder, or its name in backups/") }),
    output: restoreReport,
    topics: ['backups'],
    cli: { command: ['restore'], positional: ['path'] },
  }),
};
