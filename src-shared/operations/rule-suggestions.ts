import * as z from 'zod';
import { agentName } from '../agents.ts';
import { defineOperation, projectScope, timestamp } from './define.ts';
import { rule, ruleText } from './rules.ts';

/** Something that the user typed. A `correction` was typed on refusing a call. */
const source = z.object({
  session_id: z.string(),
  prompt_number: z.int().nullable(),
  agent: agentName,
  at: timestamp,
  kind: z.enum(['prompt', 'correction']),
  quote: z.string(),
});

const suggestion = z.object({
  id: z.string(),
  project_id: z.string(),
  project_name: z.string(),
  text: z.string(),
  /** The proposed trigger. With neither, the rule would be in every briefing. */
  command: z.string().nullable(),
  file: z.string().nullable(),
  /** `hypha` found it in the user's own words. What an `agent` suggests or a `teammate` made has no sources. */
  author: z.enum(['hypha', 'agent', 'teammate']),
  /** The teammate's name. */
  teammate: z.string().optional(),
  /** The teammate's rule refuses the call, and will here if it is approved with its trigger. */
  block: z.boolean().optional(),
  /** In how many sessions the user said it, which may be more than `sources` shows. */
  sessions: z.int(),
  /** The latest first. */
  sources: z.array(source),
});
export type RuleSuggestion = z.output<typeof suggestion>;

const id = z.string().trim().min(1).describe("The suggestion's id");
const glob = z.string().trim();

export const ruleSuggestionOperations = {
  rules_suggested: defineOperation({
    summary: 'List the rules that your corrections and repeated instructions suggest, the best first',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject(projectScope),
    output: z.object({ suggestions: z.array(suggestion) }),
    topics: ['rules', 'projects', 'deletions', 'settings'],
    cli: { command: ['rules', 'suggested'] },
  }),
  rules_approve: defineOperation({
    summary: 'Make a rule of a suggestion',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({
      id,
      text: ruleText.optional().describe('Word it differently'),
      command: glob.optional().describe('A glob on shell commands, in place of the proposed trigger. Empty for none'),
      file: glob.optional().describe('A glob on edited files, in place of the proposed trigger. Empty for none'),
      block: z.boolean().default(false).describe('Refuse the call, with the rule as the reason'),
      personal: z.boolean().default(false).describe('Hold in all of your projects'),
    }),
    output: rule,
    topics: ['rules'],
    cli: { command: ['rules', 'approve'], positional: ['id'] },
  }),
  rules_dismiss: defineOperation({
    summary: 'Dismiss a suggested rule for good',
    access: 'write',
    callers: ['admin'],
    input: z.strictObject({ id }),
    output: z.object({ dismissed: z.string() }),
    topics: ['rules'],
    cli: { command: ['rules', 'dismiss'], positional: ['id'] },
  }),
  suggest_rule: defineOperation({
    summary: 'Suggest a rule, which holds only once the user approves it',
    access: 'write',
    callers: ['agent'],
    input: z.strictObject({
      text: ruleText.describe("The rule, in the user's words"),
      command: glob.optional().describe('A glob on the shell commands at which it applies'),
      project: projectScope.project,
    }),
    output: z.object({ id: z.string(), status: z.literal('awaits the user') }),
    topics: ['rules'],
    mcp: { description: 'Suggest a rule: a standing instruction, which holds only once the user approves it.' },
  }),
};
