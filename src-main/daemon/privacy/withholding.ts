import { toIso } from '../../base/clock.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Projects } from '../projects/directory.ts';
import type { Runtime } from '../runtime/context.ts';
import { addPurgedString, listPurgedStrings, type PurgedString } from '../store/privacy/purges.ts';
import * as rows from '../store/privacy/withheld.ts';
import { routeOf } from '../store/projects/projects.ts';
import type { CleanFact } from './clean-facts.ts';
import { createPurgeFilter } from './purge-filter.ts';
import type { Tombstones } from './tombstones.ts';
import { type Mark, openUnsavedMarks } from './unsaved-marks.ts';

/** What a hook told of a session. */
interface HookFacts {
  sessionId: string;
  cwd?: string;
  facts: CleanFact[];
}

/**
 * Keeps out what the user paused, disabled, excluded or deleted. Pauses and exclusions are remembered as spans of
 * time, and each event dropped in one leaves its ids as markers, so that the transcript cannot bring it back.
 * A withheld prompt withholds its whole turn, because the answer tends to repeat it.
 */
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
  wasPaused(at: string): boolean;
  withholdEvent(event: HookFacts): void;
  withholdSession(sessionId: string): void;
  /** Disabled, deleted, in a folder that is excluded now, or only ever seen while it was. */
  isSessionWithheld(sessionId: string): boolean;
  /** Whether a hook's event must stay out because of its session or its folder. If so, it leaves its markers. */
  turnsAway(event: HookFacts, at: string): boolean;
  /** The facts of a hook's event that may be stored. */
  admitFromHook(event: HookFacts): CleanFact[];
  allowsFromTranscript(sessionId: string, fact: CleanFact): boolean;
  /** A text or a JSON value with `[purged]` for each purged string. All that is captured or imported goes through it. */
  withoutPurged<Value>(value: Value): Value;
  /** Runs `alongside` in the transaction that records the strings. */
  markPurged(strings: PurgedString[], alongside: () => void): void;
}

export const WHOLE_SESSION = 'session';
/** For agents whose hooks carry no turn id: the turn under way began with a withheld prompt. */
const OPEN_TURN = 'open-turn';
/** Marks a session that has only been seen in excluded folders. Its next admitted event removes the marker. */
export const ONLY_EXCLUDED = 'excluded';
const CACHED_SESSIONS = 1000;

function markersLeftBy(fact: CleanFact): string[] {
  if (fact.kind === 'prompt') return [`text:${fact.fingerprint}`, fact.turnId ? `turn:${fact.turnId}` : OPEN_TURN];
  if (fact.kind === 'answer') return fact.turnId ? [`answer:${fact.turnId}`] : [];
  return fact.key ? [`call:${fact.key}`] : [];
}

function isMarked(fact: CleanFact, markers: Set<string>): boolean {
  if (fact.kind !== 'result' && markers.has(`turn:${fact.turnId}`)) return true;
  if (fact.kind === 'answer') return markers.has(`answer:${fact.turnId}`);
  return fact.kind !== 'prompt' && markers.has(`call:${fact.key}`);
}

export function fallsIn(pauses: rows.Pause[], at: string | undefined): boolean {
  return at !== undefined && pauses.some((pause) => pause.started_at <= at && (!pause.ended_at || at < pause.ended_at));
}

function applyToPauses(pauses: rows.Pause[], { kind, at }: Mark): void {
  if (kind === 'pause') pauses.push({ started_at: at, ended_at: null });
  if (kind === 'resume') for (const pause of pauses) pause.ended_at ??= at;
}

/** Whether a session's markers keep all of it out. */
function marksWholeSession(markers: Set<string>): boolean {
  return [WHOLE_SESSION, ONLY_EXCLUDED].some((marker) => markers.has(marker));
}

/** Whether a pause, or a marker of its session, keeps a transcript's fact out. */
export function isPausedOrMarked(fact: CleanFact, markers: Set<string>, pauses: rows.Pause[]): boolean {
  if (fallsIn(pauses, fact.at) || (fact.kind === 'call' && fallsIn(pauses, fact.resultAt))) return true;
  if (fact.kind === 'prompt') {
    if (fallsIn(pauses, fact.typedAt)) return true;
    if ((!fact.turnId || fact.midTurn) && markers.has(`text:${fact.fingerprint}`)) return true;
  }
  return isMarked(fact, markers);
}

export function createWithholding(
  { store, clock, log, paths }: Runtime,
  projects: Projects,
  tombstones: Tombstones,
): Withholding {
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

  function withholdEvent({ sessionId, facts }: HookFacts): void {
    for (const marker of facts.flatMap(markersLeftBy)) mark(sessionId, marker);
  }

  function isOutForGood(sessionId: string): boolean {
    return markersOf(sessionId).has(WHOLE_SESSION) || tombstones.has('session', sessionId);
  }

  function wasExcluded(sessionId: string, fact: CleanFact): boolean {
    const later = fact.kind === 'call' ? fact.resultAt : fact.kind === 'prompt' ? fact.typedAt : undefined;
    return [fact.at, later].some((at) => at !== undefined && projects.isSessionExcluded(sessionId, at));
  }

  return {
    markersOf,
    mark,
    unmark,
    pauses: () => pauses,
    pausedSince,
    wasPaused: (at) => fallsIn(pauses, at),
    pause: (since) => (since ? change('pause', since) : (pausedSince() ?? change('pause'))),
    saveMarks: unsaved.save,
    resume() {
      if (pausedSince()) change('resume');
    },
    withholdEvent,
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
    isSessionWithheld: (sessionId) =>
      tombstones.has('session', sessionId) ||
      marksWholeSession(markersOf(sessionId)) ||
      projects.isSessionExcluded(sessionId),
    turnsAway(event, at) {
      const { sessionId, cwd } = event;
      if (isOutForGood(sessionId)) return true;
      const known = (): boolean => routeOf(state, sessionId) !== undefined;
      // An event with no folder is where its session is.
      const excludedAt = (time?: string): boolean =>
        projects.isSessionExcluded(sessionId, time) ||
        ((cwd !== undefined || !known()) && projects.isExcluded(cwd, time));
      if (!excludedAt() && !excludedAt(at) && (cwd || !markersOf(sessionId).has(ONLY_EXCLUDED))) return false;
      withholdEvent(event);
      if (!known() && sessionId) mark(sessionId, ONLY_EXCLUDED);
      return true;
    },
    admitFromHook({ sessionId, facts }) {
      const markers = markersOf(sessionId);
      if (markers.size === 0) return facts;
      unmark(sessionId, ONLY_EXCLUDED);
      return facts.filter((fact) => {
        if (fact.kind === 'prompt') {
          unmark(sessionId, OPEN_TURN);
          // The user typed the same words again while capture was on, so they are withheld no longer.
          unmark(sessionId, `text:${fact.fingerprint}`);
        }
        return !markers.has(OPEN_TURN) && !isMarked(fact, markers);
      });
    },
    allowsFromTranscript(sessionId, fact) {
      if (isOutForGood(sessionId) || isPausedOrMarked(fact, markersOf(sessionId), pauses)) return false;
      return !wasExcluded(sessionId, fact);
    },
  };
}
