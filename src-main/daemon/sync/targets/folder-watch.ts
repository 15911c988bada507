import { type FSWatcher, watch } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { orNothing } from '../../../base/files.ts';
import { WATCHES_TREES, watchTree } from '../../../base/watch-tree.ts';

/** Hears of changes in a grove's folder. A share or a system that gives no events leaves news to the next round. */
export interface FolderWatch {
  /**
   * Watches the folders that `look` names before it lists them, so that nothing falls between a listing and its
   * watch. They replace the earlier watches, which a folder that was unmounted or replaced has left deaf.
   */
  renew<Result>(look: (add: (folder: string) => void) => Promise<Result>): Promise<Result>;
  close(): void;
}

/** `onChange` is given the name, in `root`, of what changed or holds what did. */
export function watchFolder(root: string, onChange: (name?: string) => void): FolderWatch {
  const watchers = new Set<FSWatcher>();
  let isClosed = false;

  function start(folder: string): FSWatcher | null {
    const tell = (_event: string, name: string | null): void =>
      onChange(relative(root, join(folder, name ?? '')).split(sep)[0]);
    const tellOfAll = (): void => onChange();
    if (!WATCHES_TREES) return watch(folder, tell).on('error', tellOfAll);
    return folder === root ? watchTree(root, { onChange: tell, onOverflow: tellOfAll, onEnd: tellOfAll }) : null;
  }

  function add(folder: string): void {
    const watcher = isClosed ? null : orNothing(() => start(folder));
    if (watcher) watchers.add(watcher.unref());
  }

  function stop(some: FSWatcher[]): void {
    for (const watcher of some) {
      watcher.close();
      watchers.delete(watcher);
    }
  }

  return {
    async renew(look) {
      const earlier = [...watchers];
      try {
        return await look(add);
      } finally {
        stop(earlier);
      }
    },
    close() {
      isClosed = true;
      stop([...watchers]);
    },
  };
}
