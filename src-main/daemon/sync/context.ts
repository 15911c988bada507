import { HyphaError } from '../../../src-shared/errors.ts';
import type { Guarded } from '../privacy/privacy.ts';
import type { Runtime } from '../runtime/context.ts';
import { listEntries } from '../store/db/journal.ts';
import { type ProjectRow, projectById } from '../store/projects/projects.ts';

export interface ExchangeContext extends Runtime, Guarded {}

/** The project as it is now. Throws while its rows may be in two places. */
export function settledProject({ store }: ExchangeContext, id: string): ProjectRow {
  const project = projectById(store.state, id);
  const changing = listEntries(store.state).some((entry) => entry.project_id === id || entry.target === id);
  if (project && !changing) return project;
  throw new HyphaError(
    'conflict',
    `${project?.name ?? 'A project'} is being moved, merged or deleted. Try again after.`,
  );
}
