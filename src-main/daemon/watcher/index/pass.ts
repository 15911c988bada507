import { existsSync } from 'node:fs';
import { grovesBeingLeft } from '../../store/db/journal.ts';
import { copyProjectToGrove, type ProjectRow, projectById } from '../../store/projects/projects.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import type { WatcherContext } from '../context.ts';
import type { GitOptions } from '../git.ts';
import type { TickRequest, TickResult, Tree } from '../tick.ts';
import type { Coverage } from './coverage.ts';

/** What is remembered of a tree between ticks. A restart loses it, and a sweep makes up for that. */
export interface TreeMemory {
  gitDir?: string;
  gitError: string | null;
  /**
   * What git last called dirty, and what has been indexed since: if restored, git would name none of it.
   * Null when only a sweep can tell what has changed.
   */
  suspects: Set<string> | null;
  /** How the dirty files looked when they were last checked. Unset once anything has been indexed since. */
  checked?: string;
  waitingSince?: number;
  /** The message of each alert that has been raised. */
  reported: Map<string, string | undefined>;
}

/** One tick in progress. Its steps add to `result`. */
export interface Pass {
  context: WatcherContext;
  request: TickRequest;
  tree: Tree;
  coverage: Coverage;
  memory: TreeMemory;
  git: GitOptions;
  result: TickResult;
}

/** Ends a tick early. The message is the reason. */
export class Deferral extends Error {}

/** Lends `work` the grove that holds the tree's rows. Defers the tick if the tree cannot be indexed just now. */
export function withTreeGrove<Result>(
  { context, tree, git }: Pass,
  work: (grove: Grove, project: ProjectRow) => Synchronous<Result>,
): Result {
  git.signal?.throwIfAborted();
  const { store } = context;
  const project = projectById(store.state, tree.projectId);
  if (!project) throw new Deferral('the project has been merged or deleted');
  if (grovesBeingLeft(store.state, project.id).length > 0) throw new Deferral('the project is moving to another grove');
  if (context.projects.isExcluded(tree.worktree)) throw new Deferral('the project is excluded');
  if (!existsSync(tree.worktree)) throw new Deferral('the folder is missing');
  return store.withGrove<Result>(project.grove, (grove) => work(grove, project));
}

export function write<Result>(pass: Pass, work: (grove: Grove) => Synchronous<Result>): Result {
  return withTreeGrove<Result>(pass, (grove, project) =>
    grove.transaction(() => {
      copyProjectToGrove(grove, project);
      return work(grove);
    }),
  );
}
