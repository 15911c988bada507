import { crc32 } from 'node:zlib';
import type { Address, Shaped } from '../../store/watcher/anchors.ts';

/** `Cart.total`, or null for a file. */
export const symbolAt = ({ name, parent }: Address): string | null => (parent ? `${parent}.${name}` : name);

export const isSameAddress = (a: Address, b: Address): boolean =>
  a.path === b.path && a.name === b.name && a.parent === b.parent;

export const describeAddress = (address: Address): string =>
  address.name === null ? address.path : `${symbolAt(address)} in ${address.path}`;

// Estimates a resemblance to within about a tenth.
const SKETCH_SIZE = 64;
// Code with fewer pairs of words, such as an empty file or `limit = 1`, has look-alikes everywhere.
const DISTINCTIVE_SIZE = 6;

/** The hashes of a text's pairs of words. Layout and punctuation do not count. */
function pairsOf(text: string): Set<number> {
  const words = text.match(/[\p{L}\p{N}_]+/gu) ?? [];
  return new Set(words.slice(1).map((word, index) => crc32(`${words[index]} ${word}`)));
}

/** A fair sample of a text's pairs of words: those with the smallest hashes. */
export const sketchOf = (text: string): number[] => [
  ...Uint32Array.from(pairsOf(text)).sort().subarray(0, SKETCH_SIZE),
];

export const isDistinctive = (sketch: number[]): boolean => sketch.length >= DISTINCTIVE_SIZE;

/** The share of their pairs of words that two texts have in common, from 0 to 1. */
export function resemblance(a: number[], b: number[]): number {
  const sample = [...new Set([...a, ...b])].sort((x, y) => x - y).slice(0, SKETCH_SIZE);
  return sample.filter((hash) => a.includes(hash) && b.includes(hash)).length / (sample.length || 1);
}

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

// Changing one word breaks this many pairs, which in a tiny file is most of them.
const PAIRS_PER_WORD = 2;

/** Whether more than half of a sketched text is missing from `text`. What was added does not count. */
export function isReworded(sketch: number[], text: string): boolean {
  const present = pairsOf(text);
  const lost = sketch.filter((hash) => !present.has(hash)).length;
  return lost > sketch.length / 2 && (lost > PAIRS_PER_WORD || lost === sketch.length);
}
