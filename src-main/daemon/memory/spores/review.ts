import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Freshness, Spore } from '../../../../src-shared/operations/spores.ts';
import { withProject } from '../../projects/project-grove.ts';
import { listSpores, replaceFiles, type SporeFilter, type StoredSpore } from '../../store/memory/spores.ts';
import type { Store } from '../../store/store.ts';
import { replaceAnchors } from '../../store/watcher/anchors.ts';
import { type AnchoringContext, takeAnchors } from '../../watcher/anchors/anchoring.ts';
import { withFreshness } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import { refuseHistory, storedSpore } from './spores.ts';

// A few milliseconds of look-ups, after which a waiting hook gets its turn.
const JUDGED_AT_ONCE = 50;

/** A project's spores that are this fresh in one worktree, each with what has changed and where it still holds. */
export async function sporesThatAre(
  store: Store,
  { projectId, worktree }: Tree,
  freshness: Freshness,
  filter: SporeFilter = { status: 'active' },
): Promise<Spore[]> {
  const all = withProject(store, projectId, (grove) => listSpores(grove, { ...filter, project_id: projectId }, -1));
  const judged: Spore[] = [];
  for (let start = 0; start < all.length; start += JUDGED_AT_ONCE) {
    const slice = all.slice(start, start + JUDGED_AT_ONCE);
    judged.push(
      ...withProject(store, projectId, (grove) => slice.map((spore) => withFreshness(grove, worktree, spore))),
    );
    await yieldToEvents();
  }
  return judged.filter((spore) => spore.freshness === freshness);
}

/** Anchors a spore to its code as one worktree has it now. What has gone from there stops counting. */
export async function confirmSpore(context: AnchoringContext, tree: Tree, spore: StoredSpore): Promise<StoredSpore> {
  const { id, content } = spore;
  const { files, anchors } = await takeAnchors(context, tree, { text: content, files: spore.files, earlier: spore });
  return withProject(context.store, tree.projectId, (grove) =>
    grove.transaction(() => {
      refuseHistory(storedSpore(grove, id));
      replaceFiles(grove, id, files);
      replaceAnchors(grove, id, anchors);
      return storedSpore(grove, id);
    }),
  );
}
