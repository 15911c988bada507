import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { type Environment, userHome } from '../../base/paths.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Db } from '../store/db/database.ts';
import { listProjects, type ProjectRow, projectByAlias, projectByRoot } from '../store/projects/projects.ts';
import {
  ancestorsOf,
  createRemoteReader,
  findCheckout,
  foldersIn,
  identityOf,
  layoutOf,
  realPath,
  recordedWorktrees,
} from './checkout.ts';

/** Where a folder belongs. `root`, `remote` and `identity` are as they are now, which `known` may not have seen yet. */
export interface Location extends Pick<ProjectRow, 'root' | 'remote' | 'identity'> {
  known?: ProjectRow;
  worktree: string;
  branch: string | null;
}

/** Takes a real path and a normalised remote, and changes nothing. */
type Locate = (folder: string, remote: string | null) => Location;

// Only a bound on memory: a folder that is forgotten is searched for again.
const REMEMBERED_FOLDERS = 2000;

export const projectName = (root: string): string => basename(root).replace(/(?<=.)\.git$/, '') || root;

const only = <Item>(items: Item[]): Item | undefined => (items.length === 1 ? items[0] : undefined);

function within(known: ProjectRow, worktree: string): Location {
  return { known, root: known.root, remote: known.remote, identity: known.identity, worktree, branch: null };
}

export function createLocate(state: Db, env: Environment): Locate {
  // One session in the home folder must not make every folder below it the same project.
  const tooBroad = new Set([userHome(env), tmpdir()].flatMap((folder) => [...ancestorsOf(realPath(folder))]));
  const remoteOf = createRemoteReader();
  const searched = new RecentMap<string, { root?: string; worktree: string }>(REMEMBERED_FOLDERS);

  function listedAt(folder: string): Location | undefined {
    const known = projectByRoot(state, folder) ?? projectByAlias(state, folder, existsSync(folder));
    return known && within(known, folder);
  }

  function enclosing(folder: string): Location | undefined {
    for (const ancestor of ancestorsOf(folder)) {
      if (ancestor !== folder && tooBroad.has(ancestor)) break;
      const location = listedAt(ancestor);
      if (location) return location;
    }
    return undefined;
  }

  /** The project that was here before its folder moved. One whose folder is still there is another clone. */
  function movedHere(identity: string | null, remote: string | null): ProjectRow | undefined {
    const gone = listProjects(state).filter(
      (project) =>
        ((identity && project.identity === identity) || (remote && project.remote === remote)) &&
        !existsSync(project.root),
    );
    return gone.find((project) => identity && project.identity === identity) ?? only(gone);
  }

  function locateLive(folder: string): Location {
    const checkout = findCheckout(folder);
    if (!checkout) {
      const identity = identityOf(folder);
      const fresh = { root: folder, remote: null, identity, worktree: folder, branch: null };
      return enclosing(folder) ?? { ...fresh, known: movedHere(identity, null) };
    }
    const { root, worktree, branch, commonDir } = checkout;
    const listed = listedAt(root);
    if (listed && (listed.root !== root || !existsSync(root))) return { ...listed, worktree, branch };
    const identity = identityOf(commonDir);
    const remote = remoteOf(checkout);
    return { known: listed?.known ?? movedHere(identity, remote), root, remote, identity, worktree, branch };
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
    const recorded = byRecord(folder, projects);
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
    return existsSync(folder) ? locateLive(folder) : locateGone(folder, remote);
  }

  return locate;
}

/** The folder in which a session began, as the same place in this machine's project. Path rules go by it. */
export function folderHere(root: string, { cwd, worktree }: Record<'cwd' | 'worktree', string | null>): string | null {
  if (!isAbsolute(root)) return null;
  const below = cwd && worktree && cwd.startsWith(worktree) ? cwd.slice(worktree.length).split(/[/\\]/) : [];
  return below.includes('..') ? root : join(root, ...below);
}
