// What a briefing and a handoff read of a session's work.
import type { AgentName } from '../../../../src-shared/agents.ts';
import type { RemarkKind } from '../../../../src-shared/operations/sessions.ts';
import { IS_ASKED_TURN } from '../capture/conversation.ts';
import type { Db } from '../db/database.ts';
import { IS_EDIT, IS_NOT_REWOUND } from './digests.ts';
import type { Workplace } from './injections.ts';

export interface ThreadRow {
  id: string;
  agent: AgentName;
  machine: string | null;
  last_event_at: string;
}

export interface AskedTurn {
  id: number;
  prompt_number: number;
  started_at: string;
  /** Only the start of the prompt. The answer is cut likewise. */
  prompt: string;
  answer: string | null;
  has_edits: 0 | 1;
}

interface ShellCall {
  id: number;
  summary: string;
  success: 0 | 1 | null;
}

export interface CallRecord {
  tool_name: string;
  input: string | null;
  output: string | null;
  success: 0 | 1 | null;
  at: string;
}

export interface ThreadRemark {
  kind: RemarkKind;
  text: string;
  prompt_number: number | null;
}

export interface BusySession {
  id: string;
  /** Changes whenever the session gains a call. */
  revision: string;
}

// In characters. Several times what a note shows of a text.
const TEXT_START = 8000;
// Of a very long session, the latest commands say enough.
const MOST_SHELL_CALLS = 300;

const KEPT_CALLS = `activities WHERE session_id = @sessionId AND NOT refused AND ${IS_NOT_REWOUND}`;
const CALL_RECORD = 'SELECT tool_name, input, output, success, started_at AS at';

/**
 * The user's own, on any machine. A branch's work is the same in any worktree. Without a branch, only the worktree
 * says what belongs together.
 */
export function finishedThreads(db: Db, place: Workplace, limit: number): ThreadRow[] {
  return db.all(
    `SELECT id, agent, machine, last_event_at FROM sessions
     WHERE project_id = @project_id AND branch IS @branch AND (@branch IS NOT NULL OR worktree IS @worktree)
       AND status = 'completed' AND teammate IS NULL
       AND EXISTS (SELECT 1 FROM prompt_batches batch WHERE session_id = sessions.id AND ${IS_ASKED_TURN})
     ORDER BY last_event_at DESC LIMIT @limit`,
    { ...place, limit },
  );
}

/** The latest first. */
export function askedTurns(db: Db, sessionId: string, limit: number): AskedTurn[] {
  return db.all(
    `SELECT id, prompt_number, started_at, substr(user_prompt, 1, ${TEXT_START}) AS prompt,
       substr(response, 1, ${TEXT_START}) AS answer,
       EXISTS (SELECT 1 FROM activities WHERE prompt_batch_id = batch.id AND ${IS_EDIT}) AS has_edits
     FROM prompt_batches batch WHERE session_id = ? AND ${IS_ASKED_TURN} ORDER BY prompt_number DESC LIMIT ?`,
    sessionId,
    limit,
  );
}

export function firstAskedPrompt(db: Db, sessionId: string): string | undefined {
  const sql = `SELECT user_prompt FROM prompt_batches batch WHERE session_id = ? AND ${IS_ASKED_TURN}
    ORDER BY prompt_number LIMIT 1`;
  return db.get<{ user_prompt: string }>(sql, sessionId)?.user_prompt;
}

/** Oldest first. */
export function keptRemarks(db: Db, sessionId: string): ThreadRemark[] {
  return db.all(
    `SELECT kind, text, prompt_number FROM remarks LEFT JOIN prompt_batches batch ON batch.id = prompt_batch_id
     WHERE remarks.session_id = ? AND rewound IS NOT 1 ORDER BY at, remarks.id`,
    sessionId,
  );
}

/** The latest first. */
export function shellCalls(db: Db, sessionId: string): ShellCall[] {
  const sql = `SELECT id, summary, success FROM ${KEPT_CALLS} AND action = 'shell'
    ORDER BY started_at DESC, id DESC LIMIT ${MOST_SHELL_CALLS}`;
  return db.all(sql, { sessionId });
}

export function callSummary(db: Db, id: number): string | undefined {
  return db.get<{ summary: string }>('SELECT summary FROM activities WHERE id = ?', id)?.summary;
}

/** Oldest first. The whole input is searched, because a long list of files may push the commit out of the summary. */
export function callsThatMayCommit(db: Db, sessionId: string): CallRecord[] {
  const sql = `${CALL_RECORD} FROM ${KEPT_CALLS} AND action = 'shell' AND input GLOB '*git *commit*'
    ORDER BY started_at, id`;
  return db.all(sql, { sessionId });
}

/** The main agent's, oldest first. `tools` are in lower case. */
export function callsOfTools(db: Db, sessionId: string, tools: readonly string[]): CallRecord[] {
  const sql = `${CALL_RECORD} FROM ${KEPT_CALLS} AND subagent_id IS NULL AND success IS NOT 0
    AND lower(tool_name) IN (SELECT value FROM json_each(@tools)) ORDER BY started_at, id`;
  return db.all(sql, { sessionId, tools: JSON.stringify(tools) });
}

export function lastEditAt(db: Db, sessionId: string): string | null {
  const sql = `SELECT max(started_at) AS at FROM activities WHERE session_id = ? AND ${IS_EDIT} AND ${IS_NOT_REWOUND}`;
  return db.get<{ at: string | null }>(sql, sessionId)?.at ?? null;
}

/** This machine's sessions that made any call, the latest first. */
export function busySessions(db: Db, projectId: string, limit: number): BusySession[] {
  return db.all(
    `SELECT id, last_event_at || (SELECT count(*) FROM activities WHERE session_id = sessions.id) AS revision
     FROM sessions WHERE project_id = ? AND machine IS NULL AND EXISTS (SELECT 1 FROM activities WHERE session_id = sessions.id)
     ORDER BY last_event_at DESC LIMIT ?`,
    projectId,
    limit,
  );
}

/** The projects of the grove's latest sessions. */
export function latestProjects(db: Db, sessions: number): string[] {
  const sql = 'SELECT DISTINCT project_id FROM (SELECT project_id FROM sessions ORDER BY last_event_at DESC LIMIT ?)';
  return db.all<{ project_id: string }>(sql, sessions).map((row) => row.project_id);
}
