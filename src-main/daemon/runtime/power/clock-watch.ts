import { type Clock, DAY, HOUR, MINUTE, SECOND, toIso } from '../../../base/clock.ts';
import type { Alerts } from '../alerts/alerts.ts';

/** Notices when the clock is set. A suspend moves the clock and the machine's uptime alike, and so is no jump. */
export interface ClockWatch {
  /** False for a while after a jump. Ask before deleting anything because of its age or its date. */
  isTrusted(): boolean;
  /** The clock without its jumps, for measuring how long something has lasted. */
  steady: Clock;
}

// Time services correct by far less, and no schedule is finer.
export const SMALLEST_JUMP_MS = 5 * MINUTE;
// A virtual machine that was frozen over a weekend wakes with a jump this large, and its new time is right.
const ORDINARY_JUMP_MS = 3 * DAY;
const doubtFor = (jumpMs: number): number => (Math.abs(jumpMs) <= ORDINARY_JUMP_MS ? HOUR : DAY);

export function watchClock(clock: Clock, alerts: Alerts): ClockWatch {
  let bootedAt = clock.now() - clock.uptime();
  let lookedAt = Number.NEGATIVE_INFINITY;
  let allJumps = 0;
  let doubt = inheritedDoubt();

  /** The clock stays untrusted across a restart, though what the right time would be is forgotten. */
  function inheritedDoubt(): { jumped: number; untilUptime: number } | null {
    const [alert] = alerts.unresolved(['clock_jumped']);
    if (!alert) return null;
    return {
      jumped: Number.NaN,
      untilUptime: clock.uptime() + DAY - Math.abs(clock.now() - Date.parse(alert.updated_at)),
    };
  }

  function look(): void {
    const now = clock.now();
    // Each event asks, and reading the uptime opens a file.
    if (Math.abs(now - lookedAt) < SECOND) return;
    lookedAt = now;
    const uptime = clock.uptime();
    const jump = now - uptime - bootedAt;
    bootedAt += jump;
    if (Math.abs(jump) >= SMALLEST_JUMP_MS) {
      allJumps += jump;
      const jumped = (doubt?.jumped ?? 0) + jump;
      const setRightAgain = Math.abs(jumped) < SMALLEST_JUMP_MS;
      const untilUptime = setRightAgain ? uptime : Math.max(doubt?.untilUptime ?? 0, uptime + doubtFor(jump));
      doubt = { jumped, untilUptime };
      if (!setRightAgain) report(now - jump, now);
    }
    if (!doubt || uptime < doubt.untilUptime) return;
    doubt = null;
    alerts.resolve('clock_jumped');
  }

  function report(from: number, to: number): void {
    const wait = doubtFor(to - from) === HOUR ? 'an hour' : 'a day';
    alerts.raise({
      kind: 'clock_jumped',
      message: `The system clock jumped ${to > from ? 'forward' : 'back'}, from ${toIso(from)} to ${toIso(to)}.`,
      suggestedAction: `If the new time is wrong, correct it. Capture goes on, and for ${wait} nothing is deleted because of its age.`,
    });
  }

  return {
    isTrusted() {
      look();
      return doubt === null;
    },
    steady: {
      ...clock,
      now() {
        look();
        return clock.now() - allJumps;
      },
    },
  };
}
