import { toIso } from '../../base/clock.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Runtime } from '../runtime/context.ts';
import { addPurgedString, listPurgedStrings, type PurgedString } from '../store/privacy/purges.ts';
import * as rows from '../store/privacy/withheld.ts';
import { WHOLE_SESSION } from './markers.ts';
import { createPurgeFilter } from './purge-filter.ts';
import { type Mark, openUnsavedMarks } from './unsaved-marks.ts';

/** The record of pauses, of each session's markers, and of purged strings. The gate judges by it. */
export interface Withholding {
  markersOf(sessionId: string): Set<string>;
  mark(sessionId: string, marker: string): void;
  unmark(sessionId: string, marker: string): void;
  pauses(): rows.Pause[];
  pausedSince(): string | null;
  /** From now, or from the earlier time `since`. */
  pause(since?: string): string;
  resume(): void;
  /** Writes the pauses and disabled sessions that state.db had no room for. */
  saveMarks(): void;
  withholdSession(sessionId: string): void;
  /** A text or a JSON value with `[purged]` for each purged string. All that is captured or imported goes through it. */
  withoutPurged<Value>(value: Value): Value;
  /** Runs `alongside` in the transaction that records the strings. */
  markPurged(strings: PurgedString[], alongside: () => void): void;
}

const CACHED_SESSIONS = 1000;

function applyToPauses(pauses: rows.Pause[], { kind, at }: Mark): void {
  if (kind === 'pause') pauses.push({ started_at: at, ended_at: null });
  if (kind === 'resume') for (const pause of pauses) pause.ended_at ??= at;
}

export function createWithholding({ store, clock, log, paths }: Runtime): Withholding {
  const { state } = store;
  const cache = new RecentMap<string, Set<string>>(CACHED_SESSIONS);
  const unsaved = openUnsavedMarks(paths.unsaved, writeMark);
  const pauses = rows.listPauses(state);
  for (const waiting of unsaved.list()) applyToPauses(pauses, waiting);
  let filter = createPurgeFilter(listPurgedStrings(state));

  function markersOf(sessionId: string): Set<string> {
    const markers = cache.get(sessionId) ?? new Set(rows.listMarkers(state, sessionId));
    if (unsaved.list().some((waiting) => waiting.sessionId === sessionId)) markers.add(WHOLE_SESSION);
    cache.set(sessionId, markers);
    return markers;
  }

  function mark(sessionId: string, marker: string): void {
    rows.addMarker(state, sessionId, marker);
    markersOf(sessionId).add(marker);
  }

  function unmark(sessionId: string, marker: string): void {
    if (markersOf(sessionId).delete(marker)) rows.removeMarker(state, sessionId, marker);
  }

  function pausedSince(): string | null {
    return pauses.find((pause) => pause.ended_at === null)?.started_at ?? null;
  }

  function writeMark({ kind, at, sessionId = '' }: Mark): void {
    // While the daemon is being built, an empty database stands in for a damaged one.
    store.health.refuseIfDamaged(paths.stateDb);
    if (kind === 'session') rows.addMarker(state, sessionId, WHOLE_SESSION);
    else (kind === 'pause' ? rows.startPause : rows.endPause)(state, at);
  }

  function change(kind: 'pause' | 'resume', at: string = toIso(clock.now())): string {
    // A damaged file may hold a pause already, and only a restore brings that back.
    store.health.refuseIfDamaged(paths.stateDb);
    applyToPauses(pauses, { kind, at });
    unsaved.add({ kind, at });
    log.info(`capture.${kind}d`);
    return at;
  }

  return {
    markersOf,
    mark,
    unmark,
    pauses: () => pauses,
    pausedSince,
    pause: (since) => (since ? change('pause', since) : (pausedSince() ?? change('pause'))),
    saveMarks: unsaved.save,
    resume() {
      if (pausedSince()) change('resume');
    },
    withholdSession(sessionId) {
      if (markersOf(sessionId).has(WHOLE_SESSION)) return;
      markersOf(sessionId).add(WHOLE_SESSION);
      unsaved.add({ kind: 'session', at: toIso(clock.now()), sessionId });
    },
    withoutPurged: (value) => filter.value(value),
    markPurged(strings, alongside) {
      state.transaction(() => {
        for (const string of strings) addPurgedString(state, string);
        alongside();
      });
      filter = createPurgeFilter(listPurgedStrings(state));
    },
  };
}
