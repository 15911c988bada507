import { useEffect, useState } from 'react';

/** Styled by `::highlight(match)`, which marks text without changing the elements that hold it. */
const HIGHLIGHT = 'match';
// In characters: about as long as a hit's snippet.
const NEARBY = 200;
// A common word in a huge log would otherwise be marked thousands of times.
const MOST_MARKS_OF_A_WORD = 200;

interface Occurrence {
  word: string;
  /** The offset within the element's whole text. */
  offset: number;
  range: Range;
}

function occurrencesIn(element: Element, word: string): Occurrence[] {
  const found: Occurrence[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let before = 0;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.nodeValue ?? '';
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
      const range = new Range();
      range.setStart(node, at);
      range.setEnd(node, at + word.length);
      if (found.push({ word, offset: before + at, range }) === MOST_MARKS_OF_A_WORD) return found;
    }
    before += text.length;
  }
  return found;
}

/** The first place where the most of the words stand together. */
function densestOccurrence(occurrences: Occurrence[]): Occurrence | undefined {
  const company = ({ offset }: Occurrence): number =>
    new Set(occurrences.filter((other) => Math.abs(other.offset - offset) < NEARBY).map(({ word }) => word)).size;
  const ranked = occurrences.map((one) => ({ one, company: company(one) }));
  return ranked.sort((a, b) => b.company - a.company || a.one.offset - b.one.offset)[0]?.one;
}

/** Marks the words in the element, also in what it loads later. Gives how far below its top they match best, in pixels. */
export function useHighlight(element: Element | null, words: string[] | undefined): number {
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    if (!element || !words) return;
    const mark = (): void => {
      const occurrences = words.filter(Boolean).flatMap((word) => occurrencesIn(element, word));
      CSS.highlights.set(HIGHLIGHT, new Highlight(...occurrences.map(({ range }) => range)));
      const best = densestOccurrence(occurrences);
      setDepth(best ? best.range.getBoundingClientRect().top - element.getBoundingClientRect().top : 0);
    };
    mark();
    const observer = new MutationObserver(mark);
    observer.observe(element, { childList: true, characterData: true, subtree: true });
    return () => {
      observer.disconnect();
      CSS.highlights.delete(HIGHLIGHT);
    };
  }, [element, words]);
  return depth;
}
