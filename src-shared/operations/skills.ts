import * as z from 'zod';
import { defineOperation, projectScope, rowId, teammate, timestamp } from './define.ts';

/** A skill's name becomes part of a folder's name, after the project's. */
export const skillName = z
  .string()
  .max(40)
  .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, 'must be kebab-case, such as "add-a-migration"');

const status = z.enum(['draft', 'approved', 'rejected']);

/** Where it is not `installed`, `reason` says why. */
const copy = z.object({ path: z.string(), installed: z.boolean(), reason: z.string().nullable() });
export type SkillCopy = z.output<typeof copy>;

/** One revision. Its text never changes, so approving an id approves the text that was read. */
const skill = z.object({
  id: z.int(),
  project_id: z.string(),
  project_name: z.string(),
  name: z.string(),
  status,
  description: z.string(),
  teammate,
  /** The whole SKILL.md. */
  text: z.string(),
  spore_ids: z.array(z.int()),
  /** For a draft: the approved revision that it would replace. */
  replaces: z.int().nullable(),
  /** What did not hold when it was last compared with the code. */
  concern: z.string().nullable(),
  verified_at: timestamp,
  created_at: timestamp,
  /** The skill's copies in the agents' skills folders. */
  copies: z.array(copy),
  /** Why the project's skills are not put in those folders, and are only served through briefings and MCP. */
  served_only: z.string().nullable(),
});
export type Skill = z.output<typeof skill>;

const id = rowId.describe("The skill's id");
const decision = { access: 'write', callers: ['admin'], input: z.strictObject({ id }), topics: ['skills'] } as const;
const forTasks = { callers: ['harness'], topics: ['skills'] } as const;
const gist = skill.pick({ id: true, name: true, status: true, description: true, spore_ids: true });

export const skillOperations = {
  skills: defineOperation({
    summary: 'List skills, with those that await approval first',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ ...projectScope, status: status.optional().describe('Only those in this state') }),
    output: z.object({ skills: z.array(skill) }),
    topics: ['skills', 'projects'],
    cli: { command: ['skills'] },
  }),
  skill: defineOperation({
    ...decision,
    summary: 'Show a skill',
    access: 'read',
    output: skill,
    cli: { command: ['skills', 'show'], positional: ['id'] },
  }),
  skill_approve: defineOperation({
    ...decision,
    summary: 'Approve a draft, and give it to your agents',
    output: skill,
    cli: { command: ['skills', 'approve'], positional: ['id'] },
  }),
  skill_reject: defineOperation({
    ...decision,
    summary: 'Reject a draft, so that it is not drafted again',
    output: skill,
    cli: { command: ['skills', 'reject'], positional: ['id'] },
  }),
  skill_remove: defineOperation({
    ...decision,
    summary: 'Take a skill from your agents and delete its text. Removing a rejected one lets it be drafted again',
    /** `kept` has the copies that stay, because the user has edited them. */
    output: z.object({ removed: z.int(), kept: z.array(z.string()) }),
    cli: { command: ['skills', 'remove'], positional: ['id'] },
  }),
  read_skill: defineOperation({
    summary: 'Read an approved skill of a project',
    access: 'read',
    callers: ['admin', 'agent', 'harness'],
    input: z.strictObject({ name: skillName.describe("The skill's name"), project: projectScope.project }),
    output: skill.pick({ name: true, text: true, concern: true }),
    topics: ['skills'],
    mcp: { description: 'Read a skill from the briefing: a procedure for this project that the user approved.' },
    tool: { description: 'Read the approved text of a skill.' },
  }),
  skill_list: defineOperation({
    ...forTasks,
    summary: "List a project's skills for a task",
    access: 'read',
    input: z.strictObject({}),
    output: z.object({ skills: z.array(gist) }),
    tool: { description: 'List the skills that are drafted, approved or rejected.' },
  }),
  skill_material: defineOperation({
    ...forTasks,
    summary: 'List the spores from which skills may be drafted',
    access: 'read',
    input: z.strictObject({ limit: z.int().min(2).max(100).default(60) }),
    output: z.object({
      spores: z.array(z.object({ id: z.int(), type: z.string(), content: z.string(), sessions: z.int() })),
      skills: z.array(gist),
    }),
    tool: {
      description:
        'List the latest spores that still hold, each with the number of sessions that it came from, and the skills. No spores if none is new since this task last completed.',
    },
  }),
  skills_to_verify: defineOperation({
    ...forTasks,
    summary: 'List the approved skills that have gone longest without a check',
    access: 'read',
    input: z.strictObject({ limit: z.int().min(1).max(20).default(3) }),
    output: z.object({ skills: z.array(gist.extend({ body: z.string() })) }),
    tool: { description: 'List the approved skills that have gone longest without a check against the code.' },
  }),
  skill_verify: defineOperation({
    ...forTasks,
    summary: 'Record that a skill was compared with the code',
    access: 'write',
    input: z.strictObject({
      id,
      concern: z.string().trim().max(500).optional().describe('What no longer holds. Leave it out if all does'),
    }),
    output: z.object({ id: z.int() }),
    tool: { description: 'Record that you have compared a skill with the code.' },
  }),
  skill_draft: defineOperation({
    ...forTasks,
    summary: 'Draft a skill, or a revision of one',
    access: 'write',
    input: z.strictObject({
      name: skillName.describe('In kebab-case. The name of an approved skill drafts its revision'),
      description: z.string().trim().min(1).max(500).describe('What it does and when to use it, in one line'),
      body: z.string().trim().min(1).max(12_000).describe('The procedure in Markdown, without front matter'),
      spore_ids: z.array(rowId).max(30).describe('The spores that it rests on. A new skill needs at least two'),
    }),
    output: gist,
    tool: { description: 'Draft a skill for the user to approve. No agent sees it until then.' },
  }),
};
