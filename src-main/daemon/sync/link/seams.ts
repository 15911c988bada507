// What a round asks of the outgoing stream. It gives way to the part itself.

import { HyphaError } from '../../../../src-shared/errors.ts';
import type { SyncChoices, SyncPreview } from '../../../../src-shared/operations/sync.ts';
import type { ExchangeContext } from '../context.ts';
import type { Outbound } from '../records/body.ts';
import type { Link } from './link.ts';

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
