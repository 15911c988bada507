import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import atomic from 'write-file-atomic';
import { type Limit, overLimit } from '../../src-shared/limits.ts';
import { decodeText } from './text.ts';

export const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

export function ensureFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER });
}

/** Readers see the old content or the new, never a part. A symlink is followed, not replaced. */
export function writeFileAtomic(path: string, data: string | Buffer, mode: number = PRIVATE_FILE): void {
  ensureFolder(dirname(path));
  onceReleased(() => atomic.sync(path, data, { mode }));
}

// A scanner lets go of a file within a second or so. The thread is blocked meanwhile, so this is no longer.
const HELD_PATIENCE_MS = 3000;
const HELD_RETRY_MS = 25;

/** Windows renames and deletes nothing that another program has open, as a virus scanner has each new file. */
export function isHeld(error: unknown, platform: NodeJS.Platform = process.platform): boolean {
  return platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(errorCode(error) ?? '');
}

/** Repeats a step, for a short while, for as long as another program holds its file. */
export function onceReleased(step: () => void, platform: NodeJS.Platform = process.platform): void {
  for (let waited = 0; ; waited += HELD_RETRY_MS) {
    try {
      step();
      return;
    } catch (error) {
      if (!isHeld(error, platform) || waited >= HELD_PATIENCE_MS) throw error;
      blockFor(HELD_RETRY_MS);
    }
  }
}

/** Blocks this thread. */
export function blockFor(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Renames a file or a folder. */
export function movePath(from: string, to: string): void {
  onceReleased(() => renameSync(from, to));
}

/** Like `movePath`, for a folder that may be slow: it does not block this thread. */
export async function movePathAsync(from: string, to: string, waited: number = 0): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if (!isHeld(error) || waited >= HELD_PATIENCE_MS) throw error;
    await sleep(HELD_RETRY_MS);
    await movePathAsync(from, to, waited + HELD_RETRY_MS);
  }
}

/** Deletes a file, if it is there. */
export function removeFile(path: string): void {
  onceReleased(() => unlessMissing(() => unlinkSync(path)));
}

/** Deletes a folder with all that is in it, if it is there. */
export function removeFolder(path: string): void {
  onceReleased(() => rmSync(path, { recursive: true, force: true }));
}

/** Such as `ENOENT` or `SQLITE_BUSY`. */
export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

export function isMissing(error: unknown): boolean {
  return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR';
}

/** Null when there is no such file. Any other failure throws. */
export function unlessMissing<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
}

/** Null on any failure. Only for optional information, where a broken file is not worth reporting. */
export function orNothing<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** Opens a private file for reading and appending, making it and its folder if need be. */
export function appendTo<Result>(path: string, write: (descriptor: number) => Result): Result {
  const open = (): number => openSync(path, 'a+', PRIVATE_FILE);
  let descriptor = unlessMissing(open);
  if (descriptor === null) {
    ensureFolder(dirname(path));
    descriptor = open();
  }
  try {
    return write(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readTextIfExists(path: string): string | null {
  return unlessMissing(() => readFileSync(path, 'utf8'));
}

/** A whole file, unless it is over the limit. */
export function readWithin(limit: Limit, path: string): Buffer {
  if (statSync(path).size > limit.most) throw overLimit(limit, 'it');
  return readFileSync(path);
}

/** Fewer than `length` where the file ends first. */
export function readBytes(path: string, length: number, position: number = 0): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

/** Zero when there is no such file. */
export function fileBytes(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

/** For state files that Hypha can do without. Null when the file is missing or holds no JSON object. */
export function readJsonObject(path: string): Record<string, unknown> | null {
  try {
    const value: unknown = unlessMissing(() => JSON.parse(decodeText(readFileSync(path))));
    return typeof value === 'object' ? (value as Record<string, unknown> | null) : null;
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}
