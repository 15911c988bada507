import type { Db } from '../db/database.ts';

export interface VectorScope {
  projectId: string;
  model: string;
}

/** One signed byte for each dimension. Only directions are compared, so the scale is not read. */
export interface OwnedVector<Owner> {
  owner: Owner;
  vector: Uint8Array;
}

const SESSIONS = 'session_vectors WHERE project_id = @projectId AND model = @model';
const SPORES = 'spores JOIN spore_vectors ON spore_id = spores.id WHERE project_id = @projectId AND model = @model';

export function hasVectors(db: Db, scope: VectorScope): boolean {
  return (
    db.get(`SELECT 1 WHERE EXISTS (SELECT 1 FROM ${SESSIONS}) OR EXISTS (SELECT 1 FROM ${SPORES})`, scope) !== undefined
  );
}

/** A session's mean vector has a new revision each time that it changes. */
export function sessionRevisions(db: Db, scope: VectorScope): string {
  return (db.get(`SELECT json_group_array(revision) AS json FROM ${SESSIONS}`, scope) as { json: string }).json;
}

export function sessionVectorAt(db: Db, scope: VectorScope, revision: number): OwnedVector<string> | undefined {
  return db.get(`SELECT session_id AS owner, vector FROM ${SESSIONS} AND revision = @revision`, { ...scope, revision });
}

/** Whether most of what the user typed in a session's last turns has vectors. An "ok" counts for little, as does a paste. */
export function arePromptsEmbedded(db: Db, sessionId: string): boolean {
  const sql = `SELECT total(min(bytes, 500) * iif(EXISTS (
      SELECT 1 FROM passage_vectors WHERE source_id = turn.id AND source = 'batch' AND kind = 'prompt'), 1, -1)) AS lead
    FROM (SELECT id, octet_length(user_prompt) AS bytes FROM prompt_batches
      WHERE session_id = ? AND origin = 'human' AND NOT rewound ORDER BY prompt_number DESC LIMIT 20) AS turn`;
  return (db.get(sql, sessionId) as { lead: number }).lead >= 0;
}

/** Differs whenever the vectors of the project's spores do. */
export function sporeVectorsStamp(db: Db, scope: VectorScope): string {
  const sql = `SELECT concat_ws(' ', count(*), max(spore_id), total(scale)) AS stamp FROM ${SPORES}`;
  return (db.get(sql, scope) as { stamp: string }).stamp;
}

/** One for each passage, those of the latest spores first. */
export function sporeVectors(db: Db, scope: VectorScope, limit: number): OwnedVector<number>[] {
  const sql = `SELECT spore_id AS owner, vector FROM ${SPORES} ORDER BY spore_id DESC LIMIT @limit`;
  return db.all(sql, { ...scope, limit });
}

/** The latest passages of a session, each with its turn for an owner. */
export function passageVectorsOf(
  db: Db,
  of: { sessionId: string; model: string; limit: number },
): (OwnedVector<number> & { kind: string })[] {
  return db.all(
    `SELECT iif(source = 'batch', source_id, (SELECT prompt_batch_id FROM remarks WHERE id = source_id)) AS owner,
       kind, vector
     FROM passage_vectors WHERE session_id = @sessionId AND model = @model ORDER BY rowid DESC LIMIT @limit`,
    of,
  );
}
