import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { errorCode } from '../../../base/files.ts';
import { quoted } from '../../../base/shell-quote.ts';
import { firstDamage, formatVersion, inspect, tryWriteLock } from '../../store/capture/inspect.ts';
import { isDamage } from '../../store/db/damage.ts';
import type { Finding } from '../examination.ts';
import { sqlCommand } from './evidence.ts';
import { describeMode, permits } from './hook-files.ts';

// Checking every page of a larger file would hold up hooks. Its damage shows when the session's own rows are read.
const LARGEST_CHECKED_BYTES = 32_000_000;
// One wait can fall on a long commit of the daemon's own.
const LOCK_ATTEMPTS = 3;

export function damaged(file: string, complaint: string): Finding {
  return {
    status: 'fail',
    cause: 'database_damaged',
    summary: 'A database is damaged.',
    evidence: [file, complaint],
    command: sqlCommand(file, 'PRAGMA quick_check'),
    fix: 'Restore a backup, in Settings or with `hypha restore PATH`. Buffers and `hypha import` bring back the sessions since.',
  };
}

function readOnly(paths: string[]): Finding {
  const words = paths.map(quoted).join(' ');
  return {
    status: 'fail',
    cause: 'database_read_only',
    summary: 'A database cannot be written.',
    evidence: paths.map(describeMode),
    command: `ls -ld ${words}`,
    fix: `Run \`chmod u+rw ${words}\`, then \`hypha restart\`. Events wait on disk until then.`,
  };
}

function locked(file: string, complaint: string): Finding {
  return {
    status: 'fail',
    cause: 'database_locked',
    summary: 'Another program holds the write lock of a database.',
    evidence: [file, complaint],
    command: `sqlite3 ${quoted(file)} 'BEGIN IMMEDIATE; ROLLBACK'`,
    fix: `Close that program; \`lsof ${quoted(file)}\` names it. Events wait on disk, and are then stored.`,
  };
}

function contentTrouble(file: string, knownVersion: number): Finding | null {
  const version = inspect(file, formatVersion) ?? 0;
  if (version > knownVersion) {
    return {
      status: 'fail',
      cause: 'database_too_new',
      summary: 'A database was written by a newer Hypha.',
      evidence: [`${file} has format ${version}; this Hypha reads up to ${knownVersion}`],
      command: sqlCommand(file, 'PRAGMA user_version'),
      fix: 'Update Hypha.',
    };
  }
  const complaint = statSync(file).size <= LARGEST_CHECKED_BYTES && inspect(file, firstDamage);
  return complaint ? damaged(file, complaint) : null;
}

/** Why a database cannot take rows. Null when it can, or is yet to be made. */
export function databaseTrouble(file: string, knownVersion: number): Finding | null {
  if (!existsSync(file)) return null;
  const closed = [dirname(file), file, `${file}-wal`].filter(
    (path) => existsSync(path) && !permits(path, 'read', 'write'),
  );
  if (closed.length > 0) return readOnly(closed);
  for (let attempt = 1; ; attempt++) {
    try {
      tryWriteLock(file);
      return contentTrouble(file, knownVersion);
    } catch (error) {
      if (isDamage(error)) return damaged(file, errorMessage(error));
      if (!errorCode(error)?.startsWith('SQLITE_BUSY')) throw error;
      if (attempt === LOCK_ATTEMPTS) return locked(file, errorMessage(error));
    }
  }
}
