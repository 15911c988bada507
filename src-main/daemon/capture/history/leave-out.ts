import { existsSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { ancestorsOf, realPath } from '../../projects/checkout.ts';
import type { Projects } from '../../projects/directory.ts';
import { isLeftOut, setLeftOut } from '../../store/capture/history.ts';
import type { Db } from '../../store/db/database.ts';
import type { PlacedSession } from './placing.ts';

/** Call it before the scan, so that the choice holds for following even if the scan is cancelled. */
export function leaveOutEarly(state: Db, projects: Projects, paths: string[]): void {
  // A path that is not there may be a typing mistake, which only the scan can tell.
  for (const cwd of paths.filter((path) => existsSync(path))) setLeftOut(state, projects.preview({ cwd }).root, true);
}

/** Remembers the choice for following, and returns the sessions to read. Throws for a path that names nothing. */
export function leaveOutOf(state: Db, projects: Projects, found: PlacedSession[], paths: string[]): PlacedSession[] {
  const leftOut = new Set(paths.flatMap((path) => rootsNamedBy(state, projects, found, path)));
  const roots = new Set([...leftOut, ...found.map(({ project }) => project.root)]);
  state.transaction(() => {
    for (const root of roots) setLeftOut(state, root, leftOut.has(root));
  });
  return found.filter(({ project }) => !project.excluded && !leftOut.has(project.root));
}

/** The project that `path` is or lies in; failing that, those below it. */
function rootsNamedBy(state: Db, projects: Projects, found: PlacedSession[], path: string): string[] {
  const folder = path && realPath(path);
  const own = existsSync(folder) ? projects.preview({ cwd: folder }).root : folder;
  const rootsWhere = (matches: (session: PlacedSession) => boolean): string[] =>
    found.filter(matches).map(({ project }) => project.root);
  const exact = rootsWhere(({ project, cwd }) => project.root === own || cwd === path);
  if (exact.length > 0) return exact;
  const below = rootsWhere(({ project }) => project.root !== '' && [...ancestorsOf(project.root)].includes(folder));
  if (existsSync(folder) || isLeftOut(state, own)) return [own, ...below];
  if (below.length > 0) return below;
  throw new HyphaError(
    'not_found',
    `There is no folder or history at ${path} to leave out, so nothing was imported. \`hypha import --dry-run\` lists the folders.`,
  );
}
