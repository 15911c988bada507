import { closeSync, copyFileSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ensureFolder, listFolder, readJsonObject } from '../../../base/files.ts';
import { BUFFER_EXTENSION, bufferFile } from '../../capture/hooks/buffer.ts';
import { guessOrigin } from '../../capture/payload-origin.ts';
import type { Deletion } from '../../privacy/tombstones.ts';
import { ancestorsOf, realPath } from '../../projects/checkout.ts';
import { placeSession, sessionRow } from '../../store/capture/sessions.ts';
import { type Entry, listEntries } from '../../store/db/journal.ts';
import {
  copyProjectToGrove,
  deleteProject,
  forgetSession,
  isDeleted,
  type ProjectRow,
  projectById,
  projectByRoot,
  routeSession,
} from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import * as vault from '../../store/upkeep/relocation.ts';
import type { UpkeepContext } from '../context.ts';

/** Yields wherever the daemon may do other work. Stopping there, or anywhere, and starting again is safe. */
type Steps = Generator<void, void>;

// Few enough that a hook waits for tens of milliseconds, with sessions of ordinary size.
const SESSIONS_PER_STEP = 8;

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
  renameSync(draft, target);
}

function moveSessionsWithFiles(from: Grove, to: Grove, sessionIds: string[]): void {
  for (const name of sessionIds.flatMap((id) => vault.attachmentNames(from, id))) copyAttachment(name, from, to);
  vault.moveSessions(from, to, sessionIds);
}

/** Wipes what has left a grove from its files, where a later deletion would not reach it. */
function wipeLeftovers(grove: Grove): void {
  const used = new Set(vault.attachmentNames(grove));
  for (const name of listFolder(grove.attachments)) {
    if (!used.has(name)) rmSync(join(grove.attachments, name), { force: true });
  }
  vault.scrub(grove);
}

/** Moves a few sessions or, when none is left, the project's own rows. Returns whether there is more to move. */
function moveSome(from: Grove, to: Grove, project: ProjectRow): boolean {
  const sessionIds = vault.sessionIdsOf(from, project.id, SESSIONS_PER_STEP);
  copyProjectToGrove(to, project);
  if (sessionIds.length > 0) {
    moveSessionsWithFiles(from, to, sessionIds);
    return true;
  }
  vault.moveProjectRows(from, to, project.id);
  wipeLeftovers(from);
  return false;
}

export function* moveSteps({ store }: UpkeepContext, leaving: string, projectId: string): Steps {
  for (;;) {
    const project = projectById(store.state, projectId);
    if (!project || project.grove === leaving) return;
    if (!store.withGrove(leaving, (from) => store.withGrove(project.grove, (to) => moveSome(from, to, project))))
      return;
    yield;
  }
}

export function* mergeSteps({ store }: UpkeepContext, entry: Entry & { kind: 'merge' }): Steps {
  const into = projectById(store.state, entry.target);
  if (!into) return;
  store.withGrove(entry.grove, (grove) =>
    grove.transaction(() => {
      copyProjectToGrove(grove, into);
      vault.mergeProjectRows(grove, entry.project_id, into.id);
    }),
  );
  yield;
}

function eraseFiles({ paths, store }: UpkeepContext, root: string | null): void {
  for (const name of listFolder(paths.buffers)) {
    if (isDeleted(store.state, basename(name, BUFFER_EXTENSION))) rmSync(join(paths.buffers, name), { force: true });
  }
  for (const file of listFolder(paths.setAside).map((name) => join(paths.setAside, name))) {
    const { sessionId, cwd } = guessOrigin(String(readJsonObject(file)?.payload));
    // Another project may lie inside this one's folder.
    const isRoot = (folder: string): boolean => folder === root || projectByRoot(store.state, folder) !== undefined;
    const inProject = root && cwd && [...ancestorsOf(realPath(cwd))].find(isRoot) === root;
    if (inProject || isDeleted(store.state, sessionId)) rmSync(file, { force: true });
  }
}

function eraseSessions({ tombstones }: UpkeepContext, grove: Grove, ids: string[]): void {
  const sessions = ids.flatMap((id) => tombstones.find('session', id) ?? []);
  const turns = sessions.flatMap(({ id, project_id, purged }) =>
    vault.turnKeys(grove, id).map((key): Deletion => ({ kind: 'turn', id: key, project_id, purged: purged === 1 })),
  );
  tombstones.add(turns, { grove: grove.name });
  grove.transaction(() => {
    for (const { id, purged } of sessions) vault.deleteSession(grove, id, purged === 1);
  });
}

export function* eraseSteps(context: UpkeepContext, entry: Entry & { kind: 'erase' }): Steps {
  const { state, withGrove } = context.store;
  eraseFiles(context, entry.target);
  const deleted = withGrove(entry.grove, (grove) => vault.sessionIdsOf(grove, null)).filter((id) =>
    isDeleted(state, id),
  );
  while (deleted.length > 0) {
    withGrove(entry.grove, (grove) => eraseSessions(context, grove, deleted.splice(0, SESSIONS_PER_STEP)));
    yield;
  }
  withGrove(entry.grove, (grove) => {
    if (entry.project_id) deleteProject(grove, entry.project_id);
    wipeLeftovers(grove);
  });
  vault.scrub(state);
}

/**
 * Moves a session to the project that holds `folder`, from whichever grove it is in. A kill part-way leaves it where
 * its route does not say, which the same move mends.
 */
export function moveSession(context: UpkeepContext, sessionId: string, folder: string): void {
  const { store, log, events, projects, registry, gate } = context;
  const excluded = gate.whyNotIn({ sessionId }) !== null || gate.whyNotIn({ folder }) !== null;
  if (excluded || listEntries(store.state).length > 0) return;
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
  for (const name of left) store.withGrove(name, wipeLeftovers);
}

/** Erases sessions without marking them as deleted, so that an import can bring them in again. */
export function discardSessions({ store, paths, events, registry }: UpkeepContext, sessionIds: string[]): void {
  for (const [name, ids] of Map.groupBy(sessionIds, (id) => registry.projectOf(id)?.grove)) {
    if (!name) continue;
    store.withGrove(name, (grove) => {
      for (const id of ids) {
        rmSync(bufferFile(paths, id), { force: true });
        grove.transaction(() => vault.deleteSession(grove, id, false));
        forgetSession(store.state, id);
      }
      wipeLeftovers(grove);
    });
  }
  registry.forgetRoutes();
  events.changed('sessions', 'projects', 'memory');
}
