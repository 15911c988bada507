import type { RawEvent } from './parse-event.ts';

/** One hook call, whether it was posted or found in the spool. */
export interface Delivery extends RawEvent {
  id: string | null;
  /** The letters that the hook takes from its environment. */
  flags: string;
  at: number;
  via: 'http' | 'spool';
}
