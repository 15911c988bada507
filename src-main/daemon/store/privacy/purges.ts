import type { Db } from '../db/database.ts';
import { DELETED } from './withheld.ts';

/** What is kept of one spelling of a purged string. */
export interface PurgedString {
  salt: string;
  length: number;
  first_probe: number;
  last_probe: number;
  hash: string;
  starts: string;
  ends: string;
}

/** What is to be removed. */
export interface Doomed {
  sessions: string[];
  projects: string[];
  strings: PurgedString[];
}

/** Beside `DELETED`: the session takes with it all that cites it. */
export const PURGED = 'purged';

export function listPurgedStrings(state: Db): PurgedString[] {
  return state.all('SELECT * FROM purged_strings');
}

export function addPurgedString(state: Db, string: PurgedString): void {
  state.run(
    'INSERT OR IGNORE INTO purged_strings VALUES (@salt, @length, @first_probe, @last_probe, @hash, @starts, @ends)',
    string,
  );
}

export function addDeletedProject(state: Db, id: string, mergedInto: string | null = null): void {
  state.run('INSERT OR IGNORE INTO deleted_projects VALUES (?, ?)', id, mergedInto);
}

/** The ids that a project, living or deleted, has taken in by merging. */
export function formerIdsOf(state: Db, id: string): string[] {
  const sql = `SELECT id FROM merged_projects WHERE project_id = @id
    UNION SELECT id FROM deleted_projects WHERE merged_into = @id`;
  return state.all<{ id: string }>(sql, { id }).map((row) => row.id);
}

export function isProjectDeleted(state: Db, id: string): boolean {
  return state.get('SELECT 1 FROM deleted_projects WHERE id = ?', id) !== undefined;
}

export function sessionsMarked(state: Db, marker: string): string[] {
  return state
    .all<{ session_id: string }>('SELECT session_id FROM withheld WHERE marker = ?', marker)
    .map((row) => row.session_id);
}

/** Everything that was ever deleted or purged. */
export function allDoomed(state: Db): Doomed {
  return {
    sessions: sessionsMarked(state, DELETED),
    projects: state.all<{ id: string }>('SELECT id FROM deleted_projects').map((row) => row.id),
    strings: listPurgedStrings(state),
  };
}
