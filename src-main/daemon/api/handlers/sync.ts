import { HyphaError } from '../../../../src-shared/errors.ts';
import type { syncOperations } from '../../../../src-shared/operations/sync.ts';
import type { Handlers } from '../dispatcher.ts';

export function syncHandlers(): Handlers<keyof typeof syncOperations> {
  const unavailable = (): never => {
    throw new HyphaError('unavailable', 'This build cannot link a grove.');
  };
  return {
    sync: () => ({ links: [] }),
    sync_preview: unavailable,
    sync_add: unavailable,
    sync_now: unavailable,
    sync_remove: unavailable,
    sync_key: unavailable,
    sync_key_change: unavailable,
    sync_key_set: unavailable,
  };
}
