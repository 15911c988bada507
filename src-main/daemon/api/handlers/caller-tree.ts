import { findCheckout, realPath } from '../../projects/checkout.ts';
import { sessionRow } from '../../store/capture/sessions.ts';
import { type ProjectRow, projectById } from '../../store/projects/projects.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath } from './scope.ts';

/** The project's worktree that a call names, else that of the caller's session or folder, else the main one. */
export function callerTree(services: Services, caller: Caller, project: ProjectRow, named?: string): Tree {
  const { store, projects } = services;
  const namedFolder = named && !projectById(store.state, named) ? callerPath(services, caller, named) : undefined;
  const session = caller.sessionId ? sessionRow(store.grove(project.grove), caller.sessionId) : undefined;
  const folder = [namedFolder, session?.worktree, caller.cwd].find(
    (candidate) => candidate && projects.find(candidate)?.id === project.id,
  );
  return { projectId: project.id, worktree: (folder && findCheckout(realPath(folder))?.worktree) || project.root };
}
