import { posix } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { MINUTE, toIso } from '../../../base/clock.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import {
  forgetChanges,
  isSettled,
  noteChange,
  type RecentChange,
  recentChanges,
  settle,
  unsettle,
} from '../../store/watcher/anchor-changes.ts';
import type { Anchor, Place } from '../../store/watcher/anchors.ts';
import * as rows from '../../store/watcher/anchors.ts';
import type { WatcherContext } from '../context.ts';
import type { TickListener, TickResult, Tree } from '../tick.ts';
import { type Survey, surveyOf } from './anchoring.ts';
import { isDistinctive, isSameAddress, resemblance } from './code-identity.ts';
import { isBystander, locate, namesakeFiles, withPlace } from './locate.ts';
import { placeOf, type Sighting } from './sightings.ts';

// The resemblance that makes a rename, as in git. Less is needed when the name has stayed the same.
const ALIKE = 0.5;
const ALIKE_WITH_SAME_NAME = 0.25;
// Each candidate file is read and parsed.
const MOST_CANDIDATES = 40;

const isNamesake = (a: string, b: string): boolean => posix.basename(a) === posix.basename(b);

/** The files into which lost code may have gone, the likeliest first. A whole file can only have become a new one. */
function candidateFiles({ path, name }: Place, changes: RecentChange[]): string[] {
  const paths = changes.filter(({ is_new }) => name !== null || is_new).map((change) => change.path);
  const namesakes = paths.filter((other) => isNamesake(other, path));
  const nearby = paths.filter((other) => posix.dirname(other) === posix.dirname(path));
  return [...new Set([...namesakes, ...nearby, ...paths])].slice(0, MOST_CANDIDATES);
}

/** Under another name in another file, code that was there all along looks just like a successor. */
function isNewcomer({ path, likeness }: Place, other: Sighting, changes: RecentChange[]): boolean {
  if (other.path === path) return true;
  return other.changedAt > likeness.seenAt && changes.some((change) => change.is_new && change.path === other.path);
}

/** How likely `other` is to be the anchored code after a rename or a move. Zero rules it out. */
function likelihood(place: Place, other: Sighting, changes: RecentChange[]): number {
  if ((place.name === null) !== (other.name === null) || isBystander(place, other)) return 0;
  const { shape, sketch, neighbours } = place.likeness;
  const keptName =
    place.name === null
      ? isNamesake(place.path, other.path)
      : place.name === other.name && (place.parent === other.parent || place.path === other.path);
  if (!keptName && (!isDistinctive(sketch) || neighbours.includes(other.name ?? ''))) return 0;
  if (!keptName && !isNewcomer(place, other, changes)) return 0;
  const share = other.shape === shape ? 1 : resemblance(sketch, other.sketch);
  return share >= (keptName ? ALIKE_WITH_SAME_NAME : ALIKE) ? share + Number(keptName) : 0;
}

/** What code that was renamed or moved, and perhaps edited as well, has become. */
function successorOf(place: Place, survey: Sighting[], changes: RecentChange[]): Sighting | undefined {
  return survey
    .map((sighting) => ({ sighting, score: likelihood(place, sighting, changes) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)[0]?.sighting;
}

/** Follows anchored code through renames and moves, so that judging a spore needs only look-ups. */
interface Anchors {
  onTick: TickListener;
}

// An agent may write the new file several tool calls before or after it deletes the old one.
const RENAME_WINDOW_MS = 10 * MINUTE;

/** Records an anchor's present content and neighbours, by which its next rename will be recognised. */
async function refreshPlace({ places }: Anchor, found: rows.Shaped, survey: Survey): Promise<Place | undefined> {
  const seen = await survey([found.path]);
  const sighting = seen.find((one) => isSameAddress(one, found) && one.shape === found.shape);
  const known = places.find((place) => isSameAddress(place, found));
  if (!sighting) return undefined;
  const { seenAt } = known?.likeness.shape === found.shape ? known.likeness : sighting;
  return placeOf({ ...sighting, seenAt }, seen, (known ?? places[0]).likeness.copies);
}

async function findSuccessor({ places }: Anchor, changes: RecentChange[], survey: Survey): Promise<Place | undefined> {
  for (const place of places) {
    const seen = await survey(candidateFiles(place, changes));
    const successor = successorOf(place, seen, changes);
    if (successor) return placeOf(successor, seen, place.likeness.copies);
  }
  return undefined;
}

/** A spore may have been written before its namesakes were indexed. */
function noteNamesakes(grove: Grove, tree: Tree, { id, places }: Anchor, found: rows.Shaped): void {
  const namesakes = namesakeFiles(grove, tree, found);
  if (namesakes.length === 0) return;
  const withNamesakes = ({ likeness, ...address }: Place): Place => ({
    ...address,
    likeness: { ...likeness, copies: [...new Set([...likeness.copies, ...namesakes])] },
  });
  rows.replacePlaces(grove, id, places.map(withNamesakes));
}

export function createAnchors(context: WatcherContext): Anchors {
  const { store, clock, events } = context;

  function inGrove<Result>({ projectId }: Tree, work: (grove: Grove) => Synchronous<Result>): Result | undefined {
    return withProjectIfAny<Result>(store, projectId, (grove) => grove.transaction(() => work(grove)));
  }

  async function follow({ tree, firstScan }: TickResult): Promise<void> {
    const due = inGrove(tree, (grove) =>
      firstScan ? rows.activeAnchors(grove, tree.projectId) : rows.anchorsInChanges(grove, tree),
    );
    const survey = surveyOf(context, tree);
    let changes: RecentChange[] | undefined;
    for (const { id, changedAgain } of due ?? []) {
      await yieldToEvents();
      const anchor = inGrove(tree, (grove) => rows.anchorById(grove, id));
      const found = anchor && inGrove(tree, (grove) => locate(grove, tree, anchor));
      if (!anchor) continue;
      if (found && !changedAgain && anchor.places.some((place) => isSameAddress(place, found))) {
        if (firstScan) inGrove(tree, (grove) => noteNamesakes(grove, tree, anchor, found));
        continue;
      }
      changes ??= inGrove(tree, (grove) => recentChanges(grove, tree)) ?? [];
      const place = await (found ? refreshPlace(anchor, found, survey) : findSuccessor(anchor, changes, survey));
      inGrove(tree, (grove) => {
        // The spore may have been edited or forgotten meanwhile, and another worktree may have added a place.
        const current = rows.anchorById(grove, id);
        if (place && current) rows.replacePlaces(grove, id, withPlace(current.places, place));
      });
    }
  }

  function note(grove: Grove, { tree, changes, firstScan }: TickResult): void {
    unsettle(grove, tree);
    if (firstScan || !rows.hasAnchors(grove, tree.projectId)) return;
    forgetChanges(grove, tree, toIso(clock.now() - RENAME_WINDOW_MS));
    for (const { path, before } of changes) {
      noteChange(grove, tree, { path, is_new: before === null ? 1 : 0 }, toIso(clock.now()));
    }
  }

  return {
    async onTick(result) {
      const { tree, changes, backlog, deferred } = result;
      if (deferred) return;
      if (changes.length > 0 || backlog > 0) inGrove(tree, (grove) => note(grove, result));
      if (backlog > 0 || withProjectIfAny(store, tree.projectId, (grove) => isSettled(grove, tree)) !== false) return;
      await follow(result);
      inGrove(tree, (grove) => settle(grove, tree));
      if (inGrove(tree, (grove) => rows.hasAnchors(grove, tree.projectId))) events.changed('memory');
    },
  };
}
