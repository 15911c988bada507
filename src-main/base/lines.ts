export const NEWLINE = 0x0a;

export interface ByteLine {
  /** The line's offset in the bytes that were split. */
  at: number;
  /** A view of those bytes, not a copy, without the newline. */
  bytes: Buffer;
  /** False for what follows the last newline. In a stream, the next chunk continues that line. */
  ended: boolean;
}

/** Splits a file, or one chunk of a stream, at each 0x0A. Nothing is given for the end of bytes that end in a newline. */
export function* splitLines(bytes: Buffer): Generator<ByteLine> {
  for (let at = 0; at < bytes.length; ) {
    const newline = bytes.indexOf(NEWLINE, at);
    const end = newline < 0 ? bytes.length : newline;
    yield { at, bytes: bytes.subarray(at, end), ended: newline >= 0 };
    at = end + 1;
  }
}
