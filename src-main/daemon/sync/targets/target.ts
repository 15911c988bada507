import type { SealedRecord } from '../records/record.ts';

/** Where one grove's streams meet. It sees numbers, opaque names and ciphertext, and is trusted with nothing else. */
export interface Target {
  /** Makes the grove's place, unless it is there. Only setting up calls this, so an unmounted folder is never filled anew. */
  create(): Promise<void>;
  /** Who this machine is to the target. Null where one person owns all of it. */
  member(): Promise<string | null>;
  /** Costs the same however long the streams are. */
  heads(): Promise<StreamHead[]>;
  /**
   * Records in rising order from number `from`: at least one if any can be read, and then up to about `mostBytes`.
   * Those that cannot be read, such as a half-copied file's, are left out.
   */
  read(stream: string, from: number, mostBytes: number): Promise<SealedRecord[]>;
  /** All or none. Fails with `taken` unless the first follows the stream's head. With no records, it only marks the stream as heard. */
  append(stream: string, records: SealedRecord[]): Promise<void>;
  /** Removes the bodies that these names cover. A folder does so only in the streams that are `own`. */
  erase(names: string[], own: string[]): Promise<void>;
  /** Until the result is called. `onNews` may be called needlessly, and is called after a lost connection comes back. */
  watch(onNews: () => void): () => void;
  close(): Promise<void>;
}

export interface StreamHead {
  stream: string;
  /** Who wrote it, as the target vouches. */
  member: string | null;
  /** Of its last record. */
  number: number;
  heardAt: string;
  /** Two writers have added to it, as a home and its clone can in a folder. */
  isForked: boolean;
}

export type TargetFault = 'unreachable' | 'full' | 'refused' | 'untrusted' | 'unknown_grove' | 'newer' | 'taken';

/** Every failure of a target. Neither text holds a password. */
export class TargetError extends Error {
  readonly fault: TargetFault;
  readonly remedy: string;

  constructor(fault: TargetFault, message: string, remedy: string, options?: ErrorOptions) {
    super(message, options);
    this.fault = fault;
    this.remedy = remedy;
  }
}
