import * as z from 'zod';
import { POWER_STATES } from '../power.ts';
import { defineOperation, noInput, timestamp } from './define.ts';
import { groveName } from './groves.ts';

const project = z.object({
  id: z.string(),
  name: z.string(),
  root: z.string(),
  grove: z.string(),
  remote: z.string().nullable(),
  /** Whether its folder is still there. */
  exists: z.boolean(),
  excluded: z.boolean(),
  power_state: z.enum(POWER_STATES),
  session_count: z.int(),
  /** The spores that the user wrote, which no transcript could give again. */
  user_spore_count: z.int(),
  last_event_at: timestamp.nullable(),
});
export type Project = z.output<typeof project>;

const mergeResult = z.enum(['excluded', 'included']);
export type MergeResult = z.output<typeof mergeResult>;

const idOrPath = z.string().min(1).describe("A project's id, or a path inside it");

const projectChange = {
  access: 'write',
  callers: ['admin'],
  output: project,
  topics: ['projects', 'sessions'],
} as const;

export const projectOperations = {
  projects: defineOperation({
    summary: 'List projects, most recently active first',
    access: 'read',
    callers: ['admin'],
    input: noInput,
    output: z.object({ projects: z.array(project) }),
    topics: ['projects', 'sessions', 'memory'],
    cli: { command: ['projects'] },
  }),
  projects_add: defineOperation({
    ...projectChange,
    summary: 'Register a folder as a project, and watch it',
    input: z.strictObject({ path: z.string().min(1).describe('The folder'), grove: groveName.optional() }),
    cli: { command: ['projects', 'add'], positional: ['path'] },
  }),
  projects_move: defineOperation({
    ...projectChange,
    summary: 'Move a project to another grove, with all its data',
    input: z.strictObject({ project: idOrPath, grove: groveName }),
    cli: { command: ['projects', 'move'], positional: ['project', 'grove'] },
  }),
  projects_merge: defineOperation({
    ...projectChange,
    summary: 'Merge projects into one, such as worktrees that are gone into their repository',
    input: z.strictObject({
      projects: z.array(idOrPath).min(1).describe('The projects to merge'),
      into: idOrPath.describe('The project that takes their history'),
      result: mergeResult.optional().describe('What the merged project is. Required if only some are excluded'),
    }),
    cli: { command: ['projects', 'merge'], positional: ['projects'] },
  }),
  projects_exclude: defineOperation({
    ...projectChange,
    summary: 'Keep a folder out of capture and recall, by a rule in config.toml. What is stored stays',
    input: z.strictObject({ project: idOrPath }),
    output: z.object({ path: z.string(), excluded: z.boolean() }),
    cli: { command: ['projects', 'exclude'], positional: ['project'] },
  }),
  projects_include: defineOperation({
    ...projectChange,
    summary: 'Capture a folder that was excluded, or list it for opt-in mode',
    input: z.strictObject({ project: idOrPath }),
    output: z.object({ path: z.string(), excluded: z.boolean() }),
    cli: { command: ['projects', 'include'], positional: ['project'] },
  }),
  projects_confirm: defineOperation({
    ...projectChange,
    summary: 'Confirm that the exclusions which have gone from config.toml should end',
    input: z.strictObject({}),
    output: z.object({ lifted: z.array(z.string()) }),
    cli: { command: ['projects', 'confirm'] },
  }),
  projects_delete: defineOperation({
    ...projectChange,
    summary: 'Delete all that is stored for a project. No import brings it back; the folder is not touched',
    input: z.strictObject({
      project: idOrPath,
      dry_run: z.boolean().default(false).describe('Only say what would be deleted'),
    }),
    output: z.object({ dry_run: z.boolean(), deleted_sessions: z.int(), deleted_user_spores: z.int() }),
    topics: ['projects', 'sessions', 'deletions'],
    cli: { command: ['projects', 'delete'], positional: ['project'] },
  }),
  sessions_delete: defineOperation({
    ...projectChange,
    summary: 'Delete sessions. No import brings them back',
    input: z.strictObject({ ids: z.array(z.string().min(1)).min(1).describe("The sessions' ids") }),
    sessionKey: 'ids',
    output: z.object({ deleted_sessions: z.int() }),
    topics: ['projects', 'sessions', 'deletions'],
    cli: { command: ['sessions', 'delete'], positional: ['ids'] },
  }),
};
