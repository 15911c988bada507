import type { Client } from '../../src-shared/client.ts';
import type { RestoreReport } from '../../src-shared/operations/backups.ts';
import type { Clock } from '../base/clock.ts';
import type { Install } from '../base/install.ts';
import type { Environment, Paths } from '../base/paths.ts';

export interface CliContext {
  env: Environment;
  install: Install;
  clock: Clock;
  paths: Paths;
  host: CliHost;
}

export interface ServeFlags {
  json: boolean;
  supervised: boolean;
}

/** What `entry` hands down from the host. */
interface CliHost {
  restartExitCode: number;
  /** Whether a process holds this home, be it answering or not. */
  isRunning(): boolean;
  client(cwd: string | undefined): Promise<Client>;
  serve(flags: ServeFlags): Promise<void>;
  /** Restores a backup in this process. Null when another one holds this home. */
  restoreIfStopped(path: string, wholly: boolean): Promise<RestoreReport | null>;
  /** Stores or redacts what is in the spool, and says what the user should know. Null as above. */
  emptySpoolIfStopped(): Promise<string[] | null>;
}
