import { existsSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type FSWatcher, watch } from 'chokidar';
import { ensureFolder } from '../files.ts';

// Longer than the 50 ms in which chokidar folds changes together, so the last write is read.
const SETTLE_MS = 100;
// An editor may empty or remove the file before it writes, which must not reset the settings.
const EMPTY_SETTLE_MS = 1000;

/**
 * Calls `onSaved` once a save has settled. It watches folders, not the file, because a save by
 * rename replaces the file; and for a link, the folder of every file along the way.
 */
export function watchSaves(
  file: string,
  onSaved: () => void,
  onError: (error: unknown) => void,
): { close: () => Promise<void> } {
  let watched: string[] = [];
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;

  function follow(): void {
    const chain = linkChain(file);
    if (isDeepStrictEqual(chain, watched)) return;
    watched = chain;
    watcher?.close().catch(onError);
    const folders = [...new Set(chain.map(dirname))];
    const wanted = new Set([...chain, ...folders]);
    watcher = watch(folders, {
      depth: 0,
      followSymlinks: false,
      ignoreInitial: true,
      ignored: (path: string): boolean => !wanted.has(resolve(path)),
    })
      .on('all', settle)
      // The file may have been saved while the watch was starting.
      .on('ready', settle)
      .on('error', onError);
  }

  function settle(): void {
    after(SETTLE_MS, (): void => (isEmpty(file) ? after(EMPTY_SETTLE_MS, saved) : saved()));
  }

  function saved(): void {
    follow();
    onSaved();
  }

  function after(ms: number, action: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }

  ensureFolder(dirname(file));
  follow();
  return {
    async close(): Promise<void> {
      clearTimeout(timer);
      await watcher?.close();
    },
  };
}

/** The path, then each path that it links to, whether or not the last one exists. */
export function linkChain(path: string, chain: string[] = []): string[] {
  try {
    const folder = realpathSync(dirname(path));
    const real = join(folder, basename(path));
    if (chain.includes(real)) return chain;
    chain.push(real);
    return linkChain(resolve(folder, readlinkSync(real)), chain);
  } catch {
    // Not a link, or nothing there: the chain ends. Reading the file reports any real fault.
    return chain;
  }
}

function isEmpty(file: string): boolean {
  return !existsSync(file) || statSync(file, { throwIfNoEntry: false })?.size === 0;
}
