import type { Db } from './database.ts';

/** What is left to do in `grove`. Finishing an entry twice does no harm. */
export type Change = { grove: string } & (
  | /** The project's rows leave for the grove that it is now listed in. */
  { kind: 'move'; project_id: string; target: null }
  /** The project's rows become those of the project `target`. */
  | { kind: 'merge'; project_id: string; target: string }
  /** Sessions marked as deleted are erased, and so is the project, if one is named. `target` was its folder. */
  | { kind: 'erase'; project_id: string | null; target: string | null }
  /** What has been deleted from the grove is wiped from its file. */
  | { kind: 'wipe'; project_id: null; target: null }
  /** The grove is now called `target`. */
  | { kind: 'rename'; project_id: null; target: string }
  /** What `target` describes, as JSON, is removed from the grove. With no grove: from the rest of the home. */
  | { kind: 'purge'; project_id: null; target: string }
  | { kind: 'purge-backups'; project_id: null; target: string }
  /** What other machines purged is removed from the grove and its copies. */
  | { kind: 'purge-grove'; project_id: null; target: null }
);

export type Entry = Change & { id: number };

export function addEntry(state: Db, change: Change): void {
  state.run(
    'INSERT INTO journal (kind, grove, project_id, target) VALUES (@kind, @grove, @project_id, @target)',
    change,
  );
}

export function listEntries(state: Db): Entry[] {
  return state.all('SELECT * FROM journal ORDER BY id');
}

export function removeEntry(state: Db, id: number): void {
  state.run('DELETE FROM journal WHERE id = ?', id);
}

export function isPurging(state: Db): boolean {
  return listEntries(state).some(({ kind }) => kind === 'purge-backups' || kind === 'purge-grove');
}

/** The groves that still hold some of a project that is moving. */
export function grovesBeingLeft(state: Db, projectId: string): string[] {
  // Asked for each event. DISTINCT would build a temporary table every time.
  const sql = "SELECT grove FROM journal WHERE kind = 'move' AND project_id = ?";
  return [...new Set(state.all<{ grove: string }>(sql, projectId).map((row) => row.grove))];
}
