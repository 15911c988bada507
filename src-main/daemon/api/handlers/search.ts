import { isAbsolute, normalize, relative } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { HIT_KINDS, type searchOperations } from '../../../../src-shared/operations/search.ts';
import { periodOf } from '../../memory/search/query.ts';
import { findCheckout, realPath } from '../../projects/checkout.ts';
import { listProjects } from '../../store/projects/projects.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerTree } from './caller-tree.ts';
import { callerPath, scopedProject } from './scope.ts';

/** A path that leads into a project is named from its root, so that it matches in every worktree. */
function pathEnding(services: Services, caller: Caller, file: string): string {
  const isAnchored = isAbsolute(file) || /^(~|\.\.?)[\\/]/.test(file);
  const path = isAnchored ? callerPath(services, caller, file) : normalize(file);
  const project = isAnchored && services.projects.find(path);
  const inside = project && relative(findCheckout(realPath(path))?.worktree ?? project.root, realPath(path));
  return (inside || path).replaceAll('\\', '/').replace(/^(\.{0,2}\/)+/, '');
}

export function searchHandlers(services: Services): Handlers<keyof typeof searchOperations> {
  return {
    search({ query, kind, agent, file, since, until, limit, offset, ...named }, caller) {
      if (query === undefined && !since && !until) {
        throw new HyphaError('invalid_input', 'Give a query to search for, or dates as "since" and "until".');
      }
      const scope = scopedProject(services, named, caller);
      const projects = listProjects(services.store.state).filter(
        ({ id, grove }) => !scope || (scope.id === undefined ? grove === scope.grove : id === scope.id),
      );
      const filter = {
        agent,
        file: file && pathEnding(services, caller, file),
        ...periodOf(since, until),
      };
      return services.memory.search({
        query: query ?? '',
        projects,
        treeOf: (project) => callerTree(services, caller, project, named.project),
        kinds: kind ? [kind] : HIT_KINDS,
        filter: Object.values(filter).some(Boolean) ? filter : undefined,
        limit,
        offset,
      });
    },
  };
}
