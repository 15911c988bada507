/** BM25's two constants: how late repeats stop counting, and how much length dilutes them. */
export interface Damping {
  saturation: number;
  dilution: number;
}

const CUSTOMARY: Damping = { saturation: 1.2, dilution: 0.75 };

/** The weight of a term that `frequency` of `total` documents hold. Always above zero. */
export function rarity(frequency: number, total: number): number {
  return Math.log(1 + (Math.max(total - frequency, 0) + 0.5) / (frequency + 0.5));
}

/** `counts` and `weights` go term by term. `relativeLength` is 1 for a text of average length. */
export function bm25(
  counts: number[],
  weights: number[],
  relativeLength: number,
  { saturation, dilution } = CUSTOMARY,
): number {
  const damping = saturation * (1 - dilution + dilution * relativeLength);
  return counts.reduce(
    (sum, count, term) => sum + ((weights[term] ?? 0) * count * (saturation + 1)) / (count + damping),
    0,
  );
}
