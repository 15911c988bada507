import * as z from 'zod';
import { agentName } from '../agents.ts';
import { defineOperation, otherMachine, pageOffset, pageSize, projectScope, teammate, timestamp } from './define.ts';

export const fileHistoryOperations = {
  file_history: defineOperation({
    summary: 'List the turns that changed a file or folder, newest first, and the spores about it',
    access: 'read',
    callers: ['admin', 'agent'],
    input: z.strictObject({
      file: z.string().min(1).describe('A file or folder: its path, or just its name'),
      project: projectScope.project,
      limit: pageSize(10),
      offset: pageOffset,
    }),
    output: z.object({
      turns: z.array(
        z.object({
          session_id: z.string(),
          prompt_number: z.int().nullable(),
          agent: agentName,
          machine: otherMachine,
          at: timestamp,
          prompt: z.string().nullable(),
          /** Which of the requested files were changed, relative to the project's root. */
          files: z.array(z.string()),
          /** Set if the user took the turn back. */
          warning: z.string().nullable(),
        }),
      ),
      spores: z.array(
        z.object({ id: z.int(), type: z.string(), content: z.string(), teammate, warning: z.string().nullable() }),
      ),
      more: z.boolean(),
      /** Set if Hypha knows no such path. */
      notice: z.string().nullable(),
    }),
    topics: ['sessions', 'memory'],
    cli: { command: ['history'], positional: ['file'] },
    mcp: {
      description: "List a file's changes: the turns that changed it, newest first, and the spores about it.",
    },
  }),
};
