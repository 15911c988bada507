import { errorMessage } from '../../../src-shared/errors.ts';
import type { Exported } from '../../../src-shared/export-format.ts';
import { redact } from '../privacy/redaction/redact.ts';
import { isTextForgotten, skillText } from '../store/memory/forgotten.ts';
import { listSkills, setSkillStatus } from '../store/memory/skills.ts';
import { copyProjectToGrove } from '../store/projects/projects.ts';
import { insertImportedSkill } from '../store/sync/import-rows.ts';
import { settledProject } from './context.ts';
import { BadLine } from './lines.ts';
import type { SporeMerge } from './merge-spores.ts';
import type { Merging, Outcome } from './merging.ts';

function reviewed({ choices }: Merging, skill: Exported<'skill'>): Exported<'skill'> {
  try {
    const [description, body] = [choices.reviewable(skill.description), choices.reviewable(skill.body)];
    return { ...skill, description, body, concern: skill.concern && redact(skill.concern) };
  } catch (error) {
    throw new BadLine(errorMessage(error));
  }
}

/** Agents follow an approved skill as instructions, so a file approves none unless the user says so. */
export function mergeSkill(merging: Merging, spores: SporeMerge, given: Exported<'skill'>): Outcome {
  const skill = reviewed(merging, given);
  const { name, body, description, created_at } = skill;
  const project = settledProject(merging, merging.projectId);
  const grove = merging.store.grove(project.grove);
  const status = skill.status === 'approved' && !merging.choices.approve_skills ? 'draft' : skill.status;
  const revisions = listSkills(grove, { project_id: project.id, name });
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
  const removed = isTextForgotten(grove, skillText({ project_id: project.id, name, body }));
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
