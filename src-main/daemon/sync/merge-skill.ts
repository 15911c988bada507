import { errorMessage } from '../../../src-shared/errors.ts';
import type { Exported } from '../../../src-shared/export-format.ts';
import { redact } from '../privacy/redaction/redact.ts';
import { reviewable } from '../privacy/reviewable.ts';
import { isTextForgotten, skillText } from '../store/memory/forgotten.ts';
import { listSkills, setSkillStatus, skillUid } from '../store/memory/skills.ts';
import { copyProjectToGrove, type ProjectRow } from '../store/projects/projects.ts';
import type { Grove } from '../store/store.ts';
import { insertImportedSkill } from '../store/sync/import-rows.ts';
import { BadLine } from './export-lines.ts';
import { convergeSkill } from './incoming/converge-skill.ts';
import type { SporeMerge } from './merge-spores.ts';
import type { Merging, Outcome } from './merging.ts';

function reviewableSkill({ choices }: Merging, skill: Exported<'skill'>): Exported<'skill'> {
  const clean = choices.restoring ? String : reviewable;
  try {
    const [description, body] = [clean(skill.description), clean(skill.body)];
    return { ...skill, description, body, concern: skill.concern && redact(skill.concern) };
  } catch (error) {
    throw new BadLine(errorMessage(error));
  }
}

/** Agents follow an approved skill as instructions, so a file approves none unless the user says so. */
export function mergeSkill(
  merging: Merging,
  grove: Grove,
  project: ProjectRow,
  spores: SporeMerge,
  given: Exported<'skill'>,
): Outcome {
  const skill = reviewableSkill(merging, given);
  if (merging.choices.arrival) return convergeSkill(merging, grove, project, skill, merging.choices.arrival);
  const { name, body, description, created_at } = skill;
  const status = skill.status === 'approved' && !merging.choices.approve_skills ? 'draft' : skill.status;
  const revisions = listSkills(grove, { project_id: project.id, name });
  if (merging.choices.restoring?.isOlder && revisions.length > 0) return 'unchanged';
  const same = revisions.find((each) => each.body === body && each.description === description);
  const outdated = revisions.some(
    (each) => each !== same && [status, 'approved'].includes(each.status) && each.created_at >= created_at,
  );
  if (same && status === 'approved' && same.status === 'draft' && !outdated) {
    setSkillStatus(grove, same.id, status);
    return 'updated';
  }
  if (same || (outdated && (status !== 'rejected' || revisions.some((each) => each.status === status))))
    return 'unchanged';

  const sporeIds = skill.spores.map(spores.idOf);
  const removed =
    merging.tombstones.has('skill', skillUid(skill)) ||
    isTextForgotten(grove, skillText({ project_id: project.id, name, body }));
  if (removed || sporeIds.includes(null)) return 'kept_out';
  copyProjectToGrove(grove, project);
  insertImportedSkill(
    grove,
    project.id,
    { ...skill, status },
    sporeIds.filter((id) => typeof id === 'number'),
  );
  if (status !== skill.status) {
    merging.notice(
      'Approved skills came as drafts. Read them with `hypha skills`, or import again with --approve-skills.',
    );
  }
  return 'added';
}
