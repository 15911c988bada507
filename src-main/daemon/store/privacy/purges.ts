import type { Db } from '../db/database.ts';
import { DELETED } from '../projects/projects.ts';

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

/** The sessions, projects and strings that a purge removes. */
export interface Doomed {
  sessions: string[];
  projects: string[];
  strings: PurgedString[];
}

/** The marker that a purged session has in addition to `DELETED`. All that cites the session is removed too. */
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
