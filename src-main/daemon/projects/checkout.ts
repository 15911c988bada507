import { hash } from 'node:crypto';
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { parse as parseIni } from 'ini';
import { orNothing } from '../../base/files.ts';
import { RecentMap } from '../../base/recent-map.ts';
import { AGENTS } from '../agents/agents.ts';
import { isForeign, normalizePath, syntaxOf } from './foreign-paths.ts';

/** Where a folder stands in git. Read from git's files: starting git would cost more than the whole hook. */
export interface Checkout {
  /** The main repository's folder, shared by all its worktrees. */
  root: string;
  worktree: string;
  branch: string | null;
  /** The git folder that all its worktrees share. */
  commonDir: string;
}

// Only a bound on memory: a config that is forgotten is parsed again.
const REMEMBERED_CONFIGS = 200;

/** What has gone or cannot be read is, for this purpose, not part of a repository. */
function textOf(file: string): string | null {
  return orNothing(() => readFileSync(file, 'utf8').trim());
}

/** The folder itself, then each one above it. */
export function* ancestorsOf(folder: string): Generator<string> {
  const { dirname } = syntaxOf(folder);
  for (let current = folder; ; current = dirname(current)) {
    yield current;
    if (dirname(current) === current) return;
  }
}

/** Resolves symlinks in as much of the path as still exists. */
export function realPath(path: string): string {
  const absolute = normalizePath(path);
  if (isForeign(absolute)) return absolute;
  for (const ancestor of ancestorsOf(absolute)) {
    const real = orNothing(() => realpathSync.native(ancestor));
    if (real) return resolve(join(real, absolute.slice(ancestor.length)));
  }
  return absolute;
}

function gitDirOf(worktree: string): string | null {
  const dotGit = join(worktree, '.git');
  const stats = orNothing(() => statSync(dotGit, { throwIfNoEntry: false }));
  if (stats?.isDirectory()) return dotGit;
  const linked = stats?.isFile() && textOf(dotGit)?.match(/^gitdir: (.+)$/m)?.[1];
  return linked ? realPath(resolve(worktree, linked)) : null;
}

export function branchOf(worktree: string): string | null {
  const gitDir = gitDirOf(worktree);
  const branch = gitDir && textOf(join(gitDir, 'HEAD'))?.match(/^ref: refs\/heads\/(.+)$/)?.[1];
  // A reftable repository keeps this placeholder in HEAD.
  return branch && branch !== '.invalid' ? branch : null;
}

/** The commit that is checked out. Null before the first, and in a reftable repository. */
export function headOf({ worktree, commonDir }: Checkout): string | null {
  const head = textOf(join(gitDirOf(worktree) ?? commonDir, 'HEAD'));
  const ref = head?.match(/^ref: (refs\/.+)$/)?.[1];
  const packed = (): string | undefined =>
    textOf(join(commonDir, 'packed-refs'))
      ?.split('\n')
      .find((line) => line.endsWith(` ${ref}`));
  return (ref ? (textOf(join(commonDir, ref)) ?? packed()) : head)?.match(/^[0-9a-f]{40,64}\b/)?.[0] ?? null;
}

/** The same for every way to clone one repository, and free of credentials: `github.com/ann/shop`. */
export function normalizeRemote(url: string): string {
  return url
    .trim()
    .replace(/^[a-z+]+:\/\//i, '')
    .replace(/^[^/]*@/, '')
    .replace(/^([^/:]+):(\d+\/)?/, '$1/')
    .replace(/(\.git)?\/*$/, '')
    .toLowerCase();
}

/** The first URL in a section of git's config. The parser nests a section at each dot in its name. */
function urlIn(section: unknown): string | undefined {
  if (typeof section !== 'object' || section === null) return undefined;
  const [url] = 'url' in section ? [section.url].flat() : Object.values(section).map(urlIn).filter(Boolean);
  return typeof url === 'string' ? url : undefined;
}

function remoteIn(config: string): string | null {
  // Git allows an indent before a section's header and a comment or a key after it. The parser wants it alone.
  const headersAlone = config.replace(/^[ \t]*(\[.*?\])/gm, '$1\n');
  // Without `bracketedArray`, a key that is repeated becomes a list. Git fetches from a remote's first URL.
  const sections = parseIni(headersAlone, { bracketedArray: false });
  const remotes = Object.keys(sections).filter((name) => name.startsWith('remote "'));
  const url = ['remote "origin"', ...remotes].map((name) => urlIn(sections[name])).find(Boolean);
  return url ? normalizeRemote(url) : null;
}

/** Gives a repository's `origin`, or else its first remote. Hooks ask, so a config is parsed only when it changes. */
export function createRemoteReader(): (checkout: Checkout) => string | null {
  const parsed = new RecentMap<string, string | null>(REMEMBERED_CONFIGS);
  return ({ commonDir }) => {
    const config = textOf(join(commonDir, 'config')) ?? '';
    const key = hash('sha256', config);
    if (!parsed.has(key)) parsed.set(key, remoteIn(config));
    return parsed.get(key) ?? null;
  };
}

export function findCheckout(folder: string): Checkout | null {
  if (isForeign(folder)) return null;
  for (const worktree of ancestorsOf(folder)) {
    const gitDir = gitDirOf(worktree);
    if (!gitDir) continue;
    // A worktree outlives its record when the repository is moved, or the record pruned.
    const shared = textOf(join(gitDir, 'commondir')) ?? (basename(dirname(gitDir)) === 'worktrees' ? '../..' : null);
    const commonDir = shared ? realPath(resolve(gitDir, shared)) : gitDir;
    // A bare repository has no main folder, and a submodule's is its worktree.
    const root = !shared ? worktree : basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
    return { root, worktree, branch: branchOf(worktree), commonDir };
  }
  return null;
}

/** The checkout of which this one is a submodule. */
export function superprojectOf({ root, worktree, commonDir }: Checkout): Checkout | null {
  const parent = root === worktree && dirname(root) !== root ? findCheckout(dirname(root)) : null;
  if (!parent || commonDir.startsWith(parent.commonDir + sep)) return parent;
  // A repository that was there before `git submodule add` keeps its own git folder.
  const modules = textOf(join(parent.worktree, '.gitmodules')) ?? '';
  const paths = [...modules.matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)].map(([, path]) => path);
  return paths.includes(relative(parent.worktree, root).replaceAll(sep, '/')) ? parent : null;
}

/** Identifies a folder across renames in one file system. Null without a time of birth, since inodes are used again. */
export function identityOf(folder: string): string | null {
  const stats = orNothing(() => statSync(folder, { bigint: true }));
  return stats?.birthtimeNs ? `${stats.ino}:${stats.birthtimeNs}` : null;
}

/** The worktrees that the repository has on record, which it keeps for months after their folders have gone. */
export function recordedWorktrees(root: string): string[] {
  const records = join(root, '.git', 'worktrees');
  if (!orNothing(() => statSync(records, { throwIfNoEntry: false }))) return [];
  return foldersIn(records).flatMap((record) => {
    const link = textOf(join(record, 'gitdir'));
    return link ? [dirname(realPath(resolve(record, link)))] : [];
  });
}

export function foldersIn(parent: string): string[] {
  const entries = orNothing(() => readdirSync(parent, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map((entry) => join(parent, entry.name));
}

/** What a worktree's path says of its repository: either where that is, or only what it is called. */
export interface Layout {
  worktree: string;
  root?: string;
  name?: string;
}

const LAYOUTS = [
  '(?<root>.+?)/(?:\\.worktrees|\\.conductor)/NAME',
  ...Object.values(AGENTS).flatMap((agent) => agent.worktreeLayouts ?? []),
  '.+/conductor/workspaces/(?<name>NAME)/NAME',
].map((layout) => new RegExp(`^${layout}(?=/|$)`.replaceAll('/', '[/\\\\]').replaceAll('NAME', '[^/\\\\]+')));

/** Recognises the places where agents and their tools put worktrees. */
export function layoutOf(folder: string): Layout | undefined {
  const match = LAYOUTS.map((layout) => layout.exec(folder)).find(Boolean);
  return match ? { worktree: match[0], ...match.groups } : undefined;
}
