import type { Db } from '../../store/db/database.ts';
import type { Address, NewAnchor, Place, Shaped } from '../../store/watcher/anchors.ts';
import * as rows from '../../store/watcher/anchors.ts';
import type { Tree } from '../tick.ts';
import { isDistinctive, isSameAddress, symbolAt } from './code-identity.ts';

/** Overloads, and a getter with its setter, share one address. */
function indexedAt(db: Db, tree: Tree, { path, name, parent }: Address): Shaped[] {
  if (name !== null) return rows.symbolsIn(db, tree, path).filter((one) => one.name === name && one.parent === parent);
  const file = rows.indexedFile(db, tree, path);
  return file ? [{ path, name, parent, shape: file.shape }] : [];
}

/** The same code under the same name in other files. */
function copiesOf(db: Db, tree: Tree, { path, name, shape }: Shaped): Shaped[] {
  const alike = name === null ? rows.filesWithShape(db, tree, shape) : rows.symbolsCalled(db, tree, name, shape);
  return alike.filter((copy) => copy.path !== path);
}

/** The other files that hold a copy of this code, or other code under its name. */
export function namesakeFiles(db: Db, tree: Tree, code: Shaped): string[] {
  const namesakes = code.name === null ? copiesOf(db, tree, code) : rows.symbolsCalled(db, tree, code.name);
  const alike = namesakes.filter(({ parent, shape }) => parent === code.parent || shape === code.shape);
  return [...new Set(alike.map(({ path }) => path))].filter((path) => path !== code.path);
}

/** Whether `other` already existed beside the anchored code, and so cannot be that code renamed or moved. */
export function isBystander({ path, likeness }: Place, other: Address): boolean {
  if (other.path !== path) return likeness.copies.includes(other.path);
  return likeness.neighbours.includes(symbolAt(other) ?? '');
}

/** Finds anchored code that was renamed within its file, or moved to another, without being edited. */
function unchangedElsewhere(db: Db, tree: Tree, place: Place, shapes: string[]): Shaped | undefined {
  const { shape, sketch } = place.likeness;
  if (place.name === null && !isDistinctive(sketch)) return undefined;
  const inFile = place.name === null ? [] : rows.symbolsIn(db, tree, place.path);
  const renamed = inFile.filter((one) => one.shape === shape || shapes.includes(one.shape));
  const moved = copiesOf(db, tree, { ...place, shape }).filter(
    (copy) => copy.parent === place.parent || isDistinctive(sketch),
  );
  return [...renamed, ...moved].find((other) => !isBystander(place, other));
}

/** Where the canopy has an anchor now, by keyed look-ups only. What is there may have changed. */
export function locate(db: Db, tree: Tree, { places, shapes }: NewAnchor): Shaped | undefined {
  const known = places.flatMap((place) => indexedAt(db, tree, place));
  const found = known.find(({ shape }) => shapes.includes(shape)) ?? known[0];
  if (found) return found;
  return places
    .values()
    .map((place) => unchangedElsewhere(db, tree, place, shapes))
    .find(Boolean);
}

// Each place costs a look-up in the hook's path, and no branch is likely to be this many renames behind.
const MOST_PLACES = 8;

export function withPlace(places: Place[], latest: Place): NewAnchor['places'] {
  return [latest, ...places.filter((place) => !isSameAddress(place, latest)).slice(0, MOST_PLACES - 1)];
}
