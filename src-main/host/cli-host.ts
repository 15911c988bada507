import type { RestoreReport } from '../../src-shared/operations/backups.ts';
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
      restoreIfStopped: (path, wholly) => restoreIfStopped(context, path, wholly),
      serve: async (flags) => (await import('./serve.ts')).serve(context, flags),
    },
  };
  return context;
}

/** Null when an instance holds this home. */
async function restoreIfStopped(context: CliContext, path: string, wholly: boolean): Promise<RestoreReport | null> {
  const { paths, env, install, clock, host } = context;
  ensureFolder(paths.home);
  const lock = host.isRunning() ? null : await acquireLock(paths.instanceLock, LOCK_PATIENCE);
  if (!lock) return null;
  try {
    const { restoreAlone } = await import('../daemon/restore-alone.ts');
    return await restoreAlone({ env, install, clock }, path, wholly);
  } finally {
    lock.release();
  }
}
