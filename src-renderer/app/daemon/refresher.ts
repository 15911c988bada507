// The pause between reads: short enough to feel live, while a burst of tool calls costs only a few reads.
const SHORTEST_REST_MS = 300;
// Resting three times as long as a read took keeps a huge session from occupying the daemon.
const REST_PER_READ = 3;
const LONGEST_REST_MS = 5000;

export interface Refresher {
  /** Reads now or, during a read or the rest after it, once more afterwards. */
  refresh(): void;
  stop(): void;
}

/** Reads at once, as the user's own action; every later read is a background one. `read` must not reject. */
export function startRefresher(read: (background: boolean) => Promise<void>): Refresher {
  let busy = false;
  let stale = false;
  let stopped = false;

  async function run(background: boolean): Promise<void> {
    busy = true;
    stale = false;
    const startedAt = performance.now();
    await read(background);
    const rest = Math.max(SHORTEST_REST_MS, (performance.now() - startedAt) * REST_PER_READ);
    await new Promise((resolve) => setTimeout(resolve, Math.min(rest, LONGEST_REST_MS)));
    busy = false;
    if (stale) refresh();
  }

  function refresh(): void {
    stale = true;
    if (!busy && !stopped) void run(true);
  }

  void run(false);
  return {
    refresh,
    stop(): void {
      stopped = true;
    },
  };
}
