// What a round asks of the outgoing stream and of erasure. Each gives way to the part itself.

import { HyphaError } from '../../../../src-shared/errors.ts';
import type { SyncChoices, SyncPreview } from '../../../../src-shared/operations/sync.ts';
import type { ExchangeContext } from '../context.ts';
import type { Body, Outbound } from '../records/body.ts';
import type { Keyring } from '../records/keyring.ts';
import type { SealedRecord } from '../records/record.ts';
import type { Target } from '../targets/target.ts';
import type { Link, Sender } from './link.ts';

const absent = (): never => {
  throw new HyphaError('unavailable', 'This build cannot carry content between machines.');
};

export interface Outgoing {
  sendPast(): void;
  next(mostBytes: number): { records: Outbound[]; done(): void } | null;
  count(): number;
  onChange(listener: () => void): () => void;
}
export const createOutgoing = (_context: ExchangeContext, _link: Link): Outgoing => absent();
export const previewOf = (_context: ExchangeContext, _grove: string, _choices: SyncChoices): SyncPreview => absent();

export type Deleting = object;
export interface Erasure {
  apply(body: Body<'tombstone' | 'erasure' | 'purge'>, sender: Sender): Promise<void>;
  covers(stream: string, sealed: SealedRecord): boolean;
  sweep(target: Target, ownStreams: string[]): Promise<void>;
}
export function createErasure(_context: ExchangeContext, _link: Link, _keyring: Keyring, _deleting: Deleting): Erasure {
  return { apply: absent, covers: () => false, sweep: async () => {} };
}
