import type { Output } from '../../../../src-shared/operations/index.ts';
import { sporesOfRun } from '../../store/harness/watermarks.ts';
import { listSpores, type StoredSpore, sporeById } from '../../store/memory/spores.ts';
import { whileRoom } from './room.ts';
import type { Desk } from './spores.ts';
import { maySee, sporeForTask, type View } from './view.ts';

// Twice what a run is asked to write at most, since agents and Hypha also save spores during those turns.
const MOST_NEW = 16;
const MOST_ALIKE = 3;
// A contradiction may share no telling word with what it contradicts, but it tends to share a file.
const MOST_IN_SAME_FILES = 2;

function active(view: View, id: number): StoredSpore[] {
  const spore = sporeById(view.grove, id);
  return spore?.status === 'active' && maySee(view, spore) ? [spore] : [];
}

async function neighboursOf(desk: Desk, { id, project_id, content, files }: StoredSpore): Promise<number[]> {
  const alike = await desk.sporesLike(content, MOST_ALIKE + 1);
  const inSameFiles = listSpores(desk.view().grove, { project_id, status: 'active', files }, MOST_IN_SAME_FILES + 1);
  return [...alike, ...inSameFiles.map((spore) => spore.id)].filter((other) => other !== id);
}

/** The spores of a run's turns, each followed by those that may repeat or contradict it. One with none is left out. */
export async function relatedSpores(desk: Desk, worktree: string): Promise<Output<'vault_related_spores'>> {
  const first = desk.view();
  const fresh = sporesOfRun(first.grove, first.run.runId, MOST_NEW).flatMap((id) => active(first, id));
  const ids: number[] = [];
  for (const spore of fresh) {
    const neighbours = await neighboursOf(desk, spore);
    if (neighbours.length > 0) ids.push(spore.id, ...neighbours);
  }
  const view = desk.view();
  const spores = new Set(ids)
    .values()
    .flatMap((id) => active(view, id))
    .map((spore) => ({ ...sporeForTask(view, worktree, spore), is_new: fresh.some(({ id }) => id === spore.id) }));
  return { spores: [...whileRoom(spores)] };
}
