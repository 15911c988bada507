import { existsSync, truncateSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { errorCode, PRIVATE_FILE } from '../base/files.ts';

// The lock is an open exclusive transaction on an empty database, so the OS frees it however the process ends.
// POSIX drops a process's locks when it closes any descriptor of the file. SQLite guards against that among its
// own connections, so nothing else may open a lock file that could be held.

/** Keep hold of it: a connection that is collected lets go of its lock. */
export interface InstanceLock {
  release(): void;
}

// Short, because a restart lasts until the successor's next try.
const RETRY_MS = 10;
// Outlasts another process's probe of the lock, even on a loaded machine.
export const LOCK_PATIENCE = 500;

/** Null when another instance still holds the lock after about `patience` ms, or `signal` ends the wait. */
export async function acquireLock(file: string, patience: number, signal?: AbortSignal): Promise<InstanceLock | null> {
  createIfMissing(file);
  for (let waited = 0; waited <= patience && !signal?.aborted; waited += RETRY_MS) {
    const lock = tryLock(file);
    if (lock) return lock;
    await delay(RETRY_MS);
  }
  return null;
}

/** Takes a shared lock for an instant. Probes do not exclude each other, and `acquireLock` outlasts them. */
export function isLockHeld(file: string): boolean {
  if (!existsSync(file)) return false;
  const database = new Database(file, { readonly: true, timeout: 0 });
  try {
    database.pragma('schema_version');
    return false;
  } catch (error) {
    if (errorCode(error) === 'SQLITE_BUSY') return true;
    if (errorCode(error) === 'SQLITE_NOTADB') return false;
    throw error;
  } finally {
    database.close();
  }
}

function createIfMissing(file: string): void {
  try {
    writeFileSync(file, '', { flag: 'wx', mode: PRIVATE_FILE });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
}

function tryLock(file: string): InstanceLock | null {
  // While SQLite waits it turns new readers away, so even a stream of probes cannot starve it.
  const database = new Database(file, { timeout: 2 });
  try {
    database.pragma('journal_mode = MEMORY');
    database.exec('BEGIN EXCLUSIVE');
    return { release: () => void database.close() };
  } catch (error) {
    database.close();
    // SQLite could read the file's stray content, so no process holds its lock.
    if (errorCode(error) === 'SQLITE_NOTADB') truncateSync(file);
    else if (errorCode(error) !== 'SQLITE_BUSY') throw error;
    return null;
  }
}
