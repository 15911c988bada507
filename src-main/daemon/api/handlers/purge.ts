import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { purgeOperations } from '../../../../src-shared/operations/purge.ts';
import { installedCopies } from '../../harness/skills/copies.ts';
import { describeString } from '../../privacy/purged-strings.ts';
import { realPath } from '../../projects/checkout.ts';
import { listPurgedStrings } from '../../store/privacy/purges.ts';
import {
  aliasesOf,
  formerIdsOf,
  isDeleted,
  isProjectDeleted,
  listProjects,
  type ProjectRow,
  projectById,
  routedSessions,
  routeOf,
} from '../../store/projects/projects.ts';
import { projectsInBackups } from '../../upkeep/purge/former-projects.ts';
import { type PurgeTarget, sweepBackups } from '../../upkeep/purge/steps.ts';
import { filesLeftAlone, surveyHome } from '../../upkeep/purge/survey.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, namedProject } from './scope.ts';

const NOTHING: PurgeTarget = { sessions: [], projects: [], roots: [], spared: [], strings: [] };

export function purgeHandlers(services: Services): Handlers<keyof typeof purgeOperations> {
  const { paths, store, harness, upkeep, projects } = services;

  /** With what backups hold of it under other ids: from before a merge, or before it was deleted. */
  function projectTarget(idOrPath: string, caller: Caller): PurgeTarget {
    const { state } = store;
    const folder = realPath(callerPath(services, caller, idOrPath));
    const former = projectsInBackups(paths).filter(({ id }) => !projectById(state, id));
    const deleted = former.find(({ id, root }) => isProjectDeleted(state, id) && (id === idOrPath || root === folder));
    const current = projects.find(folder);
    // The folder of a deleted project must not stand for a living project above it.
    const project = deleted && current?.root !== deleted.root ? deleted : namedProject(services, idOrPath, caller);
    const foldersOf = ({ id, root }: ProjectRow): string[] => [root, ...aliasesOf(state, id)].filter(Boolean);
    const others = listProjects(state).filter(({ id }) => id !== project.id);
    const taken = [paths.home, ...others.map(({ root }) => root)];
    const merged = formerIdsOf(state, project.id);
    // Another project may have begun where this one once was.
    const folders = [project, ...former.filter(({ id }) => merged.includes(id))].flatMap(foldersOf);
    const roots = [...new Set(folders)].filter((root) => root === project.root || !taken.includes(root));
    const isInside = (other: string): boolean => roots.some((root) => `${other}${sep}`.startsWith(root + sep));
    const earlier = former.filter(({ root }) => roots.includes(root)).map(({ id }) => id);
    return {
      ...NOTHING,
      roots,
      spared: [...taken, ...others.flatMap(foldersOf).filter((other) => !roots.includes(other))].filter(isInside),
      projects: [...new Set([project.id, ...merged, ...earlier])],
      sessions: routedSessions(state, project.id),
    };
  }

  function sessionsTarget(ids: string[]): PurgeTarget {
    const unknown = ids.find((id) => !routeOf(store.state, id) && !isDeleted(store.state, id));
    if (unknown) throw new HyphaError('not_found', `There is no session with id "${unknown}". Nothing was purged.`);
    return { ...NOTHING, sessions: [...new Set(ids)] };
  }

  function targetOf({ project, session, string }: ParsedInput<'purge'>, caller: Caller): PurgeTarget {
    if ([project, session, string].filter(Boolean).length === 1) {
      if (project) return projectTarget(project, caller);
      if (session) return sessionsTarget(session);
      if (string) return { ...NOTHING, strings: describeString(string, listPurgedStrings(store.state)) };
    }
    throw new HyphaError('invalid_input', 'Name one thing to purge: --project, --session, --string or --stdin.');
  }

  return {
    async purge(input, caller) {
      const { dry_run } = input;
      const target = targetOf(input, caller);
      const { unreadable, ...survey } = await surveyHome(services, target);
      const installed = installedCopies(paths);
      const { backups, unreached } = await services.upkeep.backups.inTurn(() =>
        dry_run ? sweepBackups(services, target, true) : upkeep.changes.purge(target),
      );
      if (dry_run) unreached.push(...unreadable);
      else harness.skills.refresh();
      const stillOurs = installedCopies(paths);
      const edited = installed.filter((path) => !stillOurs.includes(path) && existsSync(path));
      unreached.push(
        ...edited.map((path) => ({ path, reason: 'You have edited this copy of a skill, so it is yours to delete.' })),
        ...(await filesLeftAlone(services, target, dry_run ? [] : stillOurs)),
      );
      return { dry_run, project: target.roots[0] ?? null, ...survey, backups, unreached };
    },
  };
}
