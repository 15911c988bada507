import { posix } from 'node:path';
import type { NpmPackage, Tsconfig } from '../parse/declarations.ts';
import { folderOf, foldersAbove, join } from './paths.ts';
import { KEYS, nearestDeclarer, type Resolver, type TreeView } from './tree-view.ts';

interface Aliases {
  baseUrl?: string;
  paths?: { folder: string; patterns: Record<string, string[]> };
}

// Vite's and Nx's templates keep their aliases in the last two.
const GOVERNING = ['tsconfig.json', 'jsconfig.json', 'tsconfig.app.json', 'tsconfig.base.json'];

export const isGoverningTsconfig = (path: string): boolean => GOVERNING.includes(posix.basename(path));

/** Follows `extends` within the tree. `seen` ends a cycle. */
function aliasesOf(path: string, view: TreeView, seen: Set<string>, key?: string): Aliases {
  const [file] = seen.has(path) ? [] : view.declarers(`tsconfig:${path}`, key);
  if (!file) return {};
  seen.add(path);
  const folder = folderOf(path);
  const { extends: bases, compilerOptions: own } = JSON.parse(file.detail) as Tsconfig;
  const inherited = bases
    .filter((base) => base.startsWith('.'))
    .map((base) => aliasesOf(join(folder, base.endsWith('.json') ? base : `${base}.json`), view, seen));
  return Object.assign(
    {},
    ...inherited,
    own.baseUrl !== undefined && { baseUrl: join(folder, own.baseUrl) },
    own.paths && { paths: { folder, patterns: own.paths } },
  );
}

function aliasesOver(importer: string, view: TreeView): Aliases {
  const key = KEYS.tsconfigOver(folderOf(importer));
  for (const folder of foldersAbove(importer)) {
    for (const name of GOVERNING) {
      const aliases = aliasesOf(folder ? `${folder}/${name}` : name, view, new Set(), key);
      if (aliases.paths || aliases.baseUrl !== undefined) return aliases;
    }
  }
  return {};
}

/** Applies the best of patterns such as `@/*`: an exact one, else the one with the longest start. */
function substitute(patterns: Record<string, string[]>, specifier: string): string[] {
  const matches = Object.entries(patterns).flatMap(([pattern, targets]) => {
    const [start = '', end] = pattern.split('*');
    if (end === undefined) return pattern === specifier ? { rank: Number.MAX_SAFE_INTEGER, targets } : [];
    if (!specifier.startsWith(start) || !specifier.slice(start.length).endsWith(end)) return [];
    const middle = specifier.slice(start.length, specifier.length - end.length);
    return { rank: start.length, targets: targets.map((target) => target.split('*').join(middle)) };
  });
  return matches.sort((a, b) => b.rank - a.rank)[0]?.targets ?? [];
}

/** Where `paths` and `baseUrl` send an import. */
function aliasedPaths(specifier: string, importer: string, view: TreeView): string[] {
  const { baseUrl, paths } = aliasesOver(importer, view);
  const mapped = paths ? substitute(paths.patterns, specifier).map((to) => join(baseUrl ?? paths.folder, to)) : [];
  return baseUrl === undefined ? mapped : [...mapped, join(baseUrl, specifier)];
}

const EXTENSIONS = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.cjs', '.mts', '.cts', '.d.ts', '.json'];
const SOURCES_OF: Record<string, string[]> = {
  '.js': ['.ts', '.tsx', '.d.ts'],
  '.jsx': ['.tsx'],
  '.mjs': ['.mts'],
  '.cjs': ['.cts'],
};

function fileAt(path: string, view: TreeView, isFolder: boolean = false): string | undefined {
  const [, stem, extension = ''] = /^(.*)(\.[cm]?jsx?)$/.exec(path) ?? [];
  const endIn = (start: string, ends: string[] = EXTENSIONS): string[] => ends.map((end) => start + end);
  const asFile = (): string | undefined =>
    view.first([path, ...endIn(stem ?? '', SOURCES_OF[extension] ?? []), ...endIn(path)]);
  return (isFolder ? undefined : asFile()) ?? view.first(endIn(join(path, 'index')));
}

function firstFile(paths: string[], view: TreeView): string | undefined {
  for (const path of paths) {
    const file = fileAt(path, view);
    if (file) return file;
  }
  return undefined;
}

/** The targets of an export under all of its conditions. */
function targetsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.values(value).flatMap(targetsIn) : [];
}

function exported({ exports }: NpmPackage, subpath: string): string[] {
  const entries = Object.entries(exports ?? {});
  const bySubpath = typeof exports === 'object' && entries.some(([key]) => key.startsWith('.'));
  const patterns = (bySubpath ? entries : [['.', exports] as const]).map(([key, value]) => [key, targetsIn(value)]);
  return substitute(Object.fromEntries(patterns), subpath);
}

/** A package of the same tree. What it exports is often built and ignored, so its sources are tried as well. */
function workspacePaths(specifier: string, importer: string, view: TreeView): string[] {
  const [, name, rest = ''] = /^((?:@[^/]+\/)?[^/]+)(.*)$/.exec(specifier) ?? [];
  const file = name && nearestDeclarer(view, `npm:${name}`, importer);
  if (!file) return [];
  const manifest = JSON.parse(file.detail) as NpmPackage;
  const entryPoints = rest ? [] : [manifest.source ?? [], manifest.main ?? []].flat();
  return [...exported(manifest, `.${rest}`), ...entryPoints, `src${rest}`, rest || 'index'].map((path) =>
    join(folderOf(file.path), path),
  );
}

function resolve(specifier: string, importer: string, view: TreeView): string | undefined {
  if (/^\.\.?(\/|$)/.test(specifier)) {
    return fileAt(join(folderOf(importer), specifier), view, /(^|\/)\.{0,2}$/.test(specifier));
  }
  if (specifier.startsWith('node:')) return undefined;
  return (
    firstFile(aliasedPaths(specifier, importer, view), view) ??
    firstFile(workspacePaths(specifier, importer, view), view)
  );
}

export const resolveEcmascript: Resolver = (specifier, importer, view) => {
  // Bundlers take options after a question mark, as in `./logo.svg?raw`.
  const file = resolve(specifier.replace(/\?.*/, ''), importer, view);
  return file ? [file] : [];
};
