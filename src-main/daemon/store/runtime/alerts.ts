import type { Severity } from '../../../../src-shared/alert-kinds.ts';
import type { Alert } from '../../../../src-shared/operations/alerts.ts';
import type { Db } from '../db/database.ts';

type AlertContent = Omit<Alert, 'id' | 'count' | 'created_at' | 'updated_at' | 'acked_at' | 'resolved_at'> & {
  key: string;
};

type AlertRow = Omit<Alert, 'evidence'> & { key: string; evidence: string };

const OPEN = 'acked_at IS NULL AND resolved_at IS NULL';

function toAlert({ key: _key, evidence, ...row }: AlertRow): Alert {
  return { ...row, evidence: JSON.parse(evidence) as string[] };
}

/** Inserts the alert, or updates its unresolved twin. */
export function upsertAlert(db: Db, content: AlertContent, now: string): Alert {
  const row = db.get<AlertRow>(
    `INSERT INTO alerts (kind, key, severity, message, confidence, evidence, suggested_action, project_id, session_id,
       file_path, created_at, updated_at)
     VALUES (@kind, @key, @severity, @message, @confidence, @evidence, @suggested_action, @project_id, @session_id,
       @file_path, @now, @now)
     ON CONFLICT (kind, key) WHERE resolved_at IS NULL DO UPDATE SET
       severity = @severity, message = @message, confidence = @confidence, evidence = @evidence,
       suggested_action = @suggested_action, project_id = @project_id, session_id = @session_id,
       file_path = @file_path, count = count + 1, updated_at = @now
     RETURNING *`,
    { ...content, evidence: JSON.stringify(content.evidence), now },
  );
  return toAlert(row as AlertRow);
}

export function unresolvedAlerts(db: Db): { kind: string; key: string }[] {
  return db.all('SELECT kind, key FROM alerts WHERE resolved_at IS NULL');
}

export function unresolvedOfKinds<Kind extends string>(db: Db, kinds: readonly Kind[]): (AlertRow & { kind: Kind })[] {
  const sql = 'SELECT * FROM alerts WHERE resolved_at IS NULL AND kind IN (SELECT value FROM json_each(?))';
  return db.all(sql, JSON.stringify(kinds));
}

export function deleteHintsResolvedBefore(db: Db, time: string): void {
  db.run("DELETE FROM alerts WHERE severity = 'info' AND resolved_at < ?", time);
}

export function resolveAlert(db: Db, kind: string, key: string, now: string): void {
  db.run('UPDATE alerts SET resolved_at = ? WHERE kind = ? AND key = ? AND resolved_at IS NULL', now, kind, key);
}

export function resolveAlertIfAcked(db: Db, kind: string, key: string): void {
  db.run('UPDATE alerts SET resolved_at = acked_at WHERE kind = ? AND key = ? AND resolved_at IS NULL', kind, key);
}

export interface AlertFilter {
  limit: number;
  offset: number;
  includeClosed: boolean;
  /** Leaves out what is about any other project, or about its sessions. Null leaves only what is about none. */
  onlyProject?: string | null;
}

const OF_PROJECT_OR_NONE = `(project_id = @project OR project_id IS NULL AND (session_id IS NULL
  OR session_id IN (SELECT session_id FROM session_routes WHERE project_id = @project)))`;

/** Newest first, but hints after all else, so that they never push a fault off the page. */
export function listAlerts(db: Db, filter: AlertFilter): { alerts: Alert[]; total: number } {
  const { limit, offset, includeClosed, onlyProject: project } = filter;
  const from = `FROM alerts WHERE ${includeClosed ? 'TRUE' : OPEN} AND ${project === undefined ? 'TRUE' : OF_PROJECT_OR_NONE}`;
  const page = `SELECT * ${from} ORDER BY severity = 'info', updated_at DESC, id DESC LIMIT @limit OFFSET @offset`;
  return {
    alerts: db.all<AlertRow>(page, { project, limit, offset }).map(toAlert),
    total: db.get<{ total: number }>(`SELECT count(*) AS total ${from}`, { project })?.total ?? 0,
  };
}

export function alertExists(db: Db, id: number): boolean {
  return db.get('SELECT 1 FROM alerts WHERE id = ?', id) !== undefined;
}

export function ackAlerts(db: Db, ids: number[], now: string): number {
  return db.run(
    'UPDATE alerts SET acked_at = ? WHERE acked_at IS NULL AND id IN (SELECT value FROM json_each(?))',
    now,
    JSON.stringify(ids),
  );
}

export function alertsNeedingAttention(db: Db): { count: number; severity: Severity | null } {
  const rows = db.all<{ severity: Severity }>(`SELECT severity FROM alerts WHERE ${OPEN} AND severity != 'info'`);
  const worst = rows.find((row) => row.severity === 'error') ?? rows[0];
  return { count: rows.length, severity: worst?.severity ?? null };
}
