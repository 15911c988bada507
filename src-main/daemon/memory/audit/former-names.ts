// The symbols and scripts that a repository once defined, and what became of them. It goes by the lines of git's
// patches, not by a grammar, so that it serves every language.
import { structuredPatch } from 'diff';
import { askGit, type GitOptions, runGit } from '../../watcher/git.ts';
import {
  type Commit,
  type FileChange,
  MOST_CHANGED_LINES,
  PATCH,
  parseChanges,
  showCommits,
} from '../provenance/repository.ts';
import type { Departure } from './former-paths.ts';
import type { Runner } from './scripts.ts';
import { entriesOf, textAt } from './worktree.ts';

/** Where names of one kind are defined, and how. */
export interface Definitions {
  /** The names of such files, as globs. */
  files: string[];
  /** The name that a line defines, if any. */
  nameIn(line: string): string | undefined;
}

const CODE =
  'ts tsx mts cts js jsx mjs cjs vue svelte py go rs java kt scala cs c h cc cpp hpp m swift dart rb php ex exs lua zig sh';
const NAME = String.raw`([A-Za-z_$][\w$]*)`;
const KEYWORD =
  'func|function\\*?|fn|fun|def|defp|defmodule|class|struct|enum|interface|trait|type|module|object|record';
const MODIFIERS = String.raw`(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|unsafe|override|readonly|data|sealed|local|const) +)*`;
const DECLARATIONS = [
  String.raw`^\s*${MODIFIERS}(?:${KEYWORD}) +(?:\([^()]*\) *|self\.)?${NAME}`,
  // An indented variable is local.
  `^${MODIFIERS}(?:const|let|var|val|static|#define) +${NAME}`,
  // A method with no keyword, after its type if it has one.
  String.raw`^\s*(?!(?:return|await|if|else|for|while|switch|new|go|defer)\b)(?:[\w<>[\],.?*&:]+ +){0,5}\*?${NAME}(?:<[^()]*>)?\((?:[^()'"]*\)[^;=()]*\{|[^()'"]*\) +[\w(*[].*)\s*$`,
  // A constant, alone or in a group.
  String.raw`^\s*${MODIFIERS}(?:[\w<>]+ +)??([A-Z]\w+)(?: +\w+|: *\w+)? *= `,
].map((pattern) => new RegExp(pattern));
// A longer line is minified.
const LONGEST_DECLARATION = 400;

export const SYMBOLS: Definitions = {
  files: CODE.split(' ').map((extension) => `*.${extension}`),
  nameIn: (line) =>
    line.length > LONGEST_DECLARATION
      ? undefined
      : DECLARATIONS.values()
          .map((pattern) => pattern.exec(line)?.[1])
          .find(Boolean),
};

export const scriptsOf = ({ manifests, definition }: Runner): Definitions => ({
  files: manifests,
  nameIn: (line) => definition.exec(line)?.[1],
});

// Few enough for a command line on Windows, and for git's search to stay quick.
const NAMES_AT_ONCE = 300;
// Few enough that one call's patches fit in memory, and that the search ends soon after the last name is found.
const COMMITS_AT_ONCE = 500;
const NEXT_LINES = 3;

const wordsOf = (name: string): string[] =>
  name.split(/[^A-Za-z\d]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());

interface Definition {
  name: string;
  /** Its line without the name. */
  rest: string;
  /** The lines that follow it, on its side of the patch. */
  body: string;
  hunk: string[];
}

function definedIn({ hunks }: FileChange, sign: '+' | '-', { nameIn }: Definitions): Definition[] {
  return hunks.flatMap((hunk) => {
    const side = hunk.filter((line) => line[0] === sign || line[0] === ' ');
    return side.flatMap((line, index) => {
      const name = line[0] === sign && nameIn(line.slice(1));
      if (!name) return [];
      const body = side.slice(index + 1, index + 1 + NEXT_LINES).map((next) => next.slice(1).trim());
      return { name, rest: line.slice(1).replace(name, '').replace(/[\s,]/g, ''), body: body.join('\n'), hunk };
    });
  });
}

/** The one new definition that took the place of `old`. Two signs must agree, as a wrong name is worse than none. */
function successorOf(old: Definition, added: Definition[]): string | null {
  const words = wordsOf(old.name);
  const likely = added.filter(({ name, rest, body, hunk }) => {
    const shared = wordsOf(name).filter((word) => words.includes(word)).length;
    const signs = [rest === old.rest, body === old.body, shared * 2 >= Math.max(words.length, wordsOf(name).length)];
    return hunk === old.hunk && signs.filter(Boolean).length >= 2;
  });
  return likely.length === 1 ? (likely[0]?.name ?? null) : null;
}

function departuresIn(change: FileChange, commit: Commit | null, kind: Definitions): [string, Departure][] {
  const [removed, added] = [definedIn(change, '-', kind), definedIn(change, '+', kind)];
  const [before, after] = [removed, added].map((all) => new Set(all.map(({ name }) => name)));
  const fresh = added.filter(({ name }) => !before?.has(name));
  const from = change.paths.at(-1) as string;
  return removed
    .filter(({ name }) => !after?.has(name))
    .map((old) => [old.name, { from, to: successorOf(old, fresh), commit }]);
}

const pathspecsOf = ({ files }: Definitions): string[] => files.map((glob) => `:(glob)**/${glob}`);
const anyOf = (names: string[]): string => names.map((name) => name.replace(/[$.]/g, '[$&]')).join('|');

function* inBatches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** The latest commit that took away each name's definition. `commits` are the latest first. */
export async function committedRemovals(
  git: GitOptions,
  commits: string[],
  kind: Definitions,
  names: string[],
): Promise<Map<string, Departure>> {
  const found = new Map<string, Departure>();
  for (const page of inBatches(commits, COMMITS_AT_ONCE)) {
    for (const sought of inBatches(
      names.filter((name) => !found.has(name)),
      NAMES_AT_ONCE,
    )) {
      const search = [...PATCH, `-G${anyOf(sought)}`];
      for (const { commit, body } of await showCommits(git, page, search, pathspecsOf(kind))) {
        for (const [name, departure] of parseChanges(body).flatMap((change) => departuresIn(change, commit, kind)))
          if (sought.includes(name) && !found.has(name)) found.set(name, departure);
      }
    }
  }
  return found;
}

/** Compares the disk with the last commit by itself, because `git diff` would run the repository's filters. */
export async function uncommittedRemovals(
  git: GitOptions,
  kind: Definitions,
  names: string[],
): Promise<Map<string, Departure>> {
  const found = new Map<string, Departure>();
  for (const sought of inBatches(names, NAMES_AT_ONCE)) {
    const search = ['grep', '-zlIwE', '--no-color', '-e', anyOf(sought), 'HEAD', '--', ...pathspecsOf(kind)];
    for (const entry of entriesOf(await askGit(search, git))) {
      const path = entry.slice('HEAD:'.length);
      const texts = [await runGit(['cat-file', 'blob', `HEAD:./${path}`], git), await textAt(git.cwd, path)];
      const [before = '', after = ''] = texts.map((text) => text.replaceAll('\r\n', '\n'));
      const patch = structuredPatch(path, path, before, after, '', '', { maxEditLength: MOST_CHANGED_LINES });
      const change: FileChange = { paths: [path], isNew: false, hunks: patch?.hunks.map(({ lines }) => lines) ?? [] };
      for (const [name, departure] of departuresIn(change, null, kind)) found.set(name, departure);
    }
  }
  return found;
}
