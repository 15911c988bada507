import { isUtf8 } from 'node:buffer';
import { TextDecoder } from 'node:util';
import { EXPORT_RECORDS, type Exported, type RecordType } from '../../../src-shared/export-format.ts';
import { splitLines } from '../../base/lines.ts';
import { decodeText, markedEncoding } from '../../base/text.ts';

/** Why one line is skipped. It never quotes the line. */
export class BadLine extends Error {}

export interface Line {
  number: number;
  /** Null if it was too long to hold. */
  bytes: Buffer | null;
}

// Room for the largest event's attachment.
const LONGEST_LINE_MB = 128;

/** Takes a file's bytes, cut anywhere, and gives its lines in UTF-8. */
export function createLineReader(): (chunk: Buffer, last: boolean) => Line[] {
  let pieces: Buffer[] | null = [];
  let held = 0;
  let number = 0;
  let utf16: TextDecoder | null | undefined;

  function take(): Line {
    const bytes = pieces && Buffer.concat(pieces);
    [pieces, held] = [[], 0];
    return { number: ++number, bytes };
  }

  return (chunk, last) => {
    if (utf16 === undefined) utf16 = utf16Decoder(chunk);
    const lines: Line[] = [];
    for (const { bytes, ended } of splitLines(utf16 ? Buffer.from(utf16.decode(chunk, { stream: true })) : chunk)) {
      held += bytes.length;
      if (held > LONGEST_LINE_MB * 1e6) pieces = null;
      pieces?.push(bytes);
      if (ended) lines.push(take());
    }
    return last ? [...lines, take()] : lines;
  };
}

/** Windows PowerShell's `>` writes UTF-16. UTF-8 stays as bytes, so that a line which is not valid can be named. */
function utf16Decoder(start: Buffer): TextDecoder | null {
  const encoding = markedEncoding(start);
  return encoding?.startsWith('utf-16') ? new TextDecoder(encoding) : null;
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
  const text = decodeText(bytes).trim();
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
