import { closeSync, copyFileSync, existsSync, fsyncSync, openSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ensureFolder, listFolder, movePath, readJsonObject, removeFile } from '../../../base/files.ts';
import { BUFFER_EXTENSION, bufferFile } from '../../capture/hooks/buffer.ts';
import { guessOrigin } from '../../capture/payload-origin.ts';
import type { Deletion } from '../../privacy/tombstones.ts';
import { ancestorsOf, realPath } from '../../projects/checkout.ts';
import { placeSession, sessionRow } from '../../store/capture/sessions.ts';
import { type Entry, listEntries } from '../../store/db/journal.ts';
import { sporeWithUid } from '../../store/memory/spores.ts';
import {
  copyProjectToGrove,
  deleteProject,
  forgetSession,
  isDeleted,
  projectById,
  projectByRoot,
  routeSession,
} from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import { searchForSession } from '../../store/sync/erasures.ts';
import { linkOfGrove } from '../../store/sync/links.ts';
import { mapTombstones, memoriesOf, sporesWithDerivedTexts } from '../../store/upkeep/forgetting.ts';
import * as vault from '../../store/upkeep/relocation.ts';
import type { UpkeepContext } from '../context.ts';
import { returnFreeSpace } from '../retention/stages.ts';
import { wipeGrove } from '../wiping.ts';

/** Yields wherever the daemon may do other work. Stopping there, or anywhere, and starting again is safe. */
type Steps = Generator<void, void>;

// A hook waits for the step under way.
const STEP_MS = 10;

/** Works through `items` in short transactions. The grove is asked for anew in each, since it may be closed between. */
function* inSteps<Item>(
  { store }: UpkeepContext,
  name: string,
  list: (grove: Grove) => Item[],
  work: (grove: Grove, item: Item) => void,
): Steps {
  const left = store.withGrove(name, list).toReversed();
  while (left.length > 0) {
    const deadline = performance.now() + STEP_MS;
    store.withGrove(name, (grove) =>
      grove.transaction(() => {
        do work(grove, left.pop() as Item);
        while (left.length > 0 && performance.now() < deadline);
      }),
    );
    yield;
  }
}

/** A project's rows in the tables that grow with its use, in groups that are quick to move or delete. */
function bulkOf(grove: Grove, projectId: string): { table: vault.BulkyTable; ids: number[] }[] {
  return (Object.keys(vault.BULKY_TABLES) as vault.BulkyTable[]).flatMap((table) => {
    const groupOf = (_: number, index: number): number => Math.floor(index / vault.BULKY_TABLES[table]);
    return [...Map.groupBy(vault.rowIdsOf(grove, table, projectId), groupOf).values()].map((ids) => ({ table, ids }));
  });
}

const unindexSteps = (context: UpkeepContext, name: string, sessionIds: string[]): Steps =>
  inSteps(context, name, (grove) => sessionIds.flatMap((id) => vault.documentIdsOf(grove, id)), vault.deleteDocument);

function copyAttachment(name: string, from: Grove, to: Grove): void {
  const [source, target] = [join(from.attachments, name), join(to.attachments, name)];
  // A file is named by its content.
  if (existsSync(target) || !existsSync(source)) return;
  ensureFolder(to.attachments);
  const draft = `${target}.tmp`;
  copyFileSync(source, draft);
  const descriptor = openSync(draft, 'r+');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  movePath(draft, target);
}

function moveSessionsWithFiles(from: Grove, to: Grove, sessionIds: string[]): void {
  for (const name of sessionIds.flatMap((id) => vault.attachmentNames(from, id))) copyAttachment(name, from, to);
  vault.moveSessions(from, to, sessionIds);
}

function removeUnusedAttachments(grove: Grove): void {
  const used = new Set(vault.attachmentNames(grove));
  for (const name of listFolder(grove.attachments)) {
    if (!used.has(name)) removeFile(join(grove.attachments, name));
  }
}

function* tidySteps({ store }: UpkeepContext, name: string): Steps {
  store.withGrove(name, removeUnusedAttachments);
  yield* returnFreeSpace((step) => store.withGrove(name, step));
}

/** New sessions begin in the new grove at once, so what their briefings tell goes first. */
export function* moveSteps(context: UpkeepContext, leaving: string, projectId: string): Steps {
  const { store } = context;
  const project = projectById(store.state, projectId);
  if (!project || project.grove === leaving) return;
  const read = <Item>(query: (grove: Grove, projectId: string) => Item[]): Item[] =>
    store.withGrove(leaving, (from) => query(from, projectId));
  const move = (work: (from: Grove, to: Grove) => void): void =>
    store.withGrove(leaving, (from) => store.withGrove(project.grove, (to) => work(from, to)));

  move((from, to) => {
    copyProjectToGrove(to, project);
    // Deleting a spore would take the drafts of skills along.
    for (const table of ['skills', 'forgotten_texts']) vault.moveBranch(from, to, projectId, table);
  });
  for (;;) {
    const spores = read(vault.nextSporesToMove);
    if (spores.length > 0) move((from, to) => vault.moveBranch(from, to, projectId, 'spores', spores));
    else {
      const sessions = read(vault.nextSessionsToMove);
      if (sessions.length === 0) break;
      yield* unindexSteps(context, leaving, sessions);
      move((from, to) => moveSessionsWithFiles(from, to, sessions));
    }
    yield;
  }
  for (const { table, ids } of read(bulkOf).filter((group) => group.table !== 'spores')) {
    move((from, to) => vault.moveBranch(from, to, projectId, table, ids));
    yield;
  }
  move((from, to) => vault.moveProjectRows(from, to, projectId));
  yield* tidySteps(context, leaving);
}

export function* mergeSteps(context: UpkeepContext, entry: Entry & { kind: 'merge' }): Steps {
  const { store } = context;
  const into = projectById(store.state, entry.target);
  if (!into) return;
  store.withGrove(entry.grove, (grove) => copyProjectToGrove(grove, into));
  yield* inSteps(
    context,
    entry.grove,
    (grove) => [
      ...vault.sessionIdsOf(grove, entry.project_id).map((id) => ({ table: 'sessions' as const, ids: [id] })),
      ...bulkOf(grove, entry.project_id),
    ],
    (grove, { table, ids }) => vault.reassignRows(grove, table, ids, into.id),
  );
  store.withGrove(entry.grove, (grove) =>
    grove.transaction(() => vault.mergeProjectRows(grove, entry.project_id, into.id)),
  );
  yield;
}

function eraseFiles({ paths, store }: UpkeepContext, root: string | null): void {
  for (const name of listFolder(paths.buffers)) {
    if (isDeleted(store.state, basename(name, BUFFER_EXTENSION))) removeFile(join(paths.buffers, name));
  }
  for (const file of listFolder(paths.setAside).map((name) => join(paths.setAside, name))) {
    const { sessionId, cwd } = guessOrigin(String(readJsonObject(file)?.payload));
    // Another project may lie inside this one's folder.
    const isRoot = (folder: string): boolean => folder === root || projectByRoot(store.state, folder) !== undefined;
    const inProject = root && cwd && [...ancestorsOf(realPath(cwd))].find(isRoot) === root;
    if (inProject || isDeleted(store.state, sessionId)) removeFile(file);
  }
}

function* eraseSessionSteps(context: UpkeepContext, name: string, id: string): Steps {
  const { store, tombstones } = context;
  const tombstone = tombstones.find('session', id);
  if (!tombstone) return;
  const [project_id, purged] = [tombstone.project_id, tombstone.purged === 1];
  yield* unindexSteps(context, name, [id]);
  yield* inSteps(context, name, (grove) => vault.callIdsOf(grove, id), vault.deleteCall);
  store.withGrove(name, (grove) => {
    const turns = vault.turnKeys(grove, id).map((key): Deletion => ({ kind: 'turn', id: key, project_id, purged }));
    tombstones.add(turns, { grove: name });
    grove.transaction(() => {
      // Other machines may not have the session, so each memory that goes with it needs a tombstone of its own.
      const before = linkOfGrove(store.state, name) ? memoriesOf(grove, project_id, id) : [];
      const rewritten = before.length > 0 ? sporesWithDerivedTexts(grove, id) : [];
      vault.deleteSession(grove, id, purged);
      if (before.length === 0) return;
      if (rewritten.some((uid) => sporeWithUid(grove, uid) !== undefined)) searchForSession(store.state, name, id);
      const skills = new Set(memoriesOf(grove, project_id, id).map((memory) => memory.id));
      const gone = before.filter((memory) => !skills.has(memory.id) && sporeWithUid(grove, memory.id) === undefined);
      tombstones.add(
        gone.map((memory) => ({ ...memory, project_id, purged })),
        { grove: name },
      );
    });
  });
  yield;
}

/** Which spores go with a session shows only once they and all their sources are in one grove. */
function waitsForMove({ store }: UpkeepContext, name: string): boolean {
  return listEntries(store.state).some((entry) => {
    const project = entry.kind === 'move' && projectById(store.state, entry.project_id);
    if (!project || (name !== entry.grove && name !== project.grove)) return false;
    return [entry.grove, project.grove]
      .flatMap((each) => store.withGrove(each, (grove) => vault.citedSessionIds(grove, project.id)))
      .some((id) => isDeleted(store.state, id));
  });
}

export function* eraseSteps(context: UpkeepContext, entry: Entry & { kind: 'erase' }): Steps {
  const { state, withGrove } = context.store;
  const { grove: name, project_id } = entry;
  eraseFiles(context, entry.target);
  if (waitsForMove(context, name)) throw new Error("It waits for the move of a session's project.");
  const deleted = withGrove(name, (grove) => vault.sessionIdsOf(grove, null)).filter((id) => isDeleted(state, id));
  for (const id of deleted) yield* eraseSessionSteps(context, name, id);
  if (project_id) {
    // A project's own tombstone does not travel, since it would take a teammate's unshared work.
    const memories = linkOfGrove(state, name)
      ? withGrove(name, (grove) => [...memoriesOf(grove, project_id), ...mapTombstones(grove, project_id)])
      : [];
    const purged = context.tombstones.find('project', project_id)?.purged === 1;
    context.tombstones.add(
      memories.map((memory) => ({ ...memory, project_id, purged })),
      { grove: name },
    );
    yield* inSteps(
      context,
      name,
      (grove) => bulkOf(grove, project_id),
      (grove, { table, ids }) => vault.deleteRows(grove, table, ids),
    );
    withGrove(name, (grove) => deleteProject(grove, project_id));
  }
  yield* tidySteps(context, name);
}

/** Runs `work` while nothing is being stored, and then wipes the groves that it says sessions have left. */
async function removeAndWipe(context: UpkeepContext, work: () => string[]): Promise<void> {
  const groves = await context.registry.alone(() => {
    const names = work();
    for (const name of names) context.store.withGrove(name, removeUnusedAttachments);
    return names;
  });
  for (const name of groves) await wipeGrove(context, name);
}

/**
 * Moves a session to the project that holds `folder`, from whichever grove it is in. A kill part-way leaves it where
 * its route does not say, which the same move mends.
 */
export function moveSession(context: UpkeepContext, sessionId: string, folder: string): Promise<void> {
  return removeAndWipe(context, () => placeAnew(context, sessionId, folder));
}

function placeAnew(context: UpkeepContext, sessionId: string, folder: string): string[] {
  const { store, log, events, projects, registry, gate } = context;
  const excluded = gate.whyNotIn({ sessionId }) !== null || gate.whyNotIn({ folder }) !== null;
  if (excluded || listEntries(store.state).length > 0) return [];
  const { project, worktree, branch } = projects.place(folder);
  routeSession(store.state, sessionId, { project_id: project.id, folder });
  registry.forgetRoutes();
  store.withGrove(project.grove, (grove) => copyProjectToGrove(grove, project));

  const others = store.groveNames().filter((name) => name !== project.grove);
  const left = others.filter((name) => store.withGrove(name, (grove) => sessionRow(grove, sessionId)));
  for (const name of left) {
    store.withGrove(name, (from) =>
      store.withGrove(project.grove, (to) => moveSessionsWithFiles(from, to, [sessionId])),
    );
  }
  store.withGrove(project.grove, (grove) => {
    const place = { worktree, branch: sessionRow(grove, sessionId)?.branch ?? branch };
    placeSession(grove, { id: sessionId, project_id: project.id, cwd: folder, ...place });
  });
  log.info('capture.moved', { session_id: sessionId, project_id: project.id, grove: project.grove });
  events.changed('projects', 'sessions');
  return left;
}

/** Erases sessions without marking them as deleted, so that an import can bring them in again. */
export function discardSessions(context: UpkeepContext, sessionIds: string[]): Promise<void> {
  const { store, paths, events, registry } = context;
  return removeAndWipe(context, () => {
    const groves = new Set<string>();
    for (const id of sessionIds) {
      const name = registry.projectOf(id)?.grove;
      if (!name) continue;
      groves.add(name);
      removeFile(bufferFile(paths, id));
      store.withGrove(name, (grove) => grove.transaction(() => vault.deleteSession(grove, id, false)));
      forgetSession(store.state, id);
    }
    registry.forgetRoutes();
    events.changed('sessions', 'projects', 'memory');
    return [...groves];
  });
}
