import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Db } from '../db/database.ts';

export interface TranscriptCursor {
  session_id: string;
  path: string;
  offset: number;
  /** Of the bytes before `offset`. */
  checksum: number | null;
  /** JSON. */
  parser_state: string;
  /** The file's identity, size and time when it was last read to its end. */
  signature: string | null;
  inode: string;
  /** The version of the parser that read the file. */
  version: number;
  /** How many prompts the parser found, be they stored or withheld. */
  prompts: number;
  damaged_lines: number;
  unknown_rows: number;
  /** Something in the file has been kept out. */
  partly_withheld: 0 | 1;
}

export function transcriptCursor(db: Db, sessionId: string, path: string): TranscriptCursor | undefined {
  return db.get('SELECT * FROM transcripts WHERE session_id = ? AND path = ?', sessionId, path);
}

export function saveTranscriptCursor(db: Db, cursor: TranscriptCursor): void {
  db.run(
    `INSERT OR REPLACE INTO transcripts
       (session_id, path, offset, parser_state, signature, inode, version, prompts, damaged_lines, unknown_rows,
        partly_withheld, checksum)
     VALUES (@session_id, @path, @offset, @parser_state, @signature, @inode, @version, @prompts, @damaged_lines,
       @unknown_rows, @partly_withheld, @checksum)`,
    cursor,
  );
}

/** Oldest session first, and each one's main transcript before its others. */
export function transcriptsOlderThan(
  db: Db,
  agent: AgentName,
  version: number,
): { session_id: string; path: string; partial: 0 | 1 }[] {
  return db.all(
    `SELECT session_id, path, path IS NOT transcript_path AS partial
     FROM transcripts INDEXED BY transcripts_by_version CROSS JOIN sessions ON sessions.id = session_id
     WHERE agent = ? AND version < ? ORDER BY started_at, session_id, partial`,
    agent,
    version,
  );
}

/** Whether some other session has the prompt with this transcript key. */
export function isHeldByAnother(db: Db, sessionId: string, key: string | undefined): boolean {
  return (
    db.get('SELECT 1 FROM prompt_batches WHERE transcript_key = ? AND session_id != ?', key ?? null, sessionId) !==
    undefined
  );
}

/** The session's files are then read from their start. */
export function forgetTranscriptCursors(db: Db, sessionId: string): void {
  db.run('DELETE FROM transcripts WHERE session_id = ?', sessionId);
}

/** Prompts whose key has one of these prefixes lose it, and pair with the transcript's again by their words. */
export function releasePromptKeys(db: Db, sessionId: string, prefixes: string[]): void {
  db.run(
    `UPDATE prompt_batches SET transcript_key = NULL
     WHERE session_id = ? AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(transcript_key, value) = 1)`,
    sessionId,
    JSON.stringify(prefixes),
  );
}

/** A prompt that is mined late is placed last, wherever it stood in the transcript. This puts it back by its time. */
export function positionByTime(db: Db, sessionId: string): void {
  db.run(
    `UPDATE prompt_batches SET transcript_position = ranked.position
     FROM (SELECT id, row_number() OVER (ORDER BY started_at, transcript_position) AS position FROM prompt_batches
           WHERE session_id = ? AND transcript_position IS NOT NULL) AS ranked
     WHERE prompt_batches.id = ranked.id`,
    sessionId,
  );
}

/** Removes a turn that only a transcript gave, and retires what was learnt from it. False when there is none. */
export function dropMinedTurn(db: Db, sessionId: string, key: string): boolean {
  const sql = 'SELECT id FROM prompt_batches WHERE session_id = ? AND transcript_key = ? AND hook_key IS NULL';
  const turn = db.get<{ id: number }>(sql, sessionId, key);
  if (!turn) return false;
  db.run(
    `UPDATE spores SET status = 'retired'
     WHERE author IN ('hypha', 'task') AND id IN (SELECT spore_id FROM spore_sources WHERE prompt_batch_id = @id)`,
    turn,
  );
  db.run('DELETE FROM remarks WHERE prompt_batch_id = @id', turn);
  db.run('DELETE FROM activities WHERE prompt_batch_id = @id', turn);
  db.run('DELETE FROM prompt_batches WHERE id = @id', turn);
  return true;
}

/** Removes a call that only a transcript gave, from a session that no hook has fired for. */
export function dropMinedCall(db: Db, sessionId: string, key: string): void {
  db.run(
    `DELETE FROM activities WHERE session_id = @sessionId AND call_key = @key
       AND (SELECT source FROM sessions WHERE id = @sessionId) != 'hooks'`,
    { sessionId, key },
  );
}
