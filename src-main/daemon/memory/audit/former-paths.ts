// The files and folders that a repository once had, and what became of them.
import { type GitOptions, runGit } from '../../watcher/git.ts';
import { type Commit, showCommits } from '../provenance/repository.ts';
import { PathSet, textAt, type Worktree } from './worktree.ts';

export interface Departure {
  /** The path that it had, or the file that defined it. */
  from: string;
  /** What it was renamed to, which may have gone since. */
  to: string | null;
  /** Null if the change is not committed. */
  commit: Commit | null;
}

// Each costs a call of git. Past this many, a file that was moved by hand counts as removed.
const MOST_UNSTAGED = 200;
const DEPARTURES = ['--relative', '-M', '--diff-filter=DR', '--name-status'];

function departuresIn(listing: string, commit: Commit | null): Departure[] {
  return listing.split('\n').flatMap((row) => {
    const [, from, to = null] = row.split('\t');
    return from ? { from, to, commit } : [];
  });
}

/** The latest first. To find only the renames of `identical` files, git needs no file's contents. */
export async function committedDepartures(
  git: GitOptions,
  commits: string[],
  renames: 'similar' | 'identical',
): Promise<Departure[]> {
  const log = await showCommits(git, commits, [
    renames === 'similar' ? '-M' : '-M100%',
    '--diff-filter=DR',
    '--name-status',
  ]);
  return log.flatMap(({ commit, body }) => departuresIn(body, commit));
}

export async function uncommittedDepartures(git: GitOptions, worktree: Worktree): Promise<Departure[]> {
  const staged = departuresIn(await runGit(['diff-index', '--cached', ...DEPARTURES, 'HEAD', '--'], git), null);
  const unstaged: Departure[] = [];
  // Git sees no rename until it is staged, so a new file with the same text stands for one.
  const added = new Map<string, string>();
  if (worktree.deleted.length <= MOST_UNSTAGED && worktree.deleted.length > 0)
    for (const path of worktree.untracked.slice(0, MOST_UNSTAGED)) added.set(await textAt(worktree.root, path), path);
  added.delete('');
  for (const from of worktree.deleted) {
    const text = added.size > 0 ? await runGit(['cat-file', 'blob', `:./${from}`], git).catch(() => '') : '';
    unstaged.push({ from, to: added.get(text) ?? null, commit: null });
  }
  return [...unstaged, ...staged];
}

export class FormerPaths {
  readonly paths: PathSet;
  readonly #latest = new Map<string, Departure>();
  readonly #present: PathSet;

  /** `departures` are the latest first. */
  constructor(departures: Departure[], present: PathSet) {
    for (const departure of departures)
      if (!this.#latest.has(departure.from)) this.#latest.set(departure.from, departure);
    this.paths = new PathSet(this.#latest.keys());
    this.#present = present;
  }

  /** Where a file is now, through any number of renames. */
  #follow(file: string): string | null {
    const seen = new Set<string>();
    let path: string | null = file;
    while (path && !this.#present.find(path) && !seen.has(path)) {
      seen.add(path);
      path = this.#latest.get(path)?.to ?? null;
    }
    return path && this.#present.find(path) ? path : null;
  }

  /** A folder became another if half of its last files went there, each to the same place within. */
  #fateOfFolder(from: string, seen: string[] = []): Departure {
    const inside = [...this.#latest.values()].filter((file) => file.from.startsWith(from));
    const commit = inside[0]?.commit ?? null;
    const last = inside.filter((file) => file.commit?.sha === commit?.sha);
    const targets = last.flatMap((file) => {
      const within = file.from.slice(from.length);
      return file.to?.endsWith(`/${within}`) ? file.to.slice(0, -within.length) : [];
    });
    const [next] = [...Map.groupBy(targets, (folder) => folder)].find(([, all]) => all.length * 2 >= last.length) ?? [];
    if (!next || seen.includes(next)) return { from, to: null, commit };
    return { from, to: this.#present.find(next) ?? this.#fateOfFolder(next, [...seen, from]).to, commit };
  }

  /** For one of `paths`. The result's `to` is there now. */
  fateOf(from: string): Departure {
    if (from.endsWith('/')) return this.#fateOfFolder(from);
    return { from, to: this.#follow(from), commit: this.#latest.get(from)?.commit ?? null };
  }
}
