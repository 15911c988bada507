import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { findCheckout, realPath } from '../../projects/checkout.ts';
import type { SessionFolders } from '../../store/memory/digests.ts';

function isWithin(base: string, folder: string): boolean {
  const path = relative(base, folder);
  return path.split(sep)[0] !== '..' && !isAbsolute(path);
}

function folderFromRoot({ root, worktree }: SessionFolders, folder: string): string {
  const real = realPath(folder);
  const checkout = findCheckout(real);
  // The innermost folder that holds the file wins, because a worktree may lie inside the main folder.
  const [base] = [checkout?.root === root ? checkout.worktree : null, worktree, root]
    .filter((candidate): candidate is string => Boolean(candidate && isWithin(candidate, real)))
    .sort((a, b) => b.length - a.length);
  return base ? relative(base, real) : folder;
}

/** Gives a file one name in all of a project's worktrees: its path from the root. One outside stays absolute. */
export function pathNamer(folders: SessionFolders): (path: string) => string {
  const start = folders.cwd ?? folders.root;
  const named = new Map<string, string>();
  return (path) => {
    if (!isAbsolute(start)) return path;
    const file = resolve(start, path);
    const folder = named.get(dirname(file)) ?? folderFromRoot(folders, dirname(file));
    named.set(dirname(file), folder);
    return join(folder, basename(file)).replaceAll(sep, '/');
  };
}
