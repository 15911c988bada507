import * as z from 'zod';
import { LIMITS } from '../limits.ts';
import { defineOperation, projectScope, rowId, teammate, timestamp } from './define.ts';

export const rule = z.object({
  id: z.int(),
  uid: z.string(),
  text: z.string(),
  project_id: z.string(),
  project_name: z.string(),
  /** It holds in all of the user's projects. */
  personal: z.boolean(),
  /** A glob on a shell command. With neither this nor `file`, the rule is in every briefing. */
  command: z.string().nullable(),
  /** A glob on an edited file's path from the project's root. */
  file: z.string().nullable(),
  block: z.boolean(),
  teammate,
  created_at: timestamp,
  /** When an agent last heard it, or had a call refused by it. */
  last_fired_at: timestamp.nullable(),
});
export type Rule = z.output<typeof rule>;
export type Trigger = Pick<Rule, 'command' | 'file' | 'block'>;

export const hasTrigger = ({ command, file }: Pick<Rule, 'command' | 'file'>): boolean =>
  command !== null || file !== null;

/** Such as "blocks commands like git push*". */
export function describeTrigger({ command, file, block }: Trigger): string {
  const calls = [command && `commands like ${command}`, file && `edits of ${file}`].filter(Boolean).join(' and ');
  return calls ? `${block ? 'blocks' : 'told at'} ${calls}` : 'in every briefing';
}

export const ruleText = z
  .string()
  .trim()
  .min(1)
  .max(LIMITS.rule.most, `a rule has at most ${LIMITS.rule.most} characters`)
  .describe('The rule, in your own words');
const glob = z.string().trim().min(1);

const change = { access: 'write', callers: ['admin'], topics: ['rules'] } as const;

export const ruleOperations = {
  rules: defineOperation({
    summary: 'List the rules that hold here, and when each last fired',
    access: 'read',
    callers: ['admin'],
    input: z.strictObject(projectScope),
    output: z.object({ rules: z.array(rule) }),
    topics: ['rules', 'firings', 'projects'],
    cli: { command: ['rules'] },
  }),
  rules_add: defineOperation({
    ...change,
    summary: 'Give your agents a rule. Without a trigger it is in every briefing',
    input: z.strictObject({
      text: ruleText,
      command: glob.optional().describe("Tell it at a shell command that matches this glob, such as 'git push*'"),
      file: glob.optional().describe("Tell it at an edit of a file that matches this glob, such as 'migrations/**'"),
      block: z.boolean().default(false).describe('Refuse the call, with the rule as the reason. Needs a trigger'),
      personal: z.boolean().default(false).describe('Let it hold in all of your projects'),
      project: projectScope.project,
    }),
    output: rule,
    cli: { command: ['rules', 'add'], positional: ['text'] },
  }),
  rules_remove: defineOperation({
    ...change,
    summary: 'Remove a rule',
    input: z.strictObject({ id: rowId.describe("The rule's id") }),
    output: rule,
    cli: { command: ['rules', 'remove'], positional: ['id'] },
  }),
  rules_undo: defineOperation({
    ...change,
    summary: 'Undo a change of rules that was made without a terminal or the window',
    input: z.strictObject({ alert: rowId.describe('The id of the alert that reported it, of the kind rule_changed') }),
    output: z.object({ undone: z.enum(['added', 'removed']), rule }),
    topics: ['rules', 'alerts'],
    cli: { command: ['rules', 'undo'], positional: ['alert'] },
  }),
};
