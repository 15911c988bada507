import { HyphaError } from '../../../src-shared/errors.ts';
import { type Content, EXPORT_VERSION, type Exported } from '../../../src-shared/export-format.ts';
import type { MergeReport } from '../../../src-shared/operations/exchange.ts';
import { isSafeName } from '../../base/paths.ts';
import type { ExchangeContext } from './context.ts';
import { BadLine, createLineReader, type Line, parseLine } from './export-lines.ts';
import { openProject, type ProjectMerge } from './merge-project.ts';
import type { SessionMerge } from './merge-session.ts';
import type { Choices, Outcome } from './merging.ts';
import { countIn, emptyTally } from './tally.ts';

/** Merges the next bytes of an export, and reports on all so far. Throws for a file that cannot be read at all. */
export type ExportReader = (chunk: Buffer, last: boolean) => MergeReport;

interface Parsed {
  line: number;
  record: Exported | BadLine;
}

// Naming this many bad lines shows what is wrong with a file. All of them are counted.
const PROBLEMS_NAMED = 20;
const CUT_OFF = 'The export is cut off: it has no end record. Importing the whole file adds the rest.';

function parse(line: Line): Parsed[] {
  try {
    const record = parseLine(line);
    return record ? [{ line: line.number, record }] : [];
  } catch (error) {
    if (error instanceof BadLine) return [{ line: line.number, record: error }];
    throw error;
  }
}

const staysInSession = ({ record }: Parsed): boolean => record instanceof BadLine || isSessionPart(record);

export const emptyReport = (): MergeReport => ({
  complete: false,
  read: emptyTally(),
  added: emptyTally(),
  updated: emptyTally(),
  kept_out: emptyTally(),
  bad_lines: 0,
  problems: [],
  failures: [],
  notices: [],
});

export function createExportReader(context: ExchangeContext, choices: Choices & { dry_run: boolean }): ExportReader {
  const report = emptyReport();
  const split = createLineReader();
  const merge = createMerge(context, choices, report);
  // Several exports may follow one another.
  let position: 'start' | 'inside' | 'ended' = 'start';
  let whole = true;
  let records = 0;

  function reportIncomplete(failure: string): void {
    whole = false;
    report.failures.push(failure);
  }

  function begin({ version }: Exported<'header'>): void {
    if (version > EXPORT_VERSION) {
      const cause = `This export is from a newer Hypha (format ${version}; this one reads up to ${EXPORT_VERSION}).`;
      throw new HyphaError('invalid_input', `${cause} Update Hypha to import it.`);
    }
    if (position === 'inside') reportIncomplete(CUT_OFF);
    [position, records] = ['inside', 0];
  }

  function end(record: Exported<'end'>): void {
    if (records < record.records)
      reportIncomplete(`Lines are missing: the export had ${record.records}, and ${records} came.`);
    position = 'ended';
    merge.finish();
  }

  function take({ line, record }: Parsed): void {
    const bad = record instanceof BadLine;
    if (!bad && record.type === 'header') begin(record);
    else if (position === 'start') {
      const cause = `line ${line} is not its header.${bad ? ` ${record.message}` : ''}`;
      throw new HyphaError('invalid_input', `This is not a Hypha export in JSON Lines: ${cause}`);
    } else if (position === 'ended') throw new BadLine('It comes after the end record.');
    else if (!bad && record.type === 'end') end(record);
    else {
      records++;
      if (bad) throw record;
      merge.take(record);
    }
  }

  function takeOrSkip(parsed: Parsed): void {
    try {
      take(parsed);
    } catch (error) {
      if (!(error instanceof BadLine)) throw error;
      if (report.bad_lines++ < PROBLEMS_NAMED) report.problems.push({ line: parsed.line, message: error.message });
    }
  }

  return (chunk, last) => {
    const waiting = split(chunk, last).flatMap(parse);
    while (waiting.length > 0) {
      const next = waiting.findIndex((parsed) => !staysInSession(parsed));
      if (next === 0) takeOrSkip(waiting.shift() as Parsed);
      else merge.together(() => waiting.splice(0, next === -1 ? waiting.length : next).forEach(takeOrSkip));
    }
    if (!last) return report;
    if (position === 'start') throw new HyphaError('invalid_input', 'There is nothing to import: the input is empty.');
    if (position === 'inside') reportIncomplete(CUT_OFF);
    return { ...report, complete: whole };
  };
}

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
    if (reason === 'deleted') context.tombstones.add([{ kind: 'session', id, project_id: null }]);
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
      case 'rule':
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
