import { join } from 'node:path';
import { HyphaError } from '../../../src-shared/errors.ts';
import { MINUTE, toIso } from '../../base/clock.ts';
import type { TaskScope } from '../harness/context.ts';
import type { View } from '../harness/vault/view.ts';
import { type ProjectRow, projectById } from '../store/projects/projects.ts';
import type { Synchronous } from '../store/store.ts';
import type { Services } from './services.ts';

// A task that declares no gate still sees no session that is under way.
const DEFAULT_IDLE_MS = 5 * MINUTE;

export function taskOf({ task }: { task?: TaskScope }): TaskScope {
  if (!task) throw new HyphaError('forbidden', 'Only a run of a task may do that.');
  return task;
}

/** A run's one project. Neither its input nor an open grove takes it to another. */
export function taskProject({ store, gate }: Services, caller: { task?: TaskScope }): ProjectRow {
  const project = projectById(store.state, taskOf(caller).projectId);
  if (!project) throw new HyphaError('not_found', "This run's project has been deleted or merged.");
  if (gate.whyNotOut({ folder: project.root })) {
    throw new HyphaError('forbidden', `The user has excluded ${project.root} from Hypha.`);
  }
  return project;
}

/** Lends `work` the vault as the calling run may see it. */
export function withTaskView<Result>(
  services: Services,
  caller: { task?: TaskScope },
  work: (view: View) => Synchronous<Result>,
): Result {
  const { store, clock, gate } = services;
  const run = taskOf(caller);
  const { id, grove: name, root } = taskProject(services, caller);
  const settledBefore = run.settledBefore ?? toIso(clock.now() - DEFAULT_IDLE_MS);
  const isWithheld = (sessionId: string): boolean => gate.whyNotOut({ sessionId }) !== null;
  const isExcluded = (file: string): boolean => gate.whyNotOut({ folder: join(root, file) }) !== null;
  const isHidden = (file: string): boolean => gate.whyNotOut({ file }) !== null;
  return store.withGrove<Result>(name, (grove) =>
    work({ grove, run, projectId: id, settledBefore, isWithheld, isExcluded, isHidden }),
  );
}

/** A handler whose whole work is one step in the calling run's view. */
export function inTaskView<Input, Result>(
  services: Services,
  work: (view: View, input: Input) => Synchronous<Result>,
): (input: Input, caller: { task?: TaskScope }) => Result {
  return (input, caller) => withTaskView<Result>(services, caller, (view) => work(view, input));
}
