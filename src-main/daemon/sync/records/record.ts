/** A record as a target holds it. The header authenticates the other fields, so it outlives an erased body. */
export interface SealedRecord {
  number: number;
  /** An opaque name for what it is about. Null for a record that only its place can name. */
  subject: string | null;
  /** Set on a tombstone: the subject, or the place, whose bodies may be erased. A tombstone's own body never is. */
  erases: string | null;
  header: Buffer;
  /** Null once erased. */
  body: Buffer | null;
}

/** The name by which a tombstone erases one record. */
export const placeOf = (stream: string, number: number): string => `${stream}:${number}`;

/** A stream's id is its machine's, a hyphen and a random part, since a machine begins a new one after a restore. */
export const machineOf = (stream: string): string => stream.slice(0, stream.indexOf('-'));
