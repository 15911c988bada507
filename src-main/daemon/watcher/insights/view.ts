import type { Clock } from '../../../base/clock.ts';
import type { Gate } from '../../privacy/gate.ts';
import type { Db } from '../../store/db/database.ts';
import { findTree, type TreeRow } from '../../store/watcher/insights.ts';
import type { Tree } from '../tick.ts';

/** What a file is judged from: stored rows, never the disk or git. */
export interface View {
  db: Db;
  tree: TreeRow;
  now: number;
  isSessionExcluded(sessionId: string): boolean;
}

/** Undefined for a tree that has not been watched. */
export function viewOf({ clock, gate }: { clock: Clock; gate: Gate }, db: Db, of: Tree): View | undefined {
  const tree = findTree(db, of.projectId, of.worktree);
  return (
    tree && {
      db,
      tree,
      now: clock.now(),
      isSessionExcluded: (sessionId) => gate.whyNotOut({ sessionId }) === 'excluded',
    }
  );
}
