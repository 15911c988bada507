// Finds the paths, symbols and scripts that a text names. It reads nothing but the text.
import { RUNNERS, type RunnerName } from './scripts.ts';

export type Mention = {
  /** As it is spelled. */
  name: string;
  /** Counted from 0. */
  row: number;
  /** Whether the text says that it is there, so that its absence is a finding even if git never had it. */
  isAsserted: boolean;
} & ({ kind: 'path'; isLink?: boolean } | { kind: 'symbol' } | { kind: 'script'; runner: RunnerName });

// A longer line is data, and bounding it bounds every pattern below.
const LONGEST_LINE = 4000;
const FENCE = /^[\s>]*(`{3,}(?!.*`)|~{3,})\s*([\w-]*)/;
const HEADING = /^(#{1,6}) /;
// A block in any other language is sample code.
const COMMANDS_OR_TREE = /^(|sh|bash|zsh|shell|console|fish|powershell|pwsh|text|txt|plain|plaintext|tree)$/i;
// `claude-mem-context` holds a log of past work. A tag in backticks is only being talked about.
const SET_APART =
  /(?<!`)<!--[\s\S]*?(?:-->|$)|(?<!`)<([\w-]*examples?|private|claude-mem-context)>[\s\S]*?(?:<\/\1>|$)/gi;
const CODE_SPAN = /(`+)([^`]+)\1/g;
const LINK_LABEL = /\[[^[\]]*\](?=\()/g;
const URL = /\b[a-z][a-z+]{1,12}:\/\/[^\s`)]+/gi;
const SENTENCE_END = /(?<!\b(?:e\.g|i\.e|etc|vs))[.!?;](?=\s)/gi;

const EXAMPLE_HEADING = /^\W*(?:\w+ )?examples?\b|\b(?:for (?:example|instance)|e\.g\.)\W*$/i;
const EXAMPLE_AHEAD =
  /\b(?:e\.?g\b|for (?:example|instance)|examples?\W*:|such as|like\b|say,|suppose|imagine)|❌|例如|例えば|\bz\. ?B\.|\bpar exemple|\bpor e[jx]empl?o/i;
const GONE = '(?:removed|deleted|dropped|renamed|replaced|moved|retired|merged|superseded|gone)';
// A sentence that tells of the change, or warns against the old name, is right to use that name.
const TELLS_OF_CHANGE = new RegExp(
  String.raw`\b(?:(?:was|were|been|is|are|got|we|I) (?:\w+ )?${GONE}|no longer|formerly|previously|used to be|not exist)\b|^\W*${GONE}\b|\(${GONE}\b`,
  'i',
);
const DISOWNED_AHEAD =
  /\b(?:(?:not|never|don['’]t) (?:use|call|add|create|reintroduce)|instead of|rather than|replaces|(?:old|legacy|former|not|no|was|avoid)\W*$)/i;
// "Not inside `lib/`" holds whether or not there is such a place.
const RULED_OUT_AHEAD = /\b(?:not|never|nor)[\s*_]+(?:in|inside|into|under|within|from)(?: of)?(?: the)?\W*$/i;
// What is yet to be made, or may be absent, is not said to be there.
const UNCERTAIN =
  /\b(?:creat|generat|writ|wrote|sav|add|output|produce|emit|cop[yi]|plan|propos)\w*|\b(?:new|if|will|would|optional\w*|todo|upstream|repo|repository)\b/i;
const PLACEHOLDER =
  /(?:^|[/_.:-])(?:foo|bar|baz|xxx?|yyyy|examples?|my|your|some|name|path\/to)(?:$|[/_.:A-Z-])|\.\.\.|[[(]|XX|YY|NN/;

// Brackets after a slash are part of a path, as in `app/(shop)/[id]/page.tsx`. A word with a star is a glob.
const WORD_OF_TEXT =
  /(?:(?<=\/)(?:\([\w-]+\)|\[+[\w.-]+\]+|\*+)|\*(?=[\w./-])(?<!\*\*)|[^\s`"'()[\],;|=*“”、。，：（）])+/g;
const PATH = /^(?:[A-Za-z]:)?[\p{L}\p{N}_.@&+/()[\]-]+$/u;
const EXTENSION = /[^/]\.[a-z][a-z\d]{0,9}$/;
const SYMBOL =
  /^(?:new |await |[*&@<])?((?:[A-Za-z_$][\w$]*(?:\.|::|#|->))*)([A-Za-z_$][\w$]*)(\(.*\)|<.*>| ?\/?>)?;?$/;
// A plain word, such as `config`, may mean anything.
const COMPOUND = /[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_[A-Za-z]/;
const CALL_IN_PROSE = /(?<![\w$.])[A-Za-z_$][\w$.]*\(\)/g;

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

/** Without what follows a path: punctuation, a line number, a symbol or a link's fragment. */
function pathIn(word: string): string | null {
  const path = word
    .replace(/(?<=..)[#:].*$|[.:!?]+$/, '')
    .replace(/(?<=[\w.:])\\(?=[\w.])/g, '/')
    .replaceAll('%20', ' ');
  const isPath = PATH.test(path.replaceAll(' ', '')) && /\p{L}/u.test(path);
  return isPath && (path.includes('/') || EXTENSION.test(path)) ? path : null;
}

type Found = Mention & { column: number };

function pathsIn(text: string, row: number): Found[] {
  return [...text.matchAll(WORD_OF_TEXT)].flatMap(({ 0: word, index: column }): Found[] => {
    const name = pathIn(word);
    return name ? [{ kind: 'path', name, row, column, isAsserted: false }] : [];
  });
}

function scriptsIn(text: string, row: number): Found[] {
  return Object.entries(RUNNERS).flatMap(([runner, { call }]) =>
    [...text.matchAll(call)].map(({ 0: command, 1: name = '', index: column }): Found => {
      // The other forms may name a built-in command, a program or a pattern rule.
      const isAsserted = /^(?:npm|pnpm) .*run/.test(command) && !text.includes('--if-present');
      return { kind: 'script', runner: runner as RunnerName, name, row, column, isAsserted };
    }),
  );
}

function symbolsIn(code: string, row: number, column: number): Found[] {
  const [, owners = '', last = '', call] = SYMBOL.exec(code) ?? [];
  const words = owners.split(/\.|::|#|->/).filter((owner) => COMPOUND.test(owner) && !EXTENSION.test(code));
  if (COMPOUND.test(last) || call?.startsWith('(') || /^[A-Z][a-z]{3}/.test(last)) words.push(last);
  return words.map((word) => ({ kind: 'symbol', name: word, row, column, isAsserted: false }));
}

function mentionsInProse(line: string, row: number): Mention[] {
  const spans = [...line.matchAll(CODE_SPAN)];
  const prose = line.replace(CODE_SPAN, blank);
  // A link's label may be short for its target.
  const paths = pathsIn(line.replace(LINK_LABEL, blank), row);
  const found = [
    ...paths.map((path) => ({ ...path, isAsserted: true, isLink: prose.startsWith('](', path.column - 2) })),
    // Outside code, "make" and "just" are English.
    ...scriptsIn(line, row).filter(({ column }) => !/^(?:make|just|task) /.test(prose.slice(column))),
    ...spans.flatMap(({ 2: code = '', index }) => symbolsIn(code.trim(), row, index)),
    ...[...prose.matchAll(CALL_IN_PROSE)].flatMap(({ 0: code, index }) => symbolsIn(code, row, index)),
  ];
  const words = paths.reduce((rest, { name }) => rest.replace(name, blank), prose);
  const ends = [...prose.matchAll(SENTENCE_END)].map(({ index }) => index);
  return found.flatMap(({ column, ...mention }) => {
    const start = ends.findLast((end) => end < column) ?? 0;
    const sentence = words.slice(
      start,
      ends.find((end) => end > column),
    );
    // An aside that has closed says nothing of what follows it.
    const ahead = line.slice(start, column).replace(/\([^()]*\)/g, '');
    const isSetAside = [EXAMPLE_AHEAD, DISOWNED_AHEAD, RULED_OUT_AHEAD].some((cue) => cue.test(ahead));
    if (isSetAside || TELLS_OF_CHANGE.test(sentence)) return [];
    return { ...mention, isAsserted: mention.isAsserted && !UNCERTAIN.test(sentence) };
  });
}

function mentionsInBlock(line: string, row: number): Mention[] {
  const command = line.replace(/(?:^|\s)(?:#|\/\/|<?[-←]+ ).*/, '');
  return [...pathsIn(command, row), ...scriptsIn(command, row)];
}

/** Without comments, tagged examples and private passages. Each line keeps its number. */
export const visibleLines = (text: string): string[] => text.replace(SET_APART, blank).split(/\r?\n/);

/** The lines of a text, each with how it is to be read. Examples and sample code are left out. */
function* linesToCheck(text: string): Generator<{ line: string; row: number; isProse: boolean }> {
  let fence: { marks: string; isChecked: boolean } | null = null;
  let exampleLevel: number | null = null;
  // Set by a line such as "For example:", for the list or the block that follows it.
  let isIntroduced = false;
  for (const [row, whole] of visibleLines(text).entries()) {
    if (whole.length > LONGEST_LINE || whole.trim() === '') continue;
    const line = whole.replace(URL, blank);
    const [, marks, language = ''] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marks?.startsWith(fence.marks) && !language) fence = null;
      else if (fence.isChecked) yield { line, row, isProse: false };
    } else if (marks) {
      fence = { marks, isChecked: COMMANDS_OR_TREE.test(language) && exampleLevel === null && !isIntroduced };
    } else {
      const level = HEADING.exec(line)?.[1]?.length;
      if (level && level <= (exampleLevel ?? level)) exampleLevel = EXAMPLE_HEADING.test(line) ? level : null;
      if (!/^\s*(?:[-*+|]|\d+\.)\s/.test(line)) isIntroduced = /:\W*$/.test(line) && EXAMPLE_HEADING.test(line);
      if (exampleLevel === null && !isIntroduced) yield { line, row, isProse: true };
    }
  }
}

export function mentionsIn(text: string): Mention[] {
  return linesToCheck(text)
    .flatMap(({ line, row, isProse }) => (isProse ? mentionsInProse(line, row) : mentionsInBlock(line, row)))
    .map((mention) => ({ ...mention, isAsserted: mention.isAsserted && !PLACEHOLDER.test(mention.name) }))
    .toArray();
}

/** The paths after an `@`, which an agent replaces with those files. */
export function includesIn(text: string): string[] {
  return linesToCheck(text)
    .filter(({ isProse }) => isProse)
    .flatMap(({ line }) => line.replace(CODE_SPAN, blank).matchAll(/(?<!\S)@(\S*[^\s.,;:)])/g))
    .map(([, path = '']) => path)
    .toArray();
}
