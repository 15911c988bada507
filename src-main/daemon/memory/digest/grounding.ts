// Tells what a model drew from a session from what it made up, by the words that the two share.

import type { Db } from '../../store/db/database.ts';
import { lastTurns } from '../../store/memory/digests.ts';
import { fold, saysLittle, termOf, UNSPACED_CHARACTER } from '../search/terms.ts';
import { isCommonWord } from '../semantic/english.ts';
import type { Digest } from './digest.ts';
import { excerpt } from './excerpt.ts';

type Part = 'title' | 'summary';

// A long session holds nearly every word somewhere, so only its gist counts: more than a model is shown, but not all.
const TURNS_READ = 50;
const LONGEST_PROMPT = 1000;
const LONGEST_ANSWER = 500;
// Words are compared by their start, which leaves out most endings in any language.
const STEM_LETTERS = 5;
const KOREAN_STEM_SYLLABLES = 2;
// Of a restatement's telling words. On a real history, 1 commit message in 40 shares this much with an unrelated session.
const LEAST_SHARED = 0.6;

/** Stems that fit any session. */
const GENERIC = new Set(
  `add agent ask assist chang code develop done file fix implement issu make new now session summari task titl updat use
   user want work 修正 修复 追加 添加 実装 实现 問題 问题 用户 수정 추가`.split(/\s+/),
);
const WORD_BREAKS = new Intl.Segmenter(undefined, { granularity: 'word' });
const INSIDE_IDENTIFIER = /(?<=\p{Ll})(?=\p{Lu})|[^\p{L}\p{N}\p{M}]+/u;
// Where words are not spaced, a name in Latin letters touches its neighbours.
const LATIN_RUN = /[\p{sc=Latin}\d][\p{sc=Latin}\d\p{M}]*/gu;
const IS_LATIN = /^[\p{sc=Latin}\d]/u;

const piecesOf = (text: string): string[] => text.replace(LATIN_RUN, ' $& ').split(INSIDE_IDENTIFIER).filter(Boolean);

function wordsOf(text: string): string[] {
  return piecesOf(text).flatMap((piece) => Array.from(WORD_BREAKS.segment(piece), ({ segment }) => segment));
}

/** Whether a word is more than grammar. For a script with no list of common words, the short ones stand for them. */
function isContent(word: string): boolean {
  if (IS_LATIN.test(word)) return word.length > 1 && !saysLittle(word, 0, word.length) && !isCommonWord(fold(word));
  if (/^\p{sc=Hiragana}+$|니다$/u.test(word)) return false;
  return word.length > (UNSPACED_CHARACTER.test(word) && !/\p{sc=Thai}/u.test(word) ? 1 : 3);
}

/** What to look for in the folded text. A leading space stands for the start of a word. */
function stemOf(word: string): string {
  if (/\p{sc=Hangul}/u.test(word)) return fold(word.slice(0, KOREAN_STEM_SYLLABLES));
  if (!IS_LATIN.test(word)) return fold(word).slice(0, STEM_LETTERS);
  // The stemmer ends both `retry` and `retries` in an i.
  return ` ${termOf(fold(word))
    .replace(/(?<=...)i$/, '')
    .slice(0, STEM_LETTERS)}`;
}

const isTelling = (word: string): boolean =>
  isContent(word) && !GENERIC.has(IS_LATIN.test(word) ? termOf(fold(word)) : word);

const folded = (parts: (string | null | undefined)[]): string => ` ${piecesOf(parts.join(' ')).map(fold).join(' ')}`;

/** Why a text is no restatement of its sources, or null if it is one. */
export function flawInRestating(text: string, sources: string[]): 'copied' | 'invented' | null {
  const said = folded(sources);
  const stems = [...new Set(wordsOf(text).filter(isTelling).map(stemOf))];
  const shared = stems.filter((stem) => said.includes(stem));
  if (shared.length === 0 || shared.length < stems.length * LEAST_SHARED) return 'invented';
  return said.includes(folded([text])) ? 'copied' : null;
}

function sharesWord(text: string, said: string, firstPrompt: string): boolean {
  const all = wordsOf(text);
  const content = all.filter(isContent);
  const telling = content.filter(isTelling);
  // "Summary of the task" is about no session. But one may be about nothing but "fix it", and then so is its title.
  if (content.length > 0 && telling.length === 0 && wordsOf(firstPrompt).some(isTelling)) return false;
  const best = [telling, content].find((words) => words.length > 0) ?? all;
  return best.some((word) => said.includes(stemOf(word)));
}

/** Which of the two share no word with the session's prompts, answers, changed files and branch. */
export function inventedParts(db: Db, digest: Digest, texts: Record<Part, string | null>): Part[] {
  const { session, firstPrompt, outcome, filesChanged, failure } = digest;
  const lacking = (parts: Part[], said: string): Part[] =>
    parts.filter((part) => !sharesWord(texts[part] ?? '', said, excerpt(firstPrompt ?? '', LONGEST_PROMPT)));
  // The outline nearly always settles it, and the turns need not be read.
  const outline = folded([firstPrompt, outcome, session.branch, failure?.summary, ...filesChanged]);
  const doubtful = lacking(['title', 'summary'], outline);
  if (doubtful.length === 0) return [];
  const turns = lastTurns(db, session.id, TURNS_READ).flatMap(({ prompt, answer }) => [
    excerpt(prompt ?? '', LONGEST_PROMPT),
    excerpt(answer ?? '', LONGEST_ANSWER),
  ]);
  return lacking(doubtful, folded(turns));
}

/** The digest for an agent to read. A title and summary that were made up, and stored all the same, are left out. */
export function withoutInvented(db: Db, digest: Digest): Digest {
  const { session } = digest;
  if (session.summary === null || inventedParts(db, digest, session).length === 0) return digest;
  return { ...digest, session: { ...session, title: null, summary: null } };
}
