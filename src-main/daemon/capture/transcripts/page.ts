import type { AgentName } from '../../../../src-shared/agents.ts';
import { DAMAGED_ROW, type RowAt, type TranscriptParser, type TranscriptSession } from '../../agents/agent.ts';
import { AGENTS } from '../../agents/agents.ts';
import type { ByteRange, CallFact, Fact } from '../../agents/facts.ts';
import { fieldsOf } from '../../agents/values.ts';
import { checksumBefore, type Line, readLines, type TranscriptFile, withTranscript } from './lines.ts';

// Storing this much holds the daemon's thread for milliseconds, and most transcripts are one page.
export const PAGE_BYTES = 2_000_000;

export interface PageRequest {
  agent: AgentName;
  path: string;
  /** Which session to read, where a file holds many. */
  sessionId: string;
  /** The `offset` and `state` of the page before, or 0 and null. */
  offset: number;
  state: unknown;
  /** The `checksum` of the page before. If the file no longer matches it, the page is the file's first. */
  checksum?: number | null;
}

export interface TranscriptPage {
  facts: Fact[];
  session: TranscriptSession;
  /** Whether the page begins at the start of the transcript. */
  first: boolean;
  offset: number;
  state: unknown;
  /** How much of the transcript it covers. */
  bytes: number;
  /** Of the bytes before `offset`, in a file of lines. */
  checksum: number | null;
  /** Whether to ask for the next page now. An unfinished last line does not count. */
  more: boolean;
  /** False for a layout that is edited in place, whose offset means nothing once it has changed. */
  appended: boolean;
  damagedLines: number;
  unknownRows: number;
}

type Rows = (skip: number) => Iterable<unknown> | null | undefined;

/** A layout's rows, seen as lines. */
interface Source {
  lines: Iterable<Line>;
  rowAt: RowAt;
  /** Whether the page should end after this line. */
  fills(line: Line): boolean;
  /** The size of the page, if it ends at `end`, which is after the latest line. */
  bytesTo(end: number): number;
  ranges: Map<string, ByteRange>;
  appended: boolean;
}

/** Throws what opening the file throws, such as ENOENT. */
export function readTranscriptPage(request: PageRequest): TranscriptPage {
  const { agent, path, sessionId } = request;
  const allRows: Rows = (skip) => AGENTS[agent].transcript.rows?.(path, sessionId, skip);
  const rows = allRows(request.offset);
  if (rows) return readPage(request, rowSource(rows, request.offset, allRows));
  return withTranscript(path, (file) => {
    if (file.unpack) return readPage(request, { ...lineSource(file, request.offset), appended: false });
    // Facts have ids, so reading it all again doubles nothing.
    const from = wasRewritten(file, request) ? { ...request, offset: 0, state: null } : request;
    const page = readPage(from, lineSource(file, from.offset));
    return { ...page, checksum: checksumBefore(file, page.offset) };
  });
}

function wasRewritten(file: TranscriptFile, { offset, checksum }: PageRequest): boolean {
  return offset > file.size || (checksum !== undefined && checksum !== checksumBefore(file, offset));
}

function lineSource(file: TranscriptFile, offset: number): Source {
  const ranges = new Map<string, ByteRange>();
  return {
    lines: readLines(file, offset, ranges),
    rowAt(at) {
      const [line] = readLines(file, at, ranges);
      return line?.kind === 'row' ? line.row : null;
    },
    fills: (line) => line.end - offset >= PAGE_BYTES && line.end < file.size,
    bytesTo: (end) => end - offset,
    ranges,
    appended: true,
  };
}

function rowSource(rows: Iterable<unknown>, offset: number, again: Rows): Source {
  const onPage: unknown[] = [];
  let bytes = 0;
  return {
    lines: Iterator.from(rows)
      .drop(offset)
      .map((row, index) => {
        onPage.push(row);
        bytes += JSON.stringify(row ?? null).length;
        const range = { start: offset + index, end: offset + index + 1 };
        return row === DAMAGED_ROW ? { kind: 'damaged', ...range } : { kind: 'row', row, ...range };
      }),
    rowAt: (at) => onPage[at - offset] ?? Iterator.from(again(at) ?? []).find((_, index) => index === at) ?? null,
    fills: () => bytes >= PAGE_BYTES,
    bytesTo: () => bytes,
    ranges: new Map(),
    appended: false,
  };
}

function readPage(request: PageRequest, { lines, rowAt, fills, bytesTo, ranges, appended }: Source): TranscriptPage {
  const format = AGENTS[request.agent].transcript;
  const parser = format.parser(request.path, request.state, rowAt);
  const facts: Fact[] = [];
  const page = { offset: request.offset, more: false, appended, damagedLines: 0, unknownRows: 0 };

  for (const line of lines) {
    if (line.kind === 'damaged') page.damagedLines++;
    const found = line.kind === 'row' ? parser.read(line.row, line.start) : [];
    if (!found || (line.kind === 'row' && format.isGarbled?.(fieldsOf(line.row)))) page.unknownRows++;
    for (const fact of found ?? []) facts.push(withFolder(withRanges(fact, ranges), parser));
    page.offset = line.end;
    page.more = fills(line);
    if (page.more) break;
  }
  if (!page.more) facts.push(...(parser.end?.() ?? []).map((fact) => withFolder(fact, parser)));
  const first = request.offset === 0;
  return {
    facts: foldResults(facts),
    session: parser.session(),
    state: parser.state(),
    first,
    bytes: bytesTo(page.offset),
    checksum: null,
    ...page,
  };
}

function withFolder(fact: Fact, parser: TranscriptParser): Fact {
  const folder = parser.folder?.();
  if (!folder || fact.kind === 'rewind' || fact.kind === 'title' || folder === parser.session().cwd) return fact;
  return { ...fact, folders: [folder] };
}

function withRanges(fact: Fact, ranges: Map<string, ByteRange>): Fact {
  if (fact.kind !== 'prompt' || !fact.attachments) return fact;
  const attachments = fact.attachments.map(({ mediaType, base64 }) => {
    const range = ranges.get(base64);
    return range ? { mediaType, base64: '', range } : { mediaType, base64 };
  });
  return { ...fact, attachments };
}

/** A call that arrives with its result is stored in one step. */
function foldResults(facts: Fact[]): Fact[] {
  const calls = new Map<string | undefined, CallFact>();
  const folded: Fact[] = [];
  for (const fact of facts) {
    if (fact.kind === 'call') calls.set(fact.key, fact);
    const call = fact.kind === 'result' && calls.get(fact.key);
    if (call) Object.assign(call, { result: fact.result, resultAt: fact.at });
    else folded.push(fact);
    if (call && fact.folders) call.folders = [...new Set([...(call.folders ?? []), ...fact.folders])];
  }
  return folded;
}
