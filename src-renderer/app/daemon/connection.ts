import { createContext, use } from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import type { Client } from '../../../src-shared/client.ts';
import type { PushedEvent, Topic } from '../../../src-shared/events.ts';

export type LinkState = { phase: 'connecting' | 'connected' | 'signed_out' } | { phase: 'lost'; reason: string };

export const DaemonContext = createContext<Daemon | null>(null);

export interface TransportListener {
  event(event: PushedEvent): void;
  link(link: LinkState): void;
}

/** How the window reaches the daemon: through Electron's main process, or over HTTP from a browser. */
export interface Transport {
  call: Client['call'];
  /** Returns a function that stops listening. */
  listen(listener: TransportListener): () => void;
}

// The cache has room for every page's queries and for the open rows of a timeline.
const CACHED_RESULTS = 60;

export interface Daemon {
  call: Client['call'];
  link: StoreApi<LinkState>;
  /** Calls back when a topic has changed, or may have. Returns a function that stops listening. */
  onStale(topics: readonly Topic[], listener: () => void): () => void;
  /** The last result of a recent query, so that a page or a row comes back without a flash. */
  cachedResult(key: string): unknown;
  cacheResult(key: string, result: unknown): void;
  /** Grows whenever something is deleted. A result that was asked for at a lower count may hold what is gone. */
  deletions(): number;
}

export function connectDaemon(transport: Transport): Daemon {
  const link = createStore<LinkState>(() => ({ phase: 'connecting' }));
  const watchers = new Set<{ topics: readonly Topic[]; listener: () => void }>();
  const results = new Map<string, unknown>();
  let deletions = 0;

  transport.listen({
    link: (state) => link.setState(state, true),
    event(event: PushedEvent): void {
      const deleted = makesStale(event, ['deletions']);
      if (deleted) {
        deletions++;
        results.clear();
      }
      for (const { topics, listener } of watchers) if (deleted || makesStale(event, topics)) listener();
    },
  });

  return {
    call: transport.call,
    link,
    onStale(topics: readonly Topic[], listener: () => void): () => void {
      const watcher = { topics, listener };
      watchers.add(watcher);
      return () => watchers.delete(watcher);
    },
    deletions: () => deletions,
    cachedResult: (key) => results.get(key),
    cacheResult(key: string, result: unknown): void {
      results.delete(key);
      results.set(key, result);
      const [oldest] = results.keys();
      if (results.size > CACHED_RESULTS && oldest) results.delete(oldest);
    },
  };
}

function makesStale(event: PushedEvent, topics: readonly Topic[]): boolean {
  if (event.type === 'hello') return true;
  if (event.type === 'alert') return topics.includes('alerts');
  if (event.type === 'run') return topics.includes('runs');
  return event.topics.some((topic) => topics.includes(topic));
}

export function useDaemon(): Daemon {
  const daemon = use(DaemonContext);
  if (!daemon) throw new Error('useDaemon needs a DaemonContext above it.');
  return daemon;
}

export function useLink(): LinkState {
  return useStore(useDaemon().link);
}
