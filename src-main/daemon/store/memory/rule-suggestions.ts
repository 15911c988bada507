import Sqlite from 'better-sqlite3';
import type { AgentName } from '../../../../src-shared/agents.ts';
import { RAN_ELSEWHERE } from '../capture/conversation.ts';
import { type Db, wrap } from '../db/database.ts';

/** A prompt or a correction that the user typed. */
export interface Utterance {
  session_id: string;
  agent: AgentName;
  batch_id: number | null;
  prompt_number: number | null;
  /** Its turn's status. A turn that has ended has all of its calls. */
  status: string | null;
  kind: 'prompt' | 'correction';
  at: string;
  text: string;
  /** The agent's id for it, and the start of a long answer to it. A copy of the turn keeps them. */
  key: string | null;
  answer: string | null;
  refused_command: string | null;
  refused_file: string | null;
}

export interface TurnCall {
  session_id: string;
  batch_id: number | null;
  at: string;
  action: 'shell' | 'mcp';
  tool: string;
  /** The start of a command, or a JSON array of an MCP call's short arguments. */
  text: string;
}

export interface AgentSuggestion {
  id: string;
  project_id: string;
  session_id: string | null;
  text: string;
  command: string | null;
  file: null;
  /** 1 once the user has approved or dismissed it. It stays, so that its like is not suggested again. */
  decided: number;
}

// Nobody types more than this.
const LONGEST_PROMPT_BYTES = 4000;
// Two answers of this length do not agree by chance.
const ANSWER_LENGTH = 200;
// A command's options come before its long texts.
const COMMAND_LENGTH = 400;
const LONGEST_ARGUMENT = 32;
const IN_SESSIONS = 'IN (SELECT value FROM json_each(@sessions))';

/** For the job thread. `read` sees the database as it was at one moment. */
export function readGroveFile<Result>(file: string, read: (db: Db) => Result): Result {
  const connection = new Sqlite(file, { readonly: true });
  try {
    return connection.transaction(() => read(wrap(connection))).deferred();
  } finally {
    connection.close();
  }
}

export function sessionsOfProject(db: Db, projectId: string): string[] {
  const sql = `SELECT id FROM sessions s WHERE project_id = ? AND NOT ${RAN_ELSEWHERE}`;
  return db.all<{ id: string }>(sql, projectId).map(({ id }) => id);
}

/** The earliest first. */
export function utterancesOf(db: Db, sessionIds: string[]): Utterance[] {
  return db.all(
    `SELECT session_id, agent, turn.id AS batch_id, prompt_number, turn.status, 'prompt' AS kind, turn.started_at AS at,
       user_prompt AS text, CASE WHEN length(transcript_key) >= 32 THEN transcript_key END AS key,
       CASE WHEN octet_length(response) >= ${ANSWER_LENGTH} THEN substr(response, 1, ${ANSWER_LENGTH}) END AS answer,
       NULL AS refused_command, NULL AS refused_file
     FROM prompt_batches turn JOIN sessions ON sessions.id = session_id
     WHERE session_id ${IN_SESSIONS} AND origin = 'human' AND NOT rewound
       AND octet_length(user_prompt) <= ${LONGEST_PROMPT_BYTES}
     UNION ALL
     SELECT remarks.session_id, agent, turn.id, prompt_number, turn.status, kind, at, text,
       CASE WHEN length(call_key) >= 24 THEN call_key END, NULL,
       CASE action WHEN 'shell' THEN call.summary END, CASE action WHEN 'edit' THEN file_path END
     FROM remarks JOIN sessions ON sessions.id = remarks.session_id
       LEFT JOIN prompt_batches turn ON turn.id = remarks.prompt_batch_id
       LEFT JOIN activities call ON call.id = activity_id
     WHERE remarks.session_id ${IN_SESSIONS} AND kind = 'correction' AND rewound IS NOT 1
       AND octet_length(text) <= ${LONGEST_PROMPT_BYTES}
     ORDER BY at, session_id`,
    { sessions: JSON.stringify(sessionIds) },
  );
}

/** The earliest first. */
export function turnCallsOf(db: Db, sessionIds: string[]): TurnCall[] {
  // `refused` is stored behind a call's output, so it is read only where it can be true.
  return db.all(
    `SELECT session_id, prompt_batch_id AS batch_id, started_at AS at, action, tool_name AS tool,
       CASE action WHEN 'shell' THEN substr(summary, 1, ${COMMAND_LENGTH}) ELSE (
         SELECT json_group_array(value) FROM json_each(CASE WHEN json_valid(input) THEN input END)
         WHERE type = 'text' AND length(value) <= ${LONGEST_ARGUMENT}
       ) END AS text
     FROM activities
     WHERE session_id ${IN_SESSIONS} AND action IN ('shell', 'mcp') AND subagent_id IS NULL
       AND (success IS NOT 0 OR NOT refused)
     ORDER BY started_at, id`,
    { sessions: JSON.stringify(sessionIds) },
  );
}

/** The latest first. */
export function agentSuggestionsOf(db: Db, projectId: string): AgentSuggestion[] {
  const sql = `SELECT id, project_id, session_id, text, command, NULL AS file, decided FROM rule_suggestions
    WHERE project_id = ? ORDER BY rowid DESC`;
  return db.all(sql, projectId);
}

export function addAgentSuggestion(db: Db, suggestion: Omit<AgentSuggestion, 'file' | 'decided'>): void {
  db.run(
    `INSERT INTO rule_suggestions (id, project_id, session_id, text, command)
     VALUES (@id, @project_id, (SELECT id FROM sessions WHERE id = @session_id), @text, @command)`,
    suggestion,
  );
}

export function markAgentSuggestionDecided(db: Db, id: string): void {
  db.run('UPDATE rule_suggestions SET decided = 1 WHERE id = ?', id);
}

/** Grows with each decision on a suggestion. */
export function forgottenCount(db: Db, projectId: string): number {
  const sql = 'SELECT count(*) AS count FROM forgotten_texts WHERE project_id = ?';
  return (db.get(sql, projectId) as { count: number }).count;
}
