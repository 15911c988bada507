import { statSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Freshness, Spore, sporeOperations } from '../../../../src-shared/operations/spores.ts';
import { toIso } from '../../../base/clock.ts';
import { confirmSpore, sporesThatAre } from '../../memory/spores/review.ts';
import { correctSpore, type Draft, keepSpore, sporeText, supersedeSpore } from '../../memory/spores/spores.ts';
import { groveOf } from '../../projects/project-grove.ts';
import { markForgotten } from '../../store/memory/forgotten.ts';
import { markPinnedByUser } from '../../store/memory/pins.ts';
import type { StoredSpore } from '../../store/memory/spores.ts';
import * as rows from '../../store/memory/spores.ts';
import { copyProjectToGrove, listProjects, type ProjectRow, projectById } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import { scrub } from '../../store/upkeep/relocation.ts';
import { forgetRunsQuoting } from '../../store/upkeep/run-retention.ts';
import { type Anchoring, takeAnchors } from '../../watcher/anchors/anchoring.ts';
import { withFreshness } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerTree } from './caller-tree.ts';
import { projectPaths } from './project-files.ts';
import { assertVisible, callerPath, readGroves, type Scope, scopedProject } from './scope.ts';

function inListOrder(a: StoredSpore, b: StoredSpore): number {
  return Number(b.pinned) - Number(a.pinned) || b.updated_at.localeCompare(a.updated_at) || b.id - a.id;
}

/** What the user has said in their own words is no longer a task's to merge or supersede. */
function adopted(grove: Grove, spore: StoredSpore, { role }: Caller): StoredSpore {
  if (spore.author !== 'task' || role !== 'admin') return spore;
  rows.setAuthor(grove, spore.id, 'user');
  return { ...spore, author: 'user' };
}

/** A first memory may come before a folder's first session. An agent can register only the folder that it is in. */
function projectToRemember(services: Services, caller: Caller, named: string | undefined): ProjectRow {
  const { projects, registry } = services;
  const byId = named === undefined ? undefined : projectById(services.store.state, named);
  const namedFolder = byId?.root ?? (named && callerPath(services, caller, named));
  const folder = caller.role === 'admin' ? (namedFolder ?? caller.cwd) : (caller.cwd ?? namedFolder);
  if (folder && projects.isExcluded(folder)) {
    throw new HyphaError('forbidden', `${folder} is excluded from Hypha, so nothing is remembered there.`);
  }
  const placed = caller.sessionId !== undefined && registry.projectOf(caller.sessionId)?.root;
  if (folder && !placed && statSync(folder, { throwIfNoEntry: false })?.isDirectory()) projects.place(folder);
  const project = scopedProject(services, { project: named, all: false }, caller);
  if (!project) throw new HyphaError('invalid_input', 'Say which project this is about: give its folder as "project".');
  return project;
}

export function sporeHandlers(services: Services): Handlers<keyof typeof sporeOperations> {
  const { store, clock } = services;

  function findSpore(id: number, caller: Caller): { grove: Grove; spore: StoredSpore; project: ProjectRow } {
    const holders = readGroves(services, undefined, (grove) => ({
      name: grove.name,
      spore: rows.sporeById(grove, id),
    }));
    const { name, spore } = holders.find((holder) => holder.spore) ?? {};
    const project = spore && projectById(store.state, spore.project_id);
    if (!name || !spore || !project) throw new HyphaError('not_found', `There is no spore with id ${id}.`);
    assertVisible(services, caller, project.id);
    return { grove: store.grove(name), spore, project };
  }

  function filesIn(project: ProjectRow, files: string[], caller: Caller): string[] {
    return files.map((file) => projectPaths(services, caller, project, file)[0]);
  }

  function provenance(grove: Grove, project: ProjectRow, caller: Caller): Pick<Draft, 'author' | 'sources' | 'at'> {
    const isAgent = caller.role === 'agent';
    const turn = isAgent || caller.sessionId ? rows.currentTurn(grove, project.id, caller.sessionId) : undefined;
    return { author: isAgent ? 'agent' : 'user', sources: turn ? [turn] : [], at: toIso(clock.now()) };
  }

  function anchorAnew(
    earlier: StoredSpore,
    project: ProjectRow,
    caller: Caller,
    { content = earlier.content, file, symbol }: { content?: string; file?: string[]; symbol?: string[] },
  ): Promise<Anchoring> {
    const files = file ? filesIn(project, file, caller) : earlier.files;
    return takeAnchors(services, callerTree(services, caller, project), {
      text: content,
      files,
      symbols: symbol,
      earlier,
    });
  }

  function asSeenBy(caller: Caller, spore: StoredSpore, named?: string): Spore {
    const project = projectById(store.state, spore.project_id);
    const worktree = project ? callerTree(services, caller, project, named).worktree : '';
    return withFreshness(groveOf(store, spore.project_id), worktree, spore);
  }

  async function allThatAre(
    wanted: Freshness,
    scope: Scope,
    filter: rows.SporeFilter,
    treeOf: (project: ProjectRow) => Tree,
  ): Promise<Spore[]> {
    const spores: Spore[] = [];
    for (const project of listProjects(store.state).filter(({ id }) => !scope || id === scope.id)) {
      spores.push(...(await sporesThatAre(store, treeOf(project), wanted, filter)));
    }
    return spores.sort(inListOrder);
  }

  return {
    async spores({ type, status, file, freshness, limit, offset, ...scope }, caller) {
      const project = scopedProject(services, scope, caller);
      const files =
        file === undefined ? undefined : project?.id ? filesIn(project as ProjectRow, [file], caller) : [file];
      const filter = { project_id: project?.id, type, status, files };
      if (freshness) {
        const treeOf = (one: ProjectRow): Tree => callerTree(services, caller, one, scope.project);
        const spores = await allThatAre(freshness, project, filter, treeOf);
        return { spores: spores.slice(offset, offset + limit), total: spores.length };
      }
      const pages = readGroves(services, project, (grove) => ({
        spores: rows.listSpores(grove, filter, offset + limit),
        total: rows.countSpores(grove, filter),
      }));
      return {
        spores: pages
          .flatMap((page) => page.spores)
          .sort(inListOrder)
          .slice(offset, offset + limit)
          .map((spore) => asSeenBy(caller, spore, scope.project)),
        total: pages.reduce((sum, page) => sum + page.total, 0),
      };
    },
    spore: ({ id }, caller) => asSeenBy(caller, findSpore(id, caller).spore),
    async remember({ text, type, file, symbol, pinned, project: named }, caller) {
      const content = sporeText(text);
      const project = projectToRemember(services, caller, named);
      copyProjectToGrove(store.grove(project.grove), project);
      const twin = rows.sporeWithText(store.grove(project.grove), project.id, content);
      const earlier = twin?.status === 'active' ? twin : undefined;
      const tree = callerTree(services, caller, project, named);
      const { files, anchors, absent } = await takeAnchors(services, tree, {
        text: content,
        files: [...(earlier?.files ?? []), ...filesIn(project, file, caller)],
        symbols: symbol,
        earlier,
      });
      const grove = groveOf(store, project.id);
      const draft = { project_id: project.id, content, type, pinned, files, error_signature: null };
      const spore = keepSpore(grove, {
        ...draft,
        anchors: [...anchors, ...absent],
        ...provenance(grove, project, caller),
      });
      if (pinned && caller.role === 'admin') markPinnedByUser(grove, spore.id);
      // Only in a watched tree can the spore be seen to go stale. No folder is named, so a home folder stays unwatched.
      if (anchors.length > 0 && services.config.current().watcher.automatic) services.code.watcher.add(tree, '');
      return asSeenBy(caller, adopted(grove, spore, caller), named);
    },
    async spore_edit({ id, text, type, file, symbol, pinned }, caller) {
      const { spore: earlier, project } = findSpore(id, caller);
      if ([text, type, file, symbol, pinned].every((value) => value === undefined)) {
        throw new HyphaError(
          'invalid_input',
          'Say what to change: the text, the type, the files, the symbols or the pin.',
        );
      }
      const content = text && sporeText(text);
      // A pin or a new type does not say that anyone has looked at the code.
      const taken =
        text || file || symbol ? await anchorAnew(earlier, project, caller, { content, file, symbol }) : null;
      const anchored = taken && { files: taken.files, anchors: [...taken.anchors, ...taken.absent] };
      const { grove, spore } = findSpore(id, caller);
      const corrected = correctSpore(grove, spore, { content, type, pinned, ...anchored }, toIso(clock.now()));
      if (pinned && caller.role === 'admin') markPinnedByUser(grove, id);
      return asSeenBy(caller, content ? adopted(grove, corrected, caller) : corrected);
    },
    async spore_confirm({ id }, caller) {
      const { spore, project } = findSpore(id, caller);
      return asSeenBy(caller, await confirmSpore(services, callerTree(services, caller, project), spore));
    },
    async supersede({ id, text, type, file, symbol }, caller) {
      const content = sporeText(text);
      const { spore: earlier, project } = findSpore(id, caller);
      const { files, anchors } = await anchorAnew(earlier, project, caller, { content, file, symbol });
      const { grove, spore } = findSpore(id, caller);
      const draft = { content, type: type ?? spore.type, files, anchors, ...provenance(grove, project, caller) };
      return asSeenBy(caller, supersedeSpore(grove, spore, draft));
    },
    forget({ id }, caller) {
      const { grove, spore } = findSpore(id, caller);
      grove.transaction(() => {
        markForgotten(grove, spore);
        forgetRunsQuoting(grove, spore);
        rows.deleteSpore(grove, id);
      });
      scrub(grove);
      return { forgotten: id };
    },
  };
}
