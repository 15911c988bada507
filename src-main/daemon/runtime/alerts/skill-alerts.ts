// The alerts that ask the user to read a skill, whether a task wrote it or a teammate did.
import type { Skill } from '../../../../src-shared/operations/skills.ts';
import type { Runtime } from '../context.ts';

type Named = Pick<Skill, 'id' | 'name' | 'description' | 'project_id' | 'project_name' | 'teammate'>;

function tell(
  { alerts }: Runtime,
  kind: 'skill_drafted' | 'skill_outdated',
  { id, name, project_id: projectId, project_name, teammate }: Named,
  news: string,
  action: string,
): void {
  alerts.raise({
    kind,
    key: String(id),
    projectId,
    message: `${name}, for ${project_name}${teammate ? `, from ${teammate}` : ''}: ${news}`,
    suggestedAction: `Read it with \`hypha skills show ${id}\`. ${action}`,
  });
}

export function reportDraft(context: Runtime, skill: Named): void {
  tell(context, 'skill_drafted', skill, skill.description, 'Then approve or reject it.');
}

export function reportOutdated(context: Runtime, skill: Named, concern: string): void {
  tell(context, 'skill_outdated', skill, concern, 'Approve its revision if there is one, or remove it.');
}
