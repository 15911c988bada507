import { dot } from '../../../../base/vectors.ts';
import { saysLittle, visitTerms } from '../../search/terms.ts';
import { isNegative, withoutCourtesies, withoutGrammar, withoutRejected } from './wording.ts';

/** What a text asks for, in the form in which texts are compared. */
export interface Gist {
  terms: Set<string>;
  negative: boolean;
  /** Those of its terms that it turns down for others. */
  rejected: Set<string>;
  /** Set if a model has read the text. */
  direction?: Float32Array;
}

/** By text: which way its meaning lies from that of everyday requests, with length 1. */
export type Directions = Map<string, Float32Array>;

// More than half: two instructions of two terms each are not alike for sharing one.
const ALIKE = 0.55;
// Below this cosine, two instructions about one subject are as often different ones.
const SAME_MEANING = 0.62;
// A term that leads to more groups than this is too common to find one by, and grouping stays linear.
const MOST_GROUPS_OF_A_TERM = 40;

export function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  visitTerms(text, (term, start, end) => {
    if (!saysLittle(text, start, end)) terms.add(term);
  });
  return terms;
}

export function gistOf(text: string): Gist {
  const bare = withoutCourtesies(text);
  const [terms, negative] = [termsOf(withoutGrammar(bare)), isNegative(bare)];
  const wanted = negative ? bare : withoutRejected(bare);
  return { terms, negative, rejected: terms.difference(wanted === bare ? terms : termsOf(withoutGrammar(wanted))) };
}

/** Whether one asks for what the other turns down: "Use tabs, not spaces", and "Use spaces" with or without "not tabs". */
export function areOpposed(a: Gist, b: Gist): boolean {
  if (a.negative || b.negative || a.rejected.size + b.rejected.size === 0) return false;
  const [aWants, bWants] = [a.terms.difference(a.rejected), b.terms.difference(b.rejected)];
  const [aDefies, bDefies] = [!aWants.isDisjointFrom(b.rejected), !bWants.isDisjointFrom(a.rejected)];
  // What is turned down may run on into the subject that they share, as in "instead of spaces for indents".
  return (aDefies && bDefies) || ((aDefies || bDefies) && aWants.isDisjointFrom(bWants));
}

/** A model hardly tells "use single quotes" from "use double quotes", so one word for another is left to words. */
function likenessOfMeaning(a: Gist, b: Gist): number {
  const cosine = a.direction && b.direction ? dot(a.direction, b.direction) : 0;
  if (cosine < SAME_MEANING) return 0;
  return a.terms.difference(b.terms).size === 1 && b.terms.difference(a.terms).size === 1 ? 0 : cosine;
}

/** From 0 to 1. All that decides whether two instructions are the same one goes through here. */
function similarity(a: Gist, b: Gist): number {
  if (a.negative !== b.negative || areOpposed(a, b)) return 0;
  const byWords = a.terms.intersection(b.terms).size / Math.sqrt(a.terms.size * b.terms.size) || 0;
  return Math.max(byWords, likenessOfMeaning(a, b));
}

export const areAlike = (a: Gist, b: Gist): boolean => similarity(a, b) >= ALIKE;

/** The same for texts that differ only in grammar and courtesies. */
export const signatureOf = ({ terms, negative, rejected }: Gist): string =>
  [negative ? 'no' : 'yes', ...[...terms].sort().map((term) => (rejected.has(term) ? `-${term}` : term))].join(' ');

/** How well an item stands for some others. */
export const centrality = (item: Gist, others: Gist[]): number =>
  others.reduce((sum, other) => sum + similarity(item, other), 0) / others.length;

/** Each item joins the group whose first item it is most like, so the clearest items should come first. */
export function groupAlike<Item extends Gist>(items: Item[]): Item[][] {
  const groups: [Item, ...Item[]][] = [];
  const byTerm = new Map<string, typeof groups>();
  const withDirection: typeof groups = [];
  for (const item of items) {
    const sharingATerm = [...item.terms].flatMap((term) => byTerm.get(term) ?? []);
    const near = new Set([...sharingATerm, ...(item.direction ? withDirection : [])]);
    const [best] = [...near]
      .filter(([first]) => areAlike(first, item))
      .sort(([a], [b]) => similarity(b, item) - similarity(a, item));
    if (best) {
      best.push(item);
      continue;
    }
    const group: [Item] = [item];
    groups.push(group);
    if (item.direction) withDirection.push(group);
    for (const term of item.terms) {
      const known = byTerm.get(term) ?? [];
      if (known.length < MOST_GROUPS_OF_A_TERM) byTerm.set(term, [...known, group]);
    }
  }
  return groups;
}
