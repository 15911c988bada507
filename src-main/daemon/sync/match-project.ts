import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Exported } from '../../../src-shared/export-format.ts';
import { DEFAULT_GROVE } from '../../../src-shared/operations/groves.ts';
import { normalizeRemote } from '../projects/checkout.ts';
import { UNPLACED } from '../projects/directory.ts';
import { isLeftOut } from '../store/capture/history.ts';
import { limitGrove, providersOfGrove } from '../store/projects/grove-limits.ts';
import {
  listProjects,
  type ProjectRow,
  projectByAlias,
  projectById,
  projectByRoot,
} from '../store/projects/projects.ts';
import type { ExchangeContext } from './context.ts';

/** Where an export's project belongs on this machine. Without `known`, it is not registered yet. */
export interface Match {
  known?: ProjectRow;
  root: string;
  remote: string | null;
}

type Limit = string[] | null;

/** Finds an export's project on this machine, by remote and then by path. Changes nothing. */
export function matchProject({ store: { state }, projects }: ExchangeContext, project: Exported<'project'>): Match {
  const { root } = project;
  const at = (known: ProjectRow): Match => ({ known, root: known.root, remote: known.remote });
  if (root === null) return { known: projectById(state, UNPLACED.id), root: UNPLACED.root, remote: null };
  const remote = project.remote && normalizeRemote(project.remote);
  const listed = projectByRoot(state, root) ?? projectByAlias(state, root, existsSync(root));
  const samePath: Match | undefined = existsSync(root)
    ? { ...projects.preview({ cwd: root }), known: projects.find(root) }
    : listed && at(listed);
  if (samePath && samePath.remote === remote) return samePath;

  const clones = listProjects(state).filter((each) => remote && each.remote === remote);
  const clone = clones.find((each) => existsSync(each.root)) ?? clones[0];
  if (clone) return at(clone);
  if (!samePath) return { root, remote };
  if (!remote || !samePath.remote || projectByAlias(state, root, true)) return samePath;
  // Another repository is at the project's path here, so it gets a root that does not exist and is listed as gone.
  return { root: `${root}@${hash('sha256', remote).slice(0, 8)}`, remote };
}

export function isProjectKeptOut({ store, projects }: ExchangeContext, { root }: Match): boolean {
  return projects.isExcluded(root || undefined) || isLeftOut(store.state, root);
}

export function keepsLimit({ store }: ExchangeContext, grove: string, limit: Limit): boolean {
  return limit === null || (providersOfGrove(store.state, grove)?.every((name) => limit.includes(name)) ?? false);
}

/** The grove that the rules name, else one named as it was. It allows no provider that either side forbids. */
function groveFor(context: ExchangeContext, root: string, { grove, providers }: Exported<'project'>): string {
  const { store } = context;
  const existing = store.groveNames();
  const ruled = context.projects.groveFor(root);
  const ours = existing.includes(ruled) ? providersOfGrove(store.state, ruled) : null;
  const limit = ours && providers ? ours.filter((name) => providers.includes(name)) : (ours ?? providers);
  const preferred = ruled === DEFAULT_GROVE ? grove : ruled;
  for (let attempt = 0; ; attempt++) {
    const name = attempt === 0 ? preferred : `${preferred.slice(0, 28)}-limited${attempt > 1 ? `-${attempt}` : ''}`;
    if (!existing.includes(name)) {
      store.state.transaction(() => {
        store.createGrove(name);
        limitGrove(store.state, name, limit);
      });
    }
    if (keepsLimit(context, name, limit)) return name;
  }
}

export function registerProject(
  context: ExchangeContext,
  { root, remote }: Match,
  project: Exported<'project'>,
): ProjectRow {
  const { projects } = context;
  if (root === UNPLACED.root) return projects.place(undefined).project;
  const grove = groveFor(context, root, project);
  return existsSync(root)
    ? projects.place(root, { grove }).project
    : projects.addGone({ root, name: project.name, grove, remote });
}
