import PQueue from 'p-queue';

/** Runs the work of each session in order, and that of different sessions side by side. */
interface SessionQueues {
  add<Result>(sessionId: string, work: () => Promise<Result>): Promise<Result>;
  onIdle(): Promise<unknown>;
}

export function createSessionQueues(): SessionQueues {
  const queues = new Map<string, PQueue>();
  return {
    add(sessionId, work) {
      const queue = queues.get(sessionId) ?? new PQueue({ concurrency: 1 });
      queues.set(sessionId, queue);
      return queue.add(() =>
        work().finally(() => {
          if (queue.size === 0) queues.delete(sessionId);
        }),
      );
    },
    onIdle: () => Promise.all(queues.values().map((queue) => queue.onIdle())),
  };
}
