// Finds the code that an imported memory is about. Its program lists files at most, so the rest is read from its text.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { remembering } from '../../../base/remembering.ts';
import { isFullPath } from '../../projects/foreign-paths.ts';
import { withProject } from '../../projects/project-grove.ts';
import { indexedPaths } from '../../store/memory/file-history.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import { symbolsCalled } from '../../store/watcher/anchors.ts';
import { type Anchoring, surveyOf, takeAnchors } from '../../watcher/anchors/anchoring.ts';
import type { MemoryContext } from '../context.ts';
import { pathNamer } from '../digest/path-names.ts';
import type { CleanMemory } from './reading.ts';

export type NamedCode = Pick<Anchoring, 'files' | 'anchors'>;

export interface CodeFinder {
  /** The files that the memory's program lists, from the project's root. It reads no file. */
  listedIn(memory: CleanMemory): NamedCode;
  /** Those and the files and symbols that its text names, anchored to the code as it is. */
  anchor(memory: CleanMemory): Promise<NamedCode>;
}

// A memory that names more files is about none of them in particular.
const MOST_FILES = 10;
// An import waits for this much of a project's first index. Symbols in the rest of a huge project are not found.
const MOST_FILES_INDEXED = 5000;
const PATH_LIKE = /[\p{L}\p{N}_@.~:/\\-]{3,300}/gu;
const HAS_EXTENSION = /[^./\\]\.\p{L}\w*$/u;
// A name in backticks, perhaps after its class, or one that is called. Any other word may be plain English.
const CODE_NAME = /`(?:[\w$]{1,100}(?:\.|::|#))?([\w$]{3,100})(?:\(\))?`|\b([\w$]{3,100})\(\)/g;
const COMPOUND_OR_CAPITAL = /[\p{Lu}_]/u;

/** Without a line number, or the punctuation that follows a path in a sentence. */
function pathsIn(text: string): string[] {
  const words = Array.from(text.matchAll(PATH_LIKE), ([word]) => word.replace(/(:[\d:-]+)?[.:-]*$/, ''));
  return [...new Set(words.filter((word) => HAS_EXTENSION.test(word)))];
}

/** A lower-case word such as `test` is as likely a command or a value as a symbol, unless it is called. */
function symbolsIn(text: string): string[] {
  const names = Array.from(text.matchAll(CODE_NAME)).flatMap(([whole, quoted, called]) => {
    const name = quoted ?? called ?? '';
    return whole.includes('(') || COMPOUND_OR_CAPITAL.test(whole) ? name : [];
  });
  return [...new Set(names)];
}

const soleOf = (paths: string[]): string[] => (new Set(paths).size === 1 ? paths.slice(0, 1) : []);

export function createCodeFinder(context: MemoryContext, { id: projectId, root }: ProjectRow): CodeFinder {
  const { store, code, config, gate, log } = context;
  const tree = { projectId, worktree: root };
  const nameOf = pathNamer({ root, worktree: root, cwd: root });
  const survey = surveyOf(context, tree);
  const isFile = remembering((path: string) => isReadableFile(join(root, path)));
  const inProject = (spelling: string): string[] => [nameOf(spelling)].filter((path) => !isFullPath(path));

  /** A project that the user does not have watched has no index, and then only whole paths are found. */
  const index = remembering<Promise<void>, void>(async () => {
    if (config.current().watcher.automatic) code.watcher.add(tree, '');
    await code.watcher
      .tick(tree, MOST_FILES_INDEXED)
      .catch((error) => log.info('memories.unindexed', { project_id: projectId, message: errorMessage(error) }));
  });
  const fileEndingIn = remembering((end: string) => {
    const paths = withProject(store, projectId, (grove) => indexedPaths(grove, projectId, `/${end}`));
    return soleOf(paths.filter((path) => path.endsWith(`/${end}`)));
  });
  const fileDeclaring = (name: string): string[] =>
    soleOf(withProject(store, projectId, (grove) => symbolsCalled(grove, tree, name)).map(({ path }) => path));

  async function filesNamedIn(text: string): Promise<string[]> {
    const paths = pathsIn(text).flatMap(inProject);
    const [whole, partial] = [paths.filter(isFile), paths.filter((path) => !isFile(path))];
    const symbols = symbolsIn(text);
    if (partial.length + symbols.length > 0) await index();
    const named = [...whole, ...partial.flatMap(fileEndingIn), ...symbols.flatMap(fileDeclaring)];
    return named.filter((path) => isFile(path) && !gate.whyNotOut({ file: join(root, path) }));
  }

  const listed = ({ files }: CleanMemory): string[] => [...new Set(files.flatMap(inProject))].slice(0, MOST_FILES);

  return {
    listedIn: (memory) => ({ files: listed(memory), anchors: [] }),
    async anchor(memory) {
      if (!existsSync(root)) return { files: listed(memory), anchors: [] };
      const { text } = memory;
      const files = [...new Set([...listed(memory), ...(await filesNamedIn(text))])].slice(0, MOST_FILES);
      const { anchors } = await takeAnchors(context, tree, { text, files }, survey);
      // Only in a watched tree can the spore be seen to go stale.
      if (anchors.length > 0) await index();
      return { files, anchors };
    },
  };
}

/** A word of prose may be too long for a name, or lead through a file as if it were a folder. */
function isReadableFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
