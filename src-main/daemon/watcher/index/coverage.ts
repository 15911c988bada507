import { hash } from 'node:crypto';
import { join, sep } from 'node:path';
import { realPath } from '../../projects/checkout.ts';
import type { WatcherContext } from '../context.ts';
import { folderOf } from '../imports/paths.ts';
import type { TickRequest } from '../tick.ts';
import { covers, EVERYTHING, isSkipped, type Scopes, toScopes } from './scopes.ts';

/** Which of a tree's files the user and Hypha allow in the canopy. What git ignores is the listing's business. */
export interface Coverage {
  only: Scopes;
  /** Differs when the answers of `admits` may. */
  signature: string;
  admits(path: string): boolean;
}

export function coverageOf({ config, paths, projects }: WatcherContext, request: TickRequest): Coverage {
  const only = request.only.length > 0 ? toScopes(request.only) : EVERYTHING;
  const home = realPath(paths.home) + sep;
  const verdicts = new Map<string, boolean>();

  function admitsFolder(folder: string): boolean {
    const absolute = join(request.tree.worktree, folder);
    const verdict = verdicts.get(folder) ?? !((absolute + sep).startsWith(home) || projects.isExcluded(absolute));
    verdicts.set(folder, verdict);
    return verdict;
  }

  const { opt_in, rules } = config.current().projects;
  const restrictions = opt_in ? rules : rules.filter((rule) => rule.exclude !== undefined);
  return {
    only,
    signature: hash('sha256', JSON.stringify([[...only].sort(), opt_in, restrictions])),
    admits: (path) => covers(only, path) && !isSkipped(path) && admitsFolder(folderOf(path)),
  };
}
