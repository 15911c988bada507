import type { Settings } from '../../../../src-shared/settings.ts';
import { DAY, toIso } from '../../../base/clock.ts';
import { type BackupEntry, isGood } from './entries.ts';

// Long enough to notice that an update or a migration went wrong.
const SAFETY_COPIES_LAST = 30 * DAY;
// 1 January 1970 was a Thursday.
const weekOf = (entry: BackupEntry): number => Math.floor((Date.parse(entry.created_at) / DAY + 3) / 7);

/**
 * Which of `entries`, newest first, are no longer needed. Daily backups are counted and not aged, so that neither a
 * long holiday nor a clock jump empties the folder. Whatever the user made, or may need to rescue data from, stays.
 */
export function expiredEntries(entries: BackupEntry[], keep: Settings['backups'], now: number): BackupEntry[] {
  // One that is dated in the future must not take the place of those made since the clock was put right.
  const past = entries.filter((entry) => entry.created_at <= toIso(now));
  const newestGood = past.find(isGood);
  if (!newestGood) return [];

  const older = past.filter((entry) => entry.kind === 'daily' && isGood(entry)).slice(keep.keep_daily);
  // Each week's first backup is kept, because that choice does not change as later backups age.
  const firstOfWeeks = [...new Map(older.map((entry) => [weekOf(entry), entry])).values()];
  const weekly = firstOfWeeks.slice(0, keep.keep_weekly);
  const safetyCopies = past.filter(
    ({ kind, created_at }) =>
      (kind === 'before-update' || kind === 'before-migration') &&
      created_at < toIso(now - SAFETY_COPIES_LAST) &&
      created_at < newestGood.created_at,
  );
  return [...older.filter((entry) => !weekly.includes(entry)), ...safetyCopies];
}
