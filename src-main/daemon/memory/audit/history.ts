import { count } from '../../../../src-shared/count.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { type GitOptions, runGit } from '../../watcher/git.ts';
import { resolveCommit } from '../provenance/repository.ts';
import { committedRemovals, type Definitions, uncommittedRemovals } from './former-names.ts';
import { committedDepartures, type Departure, FormerPaths, uncommittedDepartures } from './former-paths.ts';
import type { Worktree } from './worktree.ts';

/** What has been learned from the commits up to `head`. Searching them takes seconds, so it is kept between audits. */
export interface Learned {
  head: string;
  paths: Departure[];
  /** By the kind's files and the name. Null for a name that no commit took away. */
  names: Map<string, Departure | null>;
}

export interface History {
  former: FormerPaths;
  /** The last definition of each name that had one. A result's `to` may have gone since. */
  removals(kind: Definitions, names: string[]): Promise<Map<string, Departure>>;
  /** Why it knows less than the whole past, if it does. */
  gap: string | null;
  learned: Learned | null;
}

export async function openHistory(git: GitOptions, worktree: Worktree, earlier: Learned | null): Promise<History> {
  const head = await resolveCommit(git, 'HEAD');
  if (!head) {
    const former = new FormerPaths([], worktree.paths);
    return { former, removals: async () => new Map(), gap: 'it has no git history', learned: null };
  }
  const { most } = LIMITS.auditedCommits;
  const commits = (await runGit(['rev-list', '--no-merges', `--max-count=${most}`, head, '--'], git))
    .trim()
    .split('\n');
  const isShallow = (await runGit(['rev-parse', '--is-shallow-repository'], git)).trim() === 'true';
  const learned: Learned =
    earlier?.head === head ? earlier : { head, paths: await committedDepartures(git, commits), names: new Map() };

  async function removals(kind: Definitions, names: string[]): Promise<Map<string, Departure>> {
    const keyOf = (name: string): string => `${kind.files[0]} ${name}`;
    const unknown = names.filter((name) => !learned.names.has(keyOf(name)));
    const committed = await committedRemovals(git, commits, kind, unknown);
    for (const name of unknown) learned.names.set(keyOf(name), committed.get(name) ?? null);
    const uncommitted = await uncommittedRemovals(git, kind, names);
    return new Map(
      names.flatMap((name) => {
        const departure = uncommitted.get(name) ?? learned.names.get(keyOf(name));
        return departure ? [[name, departure] as const] : [];
      }),
    );
  }

  const cutOff = commits.length === most ? `only its last ${count(most, 'commit')} were searched` : null;
  return {
    former: new FormerPaths([...(await uncommittedDepartures(git, worktree)), ...learned.paths], worktree.paths),
    removals,
    gap: isShallow ? 'it is a shallow clone' : cutOff,
    learned,
  };
}
