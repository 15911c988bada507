// A rule is a spore with a status that no other spore has, so whatever reads active spores (search, recall, pins,
// tasks) passes rules by.
import { PERSONAL_PROJECT } from '../../../../src-shared/operations/groves.ts';
import type { Rule } from '../../../../src-shared/operations/rules.ts';
import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';

export type NewRule = Pick<Rule, 'project_id' | 'text' | 'command' | 'file' | 'block' | 'created_at'> &
  Partial<Pick<Rule, 'id' | 'uid' | 'teammate' | 'last_fired_at'>>;
/** A teammate's rule is `offered` until the user approves it, or has `dismissed` it. */
export type RuleStatus = 'enforced' | 'removed' | 'offered' | 'dismissed';

function rulesWhere(db: Db, condition: string, ...values: unknown[]): Rule[] {
  const sql = `SELECT id, uid, content AS text, project_id, (SELECT name FROM projects WHERE id = project_id) AS project_name,
      trigger_command AS command, trigger_file AS file, blocks AS block, teammate, created_at, last_fired_at
    FROM spores INDEXED BY spores_that_are_rules WHERE type = 'rule' AND ${condition} ORDER BY created_at, id`;
  return db
    .all<Rule>(sql, ...values)
    .map((row) => ({ ...row, block: Boolean(row.block), personal: row.project_id === PERSONAL_PROJECT }));
}

/** The oldest first. */
export const listRules = (db: Db, status: RuleStatus): Rule[] => rulesWhere(db, 'status = ?', status);

export const ruleById = (db: Db, id: number): Rule | undefined => rulesWhere(db, 'id = ?', id)[0];

export function insertRule(grove: Grove, rule: NewRule, status: RuleStatus = 'enforced'): Rule {
  const { id = grove.nextId(), uid = null, teammate = null, last_fired_at = null } = rule;
  grove.run(
    `INSERT INTO spores (id, uid, project_id, type, status, author, content, trigger_command, trigger_file, blocks,
       teammate, created_at, updated_at, last_fired_at)
     VALUES (@id, coalesce(@uid, lower(hex(randomblob(16)))), @project_id, 'rule', @status, 'user', @text, @command,
       @file, @block, @teammate, @created_at, @created_at, @last_fired_at)`,
    { ...rule, id, uid, status, teammate, last_fired_at, block: Number(rule.block) },
  );
  return ruleById(grove, id) as Rule;
}

export function markRemoved(db: Db, id: number): void {
  db.run("UPDATE spores SET status = 'removed' WHERE id = ? AND type = 'rule'", id);
}

export function withdrawApproval(db: Db, id: number): void {
  db.run("UPDATE spores SET status = 'dismissed' WHERE id = ? AND type = 'rule'", id);
}

export function dismissOffer(db: Db, uid: string): void {
  db.run("UPDATE spores SET status = 'dismissed' WHERE uid = ? AND status = 'offered'", uid);
}

/** The teammates' rules for a project that do not hold here. */
export const unapprovedRules = (db: Db, projectId: string): Rule[] =>
  rulesWhere(db, "project_id = ? AND status IN ('offered', 'dismissed')", projectId);

export function deleteRule(db: Db, id: number): void {
  db.run("DELETE FROM spores WHERE id = ? AND type = 'rule'", id);
}

export function setLastFired(db: Db, ids: number[], at: string): void {
  db.run('UPDATE spores SET last_fired_at = ? WHERE id IN (SELECT value FROM json_each(?))', at, JSON.stringify(ids));
}
