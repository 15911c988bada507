import type { Db } from '../db/database.ts';
import { tombstonesOfKind } from '../db/tombstones.ts';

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

export function listPurgedStrings(state: Db): PurgedString[] {
  return state.all('SELECT * FROM purged_strings');
}

export function addPurgedString(state: Db, string: PurgedString): void {
  state.run(
    'INSERT OR IGNORE INTO purged_strings VALUES (@salt, @length, @first_probe, @last_probe, @hash, @starts, @ends)',
    string,
  );
}

/** Unlike a session that was only deleted, a purged one takes with it all that cites it. */
export function purgedSessions(state: Db): string[] {
  return tombstonesOfKind(state, 'session').flatMap(({ id, purged }) => (purged ? [id] : []));
}

/** The lasting ids of the spores, rules and skills that went with a purged session or project. */
export function purgedMemories(db: Db): string[] {
  const tombstones = [...tombstonesOfKind(db, 'spore'), ...tombstonesOfKind(db, 'skill')];
  return tombstones.flatMap(({ id, purged }) => (purged ? [id] : []));
}

/** Everything that was ever deleted or purged. */
export function allDoomed(state: Db): Doomed {
  return {
    sessions: tombstonesOfKind(state, 'session').map(({ id }) => id),
    projects: tombstonesOfKind(state, 'project').map(({ id }) => id),
    strings: listPurgedStrings(state),
  };
}

export interface GrovePurge {
  id: string;
  strings: PurgedString[];
  status: 'unsent' | 'sent' | 'received';
}

export function purgesOf(state: Db, grove: string): GrovePurge[] {
  return state
    .all<Omit<GrovePurge, 'strings'> & { strings: string }>('SELECT * FROM grove_purges WHERE grove = ?', grove)
    .map((row) => ({ ...row, strings: JSON.parse(row.strings) }));
}

export function hasReceivedPurges(state: Db): boolean {
  return state.get("SELECT 1 FROM grove_purges WHERE status = 'received'") !== undefined;
}
