import { SECOND, toIso } from '../../../base/clock.ts';
import type { Commit } from '../../store/watcher/insights.ts';
import { askGit, type GitOptions, runGit, runStatus } from '../git.ts';

export interface Refs {
  head: string | null;
  stash: string | null;
}

/** A change of more files is a reformat, an upgrade or an import, and says nothing about any one of them. */
export const MOST_FILES_IN_A_CHANGE = 30;
// Months of a busy project, and few enough rows that a file's partners are counted in a millisecond or two.
const MOST_COMMITS = 1000;
// Far more moves of HEAD than fit between two ticks.
const MOST_MOVES = 100;

const SAYS_FIX = /\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regression|revert(?:s|ed)?)\b/i;
const HARMLESS = /^(?:docs|style|chore|ci|test|feat)\b[^:]*:|\b(?:typos?|spelling|lint|formatting|whitespace)\b/i;
const OWN_COMMIT = /^\w+ commit(?: \((?:initial|amend)\))?:/;

const linesOf = (output: string | null): string[] => output?.split('\n').filter(Boolean) ?? [];

export async function readRefs(git: GitOptions): Promise<Refs> {
  const refs = linesOf(await askGit(['show-ref', '--head', 'refs/stash'], git)).map((line) => line.split(' '));
  const shaOf = (wanted: string): string | null => refs.find(([, name]) => name === wanted)?.[0] ?? null;
  return { head: shaOf('HEAD'), stash: shaOf('refs/stash') };
}

/** Whether HEAD has come from `from` by commits made here alone, and by no checkout, pull or reset. */
export async function movedByCommits(git: GitOptions, from: string | null): Promise<boolean> {
  const moves = linesOf(await runGit(['log', '-g', `-${MOST_MOVES}`, '--format=%H %gs', 'HEAD', '--'], git));
  const start = moves.findIndex((move) => from !== null && move.startsWith(from));
  const since = start === -1 ? moves : moves.slice(0, start);
  return since.length > 0 && since.every((move) => OWN_COMMIT.test(move));
}

/** Those of `paths` that differ from HEAD. */
export async function uncommittedAmong(git: GitOptions, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const output = await runStatus(['--porcelain', '--untracked-files=all', '--ignore-submodules', '--', ...paths], git);
  return output.split('\0').flatMap((entry) => entry.slice('XY '.length) || []);
}

export async function latestCommits(git: GitOptions, head: string): Promise<string[]> {
  return linesOf(await runGit(['rev-list', '--no-merges', `-${MOST_COMMITS}`, head, '--'], git));
}

export async function readCommits(git: GitOptions, shas: string[]): Promise<Commit[]> {
  // No path is empty or begins with a slash, so this marks the start of a commit whatever its subject holds.
  const format = '--format=%x00/%H %at %s';
  const args = ['log', '--no-walk', '--stdin', '--root', '--name-only', '--no-renames', '--no-color', '-z', format];
  const output = await runGit(args, { ...git, input: shas.join('\n') });
  return output
    .split('\0/')
    .slice(1)
    .map((entry) => {
      const [header = '', ...names] = entry.replace('\0\n', '\0').split('\0');
      const [sha = '', seconds, ...words] = header.split(' ');
      const subject = words.join(' ');
      const paths = names.filter(Boolean);
      return {
        sha,
        // Git accepts dates that JavaScript does not.
        at: toIso(new Date(Number(seconds) * SECOND).getTime() || 0),
        isFix: SAYS_FIX.test(subject) && !HARMLESS.test(subject),
        paths: paths.length > MOST_FILES_IN_A_CHANGE ? [] : paths,
      };
    });
}
