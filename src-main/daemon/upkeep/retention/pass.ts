import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Settings } from '../../../../src-shared/settings.ts';
import type { BackupEntry } from '../backups/entries.ts';
import type { UpkeepContext } from '../context.ts';

/** One round of pruning: what it goes by, and what it has done so far. */
export interface Pass extends Pick<UpkeepContext, 'paths' | 'store'> {
  settings: Settings;
  /** The newest one that is verified and complete. */
  backup: BackupEntry | undefined;
  daysAgo(days: number): number;
  tally: Omit<Output<'prune'>, 'freed_bytes'>;
}

/** Yields wherever hooks may be served. Stopping there is safe. */
export type Slices = Generator<void, void>;
