import type { ExchangeContext } from './context.ts';
import type { Arrival } from './incoming/arrival.ts';

/** What became of one record. */
export type Outcome = 'added' | 'updated' | 'kept_out' | 'unchanged';

export interface Choices {
  approve_skills: boolean;
  drop_limits: boolean;
  /** Set when the records come by sync. Then all machines must end equal, which an import does not promise. */
  arrival?: Arrival;
  /** Set when the records come from a copy of this home. */
  restoring?: {
    /** The home is the later copy, so a spore, skill or map that it has stays as it is. */
    isOlder: boolean;
    /** The id by which the user knows a spore. */
    sporeId(uid: string): number | undefined;
  };
}

/** One project of an export, on its way in. */
export interface Merging extends ExchangeContext {
  choices: Choices;
  /** The id that it has here. */
  projectId: string;
  notice(text: string): void;
}
