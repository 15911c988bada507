import type { Environment } from '../../../base/paths.ts';
import type { MemoryStore, StoreContents } from '../../agents/memories/found-memory.ts';
import { findMemoryStores, readMemoryStore } from '../../agents/memories/stores.ts';
import { storableText } from '../imported/reading.ts';
import { auditWorktree } from './check.ts';

export interface AuditedStore extends StoreContents {
  store: MemoryStore;
}

/** Each memory's `text` is as a spore would hold it, and its `written` as its program does. */
function readAuditedStores({ env, roots }: { env: Environment; roots: string[] }): AuditedStore[] {
  return findMemoryStores(env, roots).map((store) => {
    const { memories, ...rest } = readMemoryStore(store);
    // A personal memory is about no project's code, and a routine one records a past in which its names were right.
    const audited = memories.filter(({ personal, routine }) => !personal && !routine);
    return {
      ...rest,
      store,
      memories: audited.map((one) => ({ ...one, text: storableText(one.text), written: one.written ?? one.text })),
    };
  });
}

export const AUDIT_JOBS = { readAuditedStores, auditWorktree };
