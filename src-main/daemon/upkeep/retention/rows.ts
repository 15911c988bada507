import { toIso } from '../../../base/clock.ts';
import type { Db } from '../../store/db/database.ts';
import { checkpoint, emptyLog, mergeSomeSegments, releaseSomePages } from '../../store/upkeep/free-space.ts';
import * as rows from '../../store/upkeep/retention.ts';
import type { Pass, Slices } from './pass.ts';

// One year can still be compared with the one before.
const SPENDING_DAYS = 731;

/** While backups are on, nothing goes that came after the newest, so a wrong clock or setting can be undone. */
export function* pruneToolOutput({ store, settings, backup, daysAgo, tally }: Pass, groveName: string): Slices {
  if (!settings.retention.prune_tool_output) return;
  const cutoff = daysAgo(settings.retention.tool_output_days);
  const backedUpUntil = settings.backups.enabled ? (backup ? Date.parse(backup.created_at) : 0) : cutoff;
  const safeCutoff = Math.min(cutoff, backedUpUntil);
  let after = 0;
  for (const time of [safeCutoff, cutoff]) {
    for (;;) {
      const slice = store.withGrove(groveName, (grove) => rows.outputSlice(grove, after, time));
      if (!slice) break;
      if (slice.ids.length > 0 && time > safeCutoff) {
        tally.waiting_for_backup = true;
        return;
      }
      if (slice.ids.length > 0) {
        store.withGrove(groveName, (grove) => {
          tally.tool_outputs += rows.pruneOutputs(grove, slice.ids);
          checkpoint(grove);
        });
      }
      after = slice.through;
      yield;
    }
  }
}

function* deleteAll({ tally }: Pass, deleteSome: () => number): Slices {
  for (let deleted = deleteSome(); deleted > 0; deleted = deleteSome()) {
    tally.records += deleted;
    yield;
  }
}

export function* pruneInjections(pass: Pass, groveName: string): Slices {
  const cutoff = toIso(pass.daysAgo(pass.settings.retention.log_days));
  yield* deleteAll(pass, () => pass.store.withGrove(groveName, (grove) => rows.deleteSomeInjections(grove, cutoff)));
}

export function* pruneState(pass: Pass): Slices {
  const { store, settings, daysAgo } = pass;
  yield* deleteAll(pass, () => rows.deleteSomeResolvedAlerts(store.state, toIso(daysAgo(settings.retention.log_days))));
  yield* deleteAll(pass, () => rows.deleteSomeSpending(store.state, toIso(daysAgo(SPENDING_DAYS)).slice(0, 10)));
}

/** Runs one step on a database, and gives the step's answer. */
type WithDb = (step: (db: Db) => boolean) => boolean;

/** A thorough merge writes the whole index again, which only a user's request is worth. */
export function* mergeSegments(withDb: WithDb, thorough: boolean): Slices {
  for (let all = thorough; withDb((db) => mergeSomeSegments(db, all)); all = false) {
    withDb(checkpoint);
    yield;
  }
}

/** A checkpoint after each slice keeps every one of them short. */
export function* returnFreeSpace(withDb: WithDb): Slices {
  while (withDb(releaseSomePages)) {
    withDb(checkpoint);
    yield;
  }
  withDb(emptyLog);
}
