import type { Skill } from '../../../src-shared/operations/skills.ts';
import { type Formatters, lines, oneLine, paragraphs, table } from './layout.ts';

// Leaves room on the line for the other columns.
const LONGEST_DESCRIPTION = 70;

function whereItIs({ status, copies, served_only }: Skill): string | false {
  if (status !== 'approved') return false;
  return lines([
    "The project's briefing names it, and agents read it over MCP.",
    served_only && `It is in no agent's skills folder. ${served_only}`,
    !served_only && copies.length === 0 && 'No agent is connected. `hypha connect` also installs it.',
    ...copies.map(({ path, installed, reason }) =>
      installed ? `Installed: ${path}` : `Not installed: ${path}. ${reason}`,
    ),
  ]);
}

function stateOf({ status, replaces, concern, copies }: Skill): string {
  const isMissing = copies.some(({ installed }) => !installed);
  return lines([status, replaces !== null && 'revision', concern && 'outdated', isMissing && 'not installed'], ', ');
}

export const skillFormatters: Formatters = {
  skills({ skills }) {
    if (skills.length === 0) return 'No skills yet. `hypha tasks run skill-lifecycle` drafts them from spores.';
    const rows = skills.map((skill) => [
      skill.id,
      lines([stateOf(skill), skill.teammate && `by ${skill.teammate}`], ', '),
      skill.project_name,
      skill.name,
      oneLine(skill.description, LONGEST_DESCRIPTION),
    ]);
    return paragraphs([
      table([['ID', 'STATE', 'PROJECT', 'NAME', 'DESCRIPTION'], ...rows]),
      skills.some(({ status }) => status === 'draft') && 'Read a draft with `hypha skills show ID`.',
    ]);
  },
  skill(skill) {
    const { id, name, project_name, status, replaces, spore_ids, concern, text } = skill;
    return paragraphs([
      lines([
        `${name}, for ${project_name}: ${stateOf(skill)}`,
        skill.teammate && oneLine(`By your teammate ${skill.teammate}.`),
        spore_ids.length > 0 && `From spores ${spore_ids.join(', ')}.`,
        replaces !== null && `It would replace skill ${replaces}.`,
        concern && `At its last check: ${oneLine(concern)}`,
      ]),
      text.trimEnd(),
      whereItIs(skill),
      status === 'draft' && `Decide with \`hypha skills approve ${id}\` or \`hypha skills reject ${id}\`.`,
    ]);
  },
  skill_approve: (skill) => lines([`Approved ${skill.name}.`, whereItIs(skill)]),
  skill_reject: ({ id, name }) =>
    `Rejected ${name}. It is not drafted again, unless you \`hypha skills remove ${id}\`.`,
  skill_remove: ({ removed, kept }) =>
    lines([`Removed skill ${removed}.`, ...kept.map((path) => `Kept ${path}, which you have edited.`)]),
};
