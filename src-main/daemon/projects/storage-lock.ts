import PQueue from 'p-queue';

/** Keeps work that saves files and then rows apart from work that moves or erases them. */
export interface StorageLock {
  /**
   * Store each transcript page inside this, from asking whether its session is withheld to committing its rows:
   * an attachment that has no row yet is otherwise swept away. Any number run at once. Never nest them.
   */
  storing<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Waits for the storing under way, and holds back what comes later. */
  alone<Result>(work: () => Result): Promise<Result>;
}

export function createStorageLock(): StorageLock {
  const admission = new PQueue({ concurrency: 1 });
  const underWay = new PQueue();
  return {
    async storing(work) {
      // The promise is wrapped so that admission does not wait for the work to end.
      const { done } = await admission.add(() => ({ done: underWay.add(work) }));
      return done;
    },
    alone: (work) => admission.add(() => underWay.onIdle().then(work)),
  };
}
