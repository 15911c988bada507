import { dirname, isAbsolute } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { canopyOperations } from '../../../../src-shared/operations/canopy.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import { toIso } from '../../../base/clock.ts';
import { openWorkspace, visibleEntries, type Workspace } from '../../harness/code/workspace.ts';
import { turnsChanging } from '../../memory/search/file-history.ts';
import { sessionHead } from '../../store/memory/digests.ts';
import { listSpores } from '../../store/memory/spores.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import { backlogItem, countBacklog } from '../../store/watcher/backlog.ts';
import { malformedManifests, treeRow } from '../../store/watcher/canopy.ts';
import { listEntries, listImporters, readOutline } from '../../store/watcher/canopy-reads.ts';
import { entryIdAt } from '../../store/watcher/import-links.ts';
import { optionsOf } from '../../store/watcher/watches.ts';
import { judge } from '../../watcher/anchors/freshness.ts';
import { folderOf, foldersAbove } from '../../watcher/imports/paths.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerTree } from './caller-tree.ts';
import { projectPaths } from './project-files.ts';
import { callerPath, oneProject } from './scope.ts';

interface Question {
  project?: string;
  worktree?: string;
  file?: string;
}

interface Index {
  project: ProjectRow;
  grove: Grove;
  tree: Tree;
  source: { worktree: string; notice: string | null };
}

// As many importers, turns or spores as the window's panel on one file can usefully list.
const MOST_LISTED = 200;

function sessionsChanging({ grove, project }: Index, path: string): Output<'canopy_file'>['sessions'] {
  const turns = turnsChanging(grove, project.id, { path, fromRoot: true }, MOST_LISTED, () => false);
  return turns
    .filter((turn, index) => turns.findIndex(({ session_id }) => session_id === turn.session_id) === index)
    .map(({ session_id: id, agent, at }) => ({ id, title: sessionHead(grove, id)?.title ?? null, agent, at }));
}

/** A file's imports, and the imports of it, are resolved by the manifests above it. */
function sourceOfFile({ grove, tree, source }: Index, path: string): Index['source'] {
  const folders = foldersAbove(path);
  const malformed = malformedManifests(grove, tree).find((manifest) => folders.includes(folderOf(manifest.path)));
  if (!malformed) return source;
  const doubt = `${malformed.path} has a syntax error, so imports may be missing.`;
  return { ...source, notice: source.notice ? `${source.notice} ${doubt}` : doubt };
}

export function canopyHandlers(services: Services): Handlers<keyof typeof canopyOperations> {
  const { store, clock, projects } = services;
  const workspaceOf = (project: ProjectRow): Workspace => openWorkspace({ store, projects: projects }, project);

  /** A full path says by itself which worktree is meant. */
  function askedTree(project: ProjectRow, { worktree, file, project: named }: Question, caller: Caller): Tree {
    if (worktree && projects.find(callerPath(services, caller, worktree))?.id !== project.id) {
      throw new HyphaError('invalid_input', `"${worktree}" is not a worktree of ${project.name}.`);
    }
    return callerTree(services, caller, project, worktree ?? (file && isAbsolute(file) ? dirname(file) : named));
  }

  function noticeFor(grove: Grove, tree: Tree): string | null {
    if (!optionsOf(store.state, tree.projectId)?.armed) return 'The watcher is stopped, so this may be out of date.';
    const { backlog, held } = countBacklog(grove, tree, toIso(clock.now()));
    return backlog + held > 0 ? `This may be out of date. Files waiting to be indexed: ${backlog + held}.` : null;
  }

  function openIndex(question: Question, caller: Caller): Index {
    const project = oneProject(services, question.project, caller);
    const tree = askedTree(project, question, caller);
    const { worktree } = tree;
    if (caller.role === 'harness' && worktree !== project.root) {
      throw new HyphaError('forbidden', "A task reads only the project's main worktree.");
    }
    if (caller.role !== 'admin' && projects.isExcluded(worktree)) {
      throw new HyphaError('forbidden', `The user has excluded ${worktree} from Hypha.`);
    }
    const grove = store.grove(project.grove);
    if (treeRow(grove, tree)) return { project, grove, tree, source: { worktree, notice: noticeFor(grove, tree) } };
    const cause = optionsOf(store.state, project.id)?.armed
      ? 'has not been indexed yet. `hypha watch status` shows how far the watcher is'
      : 'is not watched, so it has no index. `hypha watch start` begins one';
    throw new HyphaError('not_found', `${worktree} ${cause}.`);
  }

  function findFile(question: Question & { file: string }, caller: Caller): Index & { path: string; id: number } {
    const index = openIndex(question, caller);
    const { project, grove, tree } = index;
    const isInTree = callerTree(services, { ...caller, sessionId: undefined }, project).worktree === tree.worktree;
    const paths = projectPaths(services, isInTree ? caller : { ...caller, cwd: tree.worktree }, project, question.file);
    for (const path of paths) {
      if (caller.role === 'harness') workspaceOf(project).locate(path);
      const id = entryIdAt(grove, tree, path);
      if (id !== undefined) return { ...index, path, id, source: sourceOfFile(index, path) };
    }
    const cause = backlogItem(grove, tree, paths[0])
      ? 'It is waiting to be indexed.'
      : 'It is missing, ignored, outside the watched paths, or too new.';
    throw new HyphaError('not_found', `"${paths[0]}" is not in the index of ${tree.worktree}. ${cause}`);
  }

  return {
    canopy_get_entries({ project, worktree, limit, offset, ...filter }, caller) {
      const index = openIndex({ project, worktree }, caller);
      const { grove, tree, source } = index;
      const page = { limit, offset };
      if (caller.role !== 'harness') return { ...source, ...listEntries(grove, tree, filter, page) };
      return { ...source, ...visibleEntries(grove, tree, workspaceOf(index.project), filter, page) };
    },
    file_outline(question, caller) {
      const { grove, id, source } = findFile(question, caller);
      return { ...source, ...readOutline(grove, id) };
    },
    file_importers({ limit, offset, ...question }, caller) {
      const { project, grove, tree, path, source } = findFile(question, caller);
      const { importers, total } = listImporters(grove, tree, path, { limit, offset });
      const hidden = caller.role === 'harness' ? importers.filter(workspaceOf(project).isHidden) : [];
      return { ...source, path, importers: importers.filter((file) => !hidden.includes(file)), total };
    },
    canopy_file(question, caller) {
      const file = findFile(question, caller);
      const { project, grove, tree, path, id, source } = file;
      const { importers, total } = listImporters(grove, tree, path, { limit: MOST_LISTED, offset: 0 });
      const spores = listSpores(grove, { project_id: project.id, status: 'active', files: [path] }, MOST_LISTED);
      return {
        ...source,
        ...readOutline(grove, id),
        importers,
        importer_count: total,
        sessions: sessionsChanging(file, path),
        spores: spores.map(({ id, type, content }) => {
          const { freshness, warning } = judge(grove, tree, id);
          return { id, type, content, freshness, warning };
        }),
      };
    },
  };
}
