import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { expandHome, userHome } from '../../../base/paths.ts';
import { pathNamer } from '../../memory/digest/files.ts';
import { findCheckout, realPath } from '../../projects/checkout.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { Caller } from '../dispatcher.ts';
import type { Services } from '../services.ts';

/**
 * What a caller may mean by a file, as paths from the project's root, the likeliest first. A relative path starts
 * from the caller's folder or from the root, and one that exists goes before one that does not.
 */
export function projectPaths(
  services: Services,
  caller: Caller,
  project: ProjectRow,
  file: string,
): [string, ...string[]] {
  const { root } = project;
  const cwd = caller.cwd && services.projects.find(caller.cwd)?.id === project.id ? caller.cwd : root;
  const worktree = findCheckout(realPath(cwd))?.worktree ?? root;
  const path = expandHome(file, userHome(services.env));
  const places = [resolve(cwd, path), resolve(worktree, path)];
  const [likeliest, ...others] = [...places.filter((place) => existsSync(place)), ...places]
    .map(pathNamer({ root, worktree, cwd }))
    .filter((name) => !isAbsolute(name));
  if (!likeliest) throw new HyphaError('invalid_input', `"${file}" is not a file inside the project ${project.name}.`);
  return [likeliest, ...others];
}
