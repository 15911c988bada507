import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { userHome } from '../../../base/paths.ts';
import { ancestorsOf, findCheckout, realPath } from '../../projects/checkout.ts';
import { type ProjectRow, projectById } from '../../store/projects/projects.ts';
import { indexedWorktrees, worktreesOf } from '../../store/watcher/watches.ts';
import type { WatcherContext } from '../context.ts';
import type { Tree } from '../tick.ts';

/** The home folder, the temporary folder, and all above them. */
export function isTooBroad({ env }: WatcherContext, folder: string): boolean {
  return [userHome(env), tmpdir()].some((broad) => [...ancestorsOf(realPath(broad))].includes(folder));
}

const isBare = (root: string): boolean => ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(root, name)));

/** The main folder first, unless the repository is bare and has worktrees to show instead. */
export function treesOf({ store }: WatcherContext, { id, root, grove }: ProjectRow): Tree[] {
  // A merge brings along the canopy of another project's folders.
  const indexed = store.withGrove(grove, (db) => indexedWorktrees(db, id));
  const known = new Set([...worktreesOf(store.state, id), ...indexed]);
  const linked = [...known].filter((worktree) => worktree !== root);
  const worktrees = linked.length > 0 && isBare(root) ? linked : [root, ...linked];
  return worktrees.map((worktree) => ({ projectId: id, worktree }));
}

/** Ignored files can outlast a worktree, in a folder that is then a mere part of the repository around it. */
export function isRemoved(worktree: string): boolean {
  return !existsSync(worktree) || (findCheckout(worktree)?.worktree ?? worktree) !== worktree;
}

/** Why the tree cannot be watched now, even if it is armed. */
export function obstacleTo({ store, projects }: WatcherContext, { projectId, worktree }: Tree): string | null {
  const project = projectById(store.state, projectId);
  if (!project) return 'Its project has been merged or deleted.';
  if (worktree === project.root ? !existsSync(worktree) : isRemoved(worktree)) return 'Its folder is not there.';
  if (projects.isExcluded(worktree)) return 'It is excluded. `hypha projects include` lets it in.';
  return isBare(worktree) ? 'It is a bare repository, which has no files.' : null;
}
