import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MINUTE, toIso } from '../../../base/clock.ts';
import { userHome } from '../../../base/paths.ts';
import { ancestorsOf, findCheckout, realPath } from '../../projects/checkout.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { type ProjectRow, projectById } from '../../store/projects/projects.ts';
import {
  addTree,
  indexedWorktrees,
  optionsOf,
  saveOptions,
  treesCapturedSince,
  worktreesOf,
} from '../../store/watcher/watches.ts';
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
export function obstacleTo({ store, projects, gate }: WatcherContext, { projectId, worktree }: Tree): string | null {
  const project = projectById(store.state, projectId);
  if (!project) return 'Its project has been merged or deleted.';
  if (worktree === project.root ? !existsSync(worktree) : isRemoved(worktree)) return 'Its folder is not there.';
  if (worktree === project.root && projects.find(worktree)?.id !== projectId)
    return 'Another project is in its folder.';
  if (gate.whyNotIn({ folder: worktree })) return 'It is excluded. `hypha projects include` lets it in.';
  return isBare(worktree) ? 'It is a bare repository, which has no files.' : null;
}

/** Arms a project that has no choice on record, unless it is too broad and the user did not name that very folder. */
export function armUnlessChosen(context: WatcherContext, tree: Tree, named?: string): void {
  const { state } = context.store;
  const project = projectById(state, tree.projectId);
  if (!project) return;
  if (!optionsOf(state, project.id)) {
    if (named !== project.root && isTooBroad(context, project.root)) return;
    saveOptions(state, project.id, {});
    context.log.info('watcher.armed', { project_id: project.id });
  }
  addTree(state, tree);
}

/** Takes on the worktrees in which sessions are at work. */
export function armCaptured(context: WatcherContext): void {
  const { store, config, clock } = context;
  const { power, watcher } = config.current();
  const since = toIso(Math.max(0, clock.now() - power.sleep_after_minutes * MINUTE));
  for (const tree of eachGrove(context, (grove) => treesCapturedSince(grove, since)).flat()) {
    if (worktreesOf(store.state, tree.projectId).includes(tree.worktree)) continue;
    const wanted = watcher.automatic || optionsOf(store.state, tree.projectId);
    if (wanted && !obstacleTo(context, tree)) armUnlessChosen(context, tree);
  }
}
