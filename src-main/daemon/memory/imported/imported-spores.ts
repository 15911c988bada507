// What an import does to spores: it adds one, follows its memory's changes, and retires it when that has gone.
import { LIMITS } from '../../../../src-shared/limits.ts';
import type { MemorySource } from '../../../../src-shared/memory-sources.ts';
import { withProject } from '../../projects/project-grove.ts';
import { sessionRow } from '../../store/capture/sessions.ts';
import { grovesBeingLeft } from '../../store/db/journal.ts';
import * as imported from '../../store/memory/imported.ts';
import { isUsers, proposalsFor } from '../../store/memory/revisions.ts';
import { addSource, type StoredSpore, sporeById, sporeWithUid } from '../../store/memory/spores.ts';
import { copyProjectToGrove, type ProjectRow, projectByStoredId } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import type { MemoryContext } from '../context.ts';
import { propose } from '../spores/proposals.ts';
import { correctSpore, keepSpore } from '../spores/spores.ts';
import type { NamedCode } from './named-code.ts';
import type { CleanMemory } from './reading.ts';

/** A spore, and the grove that holds it, which during a move may not be its project's. */
export interface HeldSpore extends StoredSpore {
  project: ProjectRow;
  grove: string;
}

/** A memory with what its store says of it. */
export interface SourcedMemory extends CleanMemory, imported.Loader {
  source: MemorySource;
}

export function recordedSpore({ store }: MemoryContext, record: imported.ImportRecord): HeldSpore | undefined {
  const { spore_uid, project_id } = record;
  const project = project_id && projectByStoredId(store.state, project_id);
  if (!project || !spore_uid) return undefined;
  for (const grove of [project.grove, ...grovesBeingLeft(store.state, project.id)]) {
    const spore = store.withGrove(grove, (db) => {
      const id = sporeWithUid(db, spore_uid);
      return id === undefined ? undefined : sporeById(db, id);
    });
    if (spore) return { ...spore, project, grove };
  }
  return undefined;
}

/** What the user has superseded stays history, however its program rewords it. */
export function isOverruled({ store }: MemoryContext, { grove, superseded_by }: HeldSpore): boolean {
  return superseded_by !== null && store.withGrove(grove, (db) => isUsers(db, superseded_by));
}

function writeOrigin(grove: Grove, id: number, memory: SourcedMemory, routine: boolean): void {
  const { source, path, line = null, sessionId } = memory;
  imported.setOrigin(grove, id, { source, path, line, routine });
  imported.setLoader(grove, id, memory);
  if (sessionId && sessionRow(grove, sessionId)) addSource(grove, id, { session_id: sessionId, prompt_batch_id: null });
}

export function addSpore(
  { store }: MemoryContext,
  project: ProjectRow,
  memory: SourcedMemory,
  code: NamedCode,
): HeldSpore {
  const { text: content, type, at, routine } = memory;
  return withProject(store, project.id, (grove) =>
    grove.transaction(() => {
      copyProjectToGrove(grove, project);
      const said = { project_id: project.id, content, type, at, pinned: false, error_signature: null, sources: [] };
      const spore = keepSpore(grove, { ...said, ...code, author: 'imported' });
      writeOrigin(grove, spore.id, memory, routine);
      return { ...spore, project, grove: grove.name };
    }),
  );
}

/** A spore that the user has made their own only gets a proposal. False if it has no room for one yet. */
export function changeSpore(context: MemoryContext, spore: HeldSpore, memory: SourcedMemory, code: NamedCode): boolean {
  const { text: content, type, at } = memory;
  return context.store.withGrove(spore.grove, (grove) => {
    if (isUsers(grove, spore.id)) {
      if (content === spore.content) return true;
      if (proposalsFor(grove, spore.id).length >= LIMITS.proposals.most) return false;
      propose(context, grove, spore, { action: 'edit', author: 'agent', content });
      return true;
    }
    grove.transaction(() => {
      correctSpore(grove, spore, { content, type, ...code, editor: 'imported' }, at);
      imported.setImportedStatus(grove, spore.id, 'active');
      writeOrigin(grove, spore.id, memory, memory.routine && spore.imported?.routine === true);
    });
    return true;
  });
}

/** For a memory that says what it said: it may have moved within its store, or have come back. */
export function confirmSpore(
  { store }: MemoryContext,
  spore: HeldSpore,
  memory: SourcedMemory,
  isShared: () => boolean,
): void {
  const { id, status, imported: origin } = spore;
  if (!origin) return;
  const { source, path, line = null } = memory;
  const hasMoved = origin.source !== source || origin.path !== path || origin.line !== line;
  store.withGrove(spore.grove, (grove) => {
    if (status === 'retired') imported.setImportedStatus(grove, id, 'active');
    if (!hasMoved || isShared()) return;
    imported.setOrigin(grove, id, { ...origin, source, path, line });
    if (spore.author === 'imported') imported.setLoader(grove, id, memory);
  });
}

/** Whether a spore stands only on the memory of this record: nobody has edited or pinned it, and no other says the same. */
export function restsOn({ store }: MemoryContext, spore: HeldSpore, record: imported.ImportRecord): boolean {
  if (spore.author !== 'imported' || spore.status !== 'active' || spore.pinned) return false;
  return (
    !imported.isSporeShared(store.state, record) && !store.withGrove(spore.grove, (grove) => isUsers(grove, spore.id))
  );
}

export function retireSpore({ store }: MemoryContext, spore: HeldSpore): void {
  store.withGrove(spore.grove, (grove) => imported.setImportedStatus(grove, spore.id, 'retired'));
}
