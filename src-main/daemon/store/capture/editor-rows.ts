// The turns and calls that came from an editor's own store, which are known by how their keys start.
import type { Db } from '../db/database.ts';

export interface EditorRows {
  sessionId: string;
  prefix: string;
}

// A range, unlike LIKE, can use the keys' indexes.
const fromEditor = (column: string): string => `${column} BETWEEN @prefix AND @prefix || char(0x10FFFF)`;
const TURNS = 'prompt_batches WHERE session_id = @sessionId';
const CALLS = 'activities WHERE session_id = @sessionId';

export function hasEditorRows(db: Db, rows: EditorRows): boolean {
  const sql = `SELECT 1 FROM ${TURNS} AND ${fromEditor('transcript_key')}
    UNION ALL SELECT 1 FROM ${CALLS} AND ${fromEditor('call_key')} LIMIT 1`;
  return db.get(sql, rows) !== undefined;
}

/** The turns that the session has from a transcript, in order. */
export function listTranscriptTurns(db: Db, rows: EditorRows): { fingerprint: string; started_at: string }[] {
  const sql = `SELECT fingerprint, started_at FROM ${TURNS} AND NOT ${fromEditor('transcript_key')} ORDER BY prompt_number`;
  return db.all(sql, rows);
}

/** Gives `key` to the editor's turn with the same words that is nearest in time, and lets its answer be replaced. */
export function rekeyEditorTurn(
  db: Db,
  turn: EditorRows & { key: string; fingerprint: string; at: string | null },
): void {
  db.run(
    `UPDATE prompt_batches SET transcript_key = @key,
       response_source = iif(response_source = 'final', 'hook', response_source)
     WHERE id = (SELECT id FROM ${TURNS} AND fingerprint = @fingerprint AND ${fromEditor('transcript_key')}
       ORDER BY abs(julianday(started_at) - julianday(@at)), prompt_number LIMIT 1)`,
    turn,
  );
}

interface LikeCall {
  key: string;
  action: string;
  summary: string;
  promptKey: string | null;
  subagentId: string | null;
}

/** Gives `key` to the editor's first call of this kind in the same turn or subagent. One on the same thing goes first. */
export function rekeyEditorCall(db: Db, call: EditorRows & LikeCall): void {
  db.run(
    `UPDATE activities SET call_key = @key
     WHERE id = (SELECT id FROM ${CALLS} AND ${fromEditor('call_key')} AND action = @action AND subagent_id IS @subagentId
         AND (@promptKey IS NULL OR prompt_batch_id = (SELECT id FROM ${TURNS} AND transcript_key = @promptKey))
       ORDER BY summary = @summary DESC, id LIMIT 1)`,
    call,
  );
}
