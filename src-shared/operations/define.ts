import * as z from 'zod';

/** An area of state. Operations name the topics they follow or change, and the event stream reports the changes. */
export type Topic =
  | 'status'
  | 'alerts'
  | 'sessions'
  | 'projects'
  | 'agents'
  | 'settings'
  | 'update'
  | 'import'
  | 'memory'
  | 'rules'
  /** A rule has fired. It is apart from `rules`, on which suggestions are mined again. */
  | 'firings'
  /** The built-in model's download, and the filling of vectors. */
  | 'embeddings'
  | 'watch'
  | 'code'
  | 'blocks'
  | 'tasks'
  | 'runs'
  | 'spending'
  | 'skills'
  | 'storage'
  | 'probe'
  | 'backups'
  | 'sync'
  /** Something was deleted, which any earlier result may still hold. */
  | 'deletions'
  | 'logs';

/** `admin` is the user, through the CLI or the window. `agent` holds only the hook token. `harness` is a task's phase. */
export type Role = 'admin' | 'agent' | 'harness';

export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  summary: string;
  access: 'read' | 'write';
  callers: readonly Role[];
  input: Input;
  output: Output;
  /** A read is stale when one of these changes; a write announces that they have. */
  topics: readonly Topic[];
  /** The input key that names sessions, if not `session_id` or `session`. The dispatcher completes the start of an id. */
  sessionKey?: string;
  /** Never counts as activity, so that a script can watch the daemon fall asleep. */
  passive?: true;
  /** The words of its command, and the input keys that are arguments. Other keys become flags. */
  cli?: { command: readonly string[]; positional?: readonly string[] };
  /**
   * Offers it to agents as an MCP tool, under its own name unless one is given. A model reads the description up to its
   * first colon or full stop.
   */
  mcp?: { name?: string; description: string; destructive?: true };
  /** Offers it to tasks, under its own name unless one is given. One that reads transcripts needs a session gate. */
  tool?: {
    name?: string;
    description: string;
    readsTranscripts?: true;
    /** For a write of which one is all that a thing needs: the input key that names the thing. */
    subject?: string;
  };
}

export function defineOperation<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): Operation<Input, Output> {
  return operation;
}

export const noInput = z.strictObject({});

/** The member of the team who wrote it, if that was not the user. */
export const teammate = z.string().nullable();
/** The machine on which a session ran, if sync brought it from another. */
export const otherMachine = z.string().nullable();

/** ISO 8601, in UTC. */
export const timestamp = z.string();

/** Takes digits too, as a shell or `jq -r` gives them. */
export const rowId = z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)], {
  error: 'expected a numeric id',
});

export const pageSize = (fallback: number): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).max(10_000).default(fallback).describe('The most results to return');

export const pageOffset = z.int().min(0).default(0).describe('How many to skip');

/** With neither key: the project of the caller's folder if there is one, else every project. */
export const projectScope = {
  project: z.string().min(1).optional().describe("A project's id, or a path inside it (default: the current folder)"),
  all: z.boolean().default(false).describe('Cover every project'),
};
