import { MINUTE, toIso } from '../../../base/clock.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { projectById } from '../../store/projects/projects.ts';
import { addTree, optionsOf, saveOptions, treesCapturedSince, worktreesOf } from '../../store/watcher/watches.ts';
import type { WatcherContext } from '../context.ts';
import type { Tree } from '../tick.ts';
import { isTooBroad, obstacleTo } from './trees.ts';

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
