import { HyphaError } from '../../../../src-shared/errors.ts';
import { INSIGHT_KINDS } from '../../../../src-shared/operations/insights.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import { indexedAmong } from '../../store/watcher/insights.ts';
import { changeOf } from '../../store/watcher/recent-changes.ts';
import { companionsOf } from '../../watcher/insights/companions.ts';
import { eventsOf, hotSpots, partnersOf, recordOf } from '../../watcher/insights/file-record.ts';
import { risksOf } from '../../watcher/insights/risks.ts';
import { type View, viewOf } from '../../watcher/insights/view.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerTree } from './caller-tree.ts';
import { projectPaths } from './project-files.ts';
import { oneProject } from './scope.ts';

// The list goes into a model's context, and a shared module can have hundreds of tests.
const MOST_TESTS = 50;

export function insightHandlers(services: Services): Pick<Handlers, 'file_risks' | 'hot_spots'> {
  const { store, clock, projects } = services;

  function locate(
    input: { project?: string; worktree?: string },
    caller: Caller,
  ): { project: ProjectRow; view?: View } {
    const project = oneProject(services, input.project, caller);
    const tree = callerTree(services, caller, project, input.worktree ?? input.project);
    if (projects.isExcluded(tree.worktree)) return { project };
    return { project, view: viewOf({ clock, projects: projects }, store.grove(project.grove), tree) };
  }

  return {
    file_risks(input, caller) {
      const { project, view } = locate(input, caller);
      if (!view)
        throw new HyphaError('not_found', `${project.name} is not indexed here yet. See \`hypha watch status\`.`);
      const { db, tree, now } = view;
      const isKnown = (name: string): boolean =>
        indexedAmong(db, tree, [name]).length > 0 || !!changeOf(db, tree.id, name);
      const path = projectPaths(services, caller, project, input.file).find(isKnown);
      if (!path) throw new HyphaError('not_found', `"${input.file}" is not in the index of ${tree.worktree}.`);
      return {
        path,
        ...recordOf(eventsOf(view, path), now),
        tests: companionsOf(db, tree, path).slice(0, MOST_TESTS),
        changes_with: partnersOf(view, path),
        risks: risksOf(view, { path, changedToo: () => false }, INSIGHT_KINDS),
      };
    },
    hot_spots(input, caller) {
      const { view } = locate(input, caller);
      return { hot_spots: view ? hotSpots(view, input.limit) : [] };
    },
  };
}
