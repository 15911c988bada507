import type { Vocabulary } from '../../store/memory/search-terms.ts';
import type { Word } from './query.ts';
import { HEX_NUMBER, LONGEST_TERM, termOf } from './terms.ts';

// Git takes four digits for a commit, and prints seven or more.
const SHORTEST_TYPED_HASH = 4;
const SHORTEST_PRINTED_HASH = 7;
// Shorter words start, or are one slip away from, too many others.
const SHORTEST_START = 3;
const SHORTEST_MISTYPED = 5;
// In a longer query, a plain word that nothing holds is more likely a synonym than a slip, and the rest will do.
const MOST_WORDS_OF_A_LOOKUP = 3;
// Trying the slips of one word takes about a thousand look-ups.
const MOST_GUESSED = 4;
// A word that this many documents hold is taken as complete, and not as the start of another.
const ENOUGH_DOCUMENTS = 10;
const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';
// What the stemmer takes off. A word that is cut short inside one of these is longer than its own term.
const ENDINGS = ['ation', 'ication', 'ization', 'ion', 'ing', 'ed', 'ment', 'ity', 'able', 'ive', 'ance', 'ence'];

/** A short run of digits alone is a number: a port, a status or a year. */
function isHash({ typed, form }: Word): boolean {
  const shortest = /[a-f]/.test(typed) ? SHORTEST_TYPED_HASH : SHORTEST_PRINTED_HASH;
  return form !== 'part' && HEX_NUMBER.test(typed) && typed.length >= shortest;
}

function abbreviations(hash: string): string[] {
  const lengths = Array.from({ length: termOf(hash).length }, (_, length) => length);
  return lengths.slice(SHORTEST_PRINTED_HASH).map((length) => hash.slice(0, length));
}

function withEndingFinished(start: string): string[] {
  return ENDINGS.flatMap((ending) =>
    [...ending].flatMap((_, cut) => (cut > 0 && start.endsWith(ending.slice(0, cut)) ? start + ending.slice(cut) : [])),
  );
}

/** Every word from which one letter too few, too many or wrong, or two swapped, gives `typed`. */
function oneSlipAway(typed: string): string[] {
  const letters = [...new Set(ALPHABET + typed)];
  return Array.from({ length: typed.length + 1 }, (_, at) => {
    const [before, after] = [typed.slice(0, at), typed.slice(at + 1)];
    return [
      before + after,
      before + after.charAt(0) + typed.charAt(at) + after.slice(1),
      ...letters.flatMap((letter) => [before + letter + after, before + letter + typed.slice(at)]),
    ].map((word) => word.toWellFormed());
  }).flat();
}

/** For each word, the other terms that it may stand for: those it starts, a hash's other lengths, or what was mistyped. */
export function variantsOf(words: Word[], vocabulary: Vocabulary): string[][] {
  const known = (some: string[]): string[] => vocabulary.known([...new Set(some.map(termOf))]);
  const completions = (start: string): string[] => [
    ...vocabulary.completions(start),
    ...known(withEndingFinished(start)),
  ];
  const typedWords = words.filter(({ form }) => form !== 'part').length;
  let guessesLeft = MOST_GUESSED;

  function guess(word: Word): string[] {
    const { term, typed, form } = word;
    if (form === 'exact') return [];
    if (form === 'start') return completions(typed);
    if (isHash(word)) return [...vocabulary.completions(typed), ...known(abbreviations(typed))];
    const isProse = form === 'plain' && typedWords > MOST_WORDS_OF_A_LOOKUP;
    if (isProse || typed.length < SHORTEST_START || guessesLeft === 0) return [];
    if (vocabulary.known([term]).length > 0) {
      const standsAlone = form === 'name' || (words.length === 1 && !HEX_NUMBER.test(typed));
      return standsAlone && vocabulary.known([term], ENOUGH_DOCUMENTS).length === 0 ? completions(typed) : [];
    }
    const longer = completions(typed);
    // Names that differ by a digit are different things, and a word too long for the index is data.
    const maySlip = typed.length >= SHORTEST_MISTYPED && typed.length <= LONGEST_TERM && !/\d/.test(typed);
    if (longer.length > 0 || !maySlip) return longer;
    guessesLeft--;
    return known(oneSlipAway(typed));
  }

  return words.map((word) => [...new Set(guess(word))].filter((term) => term !== word.term));
}
