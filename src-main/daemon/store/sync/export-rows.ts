import type { Exported, ExportedSource } from '../../../../src-shared/export-format.ts';
import { STAMP } from '../capture/conversation.ts';
import type { Db } from '../db/database.ts';
import { historyOf, proposalsFor } from '../memory/revisions.ts';
import { listRules } from '../memory/rules.ts';
import { listSkills } from '../memory/skills.ts';
import { ORIGIN } from '../memory/spores.ts';
import { anchorsOf } from '../watcher/anchors.ts';
import { mapOf, receiptsOf } from '../watcher/blocks.ts';

// A grove's rows as the records of an export. Each is undefined if its row has gone since it was listed.

/** SQLite has no booleans. */
function withFlags<Row extends object>(row: Row | undefined, flags: (keyof Row)[]): Row | undefined {
  return row && { ...row, ...Object.fromEntries(flags.map((key) => [key, row[key] === null ? null : row[key] === 1])) };
}

const values = <Value>(db: Db, sql: string, ...params: unknown[]): Value[] =>
  db.all<{ value: Value }>(sql, ...params).map(({ value }) => value);

export const sessionsInOrder = (db: Db, projectId: string): string[] =>
  values(db, 'SELECT id AS value FROM sessions WHERE project_id = ? ORDER BY started_at, id', projectId);

export function exportedSession(db: Db, id: string): Exported<'session'> | undefined {
  return db.get(
    `SELECT 'session' AS type, project_id AS project, id AS session, agent, title, summary, notice, cwd, worktree,
       branch, started_at, last_event_at, ended_at, machine, teammate FROM sessions WHERE id = ?`,
    id,
  );
}

/** The ids of a session's calls, by the id of their batch. The batches are in order, after the null one. */
export function callsByBatch(db: Db, sessionId: string): Map<number | null, number[]> {
  const sql = 'SELECT id AS value FROM prompt_batches WHERE session_id = ? ORDER BY prompt_number';
  const calls = new Map([null, ...values<number>(db, sql, sessionId)].map((id) => [id, [] as number[]]));
  const rows = db.all<{ id: number; batch: number | null }>(
    'SELECT id, prompt_batch_id AS batch FROM activities WHERE session_id = ? ORDER BY id',
    sessionId,
  );
  for (const { id, batch } of rows) calls.get(batch)?.push(id);
  return calls;
}

export function exportedTurn(db: Db, id: number, turn: number): Exported<'turn'> | undefined {
  const row = db.get<Exported<'turn'>>(
    `SELECT 'turn' AS type, session_id AS session, @turn AS turn, started_at, turn_id, hook_key, transcript_key,
       fingerprint, transcript_position, origin, mid_turn, rewound, user_prompt AS prompt, response AS answer,
       response_source AS answer_source, id IN (SELECT prompt_batch_id FROM forgotten_turns) AS spore_forgotten
     FROM prompt_batches WHERE id = @id`,
    { id, turn },
  );
  return withFlags(row, ['mid_turn', 'rewound', 'spore_forgotten']);
}

export function exportedCall(db: Db, id: number, turn: number | null): Exported<'call'> | undefined {
  const row = db.get<Omit<Exported<'call'>, 'files'> & { files: string | null }>(
    `SELECT 'call' AS type, session_id AS session, @turn AS turn, call_key AS key, hook_key, turn_id, fingerprint,
       tool_name AS tool, action, summary, file_path AS file, subagent_id AS subagent, started_at, success, input, output,
       truncated, output_pruned, mined AS in_transcript, result_mined AS result_in_transcript, refused,
       file_paths AS files, id IN (SELECT activity_id FROM fix_calls) AS in_fix
     FROM activities WHERE id = @id`,
    { id, turn },
  );
  const call = withFlags(row, [
    'success',
    'refused',
    'truncated',
    'output_pruned',
    'in_transcript',
    'result_in_transcript',
    'in_fix',
  ]);
  return call && { ...call, files: JSON.parse(call.files ?? 'null') };
}

/** With a null batch, those that belong to no turn. */
export function exportedRemarks(
  db: Db,
  session: string,
  batchId: number | null,
  turn: number | null,
): Exported<'remark'>[] {
  return db.all(
    `SELECT 'remark' AS type, session_id AS session, @turn AS turn,
       (SELECT call_key FROM activities WHERE id = activity_id) AS call, key, kind, at, text
     FROM remarks WHERE prompt_batch_id IS @batchId AND session_id = @session ORDER BY at, id`,
    { session, batchId, turn },
  );
}

export function attachmentsOfBatch(db: Db, batchId: number): { file_name: string; media_type: string }[] {
  return db.all('SELECT file_name, media_type FROM attachments WHERE prompt_batch_id = ? ORDER BY id', batchId);
}

/** The tasks that have read the batch as it is now. */
export function tasksDoneWith(db: Db, batchId: number): string[] {
  const sql = `SELECT task AS value FROM prompt_batches b JOIN distilled_batches ON prompt_batch_id = b.id
    WHERE b.id = ? AND stamp = ${STAMP}`;
  return values(db, sql, batchId);
}

/** With a session, only those that cite it. */
export function sporesInOrder(db: Db, projectId: string, sessionId: string | null): number[] {
  const sql = `SELECT id AS value FROM spores WHERE project_id = @projectId AND type != 'rule'
    AND (@sessionId IS NULL OR id IN (SELECT spore_id FROM spore_sources WHERE session_id = @sessionId)) ORDER BY id`;
  return values(db, sql, { projectId, sessionId });
}

const TURN_IDENTITY = `iif(b.id IS NULL, NULL, json_object('started_at', b.started_at, 'turn_id', b.turn_id,
  'hook_key', b.hook_key, 'transcript_key', b.transcript_key, 'fingerprint', b.fingerprint)) AS turn`;

function citedTurns(db: Db, sql: string, sporeId: number): ExportedSource[] {
  const rows = db.all<{ session: string; turn: string | null }>(sql, sporeId);
  return rows.map(({ session, turn }) => ({ session, turn: JSON.parse(turn ?? 'null') }));
}

export function exportedSpore(db: Db, id: number): Exported<'spore'> | undefined {
  const row = db.get<Omit<Exported<'spore'>, 'imported'> & { imported: string | null }>(
    `SELECT 'spore' AS type, project_id AS project, uid AS spore, type AS kind, iif(twin, 'active', status) AS status,
       iif(twin, NULL, (SELECT uid FROM spores WHERE id = s.superseded_by)) AS superseded_by,
       author, teammate, stay, text_stamp, pin_stamp, pinned, pinned_by_user,
       content, error_signature, (SELECT fingerprint FROM spore_verdicts WHERE spore_id = s.id) AS verdict,
       ${ORIGIN} AS imported, loaded_by, loaded_in, created_at, updated_at
     FROM spores s WHERE id = ?`,
    id,
  );
  const sources = `SELECT source.session_id AS session, ${TURN_IDENTITY} FROM spore_sources source
    LEFT JOIN prompt_batches b ON b.id = prompt_batch_id WHERE spore_id = ? ORDER BY source.id`;
  const overturns = `SELECT session_id AS session, ${TURN_IDENTITY} FROM overturned_turns
    JOIN prompt_batches b ON b.id = prompt_batch_id WHERE spore_id = ? ORDER BY b.id`;
  const spore = withFlags(row, ['pinned', 'pinned_by_user', 'stay']);
  return (
    spore && {
      ...spore,
      imported: JSON.parse(spore.imported ?? 'null'),
      files: values(db, 'SELECT path AS value FROM spore_files WHERE spore_id = ?', id),
      anchors: anchorsOf(db, id).map(({ id: _, ...anchor }) => anchor),
      sources: citedTurns(db, sources, id),
      overturns: citedTurns(db, overturns, id),
      revisions: historyOf(db, id).map(({ id: _, ...revision }) => revision),
      proposals: proposalsFor(db, id).map(({ id: _, spore_id: _spore, ...proposal }) => proposal),
    }
  );
}

export function exportedRules(db: Db, project: string): Exported<'rule'>[] {
  return listRules(db, 'enforced')
    .filter(({ project_id }) => project_id === project)
    .map(({ uid, text, command, file, block, teammate, created_at, last_fired_at }) => {
      return { type: 'rule', project, rule: uid, text, command, file, block, teammate, created_at, last_fired_at };
    });
}

/** The oldest first. */
export function exportedSkills(db: Db, project: string): Exported<'skill'>[] {
  const uids =
    'SELECT uid AS value FROM json_each(?) AS cited JOIN spores ON spores.id = cited.value ORDER BY cited.key';
  return listSkills(db, { project_id: project })
    .sort((a, b) => a.created_at.localeCompare(b.created_at) || a.id - b.id)
    .map(({ name, status, description, body, spore_ids, concern, verified_at, created_at, teammate, stamp }) => {
      const spores = values<string>(db, uids, JSON.stringify(spore_ids));
      const text = { name, description, body, teammate };
      return { type: 'skill', project, ...text, status, spores, concern, stamp, verified_at, created_at };
    });
}

export function exportedBlocks(db: Db, project: string): Exported<'blocks'> | undefined {
  const map = mapOf(db, project);
  if (!map) return undefined;
  const blocks = map.blocks.map(({ id, ...block }) => ({
    ...block,
    receipts: receiptsOf(db, id)
      .toReversed()
      .map(({ block_id: _, check_name, ...receipt }) => ({ check: check_name, ...receipt })),
  }));
  const { state, curated, ever_curated, stamp } = map;
  return { type: 'blocks', project, state, curated: curated === 1, ever_curated: ever_curated === 1, stamp, blocks };
}

export function exportedForgotten(db: Db, project: string): Exported<'forgotten'>[] {
  return db.all(
    `SELECT 'forgotten' AS type, project_id AS project, hash FROM forgotten_texts WHERE project_id = @project
     UNION ALL SELECT 'forgotten', project_id, id FROM tombstones WHERE kind = 'spore' AND project_id = @project`,
    { project },
  );
}

export function exportedWithheld(state: Db, disabledMarker: string): Exported<'withheld'>[] {
  return state.all(
    `SELECT 'withheld' AS type, id AS session, 'deleted' AS reason FROM tombstones WHERE kind = 'session'
     UNION ALL SELECT 'withheld', session_id, 'disabled' FROM withheld WHERE marker = ?`,
    disabledMarker,
  );
}
