import type { Exported } from '../../../../src-shared/export-format.ts';
import { STAMP } from '../capture/conversation.ts';
import { wasReset } from '../capture/summaries.ts';
import type { Db } from '../db/database.ts';
import { addPredecessors, listSkills } from '../memory/skills.ts';
import type { Grove } from '../store.ts';

// An export's records as a grove's rows.

function bindable(value: unknown): unknown {
  if (Array.isArray(value)) return JSON.stringify(value);
  return typeof value === 'boolean' ? Number(value) : value;
}

/** SQLite binds neither booleans nor lists. */
function bound(values: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, bindable(value)]));
}

/** An imported session is completed, has no transcript here, and is closed to tasks until the user consents. */
export function insertImportedSession(db: Db, projectId: string, session: Exported<'session'>): void {
  db.run(
    `INSERT INTO sessions (id, project_id, agent, status, source, notice, cwd, worktree, branch,
       started_at, last_event_at, ended_at, machine, teammate)
     VALUES (@session, @projectId, @agent, 'completed', 'imported', @notice, @cwd, @worktree, @branch,
       @started_at, @last_event_at, coalesce(@ended_at, @last_event_at), @machine, @teammate)`,
    { ...session, projectId },
  );
}

/** Takes what a later copy of the session knows. False if that was nothing. */
export function advanceSession(db: Db, session: Exported<'session'>): boolean {
  const summarised = wasReset(db, session.session, session)
    ? 0
    : db.run(
        `UPDATE sessions SET title = coalesce(@title, title), summary = @summary WHERE id = @session AND @summary IS NOT NULL
       AND (summary IS NULL OR (summary != @summary AND last_event_at < @last_event_at))`,
        session,
      );
  const widened = db.run(
    `UPDATE sessions SET started_at = min(started_at, @started_at), last_event_at = @last_event_at,
       ended_at = iif(ended_at IS NULL, NULL, coalesce(@ended_at, @last_event_at)),
       branch = coalesce(@branch, branch)
     WHERE id = @session AND last_event_at < @last_event_at`,
    session,
  );
  return summarised + widened > 0;
}

/** Whether this machine captured any of a stored session, and how its last event compares with `lastEventAt`. */
export function compareSession(
  db: Db,
  id: string,
  lastEventAt: string,
): { captured: 0 | 1; behind: 0 | 1; ahead: 0 | 1 } | undefined {
  return db.get(
    `SELECT source != 'imported' OR transcript_path IS NOT NULL AS captured, last_event_at < @lastEventAt AS behind,
       last_event_at > @lastEventAt AS ahead
     FROM sessions WHERE id = @id`,
    { id, lastEventAt },
  );
}

export function markTurnForgotten(db: Db, batchId: number): void {
  db.run('INSERT OR IGNORE INTO forgotten_turns VALUES (?)', batchId);
}

/** False if it was marked already. */
export function markTurnRewound(db: Db, batchId: number): boolean {
  return db.run('UPDATE prompt_batches SET rewound = 1 WHERE id = ? AND NOT rewound', batchId) > 0;
}

export function markDistilled(db: Db, batchId: number, task: string): void {
  db.run(
    `INSERT INTO distilled_batches (prompt_batch_id, task, stamp) SELECT id, @task, ${STAMP} FROM prompt_batches b
     WHERE id = @batchId ON CONFLICT DO NOTHING`,
    { batchId, task },
  );
}

export function insertImportedCall(grove: Grove, batchId: number | null, call: Exported<'call'>): number {
  const id = grove.nextId();
  grove.run(
    `INSERT INTO activities (id, session_id, prompt_batch_id, tool_name, action, summary, file_path, success,
       subagent_id, started_at, turn_id, call_key, hook_key, fingerprint, mined, result_mined, truncated, input, output,
       output_pruned, refused, file_paths)
     VALUES (@id, @session, @batchId, @tool, @action, @summary, @file, @success, @subagent, @started_at, @turn_id, @key,
       @hook_key, @fingerprint, @in_transcript, @result_in_transcript, @truncated, @input, @output, @output_pruned,
       @refused, @files)`,
    bound({ ...call, id, batchId }),
  );
  return id;
}

/** Takes a result or a transcript's account that the row lacks. False if it lacked neither. */
export function advanceCall(db: Db, id: number, batchId: number | null, call: Exported<'call'>): boolean {
  const values = bound({ ...call, id, batchId });
  const placed = db.run(
    'UPDATE activities SET prompt_batch_id = @batchId WHERE id = @id AND prompt_batch_id IS NULL AND @batchId IS NOT NULL',
    values,
  );
  const described = db.run(
    `UPDATE activities SET prompt_batch_id = coalesce(@batchId, prompt_batch_id), tool_name = @tool, action = @action,
       summary = @summary, file_path = @file, file_paths = @files, subagent_id = @subagent, started_at = @started_at,
       call_key = @key, turn_id = coalesce(@turn_id, turn_id), input = coalesce(@input, input), fingerprint = NULL, mined = 1
     WHERE id = @id AND mined < @in_transcript`,
    values,
  );
  const ended = db.run(
    `UPDATE activities SET success = coalesce(@success, success), output = coalesce(@output, output),
       truncated = max(truncated, @truncated), result_mined = max(result_mined, @result_in_transcript)
     WHERE id = @id AND (result_mined < @result_in_transcript
       OR (success IS NULL AND output IS NULL AND NOT output_pruned AND coalesce(@success, @output) IS NOT NULL))`,
    values,
  );
  return placed + described + ended > 0;
}

/** The id `wanted`, unless another spore has it. */
export function freeSporeId(grove: Grove, wanted?: number): number {
  return wanted && !grove.get('SELECT 1 FROM spores WHERE id = ?', wanted) ? wanted : grove.nextId();
}

export function insertImportedSpore(
  grove: Grove,
  projectId: string,
  spore: Exported<'spore'>,
  wanted?: number,
): number {
  const id = freeSporeId(grove, wanted);
  grove.run(
    `INSERT INTO spores (id, uid, project_id, type, status, author, pinned, error_signature, created_at, updated_at, content,
       teammate, stay, text_stamp, pin_stamp)
     VALUES (@id, @spore, @projectId, @kind, @status, @author, @pinned, @error_signature, @created_at, @updated_at, @content,
       @teammate, @stay, @text_stamp, @pin_stamp)`,
    bound({ ...spore, id, projectId }),
  );
  return id;
}

/** Links a superseded spore to its successor, unless it has one. */
export function linkSuccessor(db: Db, id: number, successor: number): void {
  db.run(
    `UPDATE spores SET superseded_by = @successor
     WHERE id = @id AND id != @successor AND status = 'superseded' AND superseded_by IS NULL`,
    { id, successor },
  );
}

export function keepVerdict(db: Db, sporeId: number, fingerprint: string): void {
  db.run('INSERT OR IGNORE INTO spore_verdicts VALUES (?, ?)', sporeId, fingerprint);
}

/** The skill replaces the revision that has the same name and status. */
export function insertImportedSkill(
  grove: Grove,
  projectId: string,
  skill: Exported<'skill'>,
  sporeIds: number[],
  id: number = grove.nextId(),
): number {
  const replaced = listSkills(grove, { project_id: projectId, name: skill.name, status: skill.status });
  grove.run(
    `INSERT OR REPLACE INTO skills (id, project_id, name, status, description, body, spore_ids, concern, verified_at, created_at,
       teammate, stamp)
     VALUES (@id, @projectId, @name, @status, @description, @body, @sporeIds, @concern, @verified_at, @created_at,
       @teammate, @stamp)`,
    { ...skill, id, projectId, sporeIds: JSON.stringify(sporeIds) },
  );
  addPredecessors(grove, id, replaced);
  return id;
}
