import { existsSync, type FSWatcher, lstatSync, watch } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { isMissing } from '../../../base/files.ts';
import { WATCHES_TREES, watchTree } from '../../../base/watch-tree.ts';
import { DATABASE_SIDE_FILE, SKIPPED_FOLDERS } from './scan.ts';

/** Watches on the folders of a history. On Linux each has its own, since a recursive one would hold one for every file. */
interface Watches {
  /** Reports whatever changes directly inside `folder`. Add a folder before those in it. Throws when the system refuses. */
  add(folder: string, onChange: (path: string) => void): void;
  /** Reports changes to one file, and to a database's side files, by watching its folder. */
  addFile(path: string, onChange: (path: string) => void): void;
  /** Reports `path`, which does not exist yet, each time a step towards it appears. */
  waitFor(path: string, onChange: (path: string) => void): void;
  /** Ends the watches on `path` and below it. */
  remove(path: string): void;
  close(): void;
}

export function createWatches(wholeTrees: boolean = WATCHES_TREES): Watches {
  const watchers = new Map<string, FSWatcher>();
  /** The folders whose changes a watch on a whole tree reports. */
  const covered = new Set<string>();

  function start(key: string, open: () => FSWatcher): void {
    // A folder that was replaced needs a new watch.
    const previous = watchers.get(key);
    try {
      watchers.set(key, open());
      previous?.close();
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }

  function watchNames(key: string, folder: string, onName: (name: string | null) => void): void {
    start(key, () => watch(folder, (_event, name) => onName(name)).on('error', () => onName(null)));
  }

  function addFolder(folder: string, onChange: (path: string) => void): void {
    watchNames(folder, folder, (name) => {
      // A folder's own removal is reported under its name.
      if (name === basename(folder) || !name) onChange(folder);
      if (name) onChange(join(folder, name));
    });
  }

  function addTree(folder: string, onChange: (path: string) => void): void {
    // A watch on a tree does not follow links.
    const isLink = lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink();
    const isCovered = covered.has(dirname(folder)) && !isLink;
    covered.add(folder);
    if (isCovered) return;
    const lookAgain = (): void => onChange(folder);
    function onName(_event: string, name: string): void {
      if (name === basename(folder)) lookAgain();
      if (!name.split(sep).some((each) => SKIPPED_FOLDERS.has(each))) onChange(join(folder, name));
    }
    start(folder, () => watchTree(folder, { onChange: onName, onOverflow: lookAgain, onEnd: lookAgain }));
  }

  function remove(path: string): void {
    if (!watchers.has(path) && !covered.has(path)) return;
    const isGone = (key: string): boolean => key === path || key.startsWith(join(path, '/'));
    for (const folder of covered) if (isGone(folder)) covered.delete(folder);
    for (const [key, watcher] of watchers) {
      if (!isGone(key)) continue;
      watcher.close();
      watchers.delete(key);
    }
  }

  return {
    add: wholeTrees ? addTree : addFolder,
    addFile(path, onChange) {
      watchNames(path, dirname(path), (name) => {
        if (!name) onChange(path);
        else if (name.replace(DATABASE_SIDE_FILE, '') === basename(path)) onChange(join(dirname(path), name));
      });
    },
    waitFor(path, onChange) {
      let step = path;
      while (!existsSync(dirname(step)) && dirname(step) !== step) step = dirname(step);
      watchNames(path, dirname(step), (name) => {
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
