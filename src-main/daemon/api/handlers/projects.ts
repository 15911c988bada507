import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { GroveSummary, groveOperations } from '../../../../src-shared/operations/groves.ts';
import type { Project, projectOperations } from '../../../../src-shared/operations/projects.ts';
import { folderBytes } from '../../../base/disk-usage.ts';
import { requireRecipient } from '../../harness/models/provider-settings.ts';
import { realPath } from '../../projects/checkout.ts';
import { UNPLACED } from '../../projects/directory.ts';
import { setExcluded } from '../../projects/exclusion.ts';
import { isForeign } from '../../projects/foreign-paths.ts';
import { PERSONAL } from '../../projects/personal.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { projectTotals } from '../../store/capture/timeline.ts';
import { userSporeTotals } from '../../store/memory/spores.ts';
import {
  groveTakesPersonal,
  limitGrove,
  providersOfGrove,
  setTakesPersonal,
} from '../../store/projects/grove-limits.ts';
import { listProjects, type ProjectRow, projectByAnyId } from '../../store/projects/projects.ts';
import { projectPowerStates } from '../../watcher/awake-projects.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, namedProject } from './scope.ts';

export function projectHandlers(services: Services): Handlers<keyof typeof projectOperations> {
  const { store, code } = services;
  const { projects, gate } = services;
  const { changes } = services.upkeep;

  function describe(rows: ProjectRow[]): Project[] {
    // A project that is moving has totals in two groves.
    const totals = Map.groupBy(eachGrove(services, projectTotals).flat(), (total) => total.project_id);
    const userSpores = Map.groupBy(eachGrove(services, userSporeTotals).flat(), (each) => each.project_id);
    const powerStates = projectPowerStates(services);
    return rows.map(({ identity: _identity, first_commit: _first, last_commit: _last, ...project }) => {
      const parts = totals.get(project.id) ?? [];
      const last_event_at =
        parts
          .map((part) => part.last_event_at)
          .sort()
          .at(-1) ?? null;
      return {
        ...project,
        exists: existsSync(project.root),
        excluded: gate.whyNotOut({ folder: project.root }) !== null,
        power_state: powerStates.get(project.id) ?? 'deep_sleep',
        session_count: parts.reduce((sum, part) => sum + part.session_count, 0),
        user_spore_count: (userSpores.get(project.id) ?? []).reduce((sum, { total }) => sum + total, 0),
        last_event_at,
      };
    });
  }

  const described = (id: string): Project => describe([namedProject(services, id, { role: 'admin' })])[0] as Project;

  async function exclude(
    idOrPath: string,
    caller: Caller,
    excluded: boolean,
  ): Promise<{ path: string; excluded: boolean }> {
    const path = projectByAnyId(store.state, idOrPath)?.root ?? callerPath(services, caller, idOrPath);
    if (!path) throw new HyphaError('invalid_input', `"${UNPLACED.name}" has no folder for a rule to name.`);
    if (excluded && !isForeign(path) && !existsSync(path) && !projects.find(path)) {
      throw new HyphaError('not_found', `There is no folder or project at ${path}.`);
    }
    return {
      path: await setExcluded(services, projects, path, excluded),
      excluded: gate.whyNotOut({ folder: path }) !== null,
    };
  }

  return {
    projects() {
      projects.review();
      return {
        projects: describe(listProjects(store.state))
          .filter((project) => project.id !== UNPLACED.id || project.session_count > 0)
          .sort((a, b) => (b.last_event_at ?? '').localeCompare(a.last_event_at ?? '')),
      };
    },
    async projects_add({ path, grove }, caller) {
      const folder = callerPath(services, caller, path);
      if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
        throw new HyphaError('not_found', `There is no folder at ${folder}.`);
      }
      if (gate.whyNotOut({ folder })) {
        throw new HyphaError('conflict', `${folder} is excluded. \`hypha projects include\` lets it in.`);
      }
      if (grove) changes.requireGrove(grove);
      const { project, worktree } = projects.place(folder, { grove });
      if (grove) await changes.move(project.id, grove);
      code.watcher.add({ projectId: project.id, worktree: worktree ?? project.root }, realPath(folder));
      return described(project.id);
    },
    async projects_move({ project, grove }, caller) {
      const { id } = namedProject(services, project, caller);
      await changes.move(id, grove);
      return described(id);
    },
    async projects_merge(input, caller) {
      const into = namedProject(services, input.into, caller);
      const ids = new Set(input.projects.map((project) => namedProject(services, project, caller).id));
      ids.delete(into.id);
      if (ids.size === 0) throw new HyphaError('invalid_input', `Those are all one project already: ${into.name}.`);
      await changes.merge([...ids], into.id, input.result);
      return described(into.id);
    },
    projects_exclude: ({ project }, caller) => exclude(project, caller, true),
    projects_include: ({ project }, caller) => exclude(project, caller, false),
    projects_confirm: () => ({ lifted: projects.confirmRemovals() }),
    async projects_delete({ project, dry_run }, caller) {
      const { id, session_count, user_spore_count } = described(namedProject(services, project, caller).id);
      const deleted_sessions = dry_run ? session_count : await changes.deleteProject(id);
      return { dry_run, deleted_sessions, deleted_user_spores: user_spore_count };
    },
    async sessions_delete({ ids }) {
      const unique = [...new Set(ids)];
      await changes.deleteSessions(unique);
      return { deleted_sessions: unique.length };
    },
  };
}

export function groveHandlers(services: Services): Handlers<keyof typeof groveOperations> {
  const { store, paths, sync, upkeep } = services;

  async function groves(): Promise<{ groves: GroveSummary[] }> {
    const projects = listProjects(store.state).filter((project) => project.id !== UNPLACED.id);
    const names = store.groveNames().filter((name) => name !== PERSONAL.grove);
    const summaries = names.map(async (name) => ({
      name,
      project_count: projects.filter((project) => project.grove === name).length,
      providers: providersOfGrove(store.state, name),
      personal: groveTakesPersonal(store.state, name),
      bytes: await folderBytes(join(paths.groves, name)),
    }));
    return { groves: await Promise.all(summaries) };
  }

  return {
    groves,
    groves_create: ({ name }) => upkeep.changes.createGrove(name).then(groves),
    groves_rename: ({ name, to }) => sync.renaming(name, () => upkeep.changes.renameGrove(name, to)).then(groves),
    groves_limit({ name, providers, any }) {
      upkeep.changes.requireGrove(name);
      for (const provider of providers) requireRecipient(services, provider);
      limitGrove(store.state, name, any ? null : [...new Set(providers)]);
      return groves();
    },
    groves_personal({ name, state }) {
      upkeep.changes.requireGrove(name);
      setTakesPersonal(store.state, name, state === 'on');
      return groves();
    },
    groves_remove({ name }) {
      sync.refuseIfLinked(name);
      return upkeep.changes.removeGrove(name).then(groves);
    },
  };
}
