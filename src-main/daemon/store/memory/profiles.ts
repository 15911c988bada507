import type { Db } from '../db/database.ts';

/** Exactly one of the two is set. */
export interface ProfileOwner {
  session_id: string | null;
  spore_id: number | null;
}

interface ProfileRow extends ProfileOwner {
  at: string;
  terms: Uint8Array;
}

/** The latest to be queued first, so that new work does not wait for an import. */
export function unprofiled(db: Db, limit: number): ProfileOwner[] {
  return db.all('SELECT session_id, spore_id FROM search_unprofiled ORDER BY id DESC LIMIT ?', limit);
}

/** With no terms, the owner is left without a profile. */
export function saveProfile(db: Db, owner: ProfileOwner, terms: Uint8Array): void {
  const owned = 'WHERE session_id = @session_id OR spore_id = @spore_id';
  db.run(`DELETE FROM search_unprofiled ${owned}`, owner);
  db.run(`DELETE FROM search_profiles ${owned}`, owner);
  if (terms.length === 0) return;
  db.run(
    `INSERT INTO search_profiles (project_id, session_id, spore_id, at, terms)
     SELECT project_id, id, NULL, last_event_at, @terms FROM sessions WHERE id = @session_id
     UNION ALL SELECT project_id, NULL, id, updated_at, @terms FROM spores WHERE id = @spore_id`,
    { ...owner, terms },
  );
}

/** Differs whenever the project's profiles do. */
export function profilesStamp(db: Db, projectId: string): string {
  const sql = "SELECT count(*) || ' ' || max(id) AS stamp FROM search_profiles WHERE project_id = ?";
  return db.get<{ stamp: string | null }>(sql, projectId)?.stamp ?? '';
}

/** The latest work first. */
export function profileIds(db: Db, projectId: string): number[] {
  const sql = `SELECT json_group_array(id) AS ids
    FROM (SELECT id FROM search_profiles WHERE project_id = ? ORDER BY at DESC, id DESC)`;
  return JSON.parse((db.get(sql, projectId) as { ids: string }).ids);
}

export function profileById(db: Db, id: number): ProfileRow | undefined {
  return db.get('SELECT session_id, spore_id, at, terms FROM search_profiles WHERE id = ?', id);
}
