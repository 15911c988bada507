import type { SkillRow } from '../../store/memory/skills.ts';

// With a skill's own 40 characters and a hyphen, the 64 that the SKILL.md format allows a name.
const LONGEST_PREFIX = 23;

/** One folder holds the skills of all projects, so each name begins with its project's. */
export function folderName({ project_name, name }: SkillRow): string {
  const words = project_name.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `${words.slice(0, LONGEST_PREFIX).replace(/^-|-$/g, '') || 'project'}-${name}`;
}

export function skillDocument(skill: SkillRow): string {
  // A JSON string is a YAML string, whatever it holds.
  const description = JSON.stringify(`Only for the project ${skill.project_name}. ${skill.description}`);
  return `---\nname: ${folderName(skill)}\ndescription: ${description}\n---\n\n${skill.body}\n`;
}
