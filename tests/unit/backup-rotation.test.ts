import { expect, test } from 'vitest';
import { DAY, toIso } from '../../src-main/base/clock.ts';
import { expiredEntries } from '../../src-main/daemon/upkeep/backups/rotation.ts';

const MONDAY = Date.parse('2027-01-04T09:00:00Z');
const KEEP = { enabled: true, keep_daily: 7, keep_weekly: 4 };
const entry = (day, fields = {}) => ({
  path: String(day),
  created_at: toIso(MONDAY + day * DAY),
  kind: 'daily',
  verified: true,
  complete: true,
  ...fields,
});
const expired = (entries, day, keep = KEEP) => expiredEntries(entries, keep, MONDAY + day * DAY);

test('a year of daily backups leaves the last seven and one for each of four weeks', () => {
  let entries = [];
  for (let day = 0; day < 364; day++) {
    entries.unshift(entry(day));
    const gone = expired(entries, day);
    entries = entries.filter((one) => !gone.includes(one));
  }
  expect(entries.map((one) => Number(one.path))).toEqual([363, 362, 361, 360, 359, 358, 357, 350, 343, 336, 329]);
});

test('neither a long absence nor a backup dated in the future costs the last good one', () => {
  const keep = { ...KEEP, keep_daily: 1, keep_weekly: 0 };
  expect(expired([entry(1), entry(0)], 900)).toEqual([]);
  expect(expired([entry(500), entry(2, { complete: false }), entry(1), entry(0)], 2, keep)).toEqual([entry(0)]);
});

test("copies from before an update go after a month, once there is a newer backup, and the user's never do", () => {
  const old = ['manual', 'before-restore', 'other', 'before-update', 'before-migration'].map((kind) =>
    entry(0, { kind, verified: false }),
  );
  expect(expired(old, 40)).toEqual([]);
  expect(expired([entry(20), ...old], 20)).toEqual([]);
  expect(expired([entry(40), ...old], 40).map((one) => one.kind)).toEqual(['before-update', 'before-migration']);
});
