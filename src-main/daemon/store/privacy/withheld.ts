import type { Db } from '../db/database.ts';
import { findTombstone } from '../db/tombstones.ts';

export interface Pause {
  started_at: string;
  ended_at: string | null;
}

export function listPauses(db: Db): Pause[] {
  return db.all('SELECT started_at, ended_at FROM pauses ORDER BY rowid');
}

export function startPause(db: Db, at: string): void {
  db.run('INSERT INTO pauses (started_at) VALUES (?)', at);
}

export function endPause(db: Db, at: string): void {
  db.run('UPDATE pauses SET ended_at = ? WHERE ended_at IS NULL', at);
}

export function listMarkers(db: Db, sessionId: string): string[] {
  return db
    .all<{ marker: string }>('SELECT marker FROM withheld WHERE session_id = ?', sessionId)
    .map((row) => row.marker);
}

export function addMarker(db: Db, sessionId: string, marker: string): void {
  db.run('INSERT OR IGNORE INTO withheld VALUES (?, ?)', sessionId, marker);
}

export function removeMarker(db: Db, sessionId: string, marker: string): void {
  db.run('DELETE FROM withheld WHERE session_id = ? AND marker = ?', sessionId, marker);
}

interface TurnMarker {
  key: string;
  session_id: string;
  at: string;
}

/** Keeps the oldest sighting, which is the original's. */
export function withholdTurn(db: Db, marker: TurnMarker): void {
  db.run(
    `INSERT INTO withheld_turns VALUES (@key, @session_id, @at)
     ON CONFLICT DO UPDATE SET session_id = excluded.session_id, at = excluded.at WHERE excluded.at < at`,
    marker,
  );
}

export function withheldTurn(db: Db, key: string): TurnMarker | undefined {
  // With no time, a marker is older than every copy, so deleted text comes back through no session.
  if (findTombstone(db, 'turn', key)) return { key, session_id: '', at: '' };
  return db.get('SELECT * FROM withheld_turns WHERE key = ?', key);
}

/** When the user left the project's history out, if they have. */
export function leftOutAt(db: Db, root: string): string | undefined {
  return db.get<{ chosen_at: string }>('SELECT chosen_at FROM left_out_projects WHERE root = ?', root)?.chosen_at;
}

/** Null takes the choice back. Choosing the same again keeps the first time. */
export function setLeftOut(db: Db, root: string, at: string | null): void {
  if (at) db.run('INSERT OR IGNORE INTO left_out_projects (root, chosen_at) VALUES (?, ?)', root, at);
  else db.run('DELETE FROM left_out_projects WHERE root = ?', root);
}
