import type { storageOperations } from '../../../../src-shared/operations/storage.ts';
import { measureUsage } from '../../upkeep/retention/usage.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';

export function storageHandlers({ paths, upkeep }: Services): Handlers<keyof typeof storageOperations> {
  return { storage: () => measureUsage(paths), prune: () => upkeep.retention.prune() };
}
