import type { AgentName } from '../../../../src-shared/agents.ts';
import type { MemorySource } from '../../../../src-shared/memory-sources.ts';
import type { SPORE_TYPES } from '../../../../src-shared/operations/spores.ts';
import type { Environment } from '../../../base/paths.ts';

/** One folder, file or database in which another program keeps memories. Plain data, so it can cross threads. */
export interface MemoryStore {
  source: MemorySource;
  /** Tells it from every other store. A change to the store is a change at or below this path. */
  path: string;
  /** The project folder that all of it is about, where the store has one and it can be told. */
  folder?: string;
  /** The agent that loads it by itself, and so need not be told. Only such a store is followed as it changes. */
  loadedBy?: AgentName;
}

/** One memory as its program wrote it: not yet redacted, cut to size or placed in a project. */
export interface FoundMemory {
  /** Unique in its store. It outlasts an edit where the format has names or ids, and is otherwise the text's hash. */
  key: string;
  text: string;
  type: (typeof SPORE_TYPES)[number];
  /** When it was last written, as ISO 8601 in UTC. The file's time where the format records none. */
  at: string;
  /** The files that its program lists for it, absolute or from the project's root. Its text may name more. */
  files: string[];
  /** It is about the user, and belongs to no project. */
  personal: boolean;
  /** A record of what was done or seen, worth finding but not worth telling unasked. */
  routine: boolean;
  /** What places it in a project, best first: a folder in it, the agent's id of a session in it, or only its name. */
  folder?: string;
  sessionId?: string;
  projectName?: string;
  /** The file or database that holds it. */
  path: string;
  /** Where it begins in a text file, from 1. */
  line?: number;
  /** The file's own lines from `line` on, for a memory whose `text` is not those lines word for word. */
  written?: string;
}

export interface StoreContents {
  memories: FoundMemory[];
  /** How many its program marks as sensitive. They are not read. */
  sensitive: number;
  /** What could not be read, and why. While there is any, a memory that is absent may still be in the store. */
  problems: { path: string; message: string }[];
}

/** How one program keeps its memories. Nothing here writes to them. */
export interface MemoryFormat {
  /**
   * The stores that exist, even empty, so that the removal of a last memory is seen. `roots` are the known projects'
   * folders, which may hold stores or settings that move one.
   */
  stores(env: Environment, roots: string[]): Omit<MemoryStore, 'source'>[];
  /** Throws when nothing of the store can be read, as when it is of an unknown version. */
  read(store: MemoryStore): StoreContents;
}

/** `sign` is how it shows, as a clause. */
export function unknownVersion(sign: string): Error {
  return new Error(
    `It is of a version that Hypha does not know: ${sign}. Nothing in it was read or changed. Look for an update of Hypha.`,
  );
}
