import type { Spore } from '../../../../src-shared/operations/spores.ts';
import { RAN_ELSEWHERE } from '../capture/conversation.ts';
import type { Db } from '../db/database.ts';
import { type Call, IS_EDIT, IS_NOT_REWOUND } from './digests.ts';
import { SPORE_NOTE, type SporeNote } from './injections.ts';

export interface AnsweredError {
  id: number;
  project_id: string;
  signature: string;
  content: string;
  status: Spore['status'];
}

export type FixRef = Pick<AnsweredError, 'id' | 'project_id'>;

type FailureLine = Record<'signature' | 'context' | 'command', string>;
type Failure = Omit<FailureLine, 'signature'>;

const NO_LINE: FailureLine = { signature: '', context: '', command: '' };
const ANSWERED_ERROR = 'id, project_id, error_signature AS signature, content, status';
const BY_KEY = `spores INDEXED BY spores_by_error_key
  WHERE error_signature IS NOT NULL AND status IN ('active', 'dormant')`;
const SIGHTINGS =
  'failure_lines CROSS JOIN activities a ON a.id = activity_id CROSS JOIN sessions s ON s.id = session_id';
// A dormant fix is told when its error comes back, which is also what makes it active.
const ANSWERS_ERROR = "project_id = ? AND error_signature IS NOT NULL AND +status IN ('active', 'dormant')";
// Until the backlog is cleared, some refusals still look like failures, and no fix can be weighed.
const REFUSALS_ARE_KNOWN = 'NOT EXISTS (SELECT 1 FROM call_backlog)';
const FAILED_COMMANDS = `activities INDEXED BY activities_failed
  WHERE session_id = @sessionId AND action = 'shell' AND success = 0 AND NOT refused`;
const SIFT_FROM = "coalesce((SELECT sift_from FROM sessions WHERE id = @sessionId), '')";
const STANDS = `session_id = @sessionId AND NOT refused AND ${IS_NOT_REWOUND}`;

/** SQL: the commands and edits that were neither refused nor taken back. In two halves, since each has its index. */
const workWhere = (columns: string, condition: string): string => `
  SELECT ${columns} FROM activities INDEXED BY activities_commands WHERE action = 'shell' AND ${STANDS} AND ${condition}
  UNION ALL
  SELECT ${columns} FROM activities INDEXED BY activities_edits WHERE ${IS_EDIT} AND ${STANDS} AND ${condition}`;

export function hasFixes(db: Db, projectId: string): boolean {
  return db.get(`SELECT 1 FROM spores WHERE ${ANSWERS_ERROR}`, projectId) !== undefined;
}

/** The latest first. */
export function fixesFor(db: Db, projectId: string, signature: string): (SporeNote & Pick<Spore, 'status'>)[] {
  const sql = `SELECT ${SPORE_NOTE}, status FROM spores
    WHERE ${ANSWERS_ERROR} AND error_signature = ? ORDER BY +updated_at DESC`;
  return db.all(sql, projectId, signature);
}

/** The fixes that are filed under one of the keys, and those that are yet to be filed. The latest first. */
export function fixesUnder(db: Db, projectId: string, keys: number[]): AnsweredError[] {
  const where = (key: string): string =>
    `SELECT ${ANSWERED_ERROR}, updated_at FROM ${BY_KEY} AND project_id = +@projectId AND error_key ${key}`;
  const sql = `${where('IN (SELECT value FROM json_each(@keys))')} UNION ALL ${where('IS NULL')} ORDER BY updated_at DESC`;
  return db.all(sql, { projectId, keys: JSON.stringify(keys) });
}

export function unfiledFixes(db: Db): FixRef[] {
  return db.all(`SELECT id, project_id FROM ${BY_KEY} AND error_key IS NULL AND ${REFUSALS_ARE_KNOWN}`);
}

export function unfiledFix(db: Db, { id, project_id }: FixRef): AnsweredError | undefined {
  const sql = `SELECT ${ANSWERED_ERROR} FROM spores WHERE ${ANSWERS_ERROR} AND id = ? AND +error_key IS NULL`;
  return db.get(sql, project_id, id);
}

/** The key of another fix for the same error. */
export function keyOfError(db: Db, { project_id, signature }: AnsweredError): number | undefined {
  const sql = 'SELECT error_key FROM spores WHERE project_id = ? AND error_signature = ? AND +error_key > 0';
  return db.get<{ error_key: number }>(sql, project_id, signature)?.error_key;
}

export function countUnder(db: Db, projectId: string, key: number): number {
  const sql = `SELECT count(*) AS count FROM ${BY_KEY} AND error_key = +? AND project_id = +?`;
  return db.get<{ count: number }>(sql, key, projectId)?.count ?? 0;
}

export function setErrorKey(db: Db, id: number, key: number): void {
  db.run('UPDATE spores SET error_key = ? WHERE id = ?', key, id);
}

/** The different failures of a project that have shown a line. Each costs one seek, however often it was repeated. */
export function contextsOf(db: Db, projectId: string, signature: string, limit: number): Failure[] {
  const sql = `SELECT context, command FROM ${SIGHTINGS}
    WHERE signature = +? AND (context, command) >= (+?, +?) AND +project_id = ? ORDER BY context, command LIMIT 1`;
  const found: Failure[] = [];
  for (let from: Failure = NO_LINE; found.length < limit; ) {
    const next = db.get<Failure>(sql, signature, from.context, from.command, projectId);
    if (!next) break;
    found.push(next);
    // With `>`, SQLite would step through the equal rows. No digest lies between a command's and this.
    from = { context: next.context, command: `${next.command} ` };
  }
  return found;
}

export function unnotedFailures(db: Db, sessionId: string): Pick<Call, 'id' | 'summary'>[] {
  const sql = `SELECT id, summary FROM ${FAILED_COMMANDS} AND started_at >= ${SIFT_FROM}
    AND NOT EXISTS (SELECT 1 FROM failure_lines WHERE activity_id = activities.id)`;
  return db.all(sql, { sessionId });
}

export function noteFailure(db: Db, callId: number, lines: FailureLine[]): void {
  for (const { signature, context, command } of lines.length > 0 ? lines : [NO_LINE]) {
    db.run('INSERT INTO failure_lines VALUES (?, ?, ?, ?)', callId, signature, context, command);
  }
}

/** Whether a fix's error was seen after its cure, or in two sessions. A fork's copy of a call is no second sighting. */
export function wasSeenAgain(db: Db, fixId: number): boolean {
  const sql = `SELECT 1 FROM spores WHERE id = ? AND (
    SELECT max(a.started_at) > spores.created_at OR count(DISTINCT session_id) > 1 AND
      count(DISTINCT iif(mined, call_key || a.started_at, a.id)) * count(DISTINCT session_id) > count(*)
    FROM ${SIGHTINGS} WHERE signature = error_signature AND s.project_id = spores.project_id)`;
  return db.get(sql, fixId) !== undefined;
}

export function unjudgedFixes(db: Db): FixRef[] {
  return db.all(`SELECT id, project_id FROM spores
    WHERE author = 'hypha' AND judged = 0 AND status IN ('active', 'dormant') AND ${REFUSALS_ARE_KNOWN}`);
}

/** Every fix that Hypha made, whatever has become of it. */
export function noticedFixes(db: Db): FixRef[] {
  return db.all("SELECT id, project_id FROM spores WHERE author = 'hypha'");
}

/** This is no edit: the fix keeps its time, and the text before is not kept. */
export function rewordFix(db: Db, id: number, content: string): void {
  db.run('UPDATE spores SET content = ? WHERE id = ?', content, id);
}

export function markJudged(db: Db, id: number): void {
  db.run('UPDATE spores SET judged = 1 WHERE id = ?', id);
}

export function settleFix(db: Db, id: number, status: Spore['status'], signature: string | null = null): void {
  db.run('UPDATE spores SET judged = 1, error_signature = coalesce(?, error_signature) WHERE id = ?', signature, id);
  // A statement of its own, because writing the status has the spore indexed again.
  db.run('UPDATE spores SET status = @status WHERE id = @id AND status != @status', { id, status });
}

export function unsiftedSessions(db: Db): string[] {
  const sql = `SELECT id FROM sessions s WHERE unsifted = 1 AND NOT ${RAN_ELSEWHERE} AND ${REFUSALS_ARE_KNOWN}`;
  return db.all<{ id: string }>(sql).map((row) => row.id);
}

export function markSifted(db: Db, sessionId: string): void {
  db.run('UPDATE sessions SET unsifted = 0, sift_from = NULL WHERE id = ?', sessionId);
}

/** The time of the command or edit that is `count` before the first unsifted call. Empty if there are fewer. */
export function timeBeforeUnsifted(db: Db, sessionId: string, count: number): string {
  const sql = `${workWhere('started_at AS at', `started_at < ${SIFT_FROM}`)} ORDER BY at DESC LIMIT 1 OFFSET +@count - 1`;
  return db.get<{ at: string }>(sql, { sessionId, count })?.at ?? '';
}

/** Commands and edits, in order, from the first failed command that is no earlier than `since`. */
export function workSinceFailure(db: Db, sessionId: string, since: string): Call[] {
  const columns = 'id, prompt_batch_id, tool_name, action, summary, success, started_at AS at';
  const firstFailure = `SELECT min(started_at) FROM ${FAILED_COMMANDS} AND started_at >= +@since`;
  return db.all(`${workWhere(columns, `started_at >= (${firstFailure})`)} ORDER BY at, id`, { sessionId, since });
}

export function pathsEditedBefore(db: Db, sessionId: string, call: Pick<Call, 'id' | 'at'>): string[] {
  const sql = `SELECT DISTINCT file_path FROM activities INDEXED BY activities_edited_files
    WHERE session_id = ? AND action = 'edit' AND success IS NOT 0 AND file_path IS NOT NULL
      AND (started_at, id) < (?, ?)`;
  return db.all<{ file_path: string }>(sql, sessionId, call.at, call.id).map((row) => row.file_path);
}

export function isInFix(db: Db, callId: number): boolean {
  return db.get('SELECT 1 FROM fix_calls WHERE activity_id = ?', callId) !== undefined;
}

export function markInFix(db: Db, callId: number): void {
  db.run('INSERT OR IGNORE INTO fix_calls (activity_id) VALUES (?)', callId);
}
