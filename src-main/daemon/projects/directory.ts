import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { DEFAULT_GROVE } from '../../../src-shared/operations/groves.ts';
import { SECOND } from '../../base/clock.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Runtime } from '../runtime/context.ts';
import { listEntries } from '../store/db/journal.ts';
import * as rows from '../store/projects/projects.ts';
import { isProjectDeleted } from '../store/projects/projects.ts';
import { normalizeRemote, realPath } from './checkout.ts';
import { createLocate, type Location, projectName } from './locate.ts';
import { followRules } from './rules.ts';

interface Place {
  project: rows.ProjectRow;
  worktree: string | null;
  branch: string | null;
}

export interface Preview {
  root: string;
  name: string;
  remote: string | null;
  exists: boolean;
  excluded: boolean;
}

export interface Projects {
  /** The known project that holds `path`. */
  find(path: string): rows.ProjectRow | undefined;
  /** Where a session in `cwd` belongs. Registers the project if it is new, in `grove` or where the rules say. */
  place(cwd: string | undefined, hints?: { remote?: string; grove?: string }): Place;
  /** Registers a project whose folder is not here. `place` finds it again by its remote. */
  addGone(project: Omit<rows.ProjectRow, 'id' | 'identity'>): rows.ProjectRow;
  /** The grove that the rules give a new project in this folder. */
  groveFor(path: string): string;
  /** Where `place` would put it. Registers nothing. */
  preview(origin: { cwd?: string; remote?: string }): Preview;
  /** The one exclusion rule. With `at`, as it stood then. No path at all is excluded only in opt-in mode. */
  isExcluded(path: string | undefined, at?: string): boolean;
  /** The same for a known session, by its project and the folder in which it began. */
  isSessionExcluded(sessionId: string, at?: string): boolean;
}

/** Holds sessions whose events have named no folder yet. */
export const UNPLACED: rows.ProjectRow = {
  id: 'unplaced',
  root: '',
  name: 'No project',
  grove: DEFAULT_GROVE,
  remote: null,
  identity: null,
};

// A transcript asks about its folder once for each row; the disk is asked once in this time.
const NAMES_LAST_MS = SECOND;
const REMEMBERED_FOLDERS = 200;

/** A folder as given, without symlinks, and as the same place in its project's main folder. */
export function namesOf(path: string, { root, worktree, known }: Location): string[] {
  const folder = realPath(path);
  const roots = known ? [root, known.root] : [root];
  return [resolve(path), folder, ...roots.map((main) => join(main, relative(worktree, folder)))];
}

export function createProjects(context: Runtime): Projects {
  const { store, events, log, clock } = context;
  const { state } = store;
  const locateReal = createLocate(state, context.env);
  const rulesAt = followRules(context);
  const recentNames = new RecentMap<string, { names: string[]; until: number }>(REMEMBERED_FOLDERS);

  // The model's workspace is always excluded: capturing its own sessions would feed them back to it for ever.
  const ownFolders = [context.paths.modelWorkspace, realPath(context.paths.modelWorkspace)];

  const locate = (path: string, remote?: string): Location =>
    locateReal(realPath(path), remote ? normalizeRemote(remote) : null);

  function register(project: rows.ProjectRow): rows.ProjectRow {
    state.transaction(() => rows.insertProject(state, project));
    events.changed('projects');
    return project;
  }

  function newId(root: string): string {
    const id = hash('sha256', root).slice(0, 12);
    // A project that has moved away keeps the id of its first folder, and one being erased has not let go of it yet.
    const taken =
      rows.projectById(state, id) ||
      isProjectDeleted(state, id) ||
      rows.wasMerged(state, id) ||
      listEntries(state).some((entry) => entry.project_id === id);
    return taken ? hash('sha256', randomUUID()).slice(0, 12) : id;
  }

  function ruledGrove(names: string[]): string {
    const name = rulesAt().groveFor(names) ?? DEFAULT_GROVE;
    // Until a rename is finished, the rule has the old name.
    return listEntries(state).find(({ kind, grove }) => kind === 'rename' && grove === name)?.target ?? name;
  }

  function refresh(known: rows.ProjectRow, { root, remote, identity }: Location): rows.ProjectRow {
    if (known.root === root && known.remote === remote && known.identity === identity) return known;
    const project = { ...known, root, name: projectName(root), remote, identity };
    state.transaction(() => {
      rows.updateProject(state, project);
      if (root !== known.root) rows.addAlias(state, known.root, known.id, false);
    });
    if (root !== known.root) log.info('projects.relocated', { project_id: known.id, from: known.root, to: root });
    events.changed('projects');
    return project;
  }

  function sessionNames({ folder, project_id }: rows.Route): string[] {
    if (!folder) return [];
    const key = `${project_id}:${folder}`;
    const recent = recentNames.get(key);
    if (recent && clock.now() < recent.until) return recent.names;
    const location = locate(folder);
    const known = rows.projectById(state, project_id);
    const names = namesOf(folder, { ...location, known });
    recentNames.set(key, { names, until: clock.now() + NAMES_LAST_MS });
    return names;
  }

  function isExcluded(path: string | undefined, at?: string): boolean {
    if (path && ownFolders.includes(path)) return true;
    const rules = rulesAt(at);
    return rules.restricts && rules.excludes(path && isAbsolute(path) ? namesOf(path, locate(path)) : []);
  }

  return {
    isExcluded,
    find: (path) => locate(path).known,
    addGone: (project) => register({ ...project, id: newId(project.root), identity: null }),
    groveFor: (path) => ruledGrove(namesOf(path, locate(path))),
    place(cwd, hints = {}) {
      if (!cwd || !isAbsolute(cwd)) {
        return { project: rows.projectById(state, UNPLACED.id) ?? register(UNPLACED), worktree: null, branch: null };
      }
      const location = locate(cwd, hints.remote);
      const { known, root, remote, identity, worktree, branch } = location;
      if (known) return { project: refresh(known, location), worktree, branch };
      const grove = hints.grove ?? ruledGrove(namesOf(cwd, location));
      const project = register({ id: newId(root), root, name: projectName(root), grove, remote, identity });
      return { project, worktree, branch };
    },
    preview({ cwd, remote }) {
      if (!cwd || !isAbsolute(cwd)) {
        return {
          root: UNPLACED.root,
          name: UNPLACED.name,
          remote: null,
          exists: false,
          excluded: isExcluded(undefined),
        };
      }
      const location = locate(cwd, remote);
      const { root } = location;
      const excluded = ownFolders.includes(cwd) || (rulesAt().restricts && rulesAt().excludes(namesOf(cwd, location)));
      return { root, name: projectName(root), remote: location.remote, exists: existsSync(root), excluded };
    },
    isSessionExcluded(sessionId, at) {
      const rules = rulesAt(at);
      const route = rules.restricts && rows.routeOf(state, sessionId);
      return route ? rules.excludes(sessionNames(route)) : false;
    },
  };
}
