import { type Stats, statSync } from 'node:fs';

/** What a transcript looks like from outside. While `signature` stays the same there is nothing new in it. */
export interface FileMark {
  signature: string;
  inode: string;
  bytes: number;
  modifiedMs: number;
  /** The file's ctime, which also changes with its permissions. */
  changedMs: number;
}

const JSON_FILE = /\.jsonl?$/;

/** Null when there is no such file. */
export function markOf(path: string): FileMark | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (!stats.isFile()) throw new Error('it is not a regular file');
  // A database's changes sit in its log for a long while. Merely reading one can make an empty log.
  const log = JSON_FILE.test(path) ? undefined : statSync(`${path}-wal`, { throwIfNoEntry: false });
  const parts: Stats[] = log?.size ? [stats, log] : [stats];
  return {
    // A program that rewrites a file can put its mtime back, but not its ctime.
    signature: [...parts.map(({ ino, size, mtimeMs }) => `${ino}:${size}:${mtimeMs}`), stats.ctimeMs].join('+'),
    inode: String(stats.ino),
    bytes: stats.size,
    changedMs: stats.ctimeMs,
    modifiedMs: Math.max(...parts.map((part) => part.mtimeMs)),
  };
}
