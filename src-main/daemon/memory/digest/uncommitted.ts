import { join } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { SECOND } from '../../../base/clock.ts';
import type { Environment } from '../../../base/paths.ts';
import type { Gate } from '../../privacy/gate.ts';
import { findCheckout } from '../../projects/checkout.ts';
import { GitError, runStatus } from '../../watcher/git.ts';

/** Each change is a path behind git's own status letters. */
export type Uncommitted = { worktree: string; changes: string[] } | { unknownBecause: string };

// Someone is waiting for the handoff, which is of use without this.
const TIMEOUT_MS = 5 * SECOND;

/** What is uncommitted now in a session's folder. Null for a folder without git. */
export async function uncommittedIn(
  { env, gate }: { env: Environment; gate: Gate },
  folder: string | null,
  branch: string | null,
): Promise<Uncommitted | null> {
  if (!folder) return { unknownBecause: 'its folder is not on this machine' };
  const checkout = findCheckout(folder);
  if (!checkout) return null;
  const { worktree } = checkout;
  if (branch && checkout.branch && checkout.branch !== branch) {
    return { unknownBecause: `${worktree} is on branch ${checkout.branch} now` };
  }
  try {
    const status = await runStatus(['--porcelain', '--ignore-submodules=dirty'], {
      cwd: worktree,
      env,
      timeoutMs: TIMEOUT_MS,
    });
    const changes = status
      .split('\0')
      .filter((entry) => entry && !gate.whyNotOut({ folder: join(worktree, entry.slice(3)) }));
    return { worktree, changes: changes.map((entry) => `${entry.slice(0, 2).trim()} ${entry.slice(3)}`) };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return { unknownBecause: errorMessage(error) };
  }
}
