import type { Intent, IntentKind } from '../../../src-shared/operations/updates.ts';
import { readJsonObject, writeFileAtomic } from '../files.ts';
import type { Paths } from '../paths.ts';

/** What has been done about one kind of intent. It has its own file, because only the requester writes an intent's. */
export interface Progress {
  /** The version of the intent file that `attempts` and `state` are about. */
  stamp: string;
  attempts: number;
  /** `installed`: an update that waits only for the new process to confirm it. */
  state: Intent['state'] | 'installed';
  /** When the latest intents of this kind arrived. */
  arrivals: number[];
}

export const NO_PROGRESS: Progress = { stamp: '', attempts: 0, state: 'pending', arrivals: [] };

/** Checked by hand, to keep zod out of the host's thread. A damaged entry only starts its counts again. */
export function readProgress(paths: Paths, kind: IntentKind): Progress {
  const entry = readJsonObject(paths.intentLedger)?.[kind] as Progress | undefined;
  return Number.isInteger(entry?.attempts) && Array.isArray(entry?.arrivals) ? entry : NO_PROGRESS;
}

/** Only the process that holds the home's lock may call it. */
export function recordProgress(paths: Paths, kind: IntentKind, change: Partial<Progress>): void {
  const ledger = { ...readJsonObject(paths.intentLedger), [kind]: { ...readProgress(paths, kind), ...change } };
  writeFileAtomic(paths.intentLedger, JSON.stringify(ledger));
}
