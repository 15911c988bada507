import type { Shaped } from '../../store/watcher/anchors.ts';

// A fair sample of a larger file, since shapes are hashes.
const MOST_PARTS = 64;

/** The shapes of one file's symbols. A class is left out, as it changes whenever one of its methods does. */
export function partsOf(symbols: Shaped[]): string[] {
  const parents = new Set(symbols.map(({ parent }) => parent));
  const shapes = symbols.filter(({ name }) => !parents.has(name)).map(({ shape }) => shape);
  return shapes.sort().slice(0, MOST_PARTS);
}

/** Whether more than half of the parts have changed or gone. What was added does not count. */
export function isRewritten(parts: string[], symbols: Shaped[]): boolean {
  const present = new Set(symbols.map(({ shape }) => shape));
  return parts.filter((shape) => !present.has(shape)).length > parts.length / 2;
}
