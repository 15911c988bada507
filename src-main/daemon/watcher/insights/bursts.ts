import type { Synchronous } from '../../store/store.ts';
import * as rows from '../../store/watcher/insights.ts';
import * as changes from '../../store/watcher/recent-changes.ts';
import type { GitOptions } from '../git.ts';
import * as history from './git-history.ts';
import type { View } from './view.ts';

/** Lends `work` a view of one tree. Gives undefined if the tree is gone or excluded. */
export type WithView = <Result>(work: (view: View) => Synchronous<Result>) => Result | undefined;

/** How many of the latest edits are judged, and named to git on one command line. */
export const MOST_EDITS_FOLLOWED = 100;
// At most 1,500 rows in one transaction, so that hooks are not kept waiting.
const COMMITS_PER_PAGE = 50;

/** Reads only the commits that are new, and drops those that a rebase or a checkout has left behind. */
async function followHistory(withView: WithView, git: GitOptions, head: string | null): Promise<void> {
  const wanted = new Set(head ? await history.latestCommits(git, head) : []);
  const unread = withView(({ db, tree }) => {
    const known = new Set(rows.knownCommits(db, tree.id));
    db.transaction(() => rows.deleteCommits(db, tree.id, [...known.difference(wanted)]));
    return [...wanted.difference(known)];
  });
  while (unread?.length) {
    const commits = await history.readCommits(git, unread.splice(0, COMMITS_PER_PAGE));
    const isStored = withView(({ db, tree }) => {
      db.transaction(() => rows.insertCommits(db, tree.id, commits));
      return true;
    });
    if (!isStored) return;
  }
}

async function whatGitDid(
  git: GitOptions,
  tree: rows.TreeRow,
  refs: history.Refs,
): Promise<'commit' | 'checkout' | null> {
  if (refs.head === tree.head) return refs.stash === tree.stash ? null : 'checkout';
  return refs.head && (await history.movedByCommits(git, tree.head)) ? 'commit' : 'checkout';
}

/** Ends a burst: tells what someone wrote from what git did, and from a change too large to judge file by file. */
export async function settleBurst(withView: WithView, git: GitOptions | null): Promise<void> {
  const start = withView(({ db, tree }) => ({
    tree,
    waiting: changes.changesIn(db, tree.id, 'waiting', history.MOST_FILES_IN_A_CHANGE + 1),
    earlier: changes.changesIn(db, tree.id, 'edit', MOST_EDITS_FOLLOWED),
  }));
  if (!start) return;
  const { waiting, earlier } = start;
  const isMass = waiting.length > history.MOST_FILES_IN_A_CHANGE;
  const edits = [...(isMass ? [] : waiting), ...earlier].filter((edit) => edit.committed_in === null);
  const paths = edits.map((edit) => edit.path);

  const [refs, dirty] = git
    ? await Promise.all([history.readRefs(git), history.uncommittedAmong(git, paths)])
    : [{ head: start.tree.head, stash: start.tree.stash }, paths];
  const move = git && (await whatGitDid(git, start.tree, refs));
  if (git && refs.head !== start.tree.head) await followHistory(withView, git, refs.head);

  const clean = edits.filter((edit) => !dirty.includes(edit.path));
  // Git says nothing of an untracked file that has gone.
  const restored = clean.filter((edit) => edit.after !== null).map((edit) => edit.path);
  const committed = clean.map((edit) => edit.path);
  withView(({ db, tree }) =>
    db.transaction(() => {
      changes.forgetCheckout(db, tree.id);
      if (move === 'checkout') changes.keepThroughCheckout(db, tree.id, dirty);
      changes.changeState(db, tree.id, 'waiting', isMass ? 'unjudged' : 'edit');
      if (move === 'commit') changes.markCommitted(db, tree, committed);
      else changes.forgetChanges(db, tree.id, restored);
      rows.closeBurst(db, tree.id, refs);
    }),
  );
}
