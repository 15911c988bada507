import type { Content, Exported } from '../../../src-shared/export-format.ts';
import type { MergeReport } from '../../../src-shared/operations/exchange.ts';
import { isSafeName } from '../../base/paths.ts';
import type { ExchangeContext } from './context.ts';
import { BadLine } from './export-lines.ts';
import { openProject, type ProjectMerge } from './merge-project.ts';
import type { SessionMerge } from './merge-session.ts';
import type { Choices, Outcome } from './merging.ts';
import { countIn } from './tally.ts';

/** Hands each record to the project or the session that it is under. */
export interface Merge {
  /** Throws `BadLine`, having stored nothing of it. */
  take(record: Content): void;
  /** One commit for several parts of the open session. */
  together(work: () => void): void;
  /** Call it at the export's end record. */
  finish(): void;
}

/** `merge` is null for what is kept out, and in a dry run. */
interface Open<Merge> {
  id: string;
  merge: Merge | null;
}

function under<Merge>(open: Open<Merge> | undefined, id: string, noun: string): Merge | null {
  if (open?.id !== id) throw new BadLine(`It does not follow the line of its ${noun}.`);
  return open.merge;
}

export const isSessionPart = ({ type }: Exported): boolean =>
  ['turn', 'call', 'remark', 'attachment', 'distilled'].includes(type);

export function createMerge(
  context: ExchangeContext,
  choices: Choices & { dry_run: boolean },
  report: MergeReport,
): Merge {
  const { registry, withholding } = context;
  let project: Open<ProjectMerge> | undefined;
  let session: Open<SessionMerge> | undefined;

  function count(type: Content['type'], outcome: Outcome): void {
    if (outcome !== 'unchanged' && !choices.dry_run) countIn(report[outcome], type);
  }

  function closeSession(): void {
    if (session?.merge) count('session', session.merge.close());
    session = undefined;
  }

  const opened = (merge: { isNew: boolean } | null): Outcome =>
    !merge ? 'kept_out' : merge.isNew ? 'added' : 'unchanged';

  /** An import never deletes: the marker only keeps out a session that is not here. */
  function withhold({ session: id, reason }: Exported<'withheld'>): Outcome {
    if (choices.dry_run || registry.projectOf(id)) return 'unchanged';
    if (reason === 'deleted') withholding.markDeleted([id], () => {});
    else withholding.withholdSession(id);
    return 'unchanged';
  }

  function merge(record: Content): Outcome {
    if (!isSessionPart(record)) closeSession();
    switch (record.type) {
      case 'project':
        project = { id: record.project, merge: choices.dry_run ? null : openProject(context, choices, report, record) };
        return opened(project.merge);
      case 'session':
        // The id becomes the name of a buffer file if a hook ever continues the session.
        if (!isSafeName(record.session)) throw new BadLine('Its session id is not a safe file name.');
        session = { id: record.session, merge: under(project, record.project, 'project')?.openSession(record) ?? null };
        return opened(session.merge);
      case 'withheld':
        return withhold(record);
      case 'spore':
      case 'skill':
      case 'blocks':
      case 'forgotten':
        return under(project, record.project, 'project')?.merge(record) ?? 'kept_out';
      default:
        return under(session, record.session, 'session')?.merge(record) ?? 'kept_out';
    }
  }

  return {
    take(record) {
      // A folder must stay as it is to be found, and an attachment is filtered once it is decoded.
      const asItIs = record.type === 'project' || record.type === 'attachment';
      count(record.type, merge(asItIs ? record : withholding.withoutPurged(record)));
      countIn(report.read, record.type);
    },
    together: (work) => (session?.merge ? session.merge.together(work) : work()),
    finish() {
      closeSession();
      project = undefined;
    },
  };
}
