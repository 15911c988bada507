import { realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { isMissing } from '../../../base/files.ts';
import { withProject } from '../../projects/project-grove.ts';
import type { Db } from '../../store/db/database.ts';
import { listProjects, type ProjectRow } from '../../store/projects/projects.ts';
import type { Tree } from '../../store/watcher/canopy.ts';
import { treeRow } from '../../store/watcher/canopy.ts';
import { type EntryFilter, listEntries, type Page, textFilesAt } from '../../store/watcher/canopy-reads.ts';
import type { HarnessContext } from '../context.ts';

/** The part of the disk that a task may read: its project's main worktree, less what is hidden. */
export interface Workspace {
  root: string;
  /** Whether a path from the root is excluded, is another project's, or has a name that says it holds secrets. */
  isHidden(path: string): boolean;
  /** The path from the root, with forward slashes; empty for the root. Refuses one that is outside or hidden. */
  locate(path: string): string;
  /** Like `locate`, for a path that is about to be opened: it must be there, and no symlink may be part of it. */
  existing(path: string): Promise<string>;
  /** The indexed text files that the paths name or hold. What is ignored, such as .env, is not among them. */
  files(paths: string[]): Promise<string[]>;
}

// The files' names must fit on one command line.
export const MOST_FILES = process.platform === 'win32' ? 300 : 2000;

export function openWorkspace(
  { store, gate }: Pick<HarnessContext, 'store' | 'gate'>,
  { id, root }: ProjectRow,
): Workspace {
  const tree = { projectId: id, worktree: root };
  const isExcluded = (path: string): boolean => gate.whyNotOut({ folder: join(root, path) }) !== null;
  const isSecretFile = (file: string): boolean => gate.whyNotOut({ file }) !== null;
  // The index takes in nested repositories, whose grove may not allow this provider.
  const nested = listProjects(store.state)
    .map((project) => project.root + sep)
    .filter((folder) => folder !== root + sep && folder.startsWith(root + sep));
  const isForeign = (path: string): boolean => nested.some((folder) => (join(root, path) + sep).startsWith(folder));
  const isHidden = (path: string): boolean => isSecretFile(path) || isForeign(path) || isExcluded(path);

  function locate(path: string): string {
    const inside = relative(root, resolve(root, path));
    const parts = inside.split(sep);
    if (isAbsolute(inside) || parts[0] === '..' || path.includes('\0')) {
      throw new HyphaError('forbidden', `"${path}" is outside the project.`);
    }
    if (parts.some((part) => part.toLowerCase() === '.git')) {
      throw new HyphaError('forbidden', `"${path}" belongs to git, and is not one of the project's files.`);
    }
    if (isExcluded(inside)) throw new HyphaError('forbidden', `The user has excluded "${path}" from Hypha.`);
    if (isForeign(inside)) throw new HyphaError('forbidden', `"${path}" belongs to another project.`);
    const located = parts.join('/');
    if (isSecretFile(located)) throw new HyphaError('forbidden', `"${path}" may hold secrets, so no task reads it.`);
    return located;
  }

  async function isPlain(path: string): Promise<boolean> {
    try {
      const real = await realpath(join(root, path));
      const stats = await stat(real);
      return real === join(root, path) && (stats.isFile() || stats.isDirectory());
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  }

  async function existing(path: string): Promise<string> {
    const located = locate(path);
    if (await isPlain(located)) return located;
    throw new HyphaError('not_found', `"${path}" is missing, or leads through a symlink.`);
  }

  function indexedAt(path: string): string[] {
    const found = withProject(
      store,
      id,
      (grove) => treeRow(grove, tree) && textFilesAt(grove, tree, path, MOST_FILES + 1),
    );
    if (!found) throw new HyphaError('not_found', 'The project has no index, so no file can be read.');
    if (found.length > 0) return found;
    throw new HyphaError('not_found', `"${path}" is not indexed text. It is ignored, binary, huge or too new.`);
  }

  async function files(paths: string[]): Promise<string[]> {
    const indexed = new Set<string>();
    for (const path of paths) for (const file of indexedAt(await existing(path))) indexed.add(file);
    if (indexed.size > MOST_FILES) {
      throw new HyphaError(
        'invalid_input',
        `That is over ${MOST_FILES} files. Name a smaller folder, or use git grep.`,
      );
    }
    // The index lags behind the disk and the rules.
    const readable: string[] = [];
    for (const file of indexed) if ((await isPlain(file)) && !isHidden(file)) readable.push(file);
    if (readable.length === 0) throw new HyphaError('not_found', 'None of those files can be read any more.');
    return readable;
  }

  return { root, isHidden, locate, existing, files };
}

/** A page of the canopy without the files that tasks may not see. Others take their places, so none is starved. */
export function visibleEntries(
  db: Db,
  tree: Tree,
  { isHidden }: Workspace,
  filter: EntryFilter,
  { limit, offset }: Page,
): ReturnType<typeof listEntries> {
  const omit: string[] = [];
  for (;;) {
    // Each round looks twice as far, so that a large hidden folder takes only a few.
    const reach = { limit: offset + limit + omit.length, offset: 0 };
    const { entries, total } = listEntries(db, tree, { ...filter, omit }, reach);
    const hidden = entries.map(({ path }) => path).filter(isHidden);
    if (hidden.length === 0) return { entries: entries.slice(offset, offset + limit), total };
    omit.push(...hidden);
  }
}
