import { existsSync, type FSWatcher, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isMissing } from '../../../base/files.ts';

/** Watches on single folders. A recursive watch would, on Linux, hold one for every file. */
export interface Watches {
  /** TranscriptAlerts whatever changes directly inside `folder`. Throws when the system refuses. */
  add(folder: string, onChange: (path: string) => void): void;
  /** TranscriptAlerts `path`, which does not exist yet, each time a step towards it appears. */
  waitFor(path: string, onChange: (path: string) => void): void;
  /** Ends the watches on `path` and below it. */
  remove(path: string): void;
  close(): void;
}

export function createWatches(): Watches {
  const watchers = new Map<string, FSWatcher>();

  function start(key: string, folder: string, onName: (name: string | null) => void): void {
    // A folder that was replaced needs a new watch.
    const previous = watchers.get(key);
    try {
      watchers.set(
        key,
        watch(folder, (_event, name) => onName(name)).on('error', () => onName(null)),
      );
      previous?.close();
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }

  function remove(path: string): void {
    if (!watchers.has(path)) return;
    for (const [key, watcher] of watchers) {
      if (key !== path && !key.startsWith(join(path, '/'))) continue;
      watcher.close();
      watchers.delete(key);
    }
  }

  return {
    add: (folder, onChange) =>
      start(folder, folder, (name) => {
        // A folder's own removal is reported under its name.
        if (name === basename(folder) || !name) onChange(folder);
        if (name) onChange(join(folder, name));
      }),
    waitFor(path, onChange) {
      let step = path;
      while (!existsSync(dirname(step)) && dirname(step) !== step) step = dirname(step);
      start(path, dirname(step), (name) => {
        if (!name || name === basename(step) || name === basename(dirname(step))) onChange(path);
      });
      if (existsSync(step)) onChange(path);
    },
    remove,
    close() {
      for (const watcher of watchers.values()) watcher.close();
      watchers.clear();
    },
  };
}
