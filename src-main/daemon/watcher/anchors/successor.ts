import { posix } from 'node:path';
import type { RecentChange } from '../../store/watcher/anchor-changes.ts';
import type { Place } from '../../store/watcher/anchors.ts';
import { isBystander } from './locate.ts';
import { isDistinctive, resemblance } from './sketch.ts';
import type { Sighting } from './survey.ts';

// Like git's threshold for a rename. A name that has stayed is evidence too, so then less is asked.
const ALIKE = 0.5;
const ALIKE_WITH_SAME_NAME = 0.25;
// Each is read and parsed.
const MOST_SUSPECTS = 40;

const isNamesake = (a: string, b: string): boolean => posix.basename(a) === posix.basename(b);

/** The files into which lost code may have gone, the likeliest first. A whole file can only have become a new one. */
export function suspectsFor({ path, name }: Place, changes: RecentChange[]): string[] {
  const paths = changes.filter(({ is_new }) => name !== null || is_new).map((change) => change.path);
  const namesakes = paths.filter((other) => isNamesake(other, path));
  const nearby = paths.filter((other) => posix.dirname(other) === posix.dirname(path));
  return [...new Set([...namesakes, ...nearby, ...paths])].slice(0, MOST_SUSPECTS);
}

/** Under another name in another file, code that was there all along looks just like a successor. */
function isNewcomer({ path, likeness }: Place, other: Sighting, changes: RecentChange[]): boolean {
  if (other.path === path) return true;
  return other.changedAt > likeness.seenAt && changes.some((change) => change.is_new && change.path === other.path);
}

/** Zero for code that is not the same thing. */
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
export function successorOf(place: Place, survey: Sighting[], changes: RecentChange[]): Sighting | undefined {
  return survey
    .map((sighting) => ({ sighting, score: likelihood(place, sighting, changes) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)[0]?.sighting;
}
