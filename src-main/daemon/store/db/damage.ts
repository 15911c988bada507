import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { errorCode, PRIVATE_FILE } from '../../../base/files.ts';
import { BUSY_TIMEOUT_MS, type Db } from './database.ts';

export class DamagedError extends HyphaError {
  constructor(file: string, finding: string) {
    super('unavailable', `${file} is damaged (${finding}). Restore a backup: see \`hypha alerts\`.`);
  }
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(errorCode(error) ?? '');
}

export const FAILED_CHECK = 'it fails the integrity check';

const markOf = (file: string): string => `${file}.damaged`;

export const isMarkedDamaged = (file: string): boolean => existsSync(markOf(file));

/** Damage that a query found deep in a file would not show at the next open. */
export function markDamaged(file: string): void {
  try {
    writeFileSync(markOf(file), '', { mode: PRIVATE_FILE });
  } catch {
    // The disk may be full too. The same query then finds the damage again.
  }
}

/** SQLite would take it for a new database and delete its log. It does so with one byte too, as `echo >` leaves. */
export function isEmptied(file: string): boolean {
  return (statSync(file, { throwIfNoEntry: false })?.size ?? Number.POSITIVE_INFINITY) <= 1;
}

/** What is wrong with a file that is about to be opened. Only one that has been marked is read in full. */
export function findDamage(file: string, heldData: () => boolean): string | null {
  if (isEmptied(file) && heldData()) return 'the file is empty';
  if (!isMarkedDamaged(file)) return null;
  const finding = existsSync(file) ? checkIntegrity(file) : null;
  if (finding === null) rmSync(markOf(file), { force: true });
  return finding;
}

export function checkIntegrity(file: string): string | null {
  const reader = new Sqlite(file, { readonly: true, timeout: BUSY_TIMEOUT_MS });
  try {
    return reader.pragma('integrity_check(1)', { simple: true }) === 'ok' ? null : FAILED_CHECK;
  } catch (error) {
    if (isDamage(error)) return errorMessage(error);
    throw error;
  } finally {
    reader.close();
  }
}

/** The last connection to close writes the log into the file, unless it is read-only. */
export function closeUnharmed(db: Db): void {
  let reader: Sqlite.Database | undefined;
  try {
    reader = new Sqlite(db.file, { readonly: true, timeout: BUSY_TIMEOUT_MS });
    reader.pragma('user_version');
  } catch {
    // It has taken its lock even so, and that is all it is for.
  }
  db.close();
  reader?.close();
}
