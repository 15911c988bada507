import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { type Environment, userHome } from '../../base/paths.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Db } from '../store/db/database.ts';
import { listProjects, type ProjectRow, projectByAlias, projectByRoot } from '../store/projects/projects.ts';
import {
  ancestorsOf,
  type Checkout,
  findCheckout,
  foldersIn,
  identityOf,
  layoutOf,
  realPath,
  recordedWorktrees,
  superprojectOf,
} from './checkout.ts';
import { isForeign, isForeignHome, isFullPath, isWindowsPath, pathKey, syntaxOf } from './foreign-paths.ts';
import { createRecognition } from './recognition.ts';

/** Where a folder belongs. `root`, `remote` and `identity` are as they are now, which `known` may not have seen yet. */
export interface Location extends Pick<ProjectRow, 'root' | 'remote' | 'identity'> {
  known?: ProjectRow;
  /** The project that is still listed at `root`, though something else has taken its folder. */
  displaced?: ProjectRow;
  worktree: string;
  branch: string | null;
}

/** Takes a real path and a normalised remote, and changes nothing. */
type Locate = (folder: string, remote: string | null) => Location;

// Only a bound on memory: a folder that is forgotten is searched for again.
const REMEMBERED_FOLDERS = 2000;

export const projectName = (root: string): string =>
  syntaxOf(root)
    .basename(root)
    .replace(/(?<=.)\.git$/, '') || root;

/** Lists a project as gone when something else has taken its folder. */
export const vacatedRoot = (root: string, id: string): string => `${root}@${id.slice(0, 8)}`;

const only = <Item>(items: Item[]): Item | undefined => (items.length === 1 ? items[0] : undefined);

function within(known: ProjectRow, worktree: string): Location {
  return { known, root: known.root, remote: known.remote, identity: known.identity, worktree, branch: null };
}

export function createLocate(state: Db, env: Environment, recognition = createRecognition(env)): Locate {
  // One session in the home folder must not make every folder below it the same project.
  const tooBroad = new Set([userHome(env), tmpdir()].flatMap((folder) => [...ancestorsOf(realPath(folder))]));
  const { remoteOf, isReplaced, sharesHistory } = recognition;
  const searched = new RecentMap<string, { root?: string; worktree: string }>(REMEMBERED_FOLDERS);

  function listedAt(folder: string): Location | undefined {
    const own =
      isForeign(folder) && isWindowsPath(folder)
        ? listProjects(state).find(({ root }) => pathKey(root) === pathKey(folder))
        : projectByRoot(state, folder);
    if (own) return isReplaced(own) ? undefined : within(own, folder);
    const known = projectByAlias(state, folder, existsSync(folder));
    return known && within(known, folder);
  }

  function enclosing(folder: string): Location | undefined {
    for (const ancestor of ancestorsOf(folder)) {
      if (ancestor !== folder && (tooBroad.has(ancestor) || isForeignHome(ancestor))) break;
      const location = listedAt(ancestor);
      if (location) return location;
    }
    return undefined;
  }

  /** The project that was elsewhere before its folder moved. One that is still in its folder is another clone. */
  function movedHere({ root, identity, remote }: Location, checkout: Checkout | null): ProjectRow | undefined {
    const others = listProjects(state).filter((project) => project.root !== root);
    const hasLeft = (project: ProjectRow, to?: string): boolean => !existsSync(project.root) || isReplaced(project, to);
    // A plain folder may have become a repository since.
    const identities = [identity, identityOf(root)].filter(Boolean);
    const isCopy = (project: ProjectRow): boolean =>
      checkout !== null &&
      !(remote && project.remote) &&
      project.root !== vacatedRoot(root, project.id) &&
      !existsSync(project.root) &&
      sharesHistory(project, checkout);
    return (
      others.find((project) => identities.includes(project.identity) && hasLeft(project, root)) ??
      only(others.filter((project) => remote && project.remote === remote && hasLeft(project))) ??
      only(others.filter(isCopy))
    );
  }

  /** For a folder that no project is listed at, or none that is still there. */
  function unlisted(location: Location, checkout: Checkout | null): Location {
    return { ...location, known: movedHere(location, checkout), displaced: projectByRoot(state, location.root) };
  }

  function locateLive(folder: string): Location {
    const checkout = findCheckout(folder);
    if (!checkout) {
      const fresh = { root: folder, remote: null, identity: identityOf(folder), worktree: folder, branch: null };
      const listed = enclosing(folder);
      return listed?.root === folder ? { ...listed, identity: fresh.identity } : (listed ?? unlisted(fresh, null));
    }
    const { root, worktree, branch, commonDir } = checkout;
    const listed = listedAt(root);
    if (listed && (listed.root !== root || !existsSync(root))) return { ...listed, worktree, branch };
    const location = { root, remote: remoteOf(checkout), identity: identityOf(commonDir), worktree, branch };
    if (listed) return { ...location, known: listed.known };
    const parent = superprojectOf(checkout);
    if (!parent || tooBroad.has(parent.worktree)) return unlisted(location, checkout);
    // A submodule that is a project of its own stays one.
    const own = unlisted(location, checkout);
    return own.known?.identity && own.known.identity === own.identity ? own : locateLive(parent.worktree);
  }

  /** Asks the known repositories, and those beside the folder, whether it was one of their worktrees. */
  function byRecord(folder: string, projects: ProjectRow[]): Location | undefined {
    const key = `${projects.length}:${folder}`;
    const found = searched.get(key) ?? searchRecords(folder, projects);
    searched.set(key, found);
    return found.root ? { ...locate(found.root, null), worktree: found.worktree, branch: null } : undefined;
  }

  function searchRecords(folder: string, projects: ProjectRow[]): { root?: string; worktree: string } {
    const missing = [...ancestorsOf(folder)].filter((ancestor) => !existsSync(ancestor));
    const neighbours = foldersIn(dirname(missing.at(-1) ?? folder));
    for (const root of [...projects.map((project) => project.root).filter(Boolean), ...neighbours]) {
      const worktree = recordedWorktrees(root).find((recorded) => missing.includes(recorded));
      if (worktree) return { root, worktree };
    }
    return { worktree: folder };
  }

  /** The nearest repository or project above a folder that has gone. */
  function above(folder: string): Location | undefined {
    const listed = enclosing(folder);
    const checkout = findCheckout(folder);
    if (!checkout || tooBroad.has(checkout.worktree)) return listed;
    return listed && listed.worktree.length > checkout.worktree.length ? listed : locateLive(checkout.worktree);
  }

  function locateGone(folder: string, remote: string | null): Location {
    const layout = layoutOf(folder);
    const worktree = layout?.worktree ?? folder;
    const listed = listedAt(worktree);
    if (listed) return listed;
    if (layout?.root) return { ...locate(layout.root, remote), worktree, branch: null };

    const projects = listProjects(state);
    const recorded = isForeign(folder) ? undefined : byRecord(folder, projects);
    if (recorded) return recorded;
    const parent = layout ? undefined : above(folder);
    if (parent && (!remote || parent.remote === remote)) return parent;

    const clones = projects.filter((project) => remote && project.remote === remote);
    const namesakes = projects.filter((project) => project.name === layout?.name && !(remote && project.remote));
    const live = (project: ProjectRow): boolean => existsSync(project.root);
    const known = clones.find(live) ?? clones[0] ?? only(namesakes.filter((project) => !layoutOf(project.root)));
    return known ? within(known, worktree) : { root: worktree, remote, identity: null, worktree, branch: null };
  }

  function locate(folder: string, remote: string | null): Location {
    return !isForeign(folder) && existsSync(folder) ? locateLive(folder) : locateGone(folder, remote);
  }

  return locate;
}

/** The folder in which a session began, as the same place in this machine's project. Path rules go by it. */
export function folderHere(root: string, { cwd, worktree }: Record<'cwd' | 'worktree', string | null>): string | null {
  if (!isFullPath(root)) return null;
  const below = cwd && worktree && cwd.startsWith(worktree) ? cwd.slice(worktree.length).split(/[/\\]/) : [];
  return below.includes('..') ? root : syntaxOf(root).join(root, ...below);
}
