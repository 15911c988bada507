import { folderOf, foldersAbove, join, prefixesOf } from './paths.ts';
import type { TreeView } from './tree-view.ts';
import { KEYS, nearestDeclarer, type Resolver } from './tree-view.ts';

/** An import names a package, which is each file of a folder but its tests. */
export const resolveGo: Resolver = (specifier, importer, view) => {
  const segments = specifier.split('/');
  for (const module of prefixesOf(segments)) {
    const goMod = nearestDeclarer(view, `go:${module.join('/')}`, importer);
    if (!goMod) continue;
    const folder = join(folderOf(goMod.path), ...segments.slice(module.length));
    return view.goFilesIn(folder).filter((path) => !path.endsWith('_test.go'));
  }
  return [];
};

// A static member of a nested class is two names past its file.
const MOST_NAMES_TRIED = 3;

/** Resolves by the packages that files declare, whichever folder they are in. */
export const resolveJava: Resolver = (specifier, importer, view) => {
  const wholePackage = specifier.endsWith('.*') ? view.declarers(`java:${specifier}`) : [];
  if (wholePackage.length > 0) return wholePackage.map(({ path }) => path);
  for (const name of prefixesOf(specifier.split('.')).slice(0, MOST_NAMES_TRIED)) {
    const file = nearestDeclarer(view, `java:${name.join('.')}`, importer);
    if (file) return [file.path];
  }
  return [];
};

const filesOf = (module: string): string[] => [join(module, '__init__.py'), `${module}.py`, `${module}.pyi`];

/** The search path is unknown. It is taken to be each folder above the importer that is no package, and its `src`. */
function absolute(module: string, importer: string, view: TreeView): string | undefined {
  const key = KEYS.module(`${module}.py`);
  for (const root of foldersAbove(importer).flatMap((folder) => [folder, join(folder, 'src')])) {
    const file = view.first(filesOf(join(root, module)), key);
    if (file && (root === '' || !view.first([join(root, '__init__.py')]))) return file;
  }
  return undefined;
}

export const resolvePython: Resolver = (specifier, importer, view) => {
  const dots = /^\.*/.exec(specifier)?.[0].length ?? 0;
  const segments = specifier.slice(dots).split('.');
  const base = join(folderOf(importer), '../'.repeat(Math.max(0, dots - 1)));
  const find = (module: string): string | undefined =>
    dots > 0 ? view.first(filesOf(join(base, module))) : absolute(module, importer, view);
  // The last name is a module, or something in one.
  for (const module of prefixesOf(segments).slice(0, 2)) {
    const file = !module.includes('*') && find(module.join('/'));
    if (file) return [file];
  }
  const ownPackage = dots > 0 && segments.length === 1 && view.first([join(base, '__init__.py')]);
  return ownPackage ? [ownPackage] : [];
};

const STANDARD = new Set(['std', 'core', 'alloc']);
// Cargo makes a crate of each of these files.
const LONE_CRATE = /(^|\/)(build|(bin|tests|examples|benches)\/[^/]+)\.rs$/;
const OWNS_ITS_FOLDER = /(^|\/)(mod|lib|main)\.rs$/;

const moduleFiles = (folder: string): string[] => [`${folder}.rs`, join(folder, 'mod.rs')];
const rootFiles = (folder: string): string[] => [join(folder, 'lib.rs'), join(folder, 'main.rs')];

function isLoneCrate(path: string): boolean {
  return LONE_CRATE.test(path) && !/(^|\/)src\/(?!bin\/)/.test(path);
}

/** The folder of a file's submodules. */
function folderBelow(path: string): string {
  return OWNS_ITS_FOLDER.test(path) || isLoneCrate(path) ? folderOf(path) : path.replace(/\.rs$/, '');
}

/** The file of the longest run of names that are modules. The rest are items in it. */
function submodule(folder: string, names: string[], view: TreeView): string | undefined {
  const modules = prefixesOf(names.filter((name) => /^[a-z_]/.test(name)));
  return view.first(modules.flatMap((module) => moduleFiles(join(folder, ...module))));
}

function crateRoot(importer: string, view: TreeView): string | undefined {
  return isLoneCrate(importer) ? importer : view.first(foldersAbove(importer).flatMap(rootFiles));
}

function resolve([start = '', ...names]: string[], importer: string, view: TreeView): string | undefined {
  const own = folderBelow(importer);
  const within = (root: string | undefined): string | undefined =>
    root && (submodule(folderOf(root), names, view) ?? root);
  if (STANDARD.has(start)) return undefined;
  if (start === 'self') return submodule(own, names, view);
  if (start === 'crate') return within(crateRoot(importer, view));
  if (start === 'super') {
    const below = names.filter((name) => name !== 'super');
    const folder = join(own, '../'.repeat(1 + names.length - below.length));
    return submodule(folder, below, view) ?? view.first([...moduleFiles(folder), ...rootFiles(folder)]);
  }
  const local = submodule(own, [start, ...names], view);
  const manifest = local ? undefined : nearestDeclarer(view, `crate:${start}`, importer);
  return manifest ? within(view.first([join(folderOf(manifest.path), 'src/lib.rs')])) : local;
}

export const resolveRust: Resolver = (specifier, importer, view) => {
  const file = resolve(specifier.replaceAll('r#', '').split('::'), importer, view);
  return file ? [file] : [];
};
