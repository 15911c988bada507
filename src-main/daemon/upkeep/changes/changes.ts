import { HyphaError } from '../../../../src-shared/errors.ts';
import { DEFAULT_GROVE } from '../../../../src-shared/operations/groves.ts';
import type { MergeResult } from '../../../../src-shared/operations/projects.ts';
import { withSpore } from '../../memory/spores/authoring.ts';
import { storedSpore } from '../../memory/spores/spores.ts';
import { originIds } from '../../privacy/origins.ts';
import type { Deletion } from '../../privacy/tombstones.ts';
import { UNPLACED } from '../../projects/directory.ts';
import { refuseMixedMerge, setExcluded } from '../../projects/exclusion.ts';
import { addEntry, type Entry, grovesBeingLeft, listEntries } from '../../store/db/journal.ts';
import { sporeUid } from '../../store/memory/forgotten.ts';
import { twinsOf } from '../../store/memory/twins.ts';
import * as rows from '../../store/projects/projects.ts';
import { addGrovePurge } from '../../store/sync/erasures.ts';
import { listLinks } from '../../store/sync/links.ts';
import { eraseSpore } from '../../store/upkeep/forgetting.ts';
import { mergeListings, sessionIdsOf } from '../../store/upkeep/relocation.ts';
import type { Deleting } from '../../sync/erasure/erasure.ts';
import type { UpkeepContext } from '../context.ts';
import { type PurgeOutcome, type PurgeTarget, purgeChanges } from '../purge/steps.ts';
import { createJournal, type Journal } from './journal.ts';
import { scheduleOnce, takeDeletion } from './synced-deletions.ts';

/** Changes to where projects' data is kept. Each is checked, written in the journal, and then carried out. */
export interface Changes extends Deleting, Pick<Journal, 'close'> {
  move(projectId: string, grove: string): Promise<void>;
  /** Without `result`, it is refused if only some of the projects are excluded. */
  merge(projectIds: string[], intoId: string, result?: MergeResult): Promise<void>;
  /** Resolves to the number of sessions deleted. */
  deleteProject(projectId: string): Promise<number>;
  deleteSessions(sessionIds: string[]): Promise<void>;
  /** Deletes a spore for good: no restore, import or task brings it back. */
  forgetSpore(id: number): Promise<void>;
  /** Deletes what it names, and removes that from the rest of the home too, backups included. */
  purge(target: PurgeTarget): Promise<PurgeOutcome>;
  requireGrove(name: string): void;
  createGrove(name: string): Promise<void>;
  renameGrove(name: string, to: string): Promise<void>;
  removeGrove(name: string): Promise<void>;
}

export function createChanges(context: UpkeepContext): Changes {
  const { store, config, registry, withholding, tombstones } = context;
  const { state } = store;
  /** The outcome of the purge under way. Changes take turns, so there is at most one. */
  let purging: PurgeOutcome | undefined;
  const { change, defer, resume, close } = createJournal(context, registry, ({ backups, unreached }) => {
    purging?.backups.push(...backups);
    purging?.unreached.push(...unreached);
  });

  function refuseIfUnfinished(subject: string, concerns: (entry: Entry) => boolean): void {
    if (!listEntries(state).some(concerns)) return;
    throw new HyphaError('conflict', `An earlier change to ${subject} is unfinished. \`hypha alerts\` says why.`);
  }

  function settledProject(id: string): rows.ProjectRow {
    const project = rows.projectById(state, id);
    if (!project) throw new HyphaError('not_found', `The project ${id} has been merged or deleted.`);
    refuseIfUnfinished(project.name, (entry) => entry.project_id === id || entry.target === id);
    return project;
  }

  function requireGrove(name: string): void {
    if (store.groveNames().includes(name)) return;
    throw new HyphaError('not_found', `There is no grove named "${name}". \`hypha groves create ${name}\` makes it.`);
  }

  function requireFreeName(name: string): void {
    if (store.groveNames().includes(name))
      throw new HyphaError('conflict', `There is already a grove named "${name}".`);
    refuseIfUnfinished(`"${name}"`, (entry) => entry.grove === name);
  }

  function requireChangeableGrove(name: string): void {
    requireGrove(name);
    if (name === DEFAULT_GROVE)
      throw new HyphaError('invalid_input', 'The default grove cannot be renamed or removed.');
    refuseIfUnfinished(`"${name}"`, (entry) => entry.grove === name || entry.target === name);
  }

  function requireFolder(id: string): void {
    if (id === UNPLACED.id) throw new HyphaError('invalid_input', `"${UNPLACED.name}" can only be listed or deleted.`);
  }

  function beginMove(project: rows.ProjectRow, grove: string): void {
    requireFolder(project.id);
    if (project.grove === grove) return;
    // Opened first, so that a broken grove refuses the move instead of stranding it.
    for (const name of [project.grove, grove]) store.withGrove(name, () => {});
    state.transaction(() => {
      rows.updateProject(state, { ...project, grove });
      addEntry(state, { kind: 'move', grove: project.grove, project_id: project.id, target: null });
    });
  }

  function beginMerge(project: rows.ProjectRow, into: rows.ProjectRow): void {
    if (project.grove !== into.grove) throw new HyphaError('conflict', `${project.name} was moved during the merge.`);
    mergeListings(state, project.id, into.id);
    rows.addAlias(state, project.root, into.id, true);
    addEntry(state, { kind: 'merge', grove: into.grove, project_id: project.id, target: into.id });
  }

  /** "No project" is listed again under the same id, and what it holds then must survive a restore. */
  function retiredIds(ids: string[], project_id: string | null): Deletion[] {
    return ids.filter((id) => id !== UNPLACED.id).map((id) => ({ kind: 'project', id, project_id }));
  }

  /** A project goes with those that were merged into it, which backups and exports still hold apart. */
  function projectDeletions(project: rows.ProjectRow): Deletion[] {
    const gone = [project, ...rows.projectsMergedInto(state, project.id)];
    const remaining = rows.listProjects(state).filter(({ id }) => id !== project.id);
    const origins = gone.flatMap((origin) => originIds(origin, remaining));
    return [
      ...retiredIds(
        gone.map(({ id }) => id),
        project.id,
      ),
      ...origins.map((id): Deletion => ({ kind: 'origin', id, project_id: project.id })),
    ];
  }

  function beginDeletion(sessionIds: string[], groves: string[], project?: rows.ProjectRow, purge?: PurgeTarget): void {
    const deletions = [
      ...sessionIds.map(
        (id): Deletion => ({ kind: 'session', id, project_id: rows.routeOf(state, id)?.project_id ?? null }),
      ),
      ...(project ? projectDeletions(project) : []),
      ...retiredIds(purge?.projects ?? [], null),
    ];
    function alongside(): void {
      for (const id of sessionIds) rows.forgetSession(state, id);
      if (project) rows.forgetProject(state, project.id);
      for (const grove of new Set(groves)) {
        addEntry(state, { kind: 'erase', grove, project_id: project?.id ?? null, target: project?.root ?? null });
      }
      for (const step of purge ? purgeChanges(context.paths, purge) : []) addEntry(state, step);
    }
    tombstones.add(
      deletions.map((each) => ({ ...each, purged: purge !== undefined })),
      { alongside, grove: groves[0] },
    );
    registry.forgetRoutes();
  }

  /** During a move, a session may be in either grove. */
  function grovesOfSession(id: string): string[] {
    const route = rows.routeOf(state, id);
    const project = route && rows.projectById(state, route.project_id);
    if (!project) throw new HyphaError('not_found', `There is no session with id "${id}". Nothing was deleted.`);
    return [project.grove, ...grovesBeingLeft(state, project.id)];
  }

  function beginPurge(target: PurgeTarget): PurgeOutcome {
    const [project] = target.projects.filter((id) => rows.projectById(state, id)).map(settledProject);
    // The project may have gained a session since it was looked at.
    const sessions = [...new Set([...target.sessions, ...(project ? rows.routedSessions(state, project.id) : [])])];
    const groves = project
      ? [project.grove]
      : sessions.filter((id) => rows.routeOf(state, id)).flatMap(grovesOfSession);
    withholding.markPurged(target.strings, () => {
      beginDeletion(sessions, groves, project, { ...target, sessions });
      for (const { grove } of listLinks(state)) addGrovePurge(state, grove, target.strings, 'unsent');
    });
    purging = { backups: [], unreached: [] };
    return purging;
  }

  return {
    purge: (target) => change(() => beginPurge(target)),
    takeDeletion: (link, deletion, sender) => defer(() => takeDeletion(context, link, deletion, sender)),
    purgeAgain: (grove) => defer(() => scheduleOnce(context, 'purge-grove', grove)),
    resume,
    close,
    requireGrove,
    move: (projectId, grove) =>
      change(() => {
        requireGrove(grove);
        beginMove(settledProject(projectId), grove);
      }),
    async merge(projectIds, intoId, result) {
      const { projects } = context;
      for (const id of [...projectIds, intoId]) requireFolder(id);
      const merging = await change(() => [intoId, ...projectIds].map(settledProject));
      if (!result) refuseMixedMerge(projects, merging);
      // Excluding comes first and including last, so that a merge which fails uncovers nothing.
      if (result === 'excluded') for (const { root } of merging) await setExcluded(context, projects, root, true);
      await change(() => {
        const { grove } = settledProject(intoId);
        for (const project of projectIds.map(settledProject)) beginMove(project, grove);
      });
      await change(() => {
        const into = settledProject(intoId);
        state.transaction(() => {
          for (const project of projectIds.map(settledProject)) beginMerge(project, into);
        });
        registry.forgetRoutes();
      });
      if (result === 'included') for (const { root } of merging) await setExcluded(context, projects, root, false);
    },
    deleteProject: (projectId) =>
      change(() => {
        const project = settledProject(projectId);
        const sessionIds = rows.routedSessions(state, projectId);
        beginDeletion(sessionIds, [project.grove], project);
        return sessionIds.length;
      }),
    deleteSessions: (sessionIds) => change(() => beginDeletion(sessionIds, sessionIds.flatMap(grovesOfSession))),
    forgetSpore: (id) =>
      change(() =>
        withSpore(context, id, (grove, spore) => {
          const all = [...twinsOf(grove, id).map((twin) => storedSpore(grove, twin.id)), spore];
          tombstones.add(
            all.map((each) => ({ kind: 'spore', id: sporeUid(grove, each.id), project_id: each.project_id })),
          );
          addEntry(state, { kind: 'wipe', grove: grove.name, project_id: null, target: null });
          for (const each of all) eraseSpore(grove, each);
        }),
      ),
    createGrove: (name) =>
      change(() => {
        requireFreeName(name);
        store.createGrove(name);
      }),
    renameGrove: (name, to) =>
      change(() => {
        requireChangeableGrove(name);
        requireFreeName(to);
        store.renameGrove(name, to);
      }),
    async removeGrove(name) {
      await change(() => {
        requireChangeableGrove(name);
        const held = rows.listProjects(state).filter((project) => project.grove === name);
        if (held.length > 0 || store.withGrove(name, (grove) => sessionIdsOf(grove, null, 1)).length > 0) {
          const names = held.map((project) => project.name).join(', ') || 'sessions';
          throw new HyphaError('conflict', `The "${name}" grove still holds ${names}. Move or delete them first.`);
        }
        store.removeGrove(name);
        // The default grove takes over its tombstones.
        tombstones.reconcile();
      });
      // A later grove of the same name must not be born open.
      const open = config.current().mcp.open_groves;
      const others = open.filter((grove) => grove !== name);
      if (others.length < open.length) await config.set('mcp.open_groves', others);
    },
  };
}
