/** Keeps work that saves files and then rows apart from work that moves or erases them. */
export interface Gate {
  /**
   * Store each transcript page inside this, from asking whether its session is withheld to committing its rows:
   * an attachment that has no row yet is otherwise swept away. Any number run at once. Never nest them.
   */
  storing<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Waits for the storing under way, and holds back what comes later. */
  alone<Result>(work: () => Result): Promise<Result>;
}

export function createGate(): Gate {
  const underWay = new Set<Promise<unknown>>();
  let open: Promise<unknown> = Promise.resolve();
  return {
    storing(work) {
      const running = open.then(work).finally(() => underWay.delete(running));
      underWay.add(running);
      return running;
    },
    alone(work) {
      const running = Promise.allSettled([open, ...underWay]).then(work);
      open = Promise.allSettled([running]).then(() => undefined);
      return running;
    },
  };
}
