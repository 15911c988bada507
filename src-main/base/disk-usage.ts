import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as letHooksRun } from 'node:timers/promises';
import { listFolder } from './files.ts';

// Measuring this many files keeps a hook waiting for a few milliseconds.
const FILES_PER_SLICE = 500;

/** Adds up the sizes of files, with hooks served in between. */
export interface Meter {
  bytesOf(...paths: string[]): Promise<number>;
  /** The folder may be a link to another disk. No other link is followed. */
  bytesIn(folder: string): Promise<number>;
}

/** Counts a file once, under whichever of its names it is given first. */
export function createMeter(): Meter {
  const seen = new Set<string>();
  const contentsOf = (folder: string): string[] => listFolder(folder).map((name) => join(folder, name));

  async function measure(waiting: string[]): Promise<number> {
    let bytes = 0;
    for (let path = waiting.pop(); path !== undefined; path = waiting.pop()) {
      const stats = lstatSync(path, { throwIfNoEntry: false, bigint: true });
      const identity = stats && (stats.isFile() && stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : path);
      if (!identity || seen.has(identity)) continue;
      seen.add(identity);
      if (stats.isDirectory()) for (const inner of contentsOf(path)) waiting.push(inner);
      else bytes += Number(stats.size);
      if (seen.size % FILES_PER_SLICE === 0) await letHooksRun();
    }
    return bytes;
  }

  return { bytesOf: (...paths) => measure(paths), bytesIn: (folder) => measure(contentsOf(folder)) };
}

export const folderBytes = (folder: string): Promise<number> => createMeter().bytesIn(folder);
