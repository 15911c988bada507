import { PERSONAL_PROJECT } from '../../../../src-shared/operations/groves.ts';
import type { Db } from '../db/database.ts';
import { findTombstone } from '../db/tombstones.ts';

export interface ProjectRow {
  id: string;
  root: string;
  name: string;
  grove: string;
  remote: string | null;
  /** What stays the same when its folder is renamed. */
  identity: string | null;
  first_commit?: string | null;
  /** The commit that was checked out when the repository was last seen. */
  last_commit?: string | null;
}

export interface Route {
  project_id: string;
  /** Where the session began. */
  folder: string | null;
}

/** The projects that agents work in. */
export function listProjects(state: Db): ProjectRow[] {
  return listProjectsAndPersonal(state).filter(({ id }) => id !== PERSONAL_PROJECT);
}

/** With the project that holds personal memory, if there is any. */
export function listProjectsAndPersonal(state: Db): ProjectRow[] {
  return state.all('SELECT * FROM projects ORDER BY name');
}

export function projectById(state: Db, id: string): ProjectRow | undefined {
  return state.get('SELECT * FROM projects WHERE id = ?', id);
}

/** For each event, which would otherwise ask the journal in a statement of its own. */
export function projectUnlessMoving(state: Db, id: string): ProjectRow | undefined {
  const isMoving = "EXISTS (SELECT 1 FROM journal WHERE kind = 'move' AND project_id = projects.id)";
  return state.get(`SELECT * FROM projects WHERE id = ? AND NOT ${isMoving}`, id);
}

/** For an id that a caller gives: also that of a project merged into it. "personal" is left to mean a folder. */
export function projectByAnyId(state: Db, id: string): ProjectRow | undefined {
  return id === PERSONAL_PROJECT ? undefined : projectByStoredId(state, id);
}

/** For an id that Hypha recorded, whose project may have been merged into another since. */
export function projectByStoredId(state: Db, id: string): ProjectRow | undefined {
  const merged = 'SELECT * FROM projects WHERE id = (SELECT project_id FROM merged_projects WHERE id = ?)';
  return projectById(state, id) ?? state.get(merged, id);
}

export function projectByRoot(state: Db, root: string): ProjectRow | undefined {
  return state.get('SELECT * FROM projects WHERE root = ?', root);
}

export function insertProject(state: Db, project: ProjectRow): void {
  state.run('INSERT OR IGNORE INTO groves (name) VALUES (?)', project.grove);
  state.run(
    `INSERT INTO projects (id, root, name, grove, remote, identity)
     VALUES (@id, @root, @name, @grove, @remote, @identity)`,
    project,
  );
}

export function updateProject(state: Db, project: ProjectRow): void {
  state.run(
    `UPDATE projects SET root = @root, name = @name, grove = @grove, remote = @remote, identity = @identity
     WHERE id = @id`,
    project,
  );
}

export function saveCommits(state: Db, { id, first_commit = null, last_commit = null }: ProjectRow): void {
  state.run('UPDATE projects SET first_commit = ?, last_commit = ? WHERE id = ?', first_commit, last_commit, id);
}

export function addFormerRoot(state: Db, { id, root }: ProjectRow, leftAt: string): void {
  state.run('INSERT OR REPLACE INTO former_roots VALUES (?, ?, ?)', id, root, leftAt);
}

export function formerRootsOf(state: Db, projectId: string): { root: string; left_at: string }[] {
  return state.all('SELECT root, left_at FROM former_roots WHERE project_id = ?', projectId);
}

/** From state.db or from a grove. All that the project has there goes with it. */
export function deleteProject(db: Db, id: string): void {
  db.run('DELETE FROM projects WHERE id = ?', id);
}

export function projectByAlias(state: Db, folder: string, mergedOnly: boolean): ProjectRow | undefined {
  return state.get(
    'SELECT projects.* FROM project_aliases JOIN projects ON id = project_id WHERE folder = ? AND merged >= ?',
    folder,
    Number(mergedOnly),
  );
}

export function aliasesOf(state: Db, projectId: string): string[] {
  return state
    .all<{ folder: string }>('SELECT folder FROM project_aliases WHERE project_id = ?', projectId)
    .map((row) => row.folder);
}

export function addAlias(state: Db, folder: string, projectId: string, merged: boolean): void {
  state.run('INSERT OR REPLACE INTO project_aliases VALUES (?, ?, ?)', folder, projectId, Number(merged));
}

export function projectsMergedInto(state: Db, projectId: string): Pick<ProjectRow, 'id' | 'root' | 'remote'>[] {
  return state.all('SELECT id, root, remote FROM merged_projects WHERE project_id = ?', projectId);
}

export function routeOf(state: Db, sessionId: string): Route | undefined {
  return state.get('SELECT project_id, folder FROM session_routes WHERE session_id = ?', sessionId);
}

export function routeSession(state: Db, sessionId: string, { project_id, folder }: Route): void {
  state.run('INSERT OR REPLACE INTO session_routes VALUES (?, ?, ?)', sessionId, project_id, folder);
}

export function routedSessions(state: Db, projectId: string): string[] {
  return state
    .all<{ session_id: string }>('SELECT session_id FROM session_routes WHERE project_id = ?', projectId)
    .map((row) => row.session_id);
}

/** Takes the session's route and its alerts out of state.db. */
export function forgetSession(state: Db, sessionId: string): void {
  state.run('DELETE FROM session_routes WHERE session_id = ?', sessionId);
  state.run('DELETE FROM alerts WHERE session_id = ?', sessionId);
}

export function forgetProject(state: Db, id: string): void {
  state.run('DELETE FROM alerts WHERE project_id = ?', id);
  deleteProject(state, id);
}

export function copyProjectToGrove(grove: Db, project: ProjectRow): void {
  grove.run(
    `INSERT INTO projects (id, root, name) VALUES (@id, @root, @name)
     ON CONFLICT (id) DO UPDATE SET root = @root, name = @name`,
    project,
  );
}

/** The ids that a project, living or deleted, has taken in by merging. */
export function formerIdsOf(state: Db, id: string): string[] {
  const sql = `SELECT id FROM merged_projects WHERE project_id = @id
    UNION SELECT id FROM tombstones WHERE kind = 'project' AND project_id = @id AND id != @id`;
  return state.all<{ id: string }>(sql, { id }).map((row) => row.id);
}

export function isProjectDeleted(state: Db, id: string): boolean {
  return findTombstone(state, 'project', id) !== undefined;
}

export function listRuleHistory(db: Db): { since: string; settings: string }[] {
  return db.all('SELECT since, settings FROM rule_history ORDER BY id');
}

export function addRuleHistory(db: Db, since: string, settings: string): void {
  db.run('INSERT INTO rule_history (since, settings) VALUES (?, ?)', since, settings);
}

export function isDeleted(db: Db, sessionId: string): boolean {
  return findTombstone(db, 'session', sessionId) !== undefined;
}

export function holdsSession(grove: Db, sessionId: string): boolean {
  return grove.get('SELECT 1 FROM sessions WHERE id = ?', sessionId) !== undefined;
}
