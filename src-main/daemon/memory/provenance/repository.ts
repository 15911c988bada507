// What provenance asks of git. No command here reads the worktree, so none runs a filter or touches the index's lock.

import { diffArrays, parsePatch } from 'diff';
import { LIMITS } from '../../../../src-shared/limits.ts';
import type { CommitHead } from '../../../../src-shared/operations/why.ts';
import { SECOND, toIso } from '../../../base/clock.ts';
import { askGit, GitError, type GitOptions, runGit } from '../../watcher/git.ts';
import { type Dates, UNCOMMITTED } from './attribution.ts';

export interface Commit extends Dates {
  sha: string;
  subject: string;
  /** Blame found no parent of it. */
  isBoundary?: boolean;
}

export interface BlamedLine {
  text: string;
  dates: Dates;
  /** Null for a line that is not committed. */
  commit: Commit | null;
}

export interface Blame {
  lines: BlamedLine[];
  /** The other paths that the file has had. */
  formerPaths: string[];
}

export interface FileChange {
  /** Its path, and then its former one if it was renamed. */
  paths: [string, ...string[]];
  isNew: boolean;
  /** Lines that start with "+", "-" or " ". */
  hunks: string[][];
}

// Comparing costs the square of this. A file that differs more from its last commit is taken as all uncommitted.
export const MOST_CHANGED_LINES = 4000;
const NOT_COMMITTED = /no such path|no such ref|bad revision|not a git repository/i;
// Git fails if the user's settings name a file of revisions to ignore that this repository lacks.
const BLAME = ['blame', '--porcelain', '-w', '--no-textconv', '--no-ignore-revs-file', '--no-root', '--encoding=UTF-8'];
// Git takes a file above this size for binary, and leaves it out of a patch.
const WITHOUT_LARGE_FILES = ['-c', `core.bigFileThreshold=${LIMITS.tracedFile.most}`];
const LOG = ['log', '--no-color', '--no-notes', '--encoding=UTF-8', '--format=%x00%H %at %ct %s'];
const DIFF = ['--no-ext-diff', '--no-textconv', '--relative', '--root', '-M', '--diff-merges=first-parent'];
export const PATCH = ['--patch', '--unified=3', '--src-prefix=a/', '--dst-prefix=b/', '--ignore-submodules'];

export const headOfCommit = ({ sha, subject, authored }: Commit): CommitHead => ({ sha, subject, at: toIso(authored) });

function parseBlame(porcelain: string): Blame {
  const commits = new Map<string, Commit>();
  const paths = new Set<string>();
  const lines: BlamedLine[] = [];
  let commit: Commit | undefined;
  for (const row of porcelain.split('\n')) {
    const space = row.indexOf(' ');
    const [key, value] = [row.slice(0, space), row.slice(space + 1)];
    if (!commit) {
      commit = commits.get(key) ?? { sha: key, subject: '', authored: 0, committed: 0 };
      commits.set(key, commit);
    } else if (row[0] === '\t') {
      lines.push({ text: row.slice(1), dates: commit, commit });
      commit = undefined;
    } else if (key === 'author-time') commit.authored = Number(value) * SECOND;
    else if (key === 'committer-time') commit.committed = Number(value) * SECOND;
    else if (row === 'boundary') commit.isBoundary = true;
    else if (key === 'summary') commit.subject = value;
    else if (key === 'filename') paths.add(value);
    else if (key === 'previous') paths.add(value.slice(value.indexOf(' ') + 1));
  }
  return { lines, formerPaths: [...paths] };
}

async function blameAtHead(git: GitOptions, path: string): Promise<Blame | null> {
  try {
    return parseBlame(await runGit([...BLAME, 'HEAD', '--', path], git));
  } catch (error) {
    if (error instanceof GitError && NOT_COMMITTED.test(error.message)) return null;
    throw error;
  }
}

/** The blame of the file that `git mv` has renamed to `path` since the last commit. */
async function blameBeforeMove(git: GitOptions, path: string): Promise<Blame | null> {
  if (!(await resolveCommit(git, 'HEAD'))) return null;
  const moves = await runGit(
    ['diff-index', '--cached', '--relative', '-M', '--diff-filter=R', '--name-status', '-z', 'HEAD', '--'],
    git,
  );
  const fields = moves.split('\0');
  const former = fields.find((_, index) => index % 3 === 1 && fields[index + 1] === path);
  return former ? blameAtHead(git, former) : null;
}

/** The commit behind each of `current`, which are the lines that the file has now. */
export async function blame(git: GitOptions, path: string, current: string[]): Promise<Blame> {
  const atHead = (await blameAtHead(git, path)) ?? (await blameBeforeMove(git, path)) ?? { lines: [], formerPaths: [] };
  const lines = current.map((text): BlamedLine => ({ text, dates: UNCOMMITTED, commit: null }));
  const bare = ({ text }: BlamedLine): string => text.trim();
  let [before, after] = [0, 0];
  for (const { added, removed, count } of diffArrays(atHead.lines.map(bare), lines.map(bare), {
    maxEditLength: MOST_CHANGED_LINES,
  }) ?? []) {
    for (let step = 0; !added && !removed && step < count; step++) {
      lines[after + step] = { ...(atHead.lines[before + step] as BlamedLine), text: current[after + step] as string };
    }
    if (!added) before += count;
    if (!removed) after += count;
  }
  return { lines, formerPaths: atHead.formerPaths };
}

/** The id of the commit that `name` stands for. Null if there is none, or no repository. */
export async function resolveCommit(git: GitOptions, name: string): Promise<string | null> {
  if (name.startsWith('-')) return null;
  try {
    const sha = await askGit(['rev-parse', '--verify', '--quiet', `${name}^{commit}`], git);
    return sha?.match(/^[0-9a-f]+$/m)?.[0] ?? null;
  } catch (error) {
    if (error instanceof GitError && error.exitCode !== null) return null;
    throw error;
  }
}

/** Whether a shallow clone lacks the commit's parents, so that it seems to have written every file. */
export async function isCutOff(git: GitOptions, sha: string): Promise<boolean> {
  const namesParent = /^tree \S+\nparent /.test(await runGit(['cat-file', 'commit', sha], git));
  return namesParent && !(await resolveCommit(git, `${sha}^`));
}

/** Each commit of a log, with what git printed below its first line. */
async function readLog(
  git: GitOptions,
  args: string[],
  paths: string[] = [],
): Promise<{ commit: Commit; body: string }[]> {
  const entries = (await runGit([...WITHOUT_LARGE_FILES, ...LOG, ...args, '--', ...paths], git))
    .split(/(?<=^|\n)\0/)
    .slice(1);
  return entries.map((entry) => {
    const end = entry.indexOf('\n');
    const [sha = '', authored, committed, ...words] = entry.slice(0, end).split(' ');
    const dates = { authored: Number(authored) * SECOND, committed: Number(committed) * SECOND };
    return { commit: { sha, subject: words.join(' '), ...dates }, body: entry.slice(end + 1) };
  });
}

export function showCommits(
  git: GitOptions,
  shas: string[],
  args: string[],
  paths?: string[],
): ReturnType<typeof readLog> {
  if (shas.length === 0) return Promise.resolve([]);
  return readLog({ ...git, input: `${shas.join('\n')}\n` }, ['--no-walk=unsorted', '--stdin', ...DIFF, ...args], paths);
}

export function parseChanges(patch: string): FileChange[] {
  return parsePatch(patch).flatMap(({ oldFileName = '', newFileName = '', hunks }) => {
    const [path, ...former] = new Set(
      [newFileName, oldFileName].flatMap((name) => /^[ab]\/(.+)/s.exec(name)?.[1] ?? []),
    );
    if (!path || hunks.length === 0) return [];
    return { paths: [path, ...former], isNew: !oldFileName.startsWith('a/'), hunks: hunks.map(({ lines }) => lines) };
  });
}

/** What each commit changed. For a merge, that is what it brought to its branch. */
export async function changesOf(git: GitOptions, shas: string[]): Promise<{ commit: Commit; files: FileChange[] }[]> {
  return (await showCommits(git, shas, PATCH)).map(({ commit, body }) => ({ commit, files: parseChanges(body) }));
}

/** The paths that each commit touched, and whether it added a file. */
export async function pathsOf(
  git: GitOptions,
  shas: string[],
): Promise<{ commit: Commit; paths: string[]; adds: boolean }[]> {
  return (await showCommits(git, shas, ['--name-status'])).map(({ commit, body }) => ({
    commit,
    paths: body.split('\n').flatMap((row) => row.split('\t').slice(1)),
    adds: /^A\t/m.test(body),
  }));
}

/** The commits of these revisions since `time`, without merges, oldest first. */
export async function commitsSince(git: GitOptions, revisions: string[], time: number): Promise<Commit[]> {
  const log = await readLog(git, ['--no-merges', `--since=${toIso(time)}`, ...revisions]);
  return log
    .map(({ commit }) => commit)
    .reverse()
    .sort((a, b) => a.authored - b.authored);
}
