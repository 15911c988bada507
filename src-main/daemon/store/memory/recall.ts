import type { Origin, RemarkKind } from '../../../../src-shared/operations/sessions.ts';
import type { Db } from '../db/database.ts';
import { type Audience, IS_AUTOMATIC_FIX, IS_FOR_AUDIENCE, SPORE_NOTE, type SporeNote } from './injections.ts';

export interface RecallableTurn {
  id: number;
  prompt_number: number;
  origin: Origin;
  at: string;
  prompt: string;
  /** Empty if the turn was cut off before it had one. */
  answer: string;
}

export interface RecallableRemark {
  prompt_batch_id: number;
  kind: RemarkKind;
  text: string;
}

export interface TurnEdit {
  id: number;
  prompt_batch_id: number;
  tool_name: string;
  file_path: string | null;
  file_paths: string | null;
}

// In characters, at each end of a text. Only a pasted log is longer than both together.
const END_LENGTH = 8000;

const bothEnds = (column: string): string =>
  `iif(octet_length(${column}) > ${2 * END_LENGTH} AND length(${column}) > ${2 * END_LENGTH},
     substr(${column}, 1, ${END_LENGTH}) || char(10) || substr(${column}, -${END_LENGTH}), coalesce(${column}, ''))`;

/** The latest first, without those that the user took back. */
export function keptTurns(db: Db, sessionId: string, limit: number): RecallableTurn[] {
  return db.all(
    `SELECT id, prompt_number, origin, started_at AS at, iif(origin = 'system', '', ${bothEnds('user_prompt')}) AS prompt,
       iif(response_source IS 'interim', '', ${bothEnds('response')}) AS answer
     FROM prompt_batches WHERE session_id = +? AND NOT rewound ORDER BY prompt_number DESC LIMIT +?`,
    sessionId,
    limit,
  );
}

/** Oldest first. */
export function remarksOfTurns(db: Db, turnIds: number[]): RecallableRemark[] {
  return db.all(
    `SELECT prompt_batch_id, kind, ${bothEnds('text')} AS text FROM remarks
     WHERE prompt_batch_id IN (SELECT value FROM json_each(?)) ORDER BY at, id`,
    JSON.stringify(turnIds),
  );
}

/** The latest first. */
export function latestEdits(db: Db, sessionId: string, limit: number): TurnEdit[] {
  return db.all(
    `SELECT id, prompt_batch_id, tool_name, file_path, file_paths FROM activities INDEXED BY activities_edits
     WHERE session_id = +? AND action = 'edit' AND success IS NOT 0 ORDER BY started_at DESC, id DESC LIMIT +?`,
    sessionId,
    limit,
  );
}

/** The files that these turns read or changed, as the agent spelled them. */
export function filesOfTurns(db: Db, turnIds: number[], limit: number): string[] {
  const sql = `SELECT DISTINCT file_path FROM activities
    WHERE prompt_batch_id IN (SELECT value FROM json_each(?)) AND file_path IS NOT NULL LIMIT ?`;
  return db.all<{ file_path: string }>(sql, JSON.stringify(turnIds), limit).map((row) => row.file_path);
}

/** The spores that were made of a turn. Null stands for one that is superseded, or that overturned the turn. */
export function sporesOfTurn(db: Db, turnId: number): (number | null)[] {
  const sql = `SELECT NULL AS id FROM overturned_turns WHERE prompt_batch_id = @turnId
    UNION ALL
    SELECT iif(status = 'active', spore_id, NULL) FROM spore_sources JOIN spores ON spores.id = spore_id
    WHERE prompt_batch_id = @turnId AND NOT ${IS_AUTOMATIC_FIX}`;
  return db.all<{ id: number | null }>(sql, { turnId }).map((row) => row.id);
}

export function isUnpinnedImport(db: Db, id: number): boolean {
  return db.get(`SELECT 1 FROM spores WHERE id = ? AND author = 'imported' AND NOT pinned`, id) !== undefined;
}

const ANYONE: Audience = { agent: null, root: '' };

/** An active spore, if a prompt may bring it. */
export function recallableSpore(db: Db, id: number, audience: Audience = ANYONE): SporeNote | undefined {
  return db.get(
    `SELECT ${SPORE_NOTE} FROM spores
     WHERE id = @id AND status = 'active' AND ${IS_FOR_AUDIENCE}`,
    { ...audience, id },
  );
}

export function sessionsOnBranch(db: Db, projectId: string, branch: string, limit: number): string[] {
  const sql = 'SELECT id FROM sessions WHERE project_id = ? AND branch = ? LIMIT ?';
  return db.all<{ id: string }>(sql, projectId, branch, limit).map((row) => row.id);
}
