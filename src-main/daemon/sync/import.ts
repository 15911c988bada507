import { HyphaError } from '../../../src-shared/errors.ts';
import { EXPORT_VERSION, type Exported } from '../../../src-shared/export-format.ts';
import type { MergeReport } from '../../../src-shared/operations/exchange.ts';
import type { ExchangeContext } from './context.ts';
import { BadLine, createLineReader, type Line, parseLine } from './export-lines.ts';
import { createMerge, isSessionPart } from './merge.ts';
import type { Choices } from './merging.ts';
import { emptyTally } from './tally.ts';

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

export function createExportReader(context: ExchangeContext, choices: Choices & { dry_run: boolean }): ExportReader {
  const report: MergeReport = {
    complete: false,
    read: emptyTally(),
    added: emptyTally(),
    updated: emptyTally(),
    kept_out: emptyTally(),
    bad_lines: 0,
    problems: [],
    failures: [],
    notices: [],
  };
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
