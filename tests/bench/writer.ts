const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((consonant) => [...'aiou'].map((vowel) => consonant + vowel));
const madeUp = (count: number, places: number[]) =>
  Array.from({ length: count }, (_, index) =>
    places.map((place) => SYLLABLES[Math.floor(index / SYLLABLES.length ** place) % SYLLABLES.length]).join(''),
  );
// The commoner a word, the shorter.
const WORDS = [...'the to a and of in it is that for'.split(' '), ...madeUp(600, [0, 1]), ...madeUp(40_000, [0, 1, 2])];

/** Seeded text that follows Zipf's law, as natural text does: the nth commonest word is 1/n as common as the first. */
export function createWriter() {
  let state = 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const word = () => WORDS[Math.floor(WORDS.length ** random()) - 1];
  return (shortest: number, longest: number) =>
    Array.from({ length: shortest * (longest / shortest) ** random() }, word).join(' ');
}

export type Writer = ReturnType<typeof createWriter>;
