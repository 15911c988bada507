import { existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Watch, watchOperations } from '../../../../src-shared/operations/watch.ts';
import { realPath } from '../../projects/checkout.ts';
import { UNPLACED } from '../../projects/directory.ts';
import { listProjects, projectByAnyId } from '../../store/projects/projects.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, namedProject, scopedProject } from './scope.ts';

const isInside = (path: string): boolean => path.split(sep)[0] !== '..' && !isAbsolute(path);

export function watchHandlers(services: Services): Handlers<keyof typeof watchOperations> {
  const { store, code, projects } = services;
  const { watcher } = code;

  const statusOf = (projectId: string): { watches: Watch[] } => ({
    watches: watcher.status(namedProject(services, projectId, { role: 'admin' })),
  });

  /** The folder that a call is about: a project's main one, or the one that holds the path. */
  function folderOf(idOrPath: string | undefined, caller: Caller): string {
    const named = idOrPath ?? caller.cwd;
    if (!named) throw new HyphaError('invalid_input', 'Say which project: give its id or its path as "project".');
    if (named === UNPLACED.id) throw new HyphaError('invalid_input', `"${UNPLACED.name}" has no folder to watch.`);
    const path = projectByAnyId(store.state, named)?.root ?? realPath(callerPath(services, caller, named));
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? dirname(path) : path;
  }

  function knownTree(idOrPath: string | undefined, caller: Caller): Tree {
    const folder = folderOf(idOrPath, caller);
    const { id, root } = namedProject(services, folder, caller);
    return { projectId: id, worktree: projects.worktreeOf(folder) ?? root };
  }

  /** From the worktree's root, with forward slashes. The root itself is the empty path. */
  function chosenPath(given: string, worktree: string, caller: Caller): string {
    const fromCaller = caller.cwd && isInside(relative(worktree, realPath(caller.cwd)));
    const absolute = realPath(callerPath(services, fromCaller ? caller : { ...caller, cwd: worktree }, given));
    const path = relative(worktree, absolute);
    if (!isInside(path)) throw new HyphaError('invalid_input', `${absolute} is outside the project at ${worktree}.`);
    if (!existsSync(absolute)) throw new HyphaError('not_found', `There is no folder or file at ${absolute}.`);
    return path.replaceAll(sep, '/');
  }

  return {
    async watch_start({ project, paths: given, ...options }, caller) {
      // With no project named, the first path says which is meant.
      const folder = folderOf(project ?? given[0], caller);
      if (!existsSync(folder)) throw new HyphaError('not_found', `There is no project, folder or file at ${folder}.`);
      const { root, excluded } = projects.preview({ cwd: folder });
      if (excluded) throw new HyphaError('conflict', `${folder} is excluded. \`hypha projects include\` lets it in.`);
      const worktree = projects.worktreeOf(folder) ?? root;
      const paths = [...new Set(given.map((path) => chosenPath(path, worktree, caller)))];
      const projectId = projects.place(folder).project.id;
      await watcher.arm({ projectId, worktree }, { ...options, paths: paths.includes('') ? [] : paths });
      return statusOf(projectId);
    },
    async watch_stop({ project }, caller) {
      const { projectId } = knownTree(project, caller);
      await watcher.stop(projectId);
      return statusOf(projectId);
    },
    watch_status(scope, caller) {
      const id = scopedProject(services, scope, caller)?.id;
      if (id) return statusOf(id);
      return {
        watches: listProjects(store.state)
          .filter(({ id }) => id !== UNPLACED.id)
          .flatMap(watcher.status),
      };
    },
    async watch_tick({ project, max_files }, caller) {
      const tree = knownTree(project, caller);
      return { worktree: tree.worktree, ...(await watcher.tick(tree, max_files)) };
    },
  };
}
