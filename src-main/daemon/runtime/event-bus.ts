import type { PushedEvent, Topic } from '../../../src-shared/events.ts';
import type { Clock } from '../../base/clock.ts';

export interface EventBus {
  publish(event: PushedEvent): void;
  changed(...topics: readonly Topic[]): void;
  /** For the daemon's own parts. Called at once, perhaps inside a transaction, and needs no timer. Unsubscribes like `subscribe`. */
  onChange(topic: Topic, listener: () => void): () => void;
  /** Returns a function that unsubscribes. */
  subscribe(listener: (event: PushedEvent) => void): () => void;
}

// Soon enough to look live, while a burst of captures becomes one refresh.
const COALESCE_MS = 100;

export function createEventBus(clock: Clock): EventBus {
  const listeners = new Set<(event: PushedEvent) => void>();
  const watchers = new Set<{ topic: Topic; listener: () => void }>();
  const changedTopics = new Set<Topic>();

  function publish(event: PushedEvent): void {
    for (const listener of listeners) listener(event);
  }

  function publishChanges(): void {
    const topics = [...changedTopics];
    changedTopics.clear();
    publish({ type: 'changed', topics });
  }

  return {
    publish,
    onChange(topic, listener) {
      const watcher = { topic, listener };
      watchers.add(watcher);
      return () => watchers.delete(watcher);
    },
    changed(...topics) {
      for (const { topic, listener } of watchers) if (topics.includes(topic)) listener();
      if (listeners.size === 0 || topics.length === 0) return;
      if (changedTopics.size === 0) clock.after(COALESCE_MS, publishChanges);
      for (const topic of topics) changedTopics.add(topic);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
