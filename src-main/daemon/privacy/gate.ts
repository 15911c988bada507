import { statSync } from 'node:fs';
import type { AgentName } from '../../../src-shared/agents.ts';
import { toIso } from '../../base/clock.ts';
import { readSettingsInForce } from '../../base/config/config.ts';
import { type Environment, type Paths, userHome } from '../../base/paths.ts';
import { remembering } from '../../base/remembering.ts';
import { type Disconnection, readDisconnections } from '../agents/settings/manifest.ts';
import type { Projects } from '../projects/directory.ts';
import { isMemoryToolFolder } from '../projects/memory-tools.ts';
import { compileRules } from '../projects/rules.ts';
import type { Runtime } from '../runtime/context.ts';
import type { Db } from '../store/db/database.ts';
import * as rows from '../store/privacy/withheld.ts';
import { isDeleted, listRuleHistory, routeOf } from '../store/projects/projects.ts';
import type { CleanFact } from './clean-facts.ts';
import type { Hold } from './hold.ts';
import { AWAITS_IMPORT, fallsIn, isMarked, markersLeftBy, ONLY_EXCLUDED, OPEN_TURN } from './markers.ts';
import { type Choices, createVerdicts, type Incoming, type Reason, type Verdicts } from './reasons.ts';
import type { Tombstones } from './tombstones.ts';
import type { Withholding } from './withholding.ts';

/** What a hook told of a session. */
interface HookFacts {
  sessionId: string;
  agent?: AgentName;
  cwd?: string;
  facts: CleanFact[];
}

/** What every way in and every way out asks. */
export interface Gate extends Verdicts {
  /**
   * Groups facts that are being read to be stored by `whyNotIn`. It remembers what it turns away, though not its text.
   * Throws while everything must wait, so that the facts are read again.
   */
  admit(origin: Incoming & { sessionId: string }, facts: CleanFact[]): Map<Reason | null, CleanFact[]>;
  /** Remembers turns that stay out with their whole session, whenever they were taken, so that no fork brings them in. */
  withholdTurns(sessionId: string, facts: CleanFact[]): void;
  /** The same for a session that stays out only until an import includes it. */
  withholdUntilImport(sessionId: string, facts: CleanFact[]): void;
  /** `admit` for a hook's event that happened at `at`. `pausedAt` is the time by which pauses are judged, if not now. */
  admitEvent(event: HookFacts, at: string, pausedAt?: string): Reason | null;
  /** The facts of an admitted event that are not part of a withheld turn. */
  admitFacts(event: HookFacts): CleanFact[];
  /** Whether a folder of the fact was excluded at the time. An exclusion deletes nothing that came before it. */
  happenedWhileExcluded(fact: CleanFact): boolean;
  /** Whether something of the session has been turned away on this machine. */
  hasTurnedAway(sessionId: string): boolean;
  /** Whether an export's turn with this key, begun at `at`, is a withheld turn or a copy of one. */
  isTurnWithheld(sessionId: string, key: string, at: string): boolean;
  /** Whether the session's transcript has been read past something that an import may bring in. */
  awaitsImport(sessionId: string): boolean;
  markImported(sessionId: string): void;
  /** Leaves a project's history out until an import includes it. */
  setLeftOut(root: string, leftOut: boolean): void;
}

interface Records {
  projects: Projects;
  withholding: Withholding;
  tombstones: Tombstones;
  hold: Hold;
}

/** A fork copies its parent's turns under a new session id, and with new times, so only their keys tell them. */
function isCopyOfWithheld(state: Db, sessionId: string, fact: CleanFact): boolean {
  if (fact.kind !== 'prompt' || !fact.copiedByForks) return false;
  return [fact.key, fact.turnId].some((key) => {
    const marker = key ? rows.withheldTurn(state, key) : undefined;
    // A copy is never older than its original, so an older one belongs to the parent of a withheld fork.
    return marker !== undefined && marker.session_id !== sessionId && (fact.at ?? '') >= marker.at;
  });
}

/** The CLI connects and disconnects without the daemon, so the file is read again whenever it has changed. */
function followDisconnections(paths: Paths): () => Disconnection[] {
  let known: Disconnection[] = [];
  let version = '';
  return () => {
    const stats = statSync(paths.connections, { throwIfNoEntry: false });
    const now = `${stats?.ino}/${stats?.size}/${stats?.mtimeMs}`;
    if (now !== version) known = readDisconnections(paths) ?? known;
    version = now;
    return known;
  };
}

export function createGate(
  { store, paths, clock }: Runtime,
  { projects, withholding, tombstones, hold }: Records,
): Gate {
  const { state } = store;
  const choices: Choices = {
    isExcluded: projects.isExcluded,
    isSessionExcluded: projects.isSessionExcluded,
    isDeleted: (sessionId) => tombstones.has('session', sessionId),
    markersOf: withholding.markersOf,
    pauses: withholding.pauses,
    disconnections: followDisconnections(paths),
    leftOutAt: (root) => rows.leftOutAt(state, root),
  };
  const verdicts = createVerdicts(choices);
  const { markersOf, mark, unmark } = withholding;
  const awaitsImport = (sessionId: string): boolean => markersOf(sessionId).has(AWAITS_IMPORT);
  const isKnown = (sessionId: string): boolean => routeOf(state, sessionId) !== undefined;

  /** An event with no folder is where its session is. */
  function isInExcludedFolder({ sessionId, cwd }: HookFacts, at: string): boolean {
    const excludedAt = (time?: string): boolean =>
      projects.isSessionExcluded(sessionId, time) ||
      ((cwd !== undefined || !isKnown(sessionId)) && projects.isExcluded(cwd, time));
    return excludedAt() || excludedAt(at) || (!cwd && markersOf(sessionId).has(ONLY_EXCLUDED));
  }

  function withholdTurns(sessionId: string, facts: CleanFact[]): void {
    // Calls and answers need no marker: they are stored only where their prompt is.
    for (const fact of facts)
      if (fact.kind === 'prompt' && fact.copiedByForks && fact.key)
        rows.withholdTurn(state, { key: fact.key, session_id: sessionId, at: fact.at ?? '' });
  }

  function admit(origin: Incoming & { sessionId: string }, facts: CleanFact[]): Map<Reason | null, CleanFact[]> {
    if (facts.length > 0) hold.refuse();
    const { sessionId } = origin;
    // Nothing else runs between these facts, so what is on disk is read once for them all.
    const { whyNotIn } = createVerdicts({
      ...choices,
      isDeleted: remembering(choices.isDeleted),
      leftOutAt: remembering(choices.leftOutAt),
      disconnections: remembering<Disconnection[], void>(choices.disconnections),
    });
    return Map.groupBy(facts, (fact) => {
      const reason = whyNotIn({ fact, ...origin });
      if (!reason) return isCopyOfWithheld(state, sessionId, fact) ? 'copied' : null;
      withholdTurns(sessionId, [fact]);
      if ((reason === 'left_out' || reason === 'disconnected') && !awaitsImport(sessionId))
        mark(sessionId, AWAITS_IMPORT);
      return reason;
    });
  }

  function admitEvent(event: HookFacts, at: string, pausedAt?: string): Reason | null {
    const { sessionId, agent, facts } = event;
    const standing = verdicts.whyNotIn({ sessionId });
    if (standing === 'deleted' || standing === 'disabled') return standing;
    const isPaused = pausedAt ? fallsIn(withholding.pauses(), pausedAt) : withholding.pausedSince() !== null;
    const reason = isInExcludedFolder(event, at) ? 'excluded' : isPaused ? 'paused' : null;
    // A disconnected agent's event leaves no marker, because the user may yet import it.
    if (!reason) return verdicts.whyNotIn({ agent, at });
    // A memory tool prompts for each of the user's calls, and its folder alone keeps its transcript out.
    if (!isMemoryToolFolder(event.cwd)) for (const marker of facts.flatMap(markersLeftBy)) mark(sessionId, marker);
    if (reason === 'excluded' && sessionId && !isKnown(sessionId)) mark(sessionId, ONLY_EXCLUDED);
    return reason;
  }

  function admitFacts({ sessionId, facts }: HookFacts): CleanFact[] {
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
  }

  return {
    ...verdicts,
    admit,
    withholdTurns,
    withholdUntilImport(sessionId, facts) {
      withholdTurns(sessionId, facts);
      mark(sessionId, AWAITS_IMPORT);
    },
    admitEvent,
    admitFacts,
    happenedWhileExcluded: ({ folders = [], at }) =>
      at !== undefined && folders.some((folder) => projects.isExcluded(folder, at)),
    hasTurnedAway: (sessionId) => markersOf(sessionId).size > 0,
    isTurnWithheld(sessionId, key, at) {
      const marker = rows.withheldTurn(state, key);
      if (marker?.session_id === sessionId && awaitsImport(sessionId)) return false;
      return marker !== undefined && at >= marker.at;
    },
    awaitsImport,
    markImported: (sessionId) => unmark(sessionId, AWAITS_IMPORT),
    setLeftOut: (root, leftOut) => rows.setLeftOut(state, root, leftOut ? toIso(clock.now()) : null),
  };
}

/** How the doctor looks at a home. */
interface Inspection {
  paths: Paths;
  env: Environment;
  /** Undefined when `state.db` cannot be read. */
  readState<Result>(query: (state: Db) => Result): Result | undefined;
  /** All the names that a folder goes by. */
  namesOf(folder: string): string[];
}

export interface InspectedGate extends Verdicts {
  pauses: rows.Pause[];
}

/** The gate as the home's files show it at this moment. It needs no daemon, and changes nothing. */
export function inspectGate({ paths, env, readState, ...folders }: Inspection): InspectedGate {
  const home = userHome(env);
  const inForce = compileRules(readSettingsInForce(paths.config).projects, home);
  const eras = (readState(listRuleHistory) ?? []).map(({ since, settings }) => ({
    since,
    rules: compileRules(JSON.parse(settings), home),
  }));
  const pauses = readState(rows.listPauses) ?? [];
  const disconnections = readDisconnections(paths) ?? [];
  const namesOf = remembering(folders.namesOf);
  const routes = remembering((sessionId: string) => readState((state) => routeOf(state, sessionId)));

  function isExcluded(folder: string | undefined, at?: string): boolean {
    if (at === undefined && isMemoryToolFolder(folder)) return true;
    // The latest era has the exclusions that have gone from the file and are kept.
    const sets = at === undefined ? [inForce, eras.at(-1)?.rules] : [eras.findLast(({ since }) => since <= at)?.rules];
    return sets.some((rules) => rules?.restricts && rules.excludes(folder ? namesOf(folder) : []));
  }

  const verdicts = createVerdicts({
    isExcluded,
    isSessionExcluded(sessionId, at) {
      const route = routes(sessionId);
      return route !== undefined && isExcluded(route.folder ?? undefined, at);
    },
    isDeleted: remembering((sessionId: string) => readState((state) => isDeleted(state, sessionId)) === true),
    markersOf: remembering((sessionId: string) => new Set(readState((state) => rows.listMarkers(state, sessionId)))),
    pauses: () => pauses,
    disconnections: () => disconnections,
    leftOutAt: remembering((root: string) => readState((state) => rows.leftOutAt(state, root))),
  });

  return {
    ...verdicts,
    pauses,
    whyNotIn(incoming) {
      const { sessionId = '', fact } = incoming;
      const isCopy = (): unknown =>
        fact?.kind === 'prompt' && readState((state) => isCopyOfWithheld(state, sessionId, fact));
      return verdicts.whyNotIn(incoming) ?? (isCopy() ? 'copied' : null);
    },
  };
}
