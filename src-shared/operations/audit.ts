import * as z from 'zod';
import { count } from '../count.ts';
import { defineOperation, pageSize, projectScope } from './define.ts';
import { commitHead } from './why.ts';

const finding = z.object({
  /** Null for a folder in which Hypha has seen no session. */
  project_id: z.string().nullable(),
  project_name: z.string(),
  /** The instruction file or the memory's store: from the project's root if it is inside, else its full path. */
  file: z.string(),
  /** Null for a memory in a database. */
  line: z.int().nullable(),
  /** The line that names it. */
  text: z.string(),
  kind: z.enum(['file', 'folder', 'symbol', 'script']),
  /** As the line spells it. */
  name: z.string(),
  /** `missing`: it is not there, and git does not show that it ever was. */
  status: z.enum(['renamed', 'removed', 'missing']),
  /** Its present name or path, if it was renamed. */
  became: z.string().nullable(),
  /** The path that it had, or the file that defined it. */
  was_in: z.string().nullable(),
  /** What removed or renamed it. Null if that is not committed, or not known. */
  commit: commitHead.nullable(),
});
export type AuditFinding = z.output<typeof finding>;

const report = z.object({
  /** By project, file and line. */
  findings: z.array(finding),
  total: z.int(),
  checked: z.object({ files: z.int(), memories: z.int() }),
  /** What could not be checked, and why. */
  notices: z.array(z.string()),
});
export type AuditReport = z.output<typeof report>;

/** What follows a finding's name in a sentence. */
export function describeFate({ status, became }: AuditFinding): string {
  return { renamed: `is now ${became}`, removed: 'was removed', missing: 'does not exist' }[status];
}

export function describeChecked({ files, memories }: AuditReport['checked']): string {
  return `Checked ${count(files, 'instruction file')} and ${count(memories, 'memory').replace(/ys$/, 'ies')}.`;
}

export const auditOperations = {
  audit: defineOperation({
    summary: "List the files, symbols and scripts that instruction files and agents' memories name, but that are gone",
    access: 'read',
    callers: ['admin'],
    input: z.strictObject({ ...projectScope, limit: pageSize(500) }),
    output: report,
    // It reads every file of a project, which is too much to repeat whenever an agent saves one.
    topics: [],
    cli: { command: ['audit'] },
  }),
};
