import { hash } from 'node:crypto';
import type { Skill } from '../../../../src-shared/operations/skills.ts';
import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';
import { markTextForgotten, skillText } from './forgotten.ts';

export interface SkillRow extends Omit<Skill, 'text' | 'copies' | 'served_only'> {
  body: string;
  stamp: string;
  predecessors: string[];
}

export type NewSkill = Pick<SkillRow, 'project_id' | 'name' | 'description' | 'body' | 'spore_ids'>;
export type SkillFilter = Partial<Pick<SkillRow, 'id' | 'project_id' | 'name' | 'status'>>;

type JsonColumn = 'spore_ids' | 'predecessors';

const FILTERS = ['id', 'project_id', 'name', 'status'] as const;

/** Drafts first, then the approved, each by name. */
export function listSkills(db: Db, filter: SkillFilter): SkillRow[] {
  const conditions = FILTERS.filter((key) => filter[key] !== undefined).map((key) => `${key} = @${key}`);
  const rows = db.all<Omit<SkillRow, JsonColumn> & Record<JsonColumn, string>>(
    `SELECT *, (SELECT name FROM projects WHERE id = project_id) AS project_name,
       (SELECT id FROM skills AS other WHERE skills.status = 'draft' AND other.status = 'approved'
          AND other.project_id = skills.project_id AND other.name = skills.name) AS replaces
     FROM skills WHERE ${conditions.join(' AND ') || 'TRUE'} ORDER BY status != 'draft', status, name`,
    filter,
  );
  return rows.map((row) => ({
    ...row,
    spore_ids: JSON.parse(row.spore_ids),
    predecessors: JSON.parse(row.predecessors),
  }));
}

export const findSkill = (db: Db, filter: SkillFilter): SkillRow | undefined => listSkills(db, filter)[0];

type Replaced = Pick<SkillRow, 'name' | 'body' | 'created_at' | 'teammate' | 'predecessors'>;

/** The uids of a revision and of those that it replaced, without a teammate's, which only its author may delete. */
const lineageOf = (skill: Replaced): string[] => [...(skill.teammate ? [] : [skillUid(skill)]), ...skill.predecessors];

/**
 * A replaced revision gets no tombstone yet, since another machine may be approving it. Its successor remembers it.
 */
export function addPredecessors(db: Db, id: number, replaced: Replaced[]): void {
  db.run(
    `UPDATE skills SET predecessors = (SELECT json_group_array(value) FROM
       (SELECT value FROM json_each(skills.predecessors) UNION SELECT value FROM json_each(?))) WHERE id = ?`,
    ...[JSON.stringify(replaced.flatMap(lineageOf)), id],
  );
}

/** What removing this revision deletes on every machine. */
export function uidsEndingWith(db: Db, skill: SkillRow): string[] {
  const { id, project_id, name } = skill;
  const staying = listSkills(db, { project_id, name }).filter((other) => other.id !== id);
  return [...new Set(lineageOf(skill)).difference(new Set(staying.map(skillUid)))];
}

/** An earlier draft of that name goes, and its id with it, so nobody approves a text that they have not seen. */
export function insertDraft(grove: Grove, skill: NewSkill, at: string): number {
  const id = grove.nextId();
  const replaced = listSkills(grove, { project_id: skill.project_id, name: skill.name, status: 'draft' });
  grove.run(
    `INSERT OR REPLACE INTO skills (id, project_id, name, status, description, body, spore_ids, verified_at, created_at)
     VALUES (@id, @project_id, @name, 'draft', @description, @body, @spore_ids, @at, @at)`,
    { ...skill, id, at, spore_ids: JSON.stringify(skill.spore_ids) },
  );
  addPredecessors(grove, id, replaced);
  return id;
}

/** The skill takes the place of the revision that had this status. */
export function setSkillStatus(db: Db, id: number, status: SkillRow['status']): void {
  const skill = findSkill(db, { id });
  if (!skill || skill.status === status) return;
  addPredecessors(db, id, listSkills(db, { project_id: skill.project_id, name: skill.name, status }));
  db.run('UPDATE OR REPLACE skills SET status = ? WHERE id = ?', status, id);
}

export function markVerified(db: Db, id: number, concern: string | null, at: string): void {
  db.run('UPDATE skills SET concern = ?, verified_at = ? WHERE id = ?', concern, at, id);
}

/** A skill's lasting id. A revision is never edited, so its text and time name it on every machine. */
export function skillUid({ name, body, created_at }: Pick<SkillRow, 'name' | 'body' | 'created_at'>): string {
  return hash('sha256', JSON.stringify([name, body, created_at]));
}

/** A deleted skill leaves a hash, so that no export brings it back. */
export function deleteSkill(db: Db, id: number): void {
  const skill = findSkill(db, { id });
  if (skill) markTextForgotten(db, skillText(skill));
  db.run('DELETE FROM skills WHERE id = ?', id);
}

/** Whether a spore has been saved, or found again, since the task last ran to its end. Ids rise with time. */
export function hasNewSpores(db: Db, projectId: string, task: string): boolean {
  const found = db.get(
    `WITH last AS (SELECT coalesce(max(id), 0) AS run FROM task_runs
       WHERE project_id = @projectId AND task = @task AND status = 'completed' AND NOT dry_run)
     SELECT 1 FROM spores, last WHERE project_id = @projectId AND status = 'active' AND NOT routine
       AND (id > run OR EXISTS (SELECT 1 FROM spore_sources AS source WHERE spore_id = spores.id AND source.id > run))`,
    { projectId, task },
  );
  return found !== undefined;
}
