import { EARLIER_GROVE_TOMBSTONES } from '../migrations/grove-021-tombstones.ts';
import { EARLIER_STATE_TOMBSTONES } from '../migrations/state-010-tombstones.ts';
import type { Db } from './database.ts';

/**
 * A turn is named by the agent's id for it, which a fork repeats in another session. An origin is a hash of a deleted
 * project's folder or remote, by which an export's project is recognised. A map of blocks has two: its id, which names
 * this machine's records of it, and its fingerprint, by which other machines know their copy.
 */
export type TombstoneKind = 'project' | 'origin' | 'session' | 'turn' | 'spore' | 'skill' | 'blocks';

export interface Tombstone {
  kind: TombstoneKind;
  id: string;
  /** For a project that had been merged into another, that other. */
  project_id: string | null;
  deleted_at: string;
  purged: 0 | 1;
}

export function findTombstone(db: Db, kind: TombstoneKind, id: string): Tombstone | undefined {
  return db.get('SELECT * FROM tombstones WHERE kind = ? AND id = ?', kind, id);
}

export function tombstonesOfKind(db: Db, kind: TombstoneKind): Tombstone[] {
  return db.all('SELECT * FROM tombstones WHERE kind = ? ORDER BY id', kind);
}

/** From state.db or a grove, even a backup's that has not been migrated. */
export function listTombstones(db: Db): Tombstone[] {
  const queries = [
    ['tombstones', 'SELECT * FROM tombstones'],
    ['deleted_projects', EARLIER_STATE_TOMBSTONES],
    ['forgotten_texts', EARLIER_GROVE_TOMBSTONES],
  ];
  const [, sql] = queries.find(([table]) => db.get('SELECT 1 FROM sqlite_schema WHERE name = ?', table)) ?? [];
  return sql ? db.all(sql) : [];
}

/** Tombstones add up, in any order: of two for one thing, the later time counts, and a purge stays one. */
export function addTombstones(db: Db, tombstones: Tombstone[]): void {
  if (tombstones.length === 0) return;
  db.run(
    `INSERT INTO tombstones
     SELECT value ->> 'kind', value ->> 'id', value ->> 'project_id', value ->> 'deleted_at', value ->> 'purged'
     FROM json_each(?) WHERE TRUE
     ON CONFLICT DO UPDATE SET project_id = coalesce(project_id, excluded.project_id),
       deleted_at = max(deleted_at, excluded.deleted_at), purged = max(purged, excluded.purged)`,
    JSON.stringify(tombstones),
  );
}

/** In state.db or a grove. */
export function reassignTombstones(db: Db, projectId: string, into: string): void {
  db.run('UPDATE tombstones SET project_id = ? WHERE project_id = ?', into, projectId);
}

export function moveTombstones(from: Db, to: Db, projectId: string): void {
  addTombstones(to, from.all('SELECT * FROM tombstones WHERE project_id = ?', projectId));
  from.run('DELETE FROM tombstones WHERE project_id = ?', projectId);
}
