import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { HyphaError } from '../../../src-shared/errors.ts';
import { expandHome, userHome } from '../../base/paths.ts';
import { findCheckout, realPath } from '../projects/checkout.ts';
import { createLocate, type Location } from '../projects/locate.ts';
import { inspectIfSound } from '../store/capture/inspect.ts';
import { projectById } from '../store/projects/projects.ts';
import type { Surroundings } from './examination.ts';

/** Where capture puts a folder. With no list of projects to read, git alone decides. */
export function locateFolder({ paths, env }: Surroundings, path: string): Location {
  const folder = realPath(path);
  const listed = inspectIfSound(paths.stateDb, (state) => createLocate(state, env)(folder, null));
  return (
    listed ?? { root: folder, worktree: folder, remote: null, branch: null, identity: null, ...findCheckout(folder) }
  );
}

/** The folder that a call is about: that of the project it names, else `cwd` if that is in a project. */
export function projectFolder(surroundings: Surroundings, named: string | undefined, cwd?: string): string | undefined {
  const { paths, env } = surroundings;
  if (!named) return cwd && (findCheckout(cwd) || locateFolder(surroundings, cwd).known) ? cwd : undefined;
  const root = inspectIfSound(paths.stateDb, (state) => projectById(state, named)?.root);
  const folder = root || resolve(cwd ?? '', expandHome(named, userHome(env)));
  if (root || existsSync(folder) || locateFolder(surroundings, folder).known) return folder;
  throw new HyphaError(
    'not_found',
    `There is no project or folder at "${named}". \`hypha projects\` lists the projects.`,
  );
}
