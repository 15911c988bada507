import { statSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Freshness, Spore, sporeOperations } from '../../../../src-shared/operations/spores.ts';
import {
  acceptProposal,
  editSpore,
  guardUsersSpore,
  rejectProposal,
  rememberSpore,
  replaceSpore,
  undoEdit,
  type Writer,
  withSpore,
} from '../../memory/spores/authoring.ts';
import { findProposal } from '../../memory/spores/proposals.ts';
import { confirmSpore, sporesThatAre } from '../../memory/spores/review.ts';
import { sporeText, storedSpore } from '../../memory/spores/spores.ts';
import { ensurePersonalProject, findPersonalProject, PERSONAL } from '../../projects/personal.ts';
import { withProject } from '../../projects/project-grove.ts';
import { visitGrove } from '../../runtime/alerts/each-grove.ts';
import { listProposals, revisionsOf } from '../../store/memory/revisions.ts';
import type { StoredSpore } from '../../store/memory/spores.ts';
import * as rows from '../../store/memory/spores.ts';
import { type ProjectRow, projectByAnyId, projectById } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import { withFreshness } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import {
  assertVisible,
  callerPath,
  callerTree,
  personalIn,
  projectPaths,
  projectsIn,
  readGroves,
  scopedProject,
} from './scope.ts';

function inListOrder(a: StoredSpore, b: StoredSpore): number {
  return Number(b.pinned) - Number(a.pinned) || b.updated_at.localeCompare(a.updated_at) || b.id - a.id;
}

/** A first memory may come before a folder's first session. An agent can register only the folder that it is in. */
export function projectToRemember(services: Services, caller: Caller, named: string | undefined): ProjectRow {
  const { projects, registry, gate } = services;
  const byId = named === undefined ? undefined : projectByAnyId(services.store.state, named);
  const namedFolder = byId?.root ?? (named && callerPath(services, caller, named));
  const folder = caller.role === 'admin' ? (namedFolder ?? caller.cwd) : (caller.cwd ?? namedFolder);
  if (folder && gate.whyNotOut({ folder })) {
    throw new HyphaError('forbidden', `${folder} is excluded from Hypha, so nothing is remembered there.`);
  }
  const placed = caller.sessionId !== undefined && registry.projectOf(caller.sessionId)?.root;
  if (folder && !placed && statSync(folder, { throwIfNoEntry: false })?.isDirectory()) projects.place(folder);
  const project = scopedProject(services, { project: named, all: false }, caller);
  if (!project) throw new HyphaError('invalid_input', 'Say which project this is about: give its folder as "project".');
  return project;
}

/** The code that a call says a spore is about. */
type Code = { file?: string[]; symbol?: string[] };

/**
 * Every project hears what is personal, so an agent that wrote there could carry text, or a planted instruction, out of
 * its own project and past its grove's limits.
 */
function guardPersonal({ role }: Caller, { file, symbol }: Code): void {
  if (role !== 'admin') {
    throw new HyphaError(
      'forbidden',
      'Only the user can save or change a personal spore, since every project hears it. Save one for this project instead, or tell the user what you suggest.',
    );
  }
  if (file?.length || symbol?.length) {
    throw new HyphaError('invalid_input', 'A personal spore holds in every project, so it can name no file or symbol.');
  }
}

function refuseBothScopes(project: string | undefined): void {
  if (project !== undefined) throw new HyphaError('invalid_input', 'Give either "personal" or "project", not both.');
}

export function sporeHandlers(services: Services): Handlers<keyof typeof sporeOperations> {
  const { store } = services;

  function findSpore(id: number, caller: Caller): { spore: StoredSpore; project: ProjectRow } {
    const spore = withSpore(services, id, (_, found) => found);
    const project = projectById(store.state, spore.project_id);
    if (!project) throw new HyphaError('not_found', `There is no spore with id ${id}.`);
    assertVisible(services, caller, project.id);
    return { spore, project };
  }

  const forget = ({ id }: StoredSpore): Promise<void> => services.upkeep.changes.forgetSpore(id);

  function findSporeToChange(id: number, caller: Caller, code: Code = {}): ReturnType<typeof findSpore> {
    const found = findSpore(id, caller);
    if (found.spore.personal) guardPersonal(caller, code);
    return found;
  }

  function filesIn(project: ProjectRow, files: string[], caller: Caller): string[] {
    return files.map((file) => projectPaths(services, caller, project, file)[0]);
  }

  function writerIn(project: ProjectRow, caller: Caller, named?: string): Writer {
    const tree = callerTree(services, caller, project, named);
    return { author: caller.role === 'agent' ? 'agent' : 'user', sessionId: caller.sessionId, tree };
  }

  function asSeenBy(caller: Caller, spore: StoredSpore, named?: string): Spore {
    const project = projectById(store.state, spore.project_id);
    const worktree = project ? callerTree(services, caller, project, named).worktree : '';
    return withProject(store, spore.project_id, (grove) => withFreshness(grove, worktree, spore));
  }

  async function listByFreshness(
    wanted: Freshness,
    projects: ProjectRow[],
    filter: rows.SporeFilter,
    treeOf: (project: ProjectRow) => Tree,
  ): Promise<Spore[]> {
    const spores: Spore[] = [];
    for (const project of projects) {
      spores.push(...(await sporesThatAre(store, treeOf(project), wanted, filter)));
    }
    return spores.sort(inListOrder);
  }

  return {
    async spores({ type, status, file, source, routine, freshness, limit, offset, personal, ...scope }, caller) {
      if (personal) refuseBothScopes(scope.project);
      if (personal && !findPersonalProject(store)) return { spores: [], total: 0 };
      const project = personal ? PERSONAL : scopedProject(services, scope, caller);
      const hasFolder = project?.id !== undefined && !personal;
      const files = file === undefined ? undefined : hasFolder ? filesIn(project, [file], caller) : [file];
      const filter = { project_id: project?.id, type, status, files, source, routine };
      if (freshness) {
        const treeOf = (one: ProjectRow): Tree => callerTree(services, caller, one, scope.project);
        const spores = await listByFreshness(freshness, projectsIn(services, project), filter, treeOf);
        return { spores: spores.slice(offset, offset + limit), total: spores.length };
      }
      const pageOf = (grove: Grove, wanted: rows.SporeFilter): { spores: StoredSpore[]; total: number } => ({
        spores: rows.listSpores(grove, wanted, offset + limit),
        total: rows.countSpores(grove, wanted),
      });
      const pages = readGroves(services, project, (grove) => pageOf(grove, filter));
      if (project && !personal && personalIn(services, project)) {
        pages.push(
          ...visitGrove(services, PERSONAL.grove, (grove) => pageOf(grove, { ...filter, project_id: PERSONAL.id })),
        );
      }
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
    async remember({ text, type, file, symbol, pinned, stay, personal, project: named }, caller) {
      const content = sporeText(text);
      if (personal) {
        guardPersonal(caller, { file, symbol });
        refuseBothScopes(named);
      }
      const project = personal ? ensurePersonalProject(store) : projectToRemember(services, caller, named);
      const said = { content, type, pinned, stay, files: filesIn(project, file, caller), symbols: symbol };
      return asSeenBy(caller, await rememberSpore(services, writerIn(project, caller, named), project, said), named);
    },
    async spore_edit({ id, text, type, file, symbol, pinned, stay }, caller) {
      const { spore, project } = findSporeToChange(id, caller, { file, symbol });
      const files = file && filesIn(project, file, caller);
      const changes = { content: text && sporeText(text), type, pinned, stay, files, symbols: symbol };
      return asSeenBy(caller, await editSpore(services, writerIn(project, caller), spore, changes));
    },
    spore_history: ({ id }) => ({ revisions: withSpore(services, id, (grove) => revisionsOf(grove, id)) }),
    async spore_undo({ id, revision }, caller) {
      const { spore, project } = findSpore(id, caller);
      return asSeenBy(caller, await undoEdit(services, writerIn(project, caller), spore, revision));
    },
    spore_proposals(scope, caller) {
      const project = scopedProject(services, scope, caller);
      const proposals = readGroves(services, project, (grove) =>
        listProposals(grove, project?.id ?? null).map((proposal) => {
          const { content, project_name } = storedSpore(grove, proposal.spore_id);
          return { ...proposal, spore: { content, project_name } };
        }),
      );
      return { proposals: proposals.flat() };
    },
    async spore_accept({ id }, caller) {
      const proposal = findProposal(services, id);
      await acceptProposal(services, writerIn(findSpore(proposal.spore_id, caller).project, caller), proposal, forget);
      return proposal;
    },
    spore_reject({ id }) {
      const proposal = findProposal(services, id);
      rejectProposal(services, proposal);
      return proposal;
    },
    async spore_confirm({ id }, caller) {
      const { spore, project } = findSporeToChange(id, caller);
      return asSeenBy(caller, await confirmSpore(services, callerTree(services, caller, project), spore));
    },
    async supersede({ id, text, type, file, symbol }, caller) {
      const content = sporeText(text);
      const { spore, project } = findSporeToChange(id, caller, { file, symbol });
      const said = { content, type, files: file && filesIn(project, file, caller), symbols: symbol };
      return asSeenBy(caller, await replaceSpore(services, writerIn(project, caller), spore, said));
    },
    async forget({ id }, caller) {
      const { spore, project } = findSporeToChange(id, caller);
      const writer = writerIn(project, caller);
      withSpore(services, id, (grove) => guardUsersSpore(services, grove, writer, spore, { action: 'forget' }));
      await forget(spore);
      return { forgotten: id };
    },
  };
}
