import { HyphaError } from '../../../src-shared/errors.ts';
import { projectById } from '../store/projects/projects.ts';
import type { Grove, Store, Synchronous } from '../store/store.ts';

/** Ask again after each await: the project may have been moved, merged or deleted. */
function findGrove(store: Store, projectId: string): Grove | undefined {
  const project = projectById(store.state, projectId);
  return project && store.grove(project.grove);
}

export function groveOf(store: Store, projectId: string): Grove {
  const grove = findGrove(store, projectId);
  if (!grove) throw new HyphaError('not_found', 'That project has just been deleted or merged.');
  return grove;
}

/** Lends `work` the grove that a project is in now. Throws if the project has been deleted or merged. */
export function withProject<Result>(
  store: Store,
  projectId: string,
  work: (grove: Grove) => Synchronous<Result>,
): Result {
  const project = projectById(store.state, projectId);
  if (!project) throw new HyphaError('not_found', 'That project has just been deleted or merged.');
  return store.withGrove(project.grove, work);
}

/** Like `withProject`, but gives undefined for a project that has been deleted or merged. */
export function withProjectIfAny<Result>(
  store: Store,
  projectId: string,
  work: (grove: Grove) => Synchronous<Result>,
): Result | undefined {
  const project = projectById(store.state, projectId);
  return project && store.withGrove<Result>(project.grove, work);
}
