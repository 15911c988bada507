// Decides whether a path that a text names is gone.
import { existsSync } from 'node:fs';
import { isAbsolute, join, posix } from 'node:path';
import { languageOf } from '../../watcher/parse/languages.ts';
import { SYMBOLS } from './former-names.ts';
import type { Departure, FormerPaths } from './former-paths.ts';
import type { Mention } from './mentions.ts';
import { pathInside, type Worktree } from './worktree.ts';

export interface Context {
  /** The folders that a relative path may start from, the likeliest first. The root is ''. */
  bases: string[];
  text: string;
  isGeneric: boolean;
}

export interface GonePath extends Departure {
  /** Git never had it. */
  isMissing: boolean;
  /** It is not source code, and its place is uncertain, so the text may mean a file that the program makes. */
  isDoubtful: boolean;
}

const stemOf = (path: string): string => path.slice(0, path.lastIndexOf('.'));
const isCode = (path: string): boolean => SYMBOLS.files.includes(`*${posix.extname(path)}`);

/** The paths from the root that a spelling may stand for. None if it leads outside the project. */
function readingsOf(name: string, { bases }: Context, { root }: Worktree): string[] {
  if (isAbsolute(name)) return [pathInside(root, name)].filter((path) => path !== null && path !== '') as string[];
  return bases.map((base) => posix.join(base, name)).filter((path) => !/^\.\.?(?:\/|$)/.test(path));
}

export function findGonePath(
  mention: Mention,
  context: Context,
  worktree: Worktree,
  former: FormerPaths,
): GonePath | null {
  const name = mention.name.replace(/^@(?=.*\.\w+$)/, '');
  const readings = readingsOf(name, context, worktree);
  if (readings.length === 0 || readings.some((path) => existsSync(join(worktree.root, path)))) return null;
  const tail = isAbsolute(name) ? (readings[0] as string) : posix.normalize(name);
  const isBare = !tail.replace(/\/$/, '').includes('/');
  const namesakes = isAbsolute(name) ? [] : worktree.paths.endingWith(tail);
  const exact = readings.map((path) => former.paths.find(path)).find(Boolean);

  if (namesakes.length > 0) {
    // `src/a.ts` may be short for `web/src/a.ts`. It is stale only if it moved there, and the text knows nothing of `web`.
    const fate = exact && !isBare ? former.fateOf(exact) : null;
    const isUnknownPlace = (to: string): boolean => !context.text.includes(to.slice(0, to.lastIndexOf(tail) - 1));
    const hasMoved = fate?.to && !context.isGeneric && namesakes.length === 1 && isUnknownPlace(fate.to);
    return hasMoved ? { ...fate, isMissing: false, isDoubtful: false } : null;
  }
  if (context.isGeneric && (isBare || !exact)) return null;
  if (exact) return { ...former.fateOf(exact), isMissing: false, isDoubtful: isBare && !isCode(tail) };

  // Without an extension or a final slash, "read/write" is more often prose than a folder.
  const isLong = tail.replace(/\/$/, '').split('/').length > 2;
  const endings = isLong || /\.\w+$|\/$/.test(tail) ? former.paths.endingWith(tail) : [];
  const [latest, ...others] = endings.map((path) => former.fateOf(path));
  if (latest) {
    const to = others.every((other) => other.to === latest.to) ? latest.to : null;
    return { ...latest, to, isMissing: false, isDoubtful: !isLong && !isCode(tail) };
  }

  // What git never had is most often an example. It counts only where the project's layout bears the text out.
  const isCompiled = worktree.paths.endingWith(tail.replace(/\.js$/, '.ts')).length > 0;
  if (!mention.isAsserted || isCompiled || !languageOf(tail)) return null;
  const isLink = mention.kind === 'path' && mention.isLink === true;
  const isMisspelled = (path: string): boolean => {
    const stem = stemOf(path);
    return worktree.files.some(
      (file) => file.startsWith(stem) && stemOf(file) === stem && languageOf(file) === languageOf(path),
    );
  };
  const from = readings.find(
    (path) => isLink || (isBare ? isMisspelled(path) : worktree.paths.find(`${posix.dirname(path)}/`)),
  );
  // Where names ignore case, as on macOS, a path that differs only in case is there.
  if (!from || worktree.files.some((file) => file.length === from.length && file.toLowerCase() === from.toLowerCase()))
    return null;
  return { from, to: null, commit: null, isMissing: true, isDoubtful: !isLink && !isCode(tail) };
}
