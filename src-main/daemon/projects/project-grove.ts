import { HyphaError } from '../../../src-shared/errors.ts';
import { projectById } from '../store/projects/projects.ts';
import type { Grove, Store, Synchronous } from '../store/store.ts';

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
