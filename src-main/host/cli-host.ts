import { ensureFolder } from '../base/files.ts';
import { resolvePaths } from '../base/paths.ts';
import type { CliContext } from '../cli/context.ts';
import { acquireLock, isLockHeld, LOCK_PATIENCE } from './instance-lock.ts';
import { RESTART_EXIT_CODE } from './service-manager.ts';

/** Gives the CLI what it needs of the host. Each part loads when it is used, to keep `serve` light. */
export function createCliContext(basics: Omit<CliContext, 'paths' | 'host'>): CliContext {
  const paths = resolvePaths(basics.env);
  const context: CliContext = {
    ...basics,
    paths,
    host: {
      restartExitCode: RESTART_EXIT_CODE,
      isRunning: () => isLockHeld(paths.instanceLock),
      client: async (cwd) => (await import('./local-client.ts')).createLocalClient(paths, cwd),
      restoreIfStopped: (path, wholly) =>
        ifStopped(context, async () =>
          (await import('../daemon/restore-alone.ts')).restoreAlone(context, path, wholly),
        ),
      emptySpoolIfStopped: () =>
        ifStopped(context, async () => (await import('../daemon/empty-spool.ts')).emptySpool(context)),
      serve: async (flags) => (await import('./serve.ts')).serve(context, flags),
    },
  };
  return context;
}

/** Null when an instance holds this home. */
async function ifStopped<Result>({ paths, host }: CliContext, work: () => Promise<Result>): Promise<Result | null> {
  ensureFolder(paths.home);
  const lock = host.isRunning() ? null : await acquireLock(paths.instanceLock, LOCK_PATIENCE);
  if (!lock) return null;
  try {
    return await work();
  } finally {
    lock.release();
  }
}
