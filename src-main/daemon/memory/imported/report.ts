import type { MemorySource } from '../../../../src-shared/memory-sources.ts';
import type { SourceReport } from '../../../../src-shared/operations/memories.ts';
import { PERSONAL } from '../../projects/personal.ts';
import { followedSources } from '../../store/memory/imported.ts';
import type { MemoryContext } from '../context.ts';
import { suggestProject } from './placement.ts';
import type { ReadStore } from './reading.ts';
import type { Tally } from './store-import.ts';

const mostFirst = (a: { memories: number }, b: { memories: number }): number => b.memories - a.memories;

/** Adds up what becomes of the memories in one program's stores. */
export function createReport(
  context: MemoryContext,
  source: MemorySource,
  stores: ReadStore[],
): Tally & { finish(): SourceReport } {
  const counts = { added: 0, changed: 0, known: 0, withheld: 0, retired: 0, personal: 0 };
  const projects = new Map<string, SourceReport['projects'][number]>();
  const unplaced = new Map<string, number>();
  const sum = (count: (read: ReadStore) => number): number => stores.reduce((total, read) => total + count(read), 0);
  return {
    count(step) {
      if (step.outcome === 'unplaced') return void unplaced.set(step.name, (unplaced.get(step.name) ?? 0) + 1);
      counts[step.outcome]++;
      if (step.outcome === 'withheld') return;
      const { root, name } = step.destination;
      if (root === PERSONAL.root) counts.personal++;
      else projects.set(root, { root, name, memories: (projects.get(root)?.memories ?? 0) + 1 });
    },
    countRetired: () => void counts.retired++,
    finish: () => ({
      source,
      stores: stores.map(({ store }) => store.path),
      followable: stores.some(({ store }) => store.loadedBy),
      followed: followedSources(context.store.state).some((followed) => followed.source === source),
      memories: sum(({ memories }) => memories.length),
      routine: sum(({ memories }) => memories.filter(({ routine }) => routine).length),
      sensitive: sum(({ sensitive }) => sensitive),
      ...counts,
      projects: [...projects.values()].sort(mostFirst),
      unplaced: [...unplaced]
        .map(([name, memories]) => ({ name, memories, suggestion: suggestProject(context, name) }))
        .sort(mostFirst),
      problems: stores.flatMap(({ problems }) => problems),
    }),
  };
}
