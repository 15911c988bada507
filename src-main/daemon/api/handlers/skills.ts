import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Skill, skillOperations } from '../../../../src-shared/operations/skills.ts';
import { toIso } from '../../../base/clock.ts';
import { skillDocument } from '../../harness/skills/document.ts';
import { draftSkill, longestUnchecked, material } from '../../harness/skills/drafts.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import { groveOf } from '../../projects/project-grove.ts';
import type { SkillRow } from '../../store/memory/skills.ts';
import * as rows from '../../store/memory/skills.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { taskProject, taskView } from '../task-scope.ts';
import { oneProject, readGroves, scopedProject } from './scope.ts';

function gistOf({ id, name, status, description, spore_ids }: SkillRow): Output<'skill_draft'> {
  return { id, name, status, description, spore_ids };
}

export function skillHandlers(services: Services): Handlers<keyof typeof skillOperations> {
  const { store, clock, alerts } = services;
  const { present, refresh } = services.harness.skills;
  const now = (): string => toIso(clock.now());

  function skillWith(id: number): SkillRow {
    const skill = readGroves(services, undefined, (grove) => rows.findSkill(grove, { id })).find(Boolean);
    if (skill) return skill;
    const hint = 'A later draft may have replaced it. `hypha skills` lists them.';
    throw new HyphaError('not_found', `There is no skill with id ${id}. ${hint}`);
  }

  function decide({ id, project_id }: SkillRow, status: SkillRow['status']): Skill {
    rows.setSkillStatus(groveOf(store, project_id), id, status);
    refresh();
    return present(skillWith(id));
  }

  function tell(kind: 'skill_drafted' | 'skill_outdated', skill: SkillRow, news: string, action: string): void {
    const { id, name, project_id: projectId, project_name } = skill;
    const suggestedAction = `Read it with \`hypha skills show ${id}\`. ${action}`;
    alerts.raise({
      kind,
      key: String(id),
      projectId,
      message: `${name}, for ${project_name}: ${news}`,
      suggestedAction,
    });
  }

  return {
    skills({ status, ...named }, caller) {
      const scope = scopedProject(services, named, caller);
      const found = readGroves(services, scope, (grove) => rows.listSkills(grove, { project_id: scope?.id, status }));
      const isDraft = (skill: SkillRow): number => Number(skill.status === 'draft');
      const draftsFirst = found.flat().sort((a, b) => isDraft(b) - isDraft(a));
      return { skills: draftsFirst.map(present) };
    },
    skill: ({ id }) => present(skillWith(id)),
    skill_approve: ({ id }) => decide(skillWith(id), 'approved'),
    skill_reject({ id }) {
      const skill = skillWith(id);
      if (skill.status !== 'approved') return decide(skill, 'rejected');
      throw new HyphaError('conflict', `Skill ${id} is approved. \`hypha skills remove ${id}\` takes it away.`);
    },
    skill_remove({ id }) {
      rows.deleteSkill(groveOf(store, skillWith(id).project_id), id);
      return { removed: id, kept: refresh() };
    },
    read_skill({ name, project }, caller) {
      const { id, grove, name: projectName } = oneProject(services, project, caller);
      const approved = rows.listSkills(store.grove(grove), { project_id: id, status: 'approved' });
      const skill = approved.find((each) => each.name === name);
      if (skill) return { name, text: skillDocument(skill), concern: skill.concern };
      const names = approved.map((each) => each.name).join(', ') || 'none';
      throw new HyphaError('not_found', `${projectName} has no approved skill named ${name}. It has: ${names}.`);
    },
    skill_list(_input, caller) {
      const { grove, projectId } = taskView(services, caller);
      return { skills: rows.listSkills(grove, { project_id: projectId }).map(gistOf) };
    },
    skill_material: ({ limit }, caller) => ({
      spores: material(taskView(services, caller), taskProject(services, caller).root, limit),
    }),
    skills_to_verify: ({ limit }, caller) => ({
      skills: longestUnchecked(taskView(services, caller), limit).map((skill) => ({
        ...gistOf(skill),
        body: skill.body,
      })),
    }),
    skill_verify({ id, concern: text }, caller) {
      const { grove, projectId } = taskView(services, caller);
      const skill = rows.findSkill(grove, { id, project_id: projectId, status: 'approved' });
      if (!skill) throw new HyphaError('not_found', `This project has no approved skill with id ${id}.`);
      const concern = text ? redact(text) : null;
      rows.markVerified(grove, id, concern, now());
      if (concern) tell('skill_outdated', skill, concern, 'Approve its revision if there is one, or remove it.');
      else alerts.resolve('skill_outdated', String(id));
      return { id };
    },
    skill_draft(input, caller) {
      const skill = skillWith(draftSkill(taskView(services, caller), input, now()));
      if (skill.status === 'draft') tell('skill_drafted', skill, skill.description, 'Then approve or reject it.');
      refresh();
      return gistOf(skill);
    },
  };
}
