import type { Hit } from '../../../../src-shared/operations/search.ts';
import { visitTerms } from './terms.ts';

/** What a search looked for: terms, and the simple terms of each phrase. */
export interface Sought {
  terms: ReadonlySet<string>;
  phrases: string[][];
}

interface Occurrence {
  term: string;
  start: number;
  end: number;
}

// Three lines of a terminal, with a few words before the first match.
const LENGTH = 240;
const LEAD = 50;
// How far an edge moves so as not to cut a word.
const LONGEST_WORD = 20;

/** Each place where the phrase stands, as one occurrence. */
function placesOfPhrase(phrase: string[], simple: Occurrence[]): Occurrence[] {
  return simple.flatMap(({ start }, first) => {
    const last = simple[first + phrase.length - 1];
    const isHere = last && phrase.every((term, offset) => simple[first + offset]?.term === term);
    return isHere ? { term: phrase.join(' '), start, end: last.end } : [];
  });
}

/** The start of the first stretch that holds the most distinct terms. */
function richestStart(found: Occurrence[]): number {
  let best = { start: 0, terms: 0 };
  for (const [index, { start }] of found.entries()) {
    const near = found.slice(index, index + LENGTH).filter(({ end }) => end <= start + LENGTH - LEAD);
    const terms = new Set(near.map(({ term }) => term)).size;
    if (terms > best.terms) best = { start, terms };
  }
  return best.start;
}

/** The space just before `at` if there is one near, and never the middle of a surrogate pair. */
function edge(text: string, at: number): number {
  if (at <= 0 || at >= text.length) return Math.max(0, Math.min(at, text.length));
  const space = text.lastIndexOf(' ', at);
  if (space >= 0 && at - space <= LONGEST_WORD) return space;
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

function merged(found: Occurrence[], shift: number): Hit['highlights'] {
  const spans: Hit['highlights'] = [];
  for (const { start, end } of found) {
    const last = spans.at(-1);
    if (last && start + shift <= last[1]) last[1] = Math.max(last[1], end + shift);
    else spans.push([start + shift, end + shift]);
  }
  return spans;
}

/** One line from around the best match, or from the start if there is none. */
export function snippet(source: string, { terms, phrases }: Sought): Pick<Hit, 'text' | 'highlights'> {
  const text = source.replace(/\s+/g, ' ').trim();
  const [words, simple]: [Occurrence[], Occurrence[]] = [[], []];
  const inPhrases = new Set(phrases.flat());
  visitTerms(text, (term, start, end, isCompound) => {
    if (terms.has(term) && !inPhrases.has(term)) words.push({ term, start, end });
    if (phrases.length > 0 && !isCompound) simple.push({ term, start, end });
  });
  const quoted = phrases.flatMap((phrase) => placesOfPhrase(phrase, simple));
  const found = [...words, ...quoted].sort((a, b) => a.start - b.start);
  const best = quoted[0]?.start ?? richestStart(found);
  const wanted = Math.max(0, Math.min(best - LEAD, text.length - LENGTH));
  const [from, to] = [edge(text, wanted), edge(text, wanted + LENGTH)];
  const [before, after] = [from > 0 ? '…' : '', to < text.length ? '…' : ''];
  const shown = found
    .filter(({ start }) => start >= from && start < to)
    .map((each) => ({ ...each, end: Math.min(each.end, to) }));
  return { text: before + text.slice(from, to) + after, highlights: merged(shown, before.length - from) };
}
