import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import type { Exported } from '../../../src-shared/export-format.ts';
import { userHome } from '../../base/paths.ts';
import { normalizeRemote } from '../projects/checkout.ts';
import { UNPLACED } from '../projects/directory.ts';
import { isForeign, normalizePath } from '../projects/foreign-paths.ts';
import { findPersonalProject, PERSONAL } from '../projects/personal.ts';
import * as rows from '../store/projects/projects.ts';
import type { ExchangeContext } from './context.ts';

/** Where an export's project belongs on this machine. Without `known`, it is not registered yet. */
export interface Match {
  known?: rows.ProjectRow;
  root: string;
  remote: string | null;
}

const at = (known: rows.ProjectRow): Match => ({ known, root: known.root, remote: known.remote });
const differ = (ours?: string | null, theirs?: string | null): boolean => Boolean(ours && theirs && ours !== theirs);

function atPath({ store: { state }, projects }: ExchangeContext, root: string): Match | undefined {
  if (existsSync(root)) return { ...projects.preview({ cwd: root }), known: projects.find(root) };
  const listed = rows.projectByRoot(state, root) ?? rows.projectByAlias(state, root, false);
  return listed && at(listed);
}

/**
 * Whether sync may take a folder that Hypha has never listed for the project's. Outside the user's home it may be
 * someone else's checkout, so a repository waits for the clone in which the user works.
 */
function mayAdopt({ env, gate }: ExchangeContext, { root, known }: Match, exported: Exported<'project'>): boolean {
  const isRepository = Boolean(exported.remote ?? exported.first_commit);
  return (
    Boolean(known) || !isRepository || root.startsWith(userHome(env) + sep) || gate.whyNotIn({ folder: root }) !== null
  );
}

/**
 * Finds an export's project on this machine: by its remote, id or commits, and last by path. Changes nothing.
 * Sync names its `grove`, whose clones are preferred.
 */
export function matchProject(context: ExchangeContext, exported: Exported<'project'>, grove?: string): Match {
  const { projects, gate } = context;
  const { state } = context.store;
  if (exported.grove === PERSONAL.grove) return { ...at(PERSONAL), known: findPersonalProject(context.store) };
  if (exported.root === null) return { known: rows.projectById(state, UNPLACED.id), root: UNPLACED.root, remote: null };
  const root = isForeign(exported.root) ? normalizePath(exported.root) : exported.root;
  const remote = exported.remote && normalizeRemote(exported.remote);
  const samePath = atPath(context, root);
  if (remote && samePath?.remote === remote && (!grove || samePath.known?.grove === grove)) return samePath;

  const listed = rows.listProjects(state).filter(({ id }) => id !== UNPLACED.id);
  const listingsOf = (project: rows.ProjectRow) => [project, ...rows.projectsMergedInto(state, project.id)];
  const isCopy = (listing: { root: string }): boolean => projects.isCopyOf(exported, listing.root);
  const isStranger = (project?: rows.ProjectRow): boolean =>
    project !== undefined && differ(project.first_commit, exported.first_commit) && !isCopy(project);
  // Two machines may have given one id to different repositories: at one path, or cloned from one template.
  const sameId = listed.find((project) => {
    const listing = listingsOf(project).find(({ id }) => id === exported.project);
    if (!listing) return false;
    return differ(listing.remote, remote) ? isCopy(listing) : listing !== project || !isStranger(project);
  });
  const everyClone = listed.filter((project) => remote && listingsOf(project).some((each) => each.remote === remote));
  const inGrove = everyClone.filter((project) => project.grove === grove);
  const clones = inGrove.length > 0 ? inGrove : everyClone;
  const clone =
    // The export may be of any clone, so one that is excluded keeps it out.
    clones.find((each) => gate.whyNotIn({ folder: each.root })) ??
    clones.find((each) => each === sameId) ??
    clones.find((each) => existsSync(each.root)) ??
    clones[0];
  const known = clone ?? sameId;
  if (known) return at(known);

  const fitsPath =
    samePath &&
    !differ(samePath.remote, remote) &&
    !isStranger(samePath.known) &&
    (!grove || mayAdopt(context, samePath, exported));
  if (samePath && (fitsPath || rows.projectByAlias(state, root, true))) return samePath;
  const [copy, ...others] = listed.filter((project) => !(remote && project.remote) && isCopy(project));
  if (copy && others.length === 0) return at(copy);
  if (!samePath) return { root, remote };
  // What is at the project's path here is not its own, so it gets a root that does not exist and is listed as gone.
  const apart = `${root}@${hash('sha256', remote ?? exported.first_commit ?? '').slice(0, 8)}`;
  return { known: rows.projectByRoot(state, apart), root: apart, remote };
}
