import { join, relative } from 'node:path';
import { HyphaError } from '../../../src-shared/errors.ts';
import { expandHome, userHome } from '../../base/paths.ts';
import type { Runtime } from '../runtime/context.ts';
import type { ProjectRow } from '../store/projects/projects.ts';
import { findCheckout, realPath } from './checkout.ts';
import type { Projects } from './directory.ts';

/** Edits the rules in config.toml so that a folder is excluded, or is not. Resolves to the path that a rule would name. */
export async function setExcluded(
  { config, env }: Pick<Runtime, 'config' | 'env'>,
  projects: Projects,
  path: string,
  excluded: boolean,
): Promise<string> {
  const real = realPath(path);
  const checkout = findCheckout(real);
  // Named by the repository's main folder, a rule covers its worktrees too.
  const folder = checkout ? join(checkout.root, relative(checkout.worktree, real)) : real;

  for (const [index, rule] of [...config.current().projects.rules.entries()].reverse()) {
    if (rule.exclude !== !excluded || rule.grove || realPath(expandHome(rule.path, userHome(env))) !== folder) continue;
    await config.set(`projects.rules.${index}`, null);
  }
  if (projects.isExcluded(path) !== excluded) {
    await config.set('projects.rules', [...config.current().projects.rules, { path: folder, exclude: excluded }]);
  }
  return folder;
}

/** A merge must neither hand an excluded project's memory to agents, nor stop another's capture, unasked. */
export function refuseMixedMerge(projects: Projects, merging: ProjectRow[]): void {
  const excluded = merging.find(({ root }) => projects.isExcluded(root));
  const included = merging.find(({ root }) => !projects.isExcluded(root));
  if (!excluded || !included) return;
  throw new HyphaError(
    'conflict',
    `${excluded.name} is excluded and ${included.name} is not. Say which the merged project is: with ` +
      '`--result excluded` none of it is captured or told to agents, and with `--result included` all of it is.',
  );
}
