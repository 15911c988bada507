import type { Db } from '../db/database.ts';

// For each task, project and status, so that hourly skips do not push out the last failure.
const RUNS_KEPT = 100;
const RUNS_KEPT_IN_DETAIL = 10;
// For each phase of a run that keeps being replayed.
const EXECUTIONS_KEPT = 50;
const EXECUTIONS_KEPT_IN_DETAIL = 3;

const AMONG_IDS = 'IN (SELECT value FROM json_each(?))';

function dropDetails(db: Db, runIds: number[]): void {
  const ids = JSON.stringify(runIds);
  db.run(`DELETE FROM run_turns WHERE agent_run_id IN (SELECT id FROM agent_runs WHERE run_id ${AMONG_IDS})`, ids);
  db.run(`DELETE FROM run_writes WHERE run_id ${AMONG_IDS}`, ids);
  db.run(`DELETE FROM run_items WHERE run_id ${AMONG_IDS}`, ids);
  db.run(`UPDATE agent_runs SET result = NULL WHERE result IS NOT NULL AND run_id ${AMONG_IDS}`, ids);
}

function beyond(ranked: { id: number; rank: number }[], kept: number): number[] {
  return ranked.filter(({ rank }) => rank > kept).map(({ id }) => id);
}

/** Bounds what a task's runs take up, once the run `runId` has stopped. A checkpoint is never touched. */
export function pruneRuns(db: Db, { task, projectId }: { task: string; projectId: string }, runId: number): void {
  const runs = db.all<{ id: number; rank: number }>(
    `SELECT id, row_number() OVER (PARTITION BY status, dry_run ORDER BY id DESC) AS rank FROM task_runs
     WHERE project_id = ? AND task = ? AND status != 'running' AND NOT resumable`,
    projectId,
    task,
  );
  db.run(`DELETE FROM task_runs WHERE id ${AMONG_IDS}`, JSON.stringify(beyond(runs, RUNS_KEPT)));
  dropDetails(db, beyond(runs, RUNS_KEPT_IN_DETAIL));

  const executions = db.all<{ id: number; rank: number }>(
    'SELECT id, row_number() OVER (PARTITION BY phase ORDER BY id DESC) AS rank FROM agent_runs WHERE run_id = ?',
    runId,
  );
  db.run(`DELETE FROM agent_runs WHERE id ${AMONG_IDS}`, JSON.stringify(beyond(executions, EXECUTIONS_KEPT)));
  db.run(
    `DELETE FROM run_turns WHERE agent_run_id ${AMONG_IDS}`,
    JSON.stringify(beyond(executions, EXECUTIONS_KEPT_IN_DETAIL)),
  );
}

/** The runs lose their text, and with it their checkpoints. One that is running stops at its next step. */
function forgetRuns(db: Db, runs: { id: number }[], reason: string): void {
  const runIds = runs.map(({ id }) => id);
  if (runIds.length === 0) return;
  dropDetails(db, runIds);
  const values = [reason, JSON.stringify(runIds)];
  db.run(
    `UPDATE agent_runs SET error = ?, ending = coalesce(ending, 'cancelled'),
       status = iif(status = 'running', 'cancelled', status)
     WHERE status NOT IN ('completed', 'skipped') AND run_id ${AMONG_IDS}`,
    ...values,
  );
  db.run(
    `UPDATE task_runs SET error = ?, resumable = 0, ended_at = coalesce(ended_at, started_at),
       status = iif(status IN ('running', 'paused'), 'cancelled', status)
     WHERE status != 'completed' AND id ${AMONG_IDS}`,
    ...values,
  );
}

export function forgetRunningRuns(db: Db): void {
  const runs = db.all<{ id: number }>("SELECT id FROM task_runs WHERE status = 'running'");
  forgetRuns(db, runs, 'A string that it may have read was purged, and its details with it.');
}

/** Any run since a session began may quote it. */
export function forgetRunsSince(db: Db, sessionId: string): void {
  const runs = db.all<{ id: number }>(
    `SELECT r.id FROM sessions s JOIN task_runs r USING (project_id)
     WHERE s.id = ? AND r.status != 'skipped' AND (r.ended_at IS NULL OR r.ended_at >= s.started_at)`,
    sessionId,
  );
  forgetRuns(db, runs, 'A session that it may have read was deleted, and its details with it.');
}

/** Details are JSON and may be cut short, so they are searched for the longest stretches that JSON leaves as they are. */
export function forgetRunsQuoting(db: Db, { project_id, content }: { project_id: string; content: string }): void {
  const stretches = content.match(/[^"\\\p{Cc}]{1,60}/gu) ?? [];
  const longest = Math.max(...stretches.map(({ length }) => length));
  const runs = db.all<{ id: number }>(
    `SELECT id FROM task_runs r WHERE project_id = ? AND EXISTS (
       SELECT 1 FROM json_each(?) AS stretch, (
         SELECT turn AS text FROM run_turns JOIN agent_runs a ON a.id = agent_run_id WHERE run_id = r.id
         UNION ALL SELECT concat(result, error) FROM agent_runs WHERE run_id = r.id
         UNION ALL SELECT concat(result, error) FROM run_items WHERE run_id = r.id
         UNION ALL SELECT concat(input, output) FROM run_writes WHERE run_id = r.id
       ) WHERE instr(text, stretch.value))`,
    project_id,
    JSON.stringify(stretches.filter(({ length }) => length > longest / 2)),
  );
  forgetRuns(db, runs, 'A spore that it quoted was forgotten, and its details with it.');
}
