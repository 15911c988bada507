import * as z from 'zod';
import { agentName } from '../agents.ts';
import { defineOperation, otherMachine, pageSize, projectScope, timestamp } from './define.ts';

/** A turn that wrote code. */
const writingTurn = z.object({
  session_id: z.string(),
  /** Null for an edit outside any prompt. */
  prompt_number: z.int().nullable(),
  session_title: z.string().nullable(),
  agent: agentName,
  machine: otherMachine,
  at: timestamp,
  /** What was asked. */
  prompt: z.string().nullable(),
  /** The request before it, where the prompt says too little by itself, as "go ahead" does. */
  earlier_prompt: z.string().nullable(),
  /** The agent's answer in that turn, or else its plan. */
  reasoning: z.string().nullable(),
  /** Set if the user took the turn back. */
  warning: z.string().nullable(),
});
export type WritingTurn = z.output<typeof writingTurn>;

const match = writingTurn.extend({
  /** `edit`: its edits hold the lines. `commit`: no edit does, but it ran the `git commit`. */
  evidence: z.enum(['edit', 'commit']),
  /** How many of the target's lines it wrote. */
  lines: z.int(),
  /** From the project's root. */
  files: z.array(z.string()),
});
export type WhyMatch = z.output<typeof match>;

export const commitHead = z.object({ sha: z.string(), subject: z.string(), at: timestamp });
export type CommitHead = z.output<typeof commitHead>;

/**
 * What became of a session's edits. `unmerged`: committed, but only on other branches. `uncommitted`: only in a
 * worktree. `dropped`: in no commit and no worktree.
 */
const fate = z.enum(['landed', 'unmerged', 'uncommitted', 'dropped', 'no_edits', 'unknown']);
export type Fate = z.output<typeof fate>;

export const whyOperations = {
  why: defineOperation({
    summary: 'Name the session and turn that wrote a line, a file or a commit, with what was asked and why',
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      target: z.string().min(1).max(4096).describe('FILE:LINE, FILE:FIRST-LAST, FILE or COMMIT'),
      project: projectScope.project,
      limit: pageSize(5),
    }),
    output: z.object({
      /** Best first. Empty when unknown. */
      matches: z.array(match),
      more: z.boolean(),
      /** The commit that was named, or that last changed the line. */
      commit: commitHead.nullable(),
      /** Why it is unknown, if it is. */
      notice: z.string().nullable(),
    }),
    topics: ['sessions', 'code'],
    cli: { command: ['why'], positional: ['target'] },
    mcp: {
      description:
        'Who wrote FILE[:LINE] or COMMIT, and why: the session and turn, what was asked and the reasoning given.',
    },
  }),
  session_commits: defineOperation({
    summary: "List the commits that hold a session's work, and say if it never reached the branch",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ session_id: z.string().min(1).describe("The session's id, or the start of it") }),
    output: z.object({
      /** Oldest first. `lines` is 0 for one that the session only committed. */
      commits: z.array(
        commitHead.extend({ lines: z.int(), prompt_number: z.int().nullable(), on_branch: z.boolean() }),
      ),
      /** The one that is checked out in the project's main folder. */
      branch: z.string().nullable(),
      fate,
      /** A sentence for the user, unless the work has landed or there is none. */
      notice: z.string().nullable(),
    }),
    topics: ['sessions', 'code'],
    cli: { command: ['sessions', 'commits'], positional: ['session_id'] },
  }),
  file_stretches: defineOperation({
    summary: "List a file's stretches of lines, each with the turn that wrote it",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({
      file: z.string().min(1).describe('The path of a file'),
      project: projectScope.project,
    }),
    output: z.object({
      /** From the project's root. */
      path: z.string(),
      line_count: z.int(),
      /** In order, covering every line. `turn` is an index into `turns`, or null where the writer is unknown. */
      stretches: z.array(z.object({ line: z.int(), end_line: z.int(), turn: z.int().nullable() })),
      turns: z.array(writingTurn),
    }),
    topics: ['sessions', 'code'],
  }),
};
