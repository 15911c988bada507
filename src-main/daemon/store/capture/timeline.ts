import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Activity, Attachment, Batch, Session } from '../../../../src-shared/operations/sessions.ts';
import type { Db } from '../db/database.ts';
import { pathsOfCall } from './activities.ts';
import { shownMachine } from './conversation.ts';

interface SessionFilter {
  project_id?: string;
  agent?: AgentName;
  status?: Session['status'];
  worktree?: string;
  branch?: string;
}

const FILTER_COLUMNS = ['project_id', 'agent', 'status', 'worktree', 'branch'] as const;

const SELECT_SESSIONS = `SELECT id, project_id, agent, ${shownMachine('sessions')}, status, title, summary,
    worktree, branch, source, notice, started_at, last_event_at, ended_at,
    (SELECT name FROM projects WHERE id = project_id) AS project_name,
    (SELECT count(*) FROM prompt_batches WHERE session_id = sessions.id AND origin = 'human') AS prompt_count,
    (SELECT count(*) FROM activities WHERE session_id = sessions.id) AS activity_count
  FROM sessions`;

const ACTIVITY_COLUMNS = `id, prompt_batch_id, tool_name, action, summary, file_path, file_paths, success, refused,
  subagent_id, started_at`;

type Encoded = { success: 0 | 1 | null; refused: 0 | 1; file_paths: string | null };
type ActivityRow = Omit<Activity, keyof Encoded> & Encoded;

function where(filter: SessionFilter): string {
  const conditions = FILTER_COLUMNS.filter((column) => filter[column] !== undefined).map((c) => `${c} = @${c}`);
  // With no clause at all, SQLite counts by pages instead of by rows.
  return conditions.length > 0 ? `WHERE ${conditions.join(' AND ')}` : '';
}

function decoded<Row extends ActivityRow>(row: Row): Omit<Row, keyof Encoded> & Pick<Activity, keyof Encoded> {
  const success = row.success === null ? null : row.success === 1;
  return { ...row, success, refused: row.refused === 1, file_paths: pathsOfCall(row) };
}

export function listSessions(db: Db, filter: SessionFilter, limit: number): Session[] {
  return db.all(
    `${SELECT_SESSIONS} WHERE id IN (SELECT id FROM sessions ${where(filter)} ORDER BY last_event_at DESC LIMIT @limit)`,
    { ...filter, limit },
  );
}

export function countSessions(db: Db, filter: SessionFilter): number {
  return db.get<{ total: number }>(`SELECT count(*) AS total FROM sessions ${where(filter)}`, filter)?.total ?? 0;
}

/** Steps through the column's index from each value to the next, where DISTINCT would read every session. */
export function distinctValues(db: Db, column: 'agent' | 'worktree' | 'branch', projectId?: string): string[] {
  const sql = `WITH RECURSIVE seen (project, value) AS (
      SELECT id, (SELECT min(${column}) FROM sessions WHERE project_id = projects.id)
      FROM projects WHERE id = coalesce(?, id)
      UNION ALL
      SELECT project, (SELECT min(${column}) FROM sessions WHERE project_id = project AND ${column} > value)
      FROM seen WHERE value IS NOT NULL)
    SELECT DISTINCT value FROM seen WHERE value IS NOT NULL`;
  return db.all<{ value: string }>(sql, projectId ?? null).map((row) => row.value);
}

export function sessionSummary(db: Db, id: string): Session | undefined {
  return db.get(`${SELECT_SESSIONS} WHERE id = ?`, id);
}

export function sessionBatches(db: Db, sessionId: string): Batch[] {
  return db
    .all<
      Omit<Batch, 'mid_turn' | 'rewound' | 'attachments'> & { mid_turn: 0 | 1; rewound: 0 | 1; attachments: string }
    >(
      `SELECT id, uid, prompt_number, origin, status, user_prompt, response, mid_turn, rewound, started_at,
         (SELECT json_group_array(json_object('id', id, 'media_type', media_type, 'bytes', bytes) ORDER BY id)
          FROM attachments WHERE prompt_batch_id = prompt_batches.id) AS attachments
       FROM prompt_batches WHERE session_id = ? ORDER BY prompt_number`,
      sessionId,
    )
    .map((row) => ({
      ...row,
      mid_turn: row.mid_turn === 1,
      rewound: row.rewound === 1,
      attachments: JSON.parse(row.attachments) as Attachment[],
    }));
}

export function sessionActivities(db: Db, sessionId: string): Activity[] {
  return db
    .all<ActivityRow>(
      `SELECT ${ACTIVITY_COLUMNS} FROM activities WHERE session_id = ? ORDER BY started_at, id`,
      sessionId,
    )
    .map(decoded);
}

interface ActivityText {
  input: string | null;
  output: string | null;
  truncated: 0 | 1;
  output_pruned: 0 | 1;
}

export function activityDetail(db: Db, sessionId: string, id: number): (Activity & ActivityText) | undefined {
  const row = db.get<ActivityRow & ActivityText>(
    `SELECT ${ACTIVITY_COLUMNS}, input, output, truncated, output_pruned FROM activities WHERE id = ? AND session_id = ?`,
    id,
    sessionId,
  );
  return row && decoded(row);
}

export function attachmentRow(db: Db, sessionId: string, id: number): (Attachment & { file_name: string }) | undefined {
  return db.get(
    `SELECT attachments.id, file_name, media_type, bytes
     FROM attachments JOIN prompt_batches ON prompt_batches.id = prompt_batch_id
     WHERE attachments.id = ? AND session_id = ?`,
    id,
    sessionId,
  );
}

export function lastCapture(db: Db): { agent: AgentName; at: string } | undefined {
  return db.get('SELECT agent, last_event_at AS at FROM sessions ORDER BY last_event_at DESC LIMIT 1');
}

export function lastCaptureByAgent(db: Db): { agent: AgentName; at: string }[] {
  return db.all('SELECT agent, max(last_event_at) AS at FROM sessions GROUP BY agent');
}

export function projectTotals(db: Db): { project_id: string; session_count: number; last_event_at: string }[] {
  return db.all(
    'SELECT project_id, count(*) AS session_count, max(last_event_at) AS last_event_at FROM sessions GROUP BY project_id',
  );
}

export type SessionTotals = Record<'sessions' | 'prompts' | 'tool_calls', number>;

/** All zero for a session that is not stored. */
export function sessionTotals(db: Db, id: string): SessionTotals {
  return db.get(
    `SELECT (SELECT count(*) FROM sessions WHERE id = @id) AS sessions,
       (SELECT count(*) FROM prompt_batches WHERE session_id = @id AND origin = 'human') AS prompts,
       (SELECT count(*) FROM activities WHERE session_id = @id) AS tool_calls`,
    { id },
  ) as SessionTotals;
}
