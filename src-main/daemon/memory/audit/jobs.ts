import type { Environment } from '../../../base/paths.ts';
import type { FoundMemory, StoreContents } from '../../agents/memories/found-memory.ts';
import { findMemoryStores, readMemoryStore } from '../../agents/memories/stores.ts';
import { auditWorktree } from './check.ts';

/** A personal memory is about no project's code, and a routine one records the past, when its names were right. */
function readAuditedMemories({ env, roots }: { env: Environment; roots: string[] }): Omit<StoreContents, 'sensitive'> {
  const stores = findMemoryStores(env, roots).map(readMemoryStore);
  const isAudited = ({ personal, routine }: FoundMemory): boolean => !personal && !routine;
  return {
    memories: stores.flatMap(({ memories }) => memories.filter(isAudited)),
    problems: stores.flatMap(({ problems }) => problems),
  };
}

export const AUDIT_JOBS = { readAuditedMemories, auditWorktree };
