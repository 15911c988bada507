import type { FileRecord, HotSpot } from '../../../../src-shared/operations/insights.ts';
import { DAY, toIso } from '../../../base/clock.ts';
import * as rows from '../../store/watcher/insights.ts';
import type { View } from './view.ts';

interface Partner {
  path: string;
  support: number;
  confidence: number;
}

// In a backtest, these limits raised a false alarm on 4 to 8% of commits. Limits of 3 and 0.5 did on half.
const LEAST_SUPPORT = 5;
const LEAST_CONFIDENCE = 0.9;

// Last month's defects still count, and last year's do not.
const HALF_LIFE_MS = 30 * DAY;
// After six half-lives an event weighs less than 2%.
const HORIZON_MS = 6 * HALF_LIFE_MS;
// One sound event that never ages, so that trust comes back to a file that is left alone.
const BENEFIT_OF_DOUBT = 1;
// Two fixes may be for one bug, so low trust takes three.
const LEAST_DEFECTS = 3;
const LOW_TRUST = 0.5;

// Both periods are whole weeks, so that weekends weigh the same in each.
export const RECENT_DAYS = 7;
export const EARLIER_DAYS = 28;
// Any feature brings a file three or four commits in a week.
const LEAST_RECENT_CHANGES = 5;
const LEAST_SPEED_UP = 3;

export const rounded = (share: number): number => Math.round(share * 100) / 100;

export function eventsOf({ db, tree, now, isSessionExcluded }: View, path: string): rows.FileEvent[] {
  const events = rows.eventsOf(db, tree, path, toIso(now - HORIZON_MS));
  return events.filter(({ session_id }) => session_id === null || !isSessionExcluded(session_id));
}

export function recordOf(events: rows.FileEvent[], now: number): FileRecord {
  const age = ({ at }: rows.FileEvent): number => Math.max(0, now - Date.parse(at));
  const weigh = (some: rows.FileEvent[]): number =>
    some.reduce((sum, one) => sum + 0.5 ** (age(one) / HALF_LIFE_MS), 0);
  const defects = events.filter((event) => event.is_defect);
  const trust = 1 - weigh(defects) / (weigh(events) + BENEFIT_OF_DOUBT);

  const commits = events.filter((event) => event.sha);
  const within = (days: number): number => commits.filter((commit) => age(commit) < days * DAY).length;
  const recent = within(RECENT_DAYS);
  const earlier = within(RECENT_DAYS + EARLIER_DAYS) - recent;
  return {
    trust: rounded(trust),
    defects: defects.length,
    recent_changes: recent,
    earlier_changes: earlier,
    last_changed_at: events[0]?.at ?? null,
    low_trust: defects.length >= LEAST_DEFECTS && trust < LOW_TRUST,
    speeding_up: recent >= LEAST_RECENT_CHANGES && recent * EARLIER_DAYS >= LEAST_SPEED_UP * earlier * RECENT_DAYS,
  };
}

/** A change that is being judged must not vouch for itself, so say if it is among the commits already. */
export function partnersOf({ db, tree }: View, path: string, isCommitted: boolean = false): Partner[] {
  const commits = rows.commitCount(db, tree.id, path) - Number(isCommitted);
  if (commits < LEAST_SUPPORT) return [];
  return rows
    .partnersOf(db, tree, path, LEAST_SUPPORT)
    .filter(({ support }) => support / commits >= LEAST_CONFIDENCE)
    .map((partner) => ({ ...partner, confidence: rounded(Math.min(1, partner.support / commits)) }));
}

export function hotSpots(view: View, limit: number): HotSpot[] {
  const { db, tree, now } = view;
  return rows
    .busiestPaths(db, tree, { since: toIso(now - HORIZON_MS), now: toIso(now), limit })
    .map((path) => ({ path, ...recordOf(eventsOf(view, path), now) }));
}
