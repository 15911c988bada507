import type { Clock } from '../../../base/clock.ts';

/** Ids that rise with time and are unique across groves, so that a project moves without renumbering. */
interface RowIds {
  next(): number;
  /** Keeps ids rising even if the clock has been set back. */
  seen(id: number): void;
}

/** No id given at or after this time is lower. */
export const firstIdAt = (ms: number): number => Math.floor(ms) * 1000;

export function createRowIds(clock: Clock): RowIds {
  let last = 0;
  return {
    next() {
      last = Math.max(last + 1, firstIdAt(clock.now()));
      return last;
    },
    seen(id) {
      last = Math.max(last, id);
    },
  };
}
