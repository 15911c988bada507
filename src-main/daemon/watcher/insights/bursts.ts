import * as rows from '../../store/watcher/insights.ts';
import * as changes from '../../store/watcher/recent-changes.ts';
import type { GitOptions } from '../git.ts';
import * as history from './history.ts';
import type { View } from './view.ts';

/** Looks the tree up anew, since its project may have moved or gone at any `await`. */
export type OpenView = () => View | undefined;

/** How many of the latest edits are judged, and named to git on one command line. */
export const MOST_EDITS_FOLLOWED = 100;
// At most 1,500 rows in one transaction, so that hooks are not kept waiting.
const COMMITS_PER_PAGE = 50;

/** Reads only the commits that are new, and drops those that a rebase or a checkout has left behind. */
async function followHistory(open: OpenView, git: GitOptions, head: string | null): Promise<void> {
  const wanted = new Set(head ? await history.latestCommits(git, head) : []);
  const view = open();
  if (!view) return;
  const known = new Set(rows.knownCommits(view.db, view.tree.id));
  const left = [...known].filter((sha) => !wanted.has(sha));
  view.db.transaction(() => rows.deleteCommits(view.db, view.tree.id, left));
  const unread = [...wanted].filter((sha) => !known.has(sha));
  while (unread.length > 0) {
    const commits = await history.readCommits(git, unread.splice(0, COMMITS_PER_PAGE));
    const current = open();
    if (!current) return;
    current.db.transaction(() => rows.insertCommits(current.db, current.tree.id, commits));
  }
}

async function gitsPart(
  git: GitOptions,
  tree: rows.TreeRow,
  refs: history.Refs,
): Promise<'commit' | 'checkout' | null> {
  if (refs.head === tree.head) return refs.stash === tree.stash ? null : 'checkout';
  return refs.head && (await history.movedByCommits(git, tree.head)) ? 'commit' : 'checkout';
}

/** Ends a burst: tells what someone wrote from what git did, and from a change too large to judge file by file. */
export async function settleBurst(open: OpenView, git: GitOptions | null): Promise<void> {
  const start = open();
  if (!start) return;
  const waiting = changes.changesIn(start.db, start.tree.id, 'waiting', history.MOST_FILES_IN_A_CHANGE + 1);
  const isMass = waiting.length > history.MOST_FILES_IN_A_CHANGE;
  const earlier = changes.changesIn(start.db, start.tree.id, 'edit', MOST_EDITS_FOLLOWED);
  const edits = [...(isMass ? [] : waiting), ...earlier].filter((edit) => edit.committed_in === null);
  const paths = edits.map((edit) => edit.path);

  const [refs, dirty] = git
    ? await Promise.all([history.readRefs(git), history.uncommittedAmong(git, paths)])
    : [{ head: start.tree.head, stash: start.tree.stash }, paths];
  const move = git && (await gitsPart(git, start.tree, refs));
  if (git && refs.head !== start.tree.head) await followHistory(open, git, refs.head);

  const view = open();
  if (!view) return;
  const { db, tree } = view;
  const clean = edits.filter((edit) => !dirty.includes(edit.path));
  // Git says nothing of an untracked file that has gone.
  const restored = clean.filter((edit) => edit.after !== null).map((edit) => edit.path);
  db.transaction(() => {
    changes.forgetCheckout(db, tree.id);
    if (move === 'checkout') changes.keepThroughCheckout(db, tree.id, dirty);
    changes.changeState(db, tree.id, 'waiting', isMass ? 'unjudged' : 'edit');
    if (move === 'commit')
      changes.markCommitted(
        db,
        tree,
        clean.map((edit) => edit.path),
      );
    else changes.forgetChanges(db, tree.id, restored);
    rows.closeBurst(db, tree.id, refs);
  });
}
