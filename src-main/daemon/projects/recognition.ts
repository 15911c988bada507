import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Environment } from '../../base/paths.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { ProjectRow } from '../store/projects/projects.ts';
import { type Checkout, createRemoteReader, findCheckout, foldersIn, identityOf } from './checkout.ts';
import { type Commits, createCommits } from './commits.ts';

/** What is known of a repository that may be in another folder by now, or on another machine. */
export type Traits = Pick<ProjectRow, 'name' | 'remote' | 'first_commit' | 'last_commit'>;

/** Tells whether a folder holds a given project, whatever its path. Changes nothing. */
export interface Recognition {
  commits: Commits;
  remoteOf(checkout: Checkout): string | null;
  /** Whether something else is in the project's folder. `movedTo` is where the project is, if the caller has met it. */
  isReplaced(project: ProjectRow, movedTo?: string): boolean;
  /** The folder beside its own to which the project was renamed. */
  renamedTo(project: ProjectRow): string | undefined;
  /** Whether the checkout is a copy of that repository, going by commits alone. */
  sharesHistory(traits: Traits, checkout: Checkout): boolean;
}

// Only a bound on memory: a search that is forgotten is made again.
const REMEMBERED_SEARCHES = 200;

const birthOf = (identity: string | null): bigint => BigInt(identity?.split(':')[1] ?? 0);

/** The repository whose main folder this is. */
export function checkoutAt(root: string): Checkout | null {
  const checkout = root && existsSync(root) ? findCheckout(root) : null;
  return checkout?.root === root ? checkout : null;
}

export function createRecognition(env: Environment): Recognition {
  const commits = createCommits(env);
  const remoteOf = createRemoteReader();
  const searches = new RecentMap<string, string | undefined>(REMEMBERED_SEARCHES);

  function renamedTo({ root, identity }: ProjectRow): string | undefined {
    const key = `${identity}:${identityOf(root)}`;
    const holdsIt = (folder: string): boolean =>
      folder !== root && [join(folder, '.git'), folder].some((each) => identityOf(each) === identity);
    if (identity && !searches.has(key)) searches.set(key, foldersIn(dirname(root)).find(holdsIt));
    return searches.get(key);
  }

  function isReplaced(project: ProjectRow, movedTo?: string): boolean {
    const { root, identity, last_commit } = project;
    const folder = identity && identityOf(root);
    if (!folder || folder === identity || identityOf(join(root, '.git')) === identity) return false;
    const checkout = checkoutAt(root);
    const repository = checkout && identityOf(checkout.commonDir);
    const remote = checkout && remoteOf(checkout);
    if (repository === identity || (remote && remote === project.remote)) return false;
    if (movedTo ?? renamedTo(project)) return true;
    if (remote && project.remote) return true;

    // The project is nowhere in sight, so the folder may be a copy of it.
    const born = birthOf(identity);
    const onlyGitIsNew = birthOf(folder) <= born && (!repository || birthOf(repository) >= born);
    if (onlyGitIsNew) return false;
    if (last_commit) return !checkout || !commits.holds(checkout, last_commit);
    if (project.remote) return true;
    // With no commit to go by, a new repository is a stranger unless the folder above is new too, as on a new disk.
    return checkout !== null && birthOf(identityOf(dirname(root))) <= born;
  }

  function sharesHistory({ name, first_commit, last_commit }: Traits, checkout: Checkout): boolean {
    if (!last_commit) return false;
    // Repositories that began from one template share their first commit, so it counts only along with the name.
    if (last_commit !== first_commit && commits.holds(checkout, last_commit)) return true;
    return name === basename(checkout.root) && Boolean(first_commit) && commits.first(checkout) === first_commit;
  }

  return { commits, remoteOf, isReplaced, renamedTo, sharesHistory };
}
