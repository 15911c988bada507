import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_GROVE } from '../../../src-shared/operations/groves.ts';
import { SECOND, toIso } from '../../base/clock.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Runtime } from '../runtime/context.ts';
import { listEntries } from '../store/db/journal.ts';
import * as rows from '../store/projects/projects.ts';
import { isProjectDeleted } from '../store/projects/projects.ts';
import { findCheckout, headOf, identityOf, normalizeRemote, realPath } from './checkout.ts';
import { isFullPath, normalizePath, syntaxOf } from './foreign-paths.ts';
import { createLocate, type Location, projectName, vacatedRoot } from './locate.ts';
import { isMemoryToolFolder } from './memory-tools.ts';
import { PERSONAL } from './personal.ts';
import { checkoutAt, createRecognition, type Traits } from './recognition.ts';
import { followRules } from './rule-history.ts';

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
  /** Registers a project whose folder is not here, as `id` if that is free. `place` knows it by remote or commits. */
  addGone(project: Omit<rows.ProjectRow, 'identity'>): rows.ProjectRow;
  /** Brings the list up to date with the folders: their remotes and commits, and those that something else has taken. */
  review(): void;
  /** Whether the repository in `root` is a copy of the one described, going by commits alone. */
  isCopyOf(traits: Traits, root: string): boolean;
  /** The worktree that holds `path`. For a submodule that is its parent's. */
  worktreeOf(path: string): string | undefined;
  /** The grove that the rules give a new project in this folder. */
  groveFor(path: string): string;
  /** Where `place` would put it. Registers nothing. */
  preview(origin: { cwd?: string; remote?: string }): Preview;
  /** The one exclusion rule. With `at`, as it stood then. No path at all is excluded only in opt-in mode. */
  isExcluded(path: string | undefined, at?: string): boolean;
  /** The same for a known session, by its project and the folder in which it began. */
  isSessionExcluded(sessionId: string, at?: string): boolean;
  /** Lets go of the exclusions that have gone from config.toml, and names them. */
  confirmRemovals(): string[];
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

const ID_PATTERN = /^[0-9a-f]{12}$/;
const idFrom = (text: string): string => hash('sha256', text).slice(0, 12);

/** The place that `folder` has in `worktree`, in another of the project's folders. */
function samePlaceIn(root: string, worktree: string, folder: string): string {
  const { relative, sep } = syntaxOf(folder);
  return syntaxOf(root).join(root, ...relative(worktree, folder).split(sep));
}

/** A folder as given, without symlinks, and as the same place in its project's main folder. */
export function namesOf(path: string, { root, worktree, known }: Location): string[] {
  const folder = realPath(path);
  const roots = known ? [root, known.root] : [root];
  return [normalizePath(path), folder, ...roots.map((main) => samePlaceIn(main, worktree, folder))];
}

export function createProjects(context: Runtime): Projects {
  const { store, events, log, clock } = context;
  const { state } = store;
  const recognition = createRecognition(context.env);
  const locateReal = createLocate(state, context.env, recognition);
  const { rulesAt, confirmRemovals } = followRules(context);
  const recentNames = new RecentMap<string, { names: string[]; until: number }>(REMEMBERED_FOLDERS);

  // The model's workspace is always excluded: capturing its own sessions would feed them back to it for ever.
  const ownFolders = [context.paths.modelWorkspace, realPath(context.paths.modelWorkspace)];

  const locate = (path: string, remote?: string): Location =>
    locateReal(realPath(path), remote ? normalizeRemote(remote) : null);

  function register(project: rows.ProjectRow): rows.ProjectRow {
    state.transaction(() => {
      rows.insertProject(state, project);
      rows.saveCommits(state, project);
    });
    events.changed('projects');
    return project;
  }

  /** A project that has moved or changed its remote keeps its id, and one being erased has not let go of it yet. */
  const isTaken = (id: string): boolean =>
    rows.projectByAnyId(state, id) !== undefined ||
    isProjectDeleted(state, id) ||
    listEntries(state).some((entry) => entry.project_id === id);

  /** Every machine gives a repository the same id. A plain folder, or a second clone, has only its path to go by. */
  function newId({ root, name, remote, first_commit }: Omit<rows.ProjectRow, 'id' | 'identity' | 'grove'>): string {
    const origins = [remote, first_commit && `${first_commit}/${name}`, root];
    return (
      origins.flatMap((origin) => (origin ? idFrom(origin) : [])).find((id) => !isTaken(id)) ?? idFrom(randomUUID())
    );
  }

  /** Git is started only for a repository with no remote, and only until its first commit is known. */
  function commitsIn({ root, remote, identity, known }: Location): Pick<Traits, 'first_commit' | 'last_commit'> {
    const there = checkoutAt(root);
    // A project reached through a folder that has gone may have left its main folder to another.
    const checkout = there && identityOf(there.commonDir) === identity ? there : null;
    const first = known?.first_commit ?? (checkout && !remote ? recognition.commits.first(checkout) : null);
    return { first_commit: first, last_commit: (checkout && headOf(checkout)) ?? known?.last_commit ?? null };
  }

  /** Adds the folder's names from before its project moved, if they were excluded then: a move lifts no exclusion. */
  function allNames(path: string, location: Location): string[] {
    const former = location.known ? rows.formerRootsOf(state, location.known.id) : [];
    const covered = former.flatMap(({ root, left_at }) => {
      const name = samePlaceIn(root, location.worktree, realPath(path));
      return rulesAt(left_at).excludes([name]) ? name : [];
    });
    return [...namesOf(path, location), ...covered];
  }

  function ruledGrove(names: string[]): string {
    const name = rulesAt().groveFor(names) ?? DEFAULT_GROVE;
    // Until a rename is finished, the rule has the old name.
    return listEntries(state).find(({ kind, grove }) => kind === 'rename' && grove === name)?.target ?? name;
  }

  function update(known: rows.ProjectRow, project: rows.ProjectRow): rows.ProjectRow {
    if (isDeepStrictEqual(known, project)) return known;
    const { id, root } = project;
    state.transaction(() => {
      rows.updateProject(state, project);
      rows.saveCommits(state, project);
      if (root === known.root) return;
      rows.addAlias(state, known.root, id, false);
      rows.addFormerRoot(state, known, toIso(clock.now()));
    });
    if (root !== known.root) log.info('projects.relocated', { project_id: id, from: known.root, to: root });
    events.changed('projects');
    return project;
  }

  function refresh(known: rows.ProjectRow, location: Location): rows.ProjectRow {
    const { root, remote, identity } = location;
    const name = root === known.root ? known.name : projectName(root);
    return update(known, { ...known, root, name, remote, identity, ...commitsIn(location) });
  }

  /** Takes a project off a folder that is another's by now, and follows it if it was renamed. */
  function vacate(project: rows.ProjectRow): void {
    const renamed = recognition.renamedTo(project);
    update(project, { ...project, root: vacatedRoot(project.root, project.id) });
    const location = renamed ? locateAfresh(renamed) : undefined;
    if (location?.known) refresh(location.known, location);
  }

  /** Like `locate`, once a project that has left the folder is no longer listed there. */
  function locateAfresh(path: string, remote?: string): Location {
    const location = locate(path, remote);
    if (!location.displaced) return location;
    vacate(location.displaced);
    return locate(path, remote);
  }

  function review(): void {
    for (const { root } of rows.listProjects(state).filter((project) => existsSync(project.root))) {
      const location = locateAfresh(root);
      if (location.known) refresh(location.known, location);
    }
  }

  function sessionNames({ folder, project_id }: rows.Route): string[] {
    if (!folder) return [];
    const key = `${project_id}:${folder}`;
    const recent = recentNames.get(key);
    if (recent && clock.now() < recent.until) return recent.names;
    const location = locate(folder);
    const known = rows.projectById(state, project_id);
    const names = allNames(folder, { ...location, known });
    recentNames.set(key, { names, until: clock.now() + NAMES_LAST_MS });
    return names;
  }

  function isExcluded(path: string | undefined, at?: string): boolean {
    if (path && ownFolders.includes(path)) return true;
    if (path === PERSONAL.root) return false;
    // Not asked of the past, which would erase what is stored from there.
    if (at === undefined && isMemoryToolFolder(path)) return true;
    const rules = rulesAt(at);
    return rules.restricts && rules.excludes(path && isFullPath(path) ? allNames(path, locate(path)) : []);
  }

  return {
    isExcluded,
    confirmRemovals,
    find: (path) => locate(path).known,
    review,
    addGone(project) {
      const id = ID_PATTERN.test(project.id) && !isTaken(project.id) ? project.id : newId(project);
      return register({ ...project, id, identity: null });
    },
    isCopyOf(traits, root) {
      const checkout = checkoutAt(root);
      if (!checkout || !traits.last_commit) return false;
      return headOf(checkout) === traits.last_commit || recognition.sharesHistory(traits, checkout);
    },
    worktreeOf(path) {
      const checkout = findCheckout(realPath(path));
      return checkout ? locate(checkout.worktree).worktree : undefined;
    },
    groveFor: (path) => ruledGrove(namesOf(path, locate(path))),
    place(cwd, hints = {}) {
      if (!cwd || !isFullPath(cwd)) {
        return { project: rows.projectById(state, UNPLACED.id) ?? register(UNPLACED), worktree: null, branch: null };
      }
      const location = locateAfresh(cwd, hints.remote);
      const { known, root, remote, identity, worktree, branch } = location;
      if (known) return { project: refresh(known, location), worktree, branch };
      const grove = hints.grove ?? ruledGrove(namesOf(cwd, location));
      const traits = { root, name: projectName(root), remote, ...commitsIn(location) };
      return { project: register({ ...traits, id: newId(traits), grove, identity }), worktree, branch };
    },
    preview({ cwd, remote }) {
      if (!cwd || !isFullPath(cwd)) {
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
      const excluded =
        ownFolders.includes(cwd) ||
        isMemoryToolFolder(cwd) ||
        (rulesAt().restricts && rulesAt().excludes(allNames(cwd, location)));
      return { root, name: projectName(root), remote: location.remote, exists: existsSync(root), excluded };
    },
    isSessionExcluded(sessionId, at) {
      const rules = rulesAt(at);
      const route = rules.restricts && rows.routeOf(state, sessionId);
      return route ? rules.excludes(sessionNames(route)) : false;
    },
  };
}
