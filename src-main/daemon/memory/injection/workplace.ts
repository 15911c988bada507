import type { Db } from '../../store/db/database.ts';
import type { Workplace } from '../../store/memory/injections.ts';
import { projectRoot } from '../../store/memory/spores.ts';
import type { Tree } from '../../watcher/tick.ts';

/** Where a session's spores are judged. One in a folder without git has no worktree but the project's root. */
export function treeAt(grove: Db, { project_id, worktree }: Pick<Workplace, 'project_id' | 'worktree'>): Tree {
  return { projectId: project_id, worktree: worktree ?? projectRoot(grove, project_id) };
}
