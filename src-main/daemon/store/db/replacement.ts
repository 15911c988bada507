import { closeSync, type FSWatcher, openSync, readSync, statSync, watch } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';

export class ReplacedError extends HyphaError {
  constructor(file: string) {
    super('unavailable', `${file} was deleted or replaced while Hypha had it open. See \`hypha alerts\`.`);
  }
}

/** SQLite goes on writing to a file that has lost its name, and all of that is gone at the next start. */
export interface OpenFile {
  /** Whether the path leads to another file, or to none. It costs one `stat`. */
  isReplaced(): boolean;
  /** Whether the file has been emptied, or a backup copied over it. It costs one `read`. */
  isOverwritten(): boolean;
  /** Call it after closing the database: closing any descriptor of a file drops the process's locks on it. */
  close(): void;
}

function identityOf(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}

/** The bytes that no commit changes: the format's name, the page size and the journal mode, in which backups differ. */
function readHeader(descriptor: number): Buffer {
  const header = Buffer.alloc(20);
  readSync(descriptor, header, { position: 0 });
  return header;
}

/** `onTouched` hears of changes to the file itself, which are rare: commits go to its log. */
export function trackOpenFile(file: string, onTouched: () => void): OpenFile {
  const opened = identityOf(file);
  const descriptor = openSync(file, 'r');
  const header = readHeader(descriptor);
  const watcher = watchIfSafe(file, onTouched);
  return {
    isReplaced: () => identityOf(file) !== opened,
    isOverwritten: () => !readHeader(descriptor).equals(header),
    close() {
      watcher?.close();
      closeSync(descriptor);
    },
  };
}

function watchIfSafe(file: string, onTouched: () => void): FSWatcher | null {
  // On macOS a watch opens the file, and closing it would drop SQLite's locks. Windows cannot delete an open file.
  if (process.platform !== 'linux') return null;
  try {
    return watch(file, { persistent: false }, onTouched).on('error', onTouched);
  } catch {
    // Out of watches. Each commit and each tick still looks.
    return null;
  }
}
