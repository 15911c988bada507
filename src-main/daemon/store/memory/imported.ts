// Spores that were made of other programs' memories, and state.db's record of what became of each memory.
import { hash } from 'node:crypto';
import type { MemorySource } from '../../../../src-shared/memory-sources.ts';
import type { SporeOrigin } from '../../../../src-shared/operations/spores.ts';
import type { Db } from '../db/database.ts';

/** The agent that loads a spore's text by itself, and the project folder in which it does, if not in all. */
export interface Loader {
  loaded_by: string | null;
  loaded_in: string | null;
}

export function setOrigin(grove: Db, id: number, origin: SporeOrigin): void {
  grove.run(
    `UPDATE spores SET imported_from = @source, imported_path = @path, imported_line = @line, routine = @routine
     WHERE id = @id`,
    { ...origin, id, routine: Number(origin.routine) },
  );
}

export function setLoader(grove: Db, id: number, { loaded_by, loaded_in }: Loader): void {
  grove.run('UPDATE spores SET loaded_by = ?, loaded_in = ? WHERE id = ?', loaded_by, loaded_in, id);
}

export function setImportedStatus(grove: Db, id: number, status: 'active' | 'retired'): void {
  // Writing the status, even unchanged, has the spore indexed again.
  grove.run('UPDATE spores SET status = @status WHERE id = @id AND status != @status', { id, status });
}

/** Whoever pins or edits an imported spore has judged it worth telling. A new text is one that no agent loads. */
export function promoteImported(grove: Db, id: number, isReworded: boolean): void {
  setImportedStatus(grove, id, 'active');
  grove.run('UPDATE spores SET routine = 0 WHERE id = ?', id);
  if (isReworded) setLoader(grove, id, { loaded_by: null, loaded_in: null });
}

/** What became of one memory of a store. */
export interface ImportRecord {
  store: string;
  key: string;
  version: string;
  spore_uid: string | null;
  project_id: string | null;
  present: 0 | 1;
}

export function importRecord(state: Db, store: string, key: string): ImportRecord | undefined {
  return state.get('SELECT * FROM imported_memories WHERE store = ? AND key = ?', store, key);
}

export function presentKeys(state: Db, store: string): string[] {
  const sql = 'SELECT key FROM imported_memories WHERE store = ? AND present';
  return state.all<{ key: string }>(sql, store).map(({ key }) => key);
}

export function saveImportRecord(state: Db, record: ImportRecord): void {
  state.run(
    'INSERT OR REPLACE INTO imported_memories VALUES (@store, @key, @version, @spore_uid, @project_id, @present)',
    record,
  );
}

/** Whether another memory, which says the same, has the record's spore too. */
export function isSporeShared(state: Db, record: ImportRecord): boolean {
  const sql = `SELECT 1 FROM imported_memories
    WHERE spore_uid = @spore_uid AND present AND (store, key) != (@store, @key)`;
  return state.get(sql, record) !== undefined;
}

export interface FollowedSource {
  source: MemorySource;
  env: Record<string, string>;
}

export function followedSources(state: Db): FollowedSource[] {
  const rows = state.all<{ source: MemorySource; env: string }>('SELECT source, env FROM followed_memories');
  return rows.map(({ source, env }) => ({ source, env: JSON.parse(env) }));
}

export function followSource(state: Db, { source, env }: FollowedSource): void {
  state.run('INSERT OR REPLACE INTO followed_memories VALUES (?, ?)', source, JSON.stringify(env));
}

export function unfollowSource(state: Db, source: MemorySource): void {
  state.run('DELETE FROM followed_memories WHERE source = ?', source);
}

/** The id of the project that the user said a name means. */
export function projectMeantBy(state: Db, name: string): string | undefined {
  const sql = 'SELECT project_id FROM memory_places WHERE name = ?';
  return state.get<{ project_id: string }>(sql, hash('sha256', name))?.project_id;
}

export function saveProjectMeantBy(state: Db, name: string, projectId: string): void {
  state.run('INSERT OR REPLACE INTO memory_places VALUES (?, ?)', hash('sha256', name), projectId);
}
