import { emphasisIn, keyIn, lengthIn, type Profile, weightedSum, withKey } from './profile.ts';

/** A session or a spore in a corpus. */
export interface Member<Owner> {
  owner: Owner;
  at: string;
  /** Its profile, keyed by the corpus's own numbers for the terms. */
  entries: Profile;
  /** The length of its weighted vector. */
  norm: number;
}

/** A text that members are compared with. */
export interface Query {
  /** What each of the corpus's terms adds to a cosine, by its number. */
  values: Float32Array;
  /** The sum of those, and of what the terms that no member has would add. */
  total: number;
}

/** How a kind of text is kept from matching by chance. */
interface Caution {
  /** Each is taken to be at least this long, in rare words, so that one of a few words does not match on them alone. */
  shortLength: number;
  /** One shared word is often a coincidence, so this much of what the strongest gives is taken off. */
  coincidence: number;
}

// Until a history shows how common a word is, its length tells: in every language, short words are the common ones.
// Each letter past the second makes a word this much rarer, down to the share of texts that hold any one long word.
const RARER_PER_LETTER = 0.7;
const SHARE_OF_A_LONG_WORD = 0.03;
// That guess counts as much as this many texts.
const TEXTS_GUESSED = 8;
// A project with no more texts than this may have written them all on one subject, whose words are still telling.
const TEXTS_OF_ONE_SUBJECT = 5;
// A word that the project has never used is a sign of a new subject, but a pasted log has thousands.
const MOST_UNKNOWN_WEIGHT = 30;
// The shortest of texts that has half of a query keeps three quarters of its likeness.
const DOUBT = 0.4;
// Weights are worked out again once this share of the members has changed.
const DRIFT = 0.02;

const GUESSED_TEXTS_WITH = Array.from(
  { length: 16 },
  (_, length) => TEXTS_GUESSED * Math.min(1, Math.max(SHARE_OF_A_LONG_WORD, RARER_PER_LETTER ** (length - 2))),
);

/** One project's sessions or spores in memory, and what their words weigh. */
export class Corpus<Owner> {
  readonly #members = new Map<number, Member<Owner>>();
  readonly #numbers = new Map<number, number>();
  /** How many members hold each term, by its number. */
  readonly #holders: number[] = [];
  readonly #weights: number[] = [];
  #sorted: Member<Owner>[] | null = null;
  #changes = 0;
  readonly #caution: Caution;
  readonly #wider: Corpus<unknown> | undefined;

  /** `wider` is more of the project's writing, which helps to tell what words are common. */
  constructor(caution: Caution, wider?: Corpus<unknown>) {
    this.#caution = caution;
    this.#wider = wider;
  }

  has(id: number): boolean {
    return this.#members.has(id);
  }

  add(id: number, owner: Owner, at: string, profile: Profile): void {
    const entries = profile.map((entry) => {
      const number = this.#numberFor(keyIn(entry));
      (this.#holders[number] as number)++;
      return withKey(entry, number);
    });
    this.#members.set(id, { owner, at, entries, norm: 0 });
    this.#noteChange();
  }

  keepOnly(ids: ReadonlySet<number>): void {
    for (const [id, { entries }] of this.#members) {
      if (ids.has(id)) continue;
      for (const entry of entries) (this.#holders[keyIn(entry)] as number)--;
      this.#members.delete(id);
      this.#noteChange();
    }
  }

  /** From 0 for a term that every text has, to 1 for a long one that a single text has. */
  weightOf(key: number): number {
    const written = this.#members.size + (this.#wider ? this.#wider.#members.size : 0);
    const texts = written + TEXTS_GUESSED;
    const variety = written ** 2 / (written ** 2 + TEXTS_OF_ONE_SUBJECT ** 2);
    const holders = 1 + Math.max(0, this.#allHoldersOf(key) - 1) * variety;
    const rarity = Math.log(texts / (holders + (GUESSED_TEXTS_WITH[lengthIn(key)] as number)));
    return Math.max(0, rarity / Math.log(texts / (1 + TEXTS_GUESSED * SHARE_OF_A_LONG_WORD)));
  }

  /** The members, ready to be compared. */
  newestFirst(): Member<Owner>[] {
    if (this.#sorted) return this.#sorted;
    const hasDrifted = this.#changes > DRIFT * this.#members.size;
    if (hasDrifted) this.#changes = 0;
    for (const [key, number] of this.#numbers) {
      if (hasDrifted || number >= this.#weights.length) this.#weights[number] = this.weightOf(key);
    }
    for (const member of this.#members.values()) if (hasDrifted || !member.norm) member.norm = this.#normOf(member);
    this.#sorted = [...this.#members.values()].sort((a, b) => Number(a.at < b.at) - Number(a.at > b.at));
    return this.#sorted;
  }

  query(profile: Profile): Query {
    const values = new Float32Array(this.#numbers.size);
    const [known, unknown] = [
      { total: 0, squares: 0 },
      { total: 0, squares: 0 },
    ];
    for (const entry of profile) {
      const key = keyIn(entry);
      const weight = this.weightOf(key);
      const strength = emphasisIn(entry) * weight;
      if (this.#holdersOf(key) > 0) values[this.#numbers.get(key) as number] = strength * weight;
      const sums = this.#allHoldersOf(key) > 0 ? known : unknown;
      sums.total += strength * weight;
      sums.squares += strength ** 2;
    }
    const norm = Math.sqrt(known.squares + Math.min(unknown.squares, MOST_UNKNOWN_WEIGHT)) || 1;
    for (let term = 0; term < values.length; term++) (values[term] as number) /= norm;
    return { values, total: (known.total + Math.min(unknown.total, MOST_UNKNOWN_WEIGHT)) / norm };
  }

  cosine(values: Query['values'], { entries, norm }: Member<Owner>): number {
    return weightedSum(entries, values) / norm;
  }

  /** The cosine, less what may be chance. A short text that lacks much of the query may share only a turn of phrase. */
  likeness({ values, total }: Query, member: Member<Owner>): number {
    let [strongest, shared] = [0, 0];
    for (const entry of member.entries) {
      const value = values[keyIn(entry)] as number;
      strongest = Math.max(strongest, value * emphasisIn(entry));
      shared += value;
    }
    if (shared === 0) return 0;
    const shortness = (this.#caution.shortLength / member.norm) ** 4;
    const cosine = this.cosine(values, member) - (strongest * this.#caution.coincidence) / member.norm;
    return cosine * (shared / total) ** (DOUBT * shortness);
  }

  /** Tells what each term, by its key, adds to a member's likeness. */
  shares({ values }: Query, { entries }: Member<Owner>): (key: number) => number {
    const emphases = new Map(Array.from(entries, (entry) => [keyIn(entry), emphasisIn(entry)]));
    return (key) => {
      const number = this.#numbers.get(key) ?? -1;
      return (emphases.get(number) ?? 0) * (values[number] ?? 0);
    };
  }

  #holdersOf(key: number): number {
    const number = this.#numbers.get(key);
    return number === undefined ? 0 : (this.#holders[number] as number);
  }

  #allHoldersOf(key: number): number {
    return this.#holdersOf(key) + (this.#wider ? this.#wider.#holdersOf(key) : 0);
  }

  #numberFor(key: number): number {
    const known = this.#numbers.get(key);
    if (known !== undefined) return known;
    this.#numbers.set(key, this.#holders.length);
    return this.#holders.push(0) - 1;
  }

  #normOf({ entries }: Member<Owner>): number {
    let sum = this.#caution.shortLength ** 2;
    for (let index = 0; index < entries.length; index++) {
      const entry = entries[index] as number;
      sum += ((this.#weights[keyIn(entry)] as number) * emphasisIn(entry)) ** 2;
    }
    return Math.sqrt(sum);
  }

  #noteChange(): void {
    this.#sorted = null;
    this.#changes++;
  }
}
