// A skill's life: a task drafts it, the user approves, rejects or removes it, and a task checks that it still holds.

import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { Skill } from '../../../../src-shared/operations/skills.ts';
import { toIso } from '../../../base/clock.ts';
import type { Guarded } from '../../privacy/privacy.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import { withProject } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { reportDraft, reportOutdated } from '../../runtime/alerts/skill-alerts.ts';
import type { Runtime } from '../../runtime/context.ts';
import type { SkillRow } from '../../store/memory/skills.ts';
import * as rows from '../../store/memory/skills.ts';
import type { View } from '../vault/view.ts';
import { draftSkill } from './drafts.ts';
import type { Skills } from './skills.ts';

type Context = Runtime & { harness: { skills: Skills } };

export function skillWith(context: Runtime, id: number): SkillRow {
  const skill = eachGrove(context, (grove) => rows.findSkill(grove, { id })).find(Boolean);
  if (skill) return skill;
  const hint = 'A later draft may have replaced it. `hypha skills` lists them.';
  throw new HyphaError('not_found', `There is no skill with id ${id}. ${hint}`);
}

export function decideSkill(context: Context, id: number, status: 'approved' | 'rejected'): Skill {
  const { skills } = context.harness;
  const skill = skillWith(context, id);
  if (status === 'rejected' && skill.status === 'approved') {
    throw new HyphaError('conflict', `Skill ${id} is approved. \`hypha skills remove ${id}\` takes it away.`);
  }
  withProject(context.store, skill.project_id, (grove) => rows.setSkillStatus(grove, id, status));
  skills.refresh();
  return skills.present(skillWith(context, id));
}

export function removeSkill(context: Context & Pick<Guarded, 'tombstones'>, id: number): Output<'skill_remove'> {
  const skill = skillWith(context, id);
  const { project_id } = skill;
  const uids = withProject(context.store, project_id, (grove) => rows.uidsEndingWith(grove, skill));
  context.tombstones.add(uids.map((uid) => ({ kind: 'skill', id: uid, project_id })));
  withProject(context.store, skill.project_id, (grove) => rows.deleteSkill(grove, id));
  return { removed: id, kept: context.harness.skills.refresh() };
}

export function verifySkill(
  context: Context,
  { grove, projectId, run }: View,
  { id, concern: text }: ParsedInput<'skill_verify'>,
): Output<'skill_verify'> {
  const skill = rows.findSkill(grove, { id, project_id: projectId, status: 'approved' });
  if (!skill) throw new HyphaError('not_found', `This project has no approved skill with id ${id}.`);
  if (run.rehearsal) return { id };
  const concern = text ? redact(text) : null;
  rows.markVerified(grove, id, concern, toIso(context.clock.now()));
  if (concern) reportOutdated(context, skill, concern);
  else context.alerts.resolve('skill_outdated', String(id));
  return { id };
}

export function proposeSkill(context: Context, view: View, input: ParsedInput<'skill_draft'>): Output<'skill_draft'> {
  const id = draftSkill(view, input, toIso(context.clock.now()));
  if (view.run.rehearsal) return { ...input, id, status: 'draft' };
  const skill = skillWith(context, id);
  if (skill.status === 'draft') reportDraft(context, skill);
  context.harness.skills.refresh();
  return skill;
}
