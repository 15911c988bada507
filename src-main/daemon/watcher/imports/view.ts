import type { Db } from '../../store/db/database.ts';
import { type DeclaringFile, entryIdAt, filesDeclaring, filesDirectlyIn } from '../../store/watcher/import-links.ts';
import type { Tree } from '../tick.ts';
import { KEYS } from './keys.ts';
import { nearest } from './paths.ts';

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
