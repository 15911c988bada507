// Reads other programs' stores on the job thread, and makes each memory fit to be stored.
import { hash } from 'node:crypto';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import type { Environment } from '../../../base/paths.ts';
import type { FoundMemory, MemoryStore, StoreContents } from '../../agents/memories/found-memory.ts';
import { findMemoryStores, readMemoryStore } from '../../agents/memories/stores.ts';
import { cut } from '../../privacy/clean-facts.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import { sporeText } from '../spores/spores.ts';

/** A memory that is redacted and cut to size. Its key is a hash, and its text is empty if none may be stored. */
export interface CleanMemory extends Omit<FoundMemory, 'written'> {
  /** Differs whenever its program has changed what it says. */
  version: string;
}

export interface ReadStore extends Omit<StoreContents, 'memories'> {
  store: MemoryStore;
  memories: CleanMemory[];
}

// The daemon parses a page of this many in a few milliseconds.
const PAGE_SIZE = 500;
// Leaves room for the mark of the cut, so that the spore can still be edited.
const LONGEST_TEXT = LIMITS.spore.most - 100;
// A model wrote the lists of files, and the system refuses even to look up some strings.
const POSSIBLE_PATH = /^\P{Cc}{1,1000}$/u;

export const digestOf = (...parts: unknown[]): string => hash('sha256', JSON.stringify(parts), 'base64url');

export function storableText(text: string): string {
  try {
    return cut(sporeText(text), LONGEST_TEXT).text;
  } catch (error) {
    if (error instanceof HyphaError) return '';
    throw error;
  }
}

function clean({ written: _, key, text, files, ...memory }: FoundMemory): CleanMemory {
  const version = digestOf(text, memory.type, memory.personal, files);
  const paths = files.filter((file) => POSSIBLE_PATH.test(file)).map(redact);
  return { ...memory, key: digestOf(key), version, text: storableText(text), files: paths };
}

export const IMPORTED_MEMORY_JOBS = {
  findStoresToImport: ({ env, roots }: { env: Environment; roots: string[] }): MemoryStore[] =>
    findMemoryStores(env, roots),
  /** Each page is a JSON array of `CleanMemory`: a string crosses threads at once, and is parsed when there is time. */
  readStoreToImport(store: MemoryStore): Omit<StoreContents, 'memories'> & { pages: string[] } {
    const { memories, ...rest } = readMemoryStore(store);
    const pages: string[] = [];
    for (let start = 0; start < memories.length; start += PAGE_SIZE) {
      pages.push(JSON.stringify(memories.slice(start, start + PAGE_SIZE).map(clean)));
    }
    return { ...rest, pages };
  },
};
