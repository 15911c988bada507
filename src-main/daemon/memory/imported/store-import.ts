// Brings the spores in line with one store, or only works out what that would do.

import { isDeepStrictEqual } from 'node:util';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { PERSONAL } from '../../projects/personal.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import { isTextForgotten, sporeUid } from '../../store/memory/forgotten.ts';
import * as records from '../../store/memory/imported.ts';
import { sporeWithText } from '../../store/memory/spores.ts';
import { isProjectDeleted, type ProjectRow } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import * as spores from './imported-spores.ts';
import type { CodeFinder, NamedCode } from './named-code.ts';
import { createPlacer, type Destination, destinationOf } from './placement.ts';
import { digestOf, type ReadStore } from './reading.ts';

export interface ImportRun {
  /** A preview stores nothing, and nobody has asked for what following finds. */
  mode: 'preview' | 'import' | 'follow';
  signal: AbortSignal;
  codeIn(project: ProjectRow): CodeFinder;
}

/** What is to become of a memory. */
export type Step =
  | { outcome: 'withheld'; forGood?: boolean }
  | { outcome: 'unplaced'; name: string }
  | { outcome: 'added'; destination: Destination }
  | { outcome: 'known' | 'changed'; destination: Destination; spore: spores.HeldSpore };

export interface Tally {
  count(step: Step): void;
  countRetired(): void;
}

/** What an earlier import made of a memory. */
interface Earlier {
  record?: records.ImportRecord;
  spore?: spores.HeldSpore;
}

// Hooks are answered after this many steps, which take some tens of milliseconds.
const SLICE = 25;
const NO_CODE: NamedCode = { files: [], anchors: [] };

export async function importStore(
  context: MemoryContext,
  read: ReadStore,
  run: ImportRun,
  tally: Tally,
): Promise<void> {
  const { store, tombstones, hold, withholding } = context;
  const { state } = store;
  const { source, path, loadedBy = null } = read.store;
  const storeId = digestOf(source, path);
  const placer = createPlacer(context, read, run.mode !== 'follow');

  function earlierOf(key: string): Earlier {
    const record = records.importRecord(state, storeId, key);
    return { record, spore: record && spores.recordedSpore(context, record) };
  }

  /** A spore that is merely missing, as after the loss of a database, is made again. */
  const wasDeleted = ({ spore_uid, project_id }: records.ImportRecord): boolean =>
    tombstones.has('spore', spore_uid ?? '') || isProjectDeleted(state, project_id ?? '');

  function known(spore: spores.HeldSpore): Step {
    return { outcome: 'known', spore, destination: destinationOf(spore.project) };
  }

  function decide(memory: spores.SourcedMemory, { record, spore }: Earlier): Step {
    const isUnchanged = record?.version === memory.version;
    if (spore && (isUnchanged || spores.isOverruled(context, spore))) return known(spore);
    const staysOut = record && !spore && (record.spore_uid ? wasDeleted(record) : isUnchanged);
    if (staysOut || !memory.text) return { outcome: 'withheld' };

    const placement = placer.place(memory);
    if ('withheld' in placement) return { outcome: 'withheld', forGood: placement.withheld === 'for_good' };
    if ('unplaced' in placement) return { outcome: 'unplaced', name: placement.unplaced };
    const { destination } = placement;
    const { project } = destination;
    if (!project) return { outcome: 'added', destination };

    const text = { project_id: project.id, content: memory.text };
    const step = withProjectIfAny(store, project.id, (grove): Step => {
      const found = sporeWithText(grove, project.id, memory.text);
      const twin = found && { ...found, project, grove: grove.name };
      if (twin && twin.id !== spore?.id) return known(twin);
      if (!twin && isTextForgotten(grove, text)) return { outcome: 'withheld' };
      const isEditable = spore?.imported && spore.status !== 'superseded' && spore.project_id === project.id;
      if (isEditable && record && !records.isSporeShared(state, record))
        return { outcome: 'changed', destination, spore };
      return twin ? known(twin) : { outcome: 'added', destination };
    });
    return step ?? { outcome: 'withheld' };
  }

  /** Anchoring thousands of observations would cost minutes, and then the watcher's time for ever. */
  async function codeOf(memory: spores.SourcedMemory, destination: Destination): Promise<NamedCode> {
    const project = placer.projectAt(destination);
    if (project.id === PERSONAL.id) return NO_CODE;
    return memory.routine ? run.codeIn(project).listedIn(memory) : run.codeIn(project).anchor(memory);
  }

  function release({ record, spore }: Earlier): void {
    if (!record || !spore || !spores.restsOn(context, spore, record)) return;
    if (run.mode !== 'preview') spores.retireSpore(context, spore);
    tally.countRetired();
  }

  function apply(memory: spores.SourcedMemory, earlier: Earlier, step: Step, code: NamedCode): void {
    const { key, version } = memory;
    const seen = {
      spore_uid: null,
      project_id: null,
      ...earlier.record,
      store: storeId,
      key,
      version,
      present: 1 as const,
    };
    if (step.outcome === 'unplaced') return;
    if (step.outcome === 'withheld') {
      // A memory that is dated by its file would otherwise come in with the next change to that file.
      if (step.forGood) records.saveImportRecord(state, seen);
      return;
    }
    if (step.outcome === 'changed' && !spores.changeSpore(context, step.spore, memory, code)) return;
    const spore =
      step.outcome === 'added'
        ? spores.addSpore(context, placer.projectAt(step.destination), memory, code)
        : step.spore;
    if (spore.id !== earlier.spore?.id) release(earlier);
    const spore_uid = store.withGrove(spore.grove, (grove) => sporeUid(grove, spore.id));
    const record = { ...seen, spore_uid, project_id: spore.project_id };
    if (step.outcome === 'known')
      spores.confirmSpore(context, spore, memory, () => records.isSporeShared(state, record));
    if (!isDeepStrictEqual(record, { ...earlier.record })) records.saveImportRecord(state, record);
  }

  async function take(memory: spores.SourcedMemory): Promise<Step> {
    let earlier = earlierOf(memory.key);
    let step = decide(memory, earlier);
    if (run.mode === 'preview') return step;
    let code = NO_CODE;
    if (step.outcome === 'added' || step.outcome === 'changed') {
      code = await codeOf(memory, step.destination);
      await mayGoOn();
      // Reading the code takes time, in which the user may have forgotten the spore or excluded its project.
      earlier = earlierOf(memory.key);
      step = decide(memory, earlier);
    }
    apply(memory, earlier, step, code);
    return step;
  }

  let done = 0;
  async function mayGoOn(): Promise<void> {
    if (++done % SLICE === 0) await letHooksThrough();
    if (run.signal.aborted) throw new HyphaError('unavailable', 'Hypha is closing. Import again to bring in the rest.');
    hold.refuse();
  }

  for (const memory of read.memories) {
    await mayGoOn();
    const loader = { loaded_by: loadedBy, loaded_in: placer.loadedIn };
    const { text, files } = withholding.withoutPurged({ text: memory.text, files: memory.files });
    tally.count(
      await take({ ...memory, ...loader, source, text, files, path: withholding.withoutPurged(memory.path) }),
    );
  }

  // A memory that is absent from a store which was not read whole may still be in it.
  if (read.problems.length > 0) return;
  const keys = new Set(read.memories.map(({ key }) => key));
  for (const key of records.presentKeys(state, storeId).filter((one) => !keys.has(one))) {
    await mayGoOn();
    const earlier = earlierOf(key);
    release(earlier);
    if (earlier.record && run.mode !== 'preview') records.saveImportRecord(state, { ...earlier.record, present: 0 });
  }
}
