// Sorts other programs' memories by project as an import would, whether or not they have been imported.

import type { JobRunner } from '../../../base/job-runner.ts';
import type { FoundMemory } from '../../agents/memories/found-memory.ts';
import { withProject } from '../../projects/project-grove.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import { isTextForgotten } from '../../store/memory/forgotten.ts';
import { listProjects } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import { createPlacer } from '../imported/placement.ts';
import type { Passage } from './check.ts';
import type { AUDIT_JOBS } from './jobs.ts';

/** A project, which Hypha may not have registered. */
interface Home {
  id: string | null;
  name: string;
  root: string;
}

// Placing this many takes a few milliseconds, after which hooks get their turn.
const SLICE = 100;

function passageOf({ path, line, written = '', files }: FoundMemory): Passage {
  if (line !== undefined) return { file: path, line, text: written };
  const unnamed = files.filter((file) => !written.includes(file));
  return { file: path, line: null, text: [written, '```', ...unnamed, '```'].join('\n') };
}

/** The memories of each of `targets`, by its root. What is excluded, deleted or forgotten stays out. */
export async function memoriesOf(
  context: MemoryContext,
  jobs: JobRunner<typeof AUDIT_JOBS>,
  targets: Home[],
): Promise<{ byRoot: Map<string, Passage[]>; notices: string[] }> {
  const { store, gate, env } = context;
  const homes = new Map([...listProjects(store.state), ...targets].map((home): [string, Home] => [home.root, home]));
  const byName = Map.groupBy(homes.values(), ({ name }) => name);
  const roots = [...homes.keys()].filter((folder) => !gate.whyNotOut({ folder }));
  const byRoot = new Map(targets.map(({ root }): [string, Passage[]] => [root, []]));
  const notices: string[] = [];

  function keep(home: Home | undefined, memory: FoundMemory): void {
    if (!home || !byRoot.has(home.root)) return;
    const { id } = home;
    const isForgotten =
      id && withProject(store, id, (grove) => isTextForgotten(grove, { project_id: id, content: memory.text }));
    if (!isForgotten) byRoot.get(home.root)?.push(passageOf(memory));
  }

  for (const read of await jobs.run('readAuditedStores', { env: { ...env }, roots })) {
    const placer = createPlacer(context, read, true);
    const withheldNames = new Set<string | undefined>();
    const unplaced: FoundMemory[] = [];
    for (const [index, memory] of read.memories.entries()) {
      if (index % SLICE === 0) await letHooksThrough();
      const placement = placer.place(memory);
      if ('destination' in placement) keep(homes.get(placement.destination.root), memory);
      else if ('withheld' in placement) withheldNames.add(memory.projectName);
      else unplaced.push(memory);
    }
    // An import asks about a bare name. The audit stores nothing, so it takes the only project that is called so.
    let unchecked = 0;
    for (const [index, memory] of unplaced.entries()) {
      if (index % SLICE === 0) await letHooksThrough();
      const [only, another] = byName.get(memory.projectName?.split('/')[0] ?? '') ?? [];
      if (only && !another && !withheldNames.has(memory.projectName)) keep(only, memory);
      else unchecked++;
    }
    notices.push(...read.problems.map(({ path, message }) => `${path} was not checked: ${message}`));
    if (unchecked > 0) {
      notices.push(
        `Hypha cannot tell the project of ${unchecked} of the memories in ${read.store.path}, and did not check those.`,
      );
    }
  }
  return { byRoot, notices };
}
