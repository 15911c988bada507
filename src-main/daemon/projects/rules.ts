import { resolve, sep } from 'node:path';
import type { PathRule, Settings } from '../../../src-shared/settings.ts';
import { expandHome } from '../../base/paths.ts';
import { realPath } from './checkout.ts';
import { isWindowsPath } from './foreign-paths.ts';

/** Each takes all the names that one folder goes by. A rule that covers any of them covers the folder. */
export interface Rules {
  /** False when no folder can be excluded, which spares looking at the disk. */
  restricts: boolean;
  excludes(names: string[]): boolean;
  groveFor(names: string[]): string | undefined;
}

// The usual file systems of macOS and Windows ignore case.
const FLAGS = process.platform === 'linux' ? 'u' : 'iu';

const segmentsOf = (path: string): string[] =>
  path.split(sep === '/' && !isWindowsPath(path) ? '/' : /[/\\]/).filter(Boolean);

/** Only `*`, `?` and `**` are special: brackets and braces are common in folders' names. */
function toPattern(path: string, flags: string): RegExp {
  const parts = segmentsOf(path.normalize()).map((segment) => {
    if (segment === '**') return '(?:/[^/]+)*';
    const literal = segment.replace(/[$()+.[\\\]^{|}]/g, '\\$&');
    return `/${literal.replaceAll('?', '[^/]').replace(/\*+/g, '[^/]*')}`;
  });
  return new RegExp(`^${parts.join('')}(?:/|$)`, flags);
}

export function compileRules({ opt_in, rules }: Settings['projects'], home: string): Rules {
  const compiled = rules.map((rule) => {
    const path = expandHome(rule.path, home);
    const spellings = path.startsWith('**') ? [path] : [path, realPath(resolve(path))];
    const patterns = (flags: string): RegExp[] => spellings.map((spelling) => toPattern(spelling, flags));
    return { rule, native: patterns(FLAGS), windows: patterns('iu') };
  });

  function covering(names: string[]): PathRule[] {
    const paths = names.map((name) => ({ name, path: `/${segmentsOf(name.normalize()).join('/')}` }));
    return compiled
      .filter(({ native, windows }) =>
        paths.some(({ name, path }) => (isWindowsPath(name) ? windows : native).some((pattern) => pattern.test(path))),
      )
      .map(({ rule }) => rule);
  }

  return {
    restricts: opt_in || rules.some((rule) => rule.exclude),
    excludes(names) {
      const matches = covering(names);
      // A rule that only names a grove never lifts an exclusion.
      return matches.findLast((rule) => rule.exclude !== undefined)?.exclude ?? (opt_in && matches.length === 0);
    },
    groveFor: (names) => covering(names).findLast((rule) => rule.grove)?.grove,
  };
}
