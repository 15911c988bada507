// What a worktree holds now. It is read from the disk, since the index may lag and knows only some languages.
import { lstat, readFile } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, sep } from 'node:path';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { decodeText } from '../../../base/text.ts';
import { type GitOptions, runGit } from '../../watcher/git.ts';
import { listTree } from '../../watcher/index/listing.ts';

/** Paths from the root, found by how they end. A folder's path ends with a slash. */
export class PathSet {
  readonly #byName = new Map<string, Set<string>>();

  constructor(files: Iterable<string>) {
    for (const file of files) {
      for (let path = file; path !== './'; path = `${posix.dirname(path)}/`) {
        const name = posix.basename(path);
        const namesakes = this.#byName.get(name) ?? new Set();
        if (namesakes.has(path)) break;
        this.#byName.set(name, namesakes.add(path));
      }
    }
  }

  /** `tail` is whole segments. Without a final slash it may be a file or a folder. */
  endingWith(tail: string): string[] {
    const namesakes = [...(this.#byName.get(posix.basename(tail)) ?? [])];
    return namesakes.filter((path) => `/${path}`.endsWith(`/${tail}`) || `/${path}`.endsWith(`/${tail}/`));
  }

  /** The path as it is held, with a slash if it is a folder. */
  find(path: string): string | undefined {
    return [path, `${path}/`].find((spelling) => this.#byName.get(posix.basename(path))?.has(spelling));
  }
}

export interface Worktree {
  root: string;
  files: string[];
  paths: PathSet;
  /** What git ignores. A folder stands for all that is in it. */
  ignored: string[];
  untracked: string[];
  /** What git tracks and the disk lacks. */
  deleted: string[];
}

const PROSE = /\.(?:md|mdc|markdown|txt|rst|adoc|log|jsonl|lock|patch|diff|svg)$|(?:^|\/)\.\w+rules$/i;
const QUOTED_CODE = /(?<!`)(`+)(?!`)[\s\S]*?\1/g;
const COMPONENT = /(?<=<)[A-Z][\w.]*/g;
const CONFIGURATION = /\.(?:jsonc?|ya?ml|toml)$/;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/g;
const COMMENT = /^\s*(?:\/\/|\/\*|\* |# |-- ).*/gm;

export const entriesOf = (list: string | null): string[] => list?.split('\0').filter(Boolean) ?? [];

export async function readWorktree(git: GitOptions, hasGit: boolean): Promise<Worktree> {
  const list = async (...args: string[]): Promise<string> =>
    hasGit ? runGit(['ls-files', '-z', '--exclude-standard', ...args], git) : '';
  const [gitList, deleted, ignored] = await Promise.all([
    list('-t', '--cached', '--others'),
    list('--deleted'),
    list('--others', '--ignored', '--directory'),
  ]);
  const absent = new Set(entriesOf(deleted));
  const { pages } = listTree({ root: git.cwd, scopes: new Set(['']), gitList: hasGit ? gitList : null });
  const files = pages.flatMap((page) => page.split('\0')).filter((path) => !absent.has(path));
  const untracked = entriesOf(gitList).flatMap((entry) => (entry.startsWith('?') ? entry.slice(2) : []));
  return {
    root: git.cwd,
    files,
    paths: new PathSet(files),
    ignored: entriesOf(ignored),
    untracked,
    deleted: [...absent],
  };
}

/** Empty for what is absent, a link, binary or too large to be written by hand. */
export async function textAt(root: string, path: string): Promise<string> {
  const stats = await lstat(join(root, path)).catch(() => null);
  if (!stats?.isFile() || stats.size > LIMITS.sourceFile.most) return '';
  const bytes = await readFile(join(root, path));
  return bytes.includes(0) ? '' : decodeText(bytes);
}

const isSentence = (string: string): boolean => string.includes(' ') && /[\w)]\."$/.test(string);

/** Prose, comments and sentences in configuration keep old names, so they are left out. What MDX renders is code. */
async function codeAt(root: string, path: string): Promise<string> {
  if (PROSE.test(path)) return '';
  const text = await textAt(root, path);
  if (path.endsWith('.mdx')) return text.replace(QUOTED_CODE, '').match(COMPONENT)?.join(' ') ?? '';
  const code = text.replace(COMMENT, '');
  return CONFIGURATION.test(path) ? code.replace(STRING, (string) => (isSentence(string) ? '' : string)) : code;
}

/** Those of `words` that no code or configuration uses. */
export async function unusedAmong({ root, files }: Worktree, words: Iterable<string>): Promise<Set<string>> {
  const unused = new Set(words);
  for (const path of files) {
    if (unused.size === 0) break;
    for (const [dotted] of (await codeAt(root, path)).matchAll(/[\w$.-]+/g)) {
      unused.delete(dotted);
      if (/[.$-]/.test(dotted))
        for (const word of dotted.split(/[.-]/)) unused.delete(word) || unused.delete(word.slice(1));
    }
  }
  return unused;
}

/** The path from `root`, with forward slashes. Null if it is outside. */
export function pathInside(root: string, file: string): string | null {
  const path = relative(root, file).replaceAll(sep, '/');
  return isAbsolute(path) || path.split('/')[0] === '..' ? null : path;
}
