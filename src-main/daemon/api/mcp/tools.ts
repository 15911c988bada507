import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Operation } from '../../../../src-shared/operations/define.ts';
import { OPERATIONS, type OperationName } from '../../../../src-shared/operations/index.ts';

/** A row of the table that has an `mcp` member. */
export interface OfferedTool {
  name: OperationName;
  operation: Operation;
  mcp: NonNullable<Operation['mcp']>;
}

type Schema = z.core.JSONSchema.JSONSchema;
type PlainSchema = { type: string; description?: string; enum?: string[]; items?: PlainSchema };

// A page has to leave room in the model's context for the work itself.
export const LARGEST_PAGE = 20;

// These are seldom given, `remember` lists the types, and the error for a wrong value names the choices.
const UNLISTED_CHOICES = ['edit_spore.type', 'supersede.type', 'search.agent'];

// What stays on a machine is for the user to say, so no session pays for the words.
const UNLISTED_INPUTS = ['remember.stay', 'edit_spore.stay'];

export const TOOLS: ReadonlyMap<string, OfferedTool> = new Map(
  (Object.keys(OPERATIONS) as OperationName[]).flatMap((name) => {
    const operation: Operation = OPERATIONS[name];
    const { mcp } = operation;
    return mcp ? [[mcp.name ?? name, { name, operation, mcp }] as const] : [];
  }),
);

/**
 * Gemini refuses unions, formats and most other keywords. An argument's name says what it is, so only a format is
 * described: every session pays for each word here.
 */
function plain(schema: Schema, listsChoices: boolean = true): PlainSchema {
  const { type, format, items, enum: choices } = { ...schema.anyOf?.[0], ...schema };
  return {
    type: String(type),
    ...(format === 'date' && { description: 'YYYY-MM-DD' }),
    ...(choices && listsChoices && { enum: choices.map(String) }),
    ...(items && { items: plain(items as Schema) }),
  };
}

function inputSchema(name: string, { input }: Operation): Tool['inputSchema'] {
  const { properties = {}, required } = z.toJSONSchema(input, { io: 'input' });
  const fields = Object.fromEntries(
    Object.entries(properties)
      .filter(([key]) => !UNLISTED_INPUTS.includes(`${name}.${key}`))
      .map(([key, field]) => [key, plain(field as Schema, !UNLISTED_CHOICES.includes(`${name}.${key}`))]),
  );
  // Every tool takes `project`, because a client over HTTP may have no other way to tell where it works.
  return { type: 'object', properties: { ...fields, project: { type: 'string' } }, ...(required && { required }) };
}

/** Clients go by the other hints only for a tool that writes. */
function annotations({ operation, mcp }: OfferedTool): Tool['annotations'] {
  if (operation.access === 'read') return { readOnlyHint: true };
  return { destructiveHint: mcp.destructive ?? false, openWorldHint: false };
}

/** A model reads each description up to its first colon or full stop. The reference has the rest. */
export function listTools(): Tool[] {
  return [...TOOLS].map(([name, tool]) => ({
    name,
    description: tool.mcp.description.split(/[:.](?: |$)/)[0],
    inputSchema: inputSchema(name, tool.operation),
    annotations: annotations(tool),
  }));
}

/** A failure that the model gets to read, which a protocol error is not. */
export function toolError(text: string): CallToolResult {
  return { isError: true, content: [{ type: 'text', text }] };
}
