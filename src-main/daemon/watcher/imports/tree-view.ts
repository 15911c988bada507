import type { Db } from '../../store/db/database.ts';
import { type DeclaringFile, entryIdAt, filesDeclaring, filesDirectlyIn } from '../../store/watcher/import-links.ts';
import type { Tree } from '../tick.ts';
import { folderOf, nearest } from './paths.ts';

/** A stem shared by all the files that one import can mean, such as `a.ts`, `a.d.ts` and `a/index.js`. */
function stemOf(path: string): string {
  return path.replace(/(\.d)?\.[^./]+$/, '').replace(/(^|\/)(index|__init__|mod)$/, '');
}

/** A key names a question that a resolver asked of the tree. */
export const KEYS = {
  file: (path: string): string => `file:${stemOf(path)}`,
  /** Whether a Python module is there, under any folder. */
  module: (path: string): string => `module:${stemOf(path)}`,
  goFiles: (folder: string): string => `go-files:${folder}`,
  name: (name: string): string => `name:${name}`,
  declarationsOf: (path: string): string => `declarations:${path}`,
  /** Which tsconfig.json governs a folder. Those of its subfolders start with it. */
  tsconfigOver: (folder: string): string => `tsconfig-over:${folder && `${folder}/`}`,
};

/** The questions that get another answer when this file comes or goes. */
export function keysOfFile(path: string): string[] {
  const keys = [KEYS.file(path)];
  if (path.endsWith('.go')) keys.push(KEYS.goFiles(folderOf(path)));
  if (/\.pyi?$/.test(path)) keys.push(...path.split('/').map((_, from, all) => KEYS.module(all.slice(from).join('/'))));
  return keys;
}

/**
 * All that a resolver may know of a tree. Each question is noted as a key, so that the import is resolved again
 * when the answer changes. A resolver may give one broad key that covers many questions.
 */
export interface TreeView {
  /** The first of these files that is there. */
  first(paths: string[], key?: string): string | undefined;
  goFilesIn(folder: string): string[];
  declarers(name: string, key?: string): DeclaringFile[];
}

/** The files that an import names. */
export type Resolver = (specifier: string, importer: string, view: TreeView) => string[];

function remembering<Answer>(ask: (question: string) => Answer): (question: string) => Answer {
  const answers = new Map<string, Answer>();
  return (question) => {
    if (!answers.has(question)) answers.set(question, ask(question));
    return answers.get(question) as Answer;
  };
}

/** Makes a view for each import. They share their answers, so the tree must not change meanwhile. */
export function viewsOf(grove: Db, tree: Tree): (keys: Set<string>) => TreeView {
  const exists = remembering((path) => entryIdAt(grove, tree, path) !== undefined);
  const filesIn = remembering((folder) => filesDirectlyIn(grove, tree, folder && `${folder}/`));
  const declaring = remembering((name) => filesDeclaring(grove, tree, name));
  return (keys) => ({
    first: (paths, key) =>
      paths.find((path) => {
        keys.add(key ?? KEYS.file(path));
        return exists(path);
      }),
    goFilesIn(folder) {
      keys.add(KEYS.goFiles(folder));
      return filesIn(folder).filter((path) => path.endsWith('.go'));
    },
    declarers(name, key = KEYS.name(name)) {
      const files = declaring(name);
      keys.add(key);
      for (const { path } of files) keys.add(KEYS.declarationsOf(path));
      return files;
    },
  });
}

export function nearestDeclarer(view: TreeView, name: string, importer: string): DeclaringFile | undefined {
  return nearest(view.declarers(name), importer);
}
