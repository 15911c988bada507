import { existsSync } from 'node:fs';
import { isAbsolute, join, normalize, posix, relative } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import { HIT_KINDS, type searchOperations } from '../../../../src-shared/operations/search.ts';
import { excerpt } from '../../memory/digest/excerpt.ts';
import { covers, type Target, turnsChanging } from '../../memory/search/file-history.ts';
import { periodOf } from '../../memory/search/query.ts';
import { realPath } from '../../projects/checkout.ts';
import { indexedPaths, sporePaths } from '../../store/memory/file-history.ts';
import { listSpores } from '../../store/memory/spores.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import { recallable } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, callerTree, oneProject, projectPaths, projectsIn, readGroves, scopedProject } from './scope.ts';

/** A path that leads into a project is named from its root, so that it matches in every worktree. */
function pathEnding(services: Services, caller: Caller, file: string): string {
  const isAnchored = isAbsolute(file) || /^(~|\.\.?)[\\/]/.test(file);
  const path = isAnchored ? callerPath(services, caller, file) : normalize(file);
  const project = isAnchored && services.projects.find(path);
  const inside = project && relative(services.projects.worktreeOf(path) ?? project.root, realPath(path));
  return (inside || path).replaceAll('\\', '/').replace(/^(\.{0,2}\/)+/, '');
}

export function searchHandlers(services: Services): Handlers<keyof typeof searchOperations> {
  return {
    search({ query, kind, agent, file, since, until, limit, offset, ...named }, caller) {
      if (query === undefined && !since && !until) {
        throw new HyphaError('invalid_input', 'Give a query to search for, or dates as "since" and "until".');
      }
      const scope = scopedProject(services, named, caller);
      const projects = projectsIn(services, scope);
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

type History = Output<'file_history'>;

// A file's history goes into a model's context. Each spore can be read whole by its id.
const MOST_SPORES = 10;
const LONGEST_SPORE = 600;

export function fileHistoryHandlers(services: Services): Handlers<'file_history'> {
  /** What the caller may mean, the likeliest first. A path that exists is not also taken for a name. */
  function targetsOf(file: string, project: ProjectRow, { worktree }: Tree, caller: Caller): Target[] {
    const place = callerPath(services, { ...caller, cwd: caller.cwd ?? worktree }, file);
    if (realPath(place) === worktree) return [{ path: '', fromRoot: true }];
    const paths = [...new Set(projectPaths(services, caller, project, file))];
    const targets = paths.map((path) => ({ path, fromRoot: true }));
    if (isAbsolute(file) || paths.some((path) => existsSync(join(worktree, path)))) return targets;
    return [...targets, { path: posix.normalize(file.replaceAll('\\', '/')).replace(/\/$/, ''), fromRoot: false }];
  }

  function sporesAbout(target: Target, project: ProjectRow, tree: Tree): History['spores'] {
    return readGroves(services, project, (grove) => {
      const files = sporePaths(grove, project.id).filter((path) => covers(target, path));
      if (files.length === 0) return [];
      return recallable(grove, tree, listSpores(grove, { project_id: project.id, status: 'active', files }, -1))
        .take(MOST_SPORES)
        .map(({ id, type, content, teammate, warning }) => ({
          id,
          type,
          content: excerpt(content, LONGEST_SPORE),
          teammate,
          warning,
        }))
        .toArray();
    }).flat();
  }

  function isInTree(target: Target, project: ProjectRow, tree: Tree): boolean {
    if (target.fromRoot) return existsSync(join(tree.worktree, target.path));
    const paths = readGroves(services, project, (grove) => indexedPaths(grove, project.id, target.path));
    return paths.flat().some((path) => covers(target, path));
  }

  return {
    file_history({ file, project: named, limit, offset }, caller) {
      const project = oneProject(services, named, caller);
      const tree = callerTree(services, caller, project, named);
      const end = offset + limit;
      const isClosed = (sessionId: string): boolean =>
        caller.role !== 'admin' && services.gate.whyNotOut({ sessionId }) === 'excluded';
      const targets = targetsOf(file, project, tree, caller);
      for (const target of targets) {
        const turns = readGroves(services, project, (grove) =>
          turnsChanging(grove, project.id, target, end + 1, isClosed),
        )
          .flat()
          .sort((a, b) => b.at.localeCompare(a.at));
        const spores = sporesAbout(target, project, tree);
        if (turns.length + spores.length > 0)
          return { turns: turns.slice(offset, end), spores, more: turns.length > end, notice: null };
      }
      const isKnown = targets.some((target) => isInTree(target, project, tree));
      const notice = isKnown ? null : `Hypha knows no such path in ${project.name}: "${file}".`;
      return { turns: [], spores: [], more: false, notice };
    },
  };
}
