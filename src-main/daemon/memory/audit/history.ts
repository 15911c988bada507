import { count } from '../../../../src-shared/count.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { GitError, type GitOptions, runGit } from '../../watcher/git.ts';
import { resolveCommit } from '../provenance/repository.ts';
import { committedRemovals, type Definitions, uncommittedRemovals } from './former-names.ts';
import { committedDepartures, type Departure, FormerPaths, uncommittedDepartures } from './former-paths.ts';
import type { Worktree } from './worktree.ts';

/** What has been learned from the commits up to `head`. Searching them takes seconds, so it is kept between audits. */
export interface Learned {
  head: string;
  /** Null while they cannot be read. */
  paths: Departure[] | null;
  /** By the kind's files and the name. Null for a name that no commit took away. */
  names: Map<string, Departure | null>;
}

export interface History {
  former: FormerPaths;
  /** The last definition of each name that had one. A result's `to` may have gone since. */
  removals(kind: Definitions, names: string[]): Promise<Map<string, Departure>>;
  /** Why it knows less than the whole past. A search may add to these. */
  gaps: Set<string>;
  learned: Learned | null;
}

export async function openHistory(git: GitOptions, worktree: Worktree, earlier: Learned | null): Promise<History> {
  const head = await resolveCommit(git, 'HEAD');
  if (!head) {
    const former = new FormerPaths([], worktree.paths);
    return { former, removals: async () => new Map(), gaps: new Set(['it has no git history']), learned: null };
  }
  const { most } = LIMITS.auditedCommits;
  const commits = (await runGit(['rev-list', '--no-merges', `--max-count=${most}`, head, '--'], git))
    .trim()
    .split('\n');
  const gaps = new Set<string>();
  const isShallow = (await runGit(['rev-parse', '--is-shallow-repository'], git)).trim() === 'true';
  if (isShallow) gaps.add('it is a shallow clone');
  if (commits.length === most) gaps.add(`only its last ${count(most, 'commit')} were searched`);

  /** A partial clone lacks the contents of old files, and the audit fetches nothing. */
  function unreadable(error: unknown): null {
    if (!(error instanceof GitError)) throw error;
    gaps.add(`some of its history cannot be read (${error.message})`);
    return null;
  }

  const learned: Learned = earlier?.head === head ? earlier : { head, paths: null, names: new Map() };
  learned.paths ??= await committedDepartures(git, commits, 'similar').catch(unreadable);
  const departures = [
    ...((await uncommittedDepartures(git, worktree).catch(unreadable)) ?? []),
    ...(learned.paths ?? (await committedDepartures(git, commits, 'identical'))),
  ];

  async function removals(kind: Definitions, names: string[]): Promise<Map<string, Departure>> {
    const keyOf = (name: string): string => `${kind.files[0]} ${name}`;
    const unknown = names.filter((name) => !learned.names.has(keyOf(name)));
    const committed = await committedRemovals(git, commits, kind, unknown).catch(unreadable);
    if (committed) for (const name of unknown) learned.names.set(keyOf(name), committed.get(name) ?? null);
    const uncommitted = await uncommittedRemovals(git, kind, names).catch(unreadable);
    return new Map(
      names.flatMap((name) => {
        const departure = uncommitted?.get(name) ?? learned.names.get(keyOf(name));
        return departure ? [[name, departure] as const] : [];
      }),
    );
  }

  return { former: new FormerPaths(departures, worktree.paths), removals, gaps, learned };
}
