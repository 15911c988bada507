import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { grovesBeingLeft } from '../../store/db/journal.ts';
import { type ProjectRow, projectById } from '../../store/projects/projects.ts';
import type { Grove, Store, Synchronous } from '../../store/store.ts';
import { filesAfter, type IndexedFile, importsBetween } from '../../store/watcher/block-inputs.ts';
import { mapOf, type StoredMap } from '../../store/watcher/blocks.ts';
import type { Tree } from '../tick.ts';

// A few milliseconds of matching, even for a large map.
const PAGE_FILES = 250;

/** Like `withProject`, but refuses a project that is moving, whose map may be in either grove. */
export function withMapGrove<Result>(
  store: Store,
  projectId: string,
  work: (grove: Grove, project: ProjectRow) => Synchronous<Result>,
): Result {
  const project = projectById(store.state, projectId);
  if (!project) throw new HyphaError('not_found', 'The project has been deleted or merged.');
  if (grovesBeingLeft(store.state, projectId).length > 0) {
    throw new HyphaError('unavailable', `${project.name} is moving to another grove. Try again when it has arrived.`);
  }
  return store.withGrove<Result>(project.grove, (grove) => work(grove, project));
}

export const readMap = (store: Store, projectId: string): StoredMap | undefined =>
  withMapGrove(store, projectId, (grove) => mapOf(grove, projectId));

/** A tree's files in the order of their paths. Hooks are answered between pages. */
export async function* filePages(store: Store, tree: Tree): AsyncGenerator<IndexedFile[]> {
  for (let after = ''; ; ) {
    await yieldToEvents();
    const page = withMapGrove(store, tree.projectId, (grove) => filesAfter(grove, tree, after, PAGE_FILES));
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = last.path;
  }
}

/** The resolved imports of a page of files. */
export function importsOf(store: Store, tree: Tree, page: IndexedFile[]): { path: string; target: string }[] {
  return withMapGrove(store, tree.projectId, (grove) =>
    importsBetween(grove, tree, page[0]?.path ?? '', page.at(-1)?.path ?? ''),
  );
}
