// The memory that other programs keep. Both functions block while they read, so they belong on the job thread.
import { errorMessage } from '../../../../src-shared/errors.ts';
import { MEMORY_SOURCES, type MemorySource } from '../../../../src-shared/memory-sources.ts';
import type { Environment } from '../../../base/paths.ts';
import { AGENTS } from '../agents.ts';
import { claudeMem } from './claude-mem.ts';
import { engram } from './engram.ts';
import type { MemoryFormat, MemoryStore, StoreContents } from './found-memory.ts';

const FORMATS: Partial<Record<MemorySource, MemoryFormat>> = {
  ...Object.fromEntries(Object.values(AGENTS).map(({ name, memories }) => [name, memories])),
  'claude-mem': claudeMem,
  engram,
};

/** Every store on this machine, with no memory read. `roots` are the folders of the known projects. */
export function findMemoryStores(env: Environment, roots: string[]): MemoryStore[] {
  return MEMORY_SOURCES.flatMap((source) =>
    (FORMATS[source]?.stores(env, roots) ?? []).map((store) => ({ source, ...store })),
  );
}

/** Never throws: a store that is damaged, or of a version that cannot be read, gives no memories and one problem. */
export function readMemoryStore(store: MemoryStore): StoreContents {
  try {
    const format = FORMATS[store.source];
    if (!format) throw new Error('Hypha cannot read the memories of this program.');
    return format.read(store);
  } catch (error) {
    return { memories: [], sensitive: 0, problems: [{ path: store.path, message: errorMessage(error) }] };
  }
}
