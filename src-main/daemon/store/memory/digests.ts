import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Origin } from '../../../../src-shared/operations/sessions.ts';
import { IS_ASKED_TURN, shownMachine } from '../capture/conversation.ts';
import { IS_OWN_CALL } from '../capture/own-calls.ts';
import type { Db } from '../db/database.ts';

/** The folders that a session's paths start from. */
export interface SessionFolders {
  root: string;
  worktree: string | null;
  cwd: string | null;
}

export interface SessionHead extends SessionFolders {
  id: string;
  project_id: string;
  agent: AgentName;
  machine: string | null;
  title: string | null;
  summary: string | null;
  branch: string | null;
  last_event_at: string;
}

export interface Turn {
  id: number;
  prompt_number: number;
  origin: Origin;
  at: string;
  prompt: string | null;
  answer: string | null;
  rewound: 0 | 1;
}

export interface Call extends EditedFiles {
  id: number;
  prompt_batch_id: number | null;
  tool_name: string;
  action: string;
  summary: string;
  success: 0 | 1 | null;
  refused: 0 | 1;
  at: string;
}

export interface EditedFiles {
  file_path: string | null;
  /** JSON. Set only for a call that touches several files. */
  file_paths: string | null;
}

const TURN = 'SELECT id, prompt_number, origin, started_at AS at, user_prompt AS prompt, response AS answer, rewound';
const CALL = `SELECT id, prompt_batch_id, tool_name, action, iif(${IS_OWN_CALL}, '', summary) AS summary, success,
  refused, file_path, file_paths, started_at AS at`;
export const IS_EDIT = "action = 'edit' AND success IS NOT 0";
/** SQL: whether a call is in a turn that the user has not rewound. */
export const IS_NOT_REWOUND = 'NOT EXISTS (SELECT 1 FROM prompt_batches WHERE id = prompt_batch_id AND rewound)';

export function sessionHead(db: Db, id: string): SessionHead | undefined {
  return db.get(
    `SELECT s.id, project_id, agent, ${shownMachine('s')}, title, summary, branch, last_event_at, cwd, worktree, root
     FROM sessions s JOIN projects p ON p.id = project_id WHERE s.id = ?`,
    id,
  );
}

/** The user's own sessions in which something was asked, the latest first. */
export function askedSessions(db: Db, projectId: string): { id: string; at: string }[] {
  return db.all(
    `SELECT id, last_event_at AS at FROM sessions WHERE project_id = ? AND teammate IS NULL
       AND EXISTS (SELECT 1 FROM prompt_batches batch WHERE session_id = sessions.id AND ${IS_ASKED_TURN})
     ORDER BY last_event_at DESC`,
    projectId,
  );
}

/** Of the sessions that are in the middle of a turn, the one heard from last. */
export function sessionInTurn(db: Db, projectId: string): string | undefined {
  return db.get<{ id: string }>(
    `SELECT id FROM sessions WHERE project_id = ? AND machine IS NULL
       AND id IN (SELECT session_id FROM prompt_batches WHERE status = 'active')
     ORDER BY last_event_at DESC LIMIT 1`,
    projectId,
  )?.id;
}

/** Oldest first. A turn that was taken back, or a notice or command that got no answer, is not part of the conversation. */
export function lastTurns(db: Db, sessionId: string, limit: number): Turn[] {
  const sql = `${TURN} FROM prompt_batches WHERE session_id = ? AND NOT rewound AND (origin = 'human' OR response != '')
    ORDER BY prompt_number DESC LIMIT ?`;
  return db.all<Turn>(sql, sessionId, limit).reverse();
}

export function lastAnswer(db: Db, sessionId: string): string | undefined {
  return db.get<{ response: string }>(
    `SELECT response FROM prompt_batches WHERE session_id = ? AND NOT rewound AND response != ''
     ORDER BY prompt_number DESC LIMIT 1`,
    sessionId,
  )?.response;
}

export function turnsFrom(db: Db, sessionId: string, from: number, limit: number): Turn[] {
  const sql = `${TURN} FROM prompt_batches WHERE session_id = ? AND prompt_number >= ? ORDER BY prompt_number LIMIT ?`;
  return db.all(sql, sessionId, from, limit);
}

export function turnById(db: Db, id: number): Turn | undefined {
  return db.get(`${TURN} FROM prompt_batches WHERE id = ?`, id);
}

export function callsOfTurn(db: Db, batchId: number): Call[] {
  return db.all(`${CALL} FROM activities WHERE prompt_batch_id = ? ORDER BY started_at, id`, batchId);
}

/** Without the calls to Hypha, which only repeat memory. */
export function workOfTurn(db: Db, batchId: number): Call[] {
  const sql = `${CALL} FROM activities WHERE prompt_batch_id = ? AND NOT ${IS_OWN_CALL} ORDER BY started_at, id`;
  return db.all(sql, batchId);
}

/** A turn's session, and when the turn was over at the latest. */
export function turnPlace(db: Db, id: number): { session_id: string; ended_at: string } | undefined {
  return db.get(
    `SELECT session_id, coalesce(
         (SELECT started_at FROM prompt_batches WHERE session_id = b.session_id AND prompt_number = b.prompt_number + 1),
         (SELECT last_event_at FROM sessions WHERE id = b.session_id)) AS ended_at
     FROM prompt_batches b WHERE id = ?`,
    id,
  );
}

export function turnIdAt(db: Db, sessionId: string, promptNumber: number): number | undefined {
  const sql = 'SELECT id FROM prompt_batches WHERE session_id = ? AND prompt_number = ?';
  return db.get<{ id: number }>(sql, sessionId, promptNumber)?.id;
}

export function callText(db: Db, id: number): Record<'file_path' | 'file_paths' | 'input' | 'output', string | null> {
  const row = db.get<ReturnType<typeof callText>>(
    'SELECT file_path, file_paths, input, output FROM activities WHERE id = ?',
    id,
  );
  return row ?? { file_path: null, file_paths: null, input: null, output: null };
}

/** The latest first, without those that were taken back. */
export function editsOfSession(db: Db, sessionId: string): EditedFiles[] {
  return db.all(
    `SELECT file_path, file_paths FROM activities INDEXED BY activities_edits
     WHERE session_id = ? AND ${IS_EDIT} AND ${IS_NOT_REWOUND} ORDER BY started_at DESC, id DESC`,
    sessionId,
  );
}

/** The latest first. */
export function pathsRead(db: Db, sessionId: string): string[] {
  const sql = `SELECT file_path FROM activities
    WHERE session_id = ? AND action = 'read' AND success IS NOT 0 AND file_path IS NOT NULL
    GROUP BY file_path ORDER BY max(started_at) DESC`;
  return db.all<{ file_path: string }>(sql, sessionId).map((row) => row.file_path);
}
