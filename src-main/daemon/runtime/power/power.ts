import type { PowerState } from '../../../../src-shared/power.ts';
import type { Settings } from '../../../../src-shared/settings.ts';
import { type CancelTimer, type Clock, MINUTE } from '../../../base/clock.ts';

export interface Power {
  state(): PowerState;
  /** A hook, a file in the spool or a user's action. Wakes the daemon at once. */
  touch(): void;
  /** Looks at the clock and the thresholds again, and ticks if a tick is due. */
  review(): void;
  /** Holds off deep sleep until the returned function is called. The machine's own suspend still counts. */
  hold(): () => void;
  suspend(): void;
  resume(): void;
  close(): void;
}

interface PowerOptions {
  clock: Clock;
  thresholds(): Settings['power'];
  onChange(state: PowerState, previous: PowerState): void;
  onTick(state: PowerState): void;
}

const TICK_MS: Record<PowerState, number> = { active: MINUTE, idle: MINUTE, sleep: 5 * MINUTE, deep_sleep: Infinity };

/** The state after `quietMs` without activity, and how much longer it lasts. */
export function stateAfter(quietMs: number, thresholds: Settings['power']): { state: PowerState; lastsMs: number } {
  const ends: [PowerState, number][] = [
    ['active', thresholds.idle_after_minutes * MINUTE],
    ['idle', thresholds.sleep_after_minutes * MINUTE],
    ['sleep', thresholds.deep_sleep_after_minutes * MINUTE],
  ];
  const current = ends.find(([, until]) => quietMs < until);
  return current ? { state: current[0], lastsMs: current[1] - quietMs } : { state: 'deep_sleep', lastsMs: Infinity };
}

/** Owns the daemon's one recurring timer, which is set for the next tick or change of state, whichever is first. */
export function createPower({ clock, thresholds, onChange, onTick }: PowerOptions): Power {
  let state: PowerState = 'active';
  let lastActivity = clock.now();
  let lastTick = clock.now();
  let suspended = false;
  let closed = false;
  let cancelTimer: CancelTimer | undefined;
  const holds = new Set<symbol>();

  function review(): void {
    cancelTimer?.();
    if (closed) return;
    const now = clock.now();
    // The clock may have been set back.
    lastActivity = Math.min(lastActivity, now);
    lastTick = Math.min(lastTick, now);

    const previous = state;
    const next = stateAfter(suspended ? Infinity : now - lastActivity, thresholds());
    state = next.state === 'deep_sleep' && holds.size > 0 && !suspended ? 'sleep' : next.state;
    const ticks = state !== 'deep_sleep' && (state !== previous || now - lastTick >= TICK_MS[state]);
    if (ticks) lastTick = now;

    const delay = Math.min(next.lastsMs, lastTick + TICK_MS[state] - now);
    if (delay !== Infinity) cancelTimer = clock.after(delay, review);
    if (state !== previous) onChange(state, previous);
    if (ticks) onTick(state);
  }

  review();

  return {
    state: () => state,
    touch() {
      lastActivity = clock.now();
      // Activity proves that the machine is awake, even if its resume event never came.
      suspended = false;
      if (state !== 'active') review();
    },
    review,
    hold() {
      const hold = Symbol();
      holds.add(hold);
      if (state === 'deep_sleep') review();
      return () => {
        if (holds.delete(hold) && state === 'sleep') review();
      };
    },
    suspend() {
      suspended = true;
      review();
    },
    resume() {
      suspended = false;
      review();
    },
    close() {
      closed = true;
      cancelTimer?.();
    },
  };
}
