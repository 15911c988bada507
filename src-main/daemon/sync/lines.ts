import { isUtf8 } from 'node:buffer';
import { EXPORT_RECORDS, type Exported, type RecordType } from '../../../src-shared/export-format.ts';
import { stripBom } from '../../base/files.ts';

/** Why one line is skipped. It never quotes the line. */
export class BadLine extends Error {}

export interface Line {
  number: number;
  /** Null if it was too long to hold. */
  bytes: Buffer | null;
}

// Room for the largest event's attachment.
const LONGEST_LINE_MB = 128;
const NEWLINE = 0x0a;

/** Takes a file's bytes, cut anywhere, and gives its lines in UTF-8. */
export function createLineSplitter(): (chunk: Buffer, last: boolean) => Line[] {
  let pieces: Buffer[] = [];
  let held = 0;
  let number = 0;
  let recode: ((chunk: Buffer) => Buffer) | undefined;

  function hold(piece: Buffer): void {
    held += piece.length;
    if (held > LONGEST_LINE_MB * 1e6) pieces = [];
    else pieces.push(piece);
  }

  function take(): Line {
    const bytes = pieces.length > 0 ? Buffer.concat(pieces) : null;
    [pieces, held] = [[], 0];
    return { number: ++number, bytes };
  }

  return (given, last) => {
    recode ??= recoderFor(given);
    const chunk = recode(given);
    const lines: Line[] = [];
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, from)) {
      hold(chunk.subarray(from, end));
      lines.push(take());
      from = end + 1;
    }
    hold(chunk.subarray(from));
    return last ? [...lines, take()] : lines;
  };
}

/** Windows PowerShell's `>` writes UTF-16. */
function recoderFor(start: Buffer): (chunk: Buffer) => Buffer {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[start.toString('hex', 0, 2)];
  if (!encoding) return (chunk) => chunk;
  const decoder = new TextDecoder(encoding);
  return (chunk) => Buffer.from(decoder.decode(chunk, { stream: true }));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new BadLine('It is not valid JSON.');
  }
}

/** Null for a blank line. */
export function parseLine({ bytes }: Line): Exported | null {
  if (!bytes) throw new BadLine(`It is longer than ${LONGEST_LINE_MB} MB.`);
  if (!isUtf8(bytes)) throw new BadLine('It is not UTF-8.');
  const text = stripBom(bytes.toString()).trim();
  if (text === '') return null;
  const value = parseJson(text);
  const type = (value as { type?: unknown } | null)?.type;
  if (typeof type !== 'string' || !Object.hasOwn(EXPORT_RECORDS, type)) {
    throw new BadLine('Its "type" is not one that this version of Hypha knows.');
  }
  const { data, error } = EXPORT_RECORDS[type as RecordType].safeParse(value);
  if (data) return data;
  const [issue] = error.issues;
  throw new BadLine(`In this ${type}, ${issue?.path.join('.')}: ${issue?.message}.`);
}
