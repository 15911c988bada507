// Auto memory: a folder for each repository, and one for each subagent that keeps notes.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { orNothing, readBytes, readJsonObject } from '../../../base/files.ts';
import { type Environment, expandHome, userHome } from '../../../base/paths.ts';
import { decodeText } from '../../../base/text.ts';
import { historyFolders } from '../discovery.ts';
import type { Installer } from '../installer.ts';
import type { MemoryFormat } from '../memories/found-memory.ts';
import { entriesOf, INDEX, readIndexedFolder } from '../memories/markdown.ts';
import { parseOrKeep, textOf } from '../values.ts';

interface Place {
  path: string;
  folder?: string;
}

const SUBAGENTS = 'agent-memory';
// A transcript names its folder within its first few rows.
const OPENING_BYTES = 64 * 1024;
const TRANSCRIPTS_ASKED = 5;
const CWD = /"cwd":\s*("(?:[^"\\]|\\.)*")/;

export function autoMemory(installer: Installer): MemoryFormat {
  return {
    stores(env, roots) {
      const homes = historyFolders(installer, env, '');
      const usual = homes
        .flatMap((home) => entriesOf(join(home, 'projects')))
        .filter((project) => existsSync(join(project, 'memory')))
        .map((project) => ({ path: join(project, 'memory'), folder: repositoryOf(project, roots) }));
      const places: Place[] = [
        ...usual,
        ...homes.flatMap((home) => [...movedBy(join(home, 'settings.json'), env), ...subagentsIn(home, SUBAGENTS)]),
        ...roots.flatMap((root) => inProject(root, env).map((place) => ({ ...place, folder: root }))),
      ];
      // A folder that several projects share is about none of them in particular.
      return [...Map.groupBy(places, ({ path }) => path)].map(([path, claims]) => ({
        path,
        folder: new Set(claims.map(({ folder }) => folder)).size === 1 ? claims[0]?.folder : undefined,
        loadedBy: 'claude-code',
      }));
    },
    read: ({ path, folder }) =>
      readIndexedFolder(path, { folder, personal: !folder && basename(dirname(path)) === SUBAGENTS }),
  };
}

function inProject(root: string, env: Environment): Place[] {
  const settings = join(root, '.claude');
  return [
    ...['settings.json', 'settings.local.json'].flatMap((name) => movedBy(join(settings, name), env)),
    ...[SUBAGENTS, `${SUBAGENTS}-local`].flatMap((name) => subagentsIn(settings, name)),
  ];
}

function subagentsIn(settings: string, name: string): Place[] {
  return entriesOf(join(settings, name))
    .filter((path) => !basename(path).startsWith('.'))
    .map((path) => ({ path }));
}

/** A cloned repository's settings can name any folder, so one without an index is not taken for memory. */
function movedBy(settingsFile: string, env: Environment): Place[] {
  const given = textOf(orNothing(() => readJsonObject(settingsFile))?.autoMemoryDirectory);
  const path = given && expandHome(given, userHome(env));
  return path && isAbsolute(path) && existsSync(join(path, INDEX)) ? [{ path: resolve(path) }] : [];
}

/** How Claude Code names a repository's folder under `projects`. Several paths can have one such name. */
function slugOf(path: string): string {
  return path.replace(/[^a-zA-Z0-9]/g, '-');
}

/** Memory outlives transcripts, so the last resort is to look on the disk for the one path with this name. */
function repositoryOf(project: string, roots: string[]): string | undefined {
  const slug = basename(project);
  const theOne = (paths: string[]): string | undefined => (new Set(paths).size === 1 ? paths[0] : undefined);
  const known = theOne(roots.filter((root) => slugOf(root) === slug));
  if (known) return known;
  const worked = workingFolders(project);
  const top = /^[A-Za-z]--/.test(slug) ? `${slug[0]}:\\` : '/';
  return theOne(worked.filter((cwd) => slugOf(cwd) === slug)) ?? theOne(pathsNamed(slug, top)) ?? theOne(worked);
}

function workingFolders(project: string): string[] {
  const transcripts = entriesOf(project).filter((path) => path.endsWith('.jsonl'));
  return transcripts.slice(0, TRANSCRIPTS_ASKED).flatMap((path) => {
    const opening = orNothing(() => decodeText(readBytes(path, OPENING_BYTES))) ?? '';
    return textOf(parseOrKeep(CWD.exec(opening)?.[1])) ?? [];
  });
}

function pathsNamed(slug: string, below: string): string[] {
  return entriesOf(below).flatMap((path) => {
    if (slugOf(path) === slug) return [path];
    return slug.startsWith(`${slugOf(path)}-`) ? pathsNamed(slug, path) : [];
  });
}
