import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/**
 * A file's text, by the WHATWG "decode": UTF-8 unless a byte order mark names UTF-16. The mark is dropped, and bytes
 * that cannot be decoded become U+FFFD.
 */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** The encoding that the byte order mark at `start` names, or null. For a stream, which is decoded in pieces. */
export function markedEncoding(start: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' | null {
  return getBOMEncoding(start);
}

/** Where and why the result of `decodeText` is not the text that was saved. Null when it was read whole. */
export function findUndecoded(text: string): { offset: number; cause: string } | null {
  const zero = text.indexOf('\0');
  if (zero >= 0) {
    return {
      offset: zero,
      cause: 'it holds zero bytes, as UTF-16 with no byte order mark does. Save the file as UTF-8',
    };
  }
  const offset = text.indexOf('\uFFFD');
  return offset < 0 ? null : { offset, cause: 'a character cannot be decoded. Save the file as UTF-8' };
}

/** Encodes text as `original` was encoded, with a byte order mark if that had one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = markedEncoding(original);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
