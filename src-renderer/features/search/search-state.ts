import { create } from 'zustand';
import type { Input } from '../../../src-shared/operations/index.ts';

export type Period = 'today' | 'week' | 'month' | 'year' | 'chosen';

export interface Filters extends Pick<Input<'search'>, 'agent' | 'kind'> {
  file?: string;
  period?: Period;
  /** Days as a date field gives them, for the `chosen` period. */
  from?: string;
  to?: string;
}

// A page of hits fills about two screens.
export const PAGE_SIZE = 20;
const DAYS_BACK = { today: 0, week: 7, month: 30, year: 365 };

/** Outlives the page, so that coming back from a hit finds the search as it was left. */
export const useSearch = create<{ text: string; filters: Filters; limit: number; active: number }>(() => ({
  text: '',
  filters: {},
  limit: PAGE_SIZE,
  active: 0,
}));

export function startSearch(change: { text: string } | { filters: Filters }): void {
  useSearch.setState({ ...change, limit: PAGE_SIZE, active: 0 });
}

export function isFiltered({ agent, kind, file, period }: Filters): boolean {
  return Boolean(agent || kind || file || period);
}

/** Days start and end in the user's time zone. */
export function filterInput({ agent, kind, file, period, from, to }: Filters): Partial<Input<'search'>> {
  const input = { agent, kind, file: file?.trim() || undefined };
  if (period === undefined) return input;
  if (period === 'chosen') return { ...input, since: instant(from, '00:00'), until: instant(to, '23:59:59.999') };
  const now = new Date();
  const start = new Date(now.getFullYear(), now.getMonth(), now.getDate() - DAYS_BACK[period]);
  return { ...input, since: start.toISOString() };
}

function instant(day: string | undefined, time: string): string | undefined {
  const date = new Date(`${day}T${time}`);
  // A year passes through 0002 and 0020 while it is being typed.
  return date.getFullYear() >= 1000 ? date.toISOString() : undefined;
}
