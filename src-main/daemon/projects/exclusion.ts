import { join, relative } from 'node:path';
import { expandHome, userHome } from '../../base/paths.ts';
import type { Runtime } from '../runtime/context.ts';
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
