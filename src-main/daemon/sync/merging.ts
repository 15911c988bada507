import type { ExchangeContext } from './context.ts';

/** What became of one record. */
export type Outcome = 'added' | 'updated' | 'kept_out' | 'unchanged';

export interface Choices {
  approve_skills: boolean;
  drop_limits: boolean;
  /** A skill's text as the user may be shown it. Throws if it may not be. */
  reviewable(text: string): string;
}

/** One project of an export, on its way in. */
export interface Merging extends ExchangeContext {
  choices: Choices;
  /** The id that it has here. */
  projectId: string;
  notice(text: string): void;
}
