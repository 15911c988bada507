import { errorMessage } from '../../../../src-shared/errors.ts';
import type { CancelTimer } from '../../../base/clock.ts';
import type { Registry } from '../../projects/routing.ts';
import type { Runtime } from '../../runtime/context.ts';
import { markMined } from '../../store/capture/sessions.ts';
import type { KnownSessions } from './known-sessions.ts';

/** A hook is a reason to look at the transcript, and to keep looking: agents write it late. */
export interface FollowUp {
  /** Looks soon, then less and less often for half a minute. */
  start(sessionId: string): void;
  /** Looks now, after any look that is under way. Never rejects. */
  look(sessionId: string): Promise<void>;
  close(): Promise<void>;
}

// The first wait gathers a burst of events into one look. Each later one doubles; an unchanged file costs one stat.
const FIRST_WAIT_MS = 250;
const LAST_WAIT_MS = 16_000;

export function createFollowUp({ clock, store, log }: Runtime, registry: Registry, known: KnownSessions): FollowUp {
  const timers = new Map<string, { waitMs: number; cancel: CancelTimer }>();
  const looks = new Map<string, Promise<void>>();
  let closed = false;

  async function lookOnce(sessionId: string): Promise<void> {
    if (closed) return;
    try {
      const allRead = await known.mine(sessionId, !timers.has(sessionId));
      const project = registry.projectOf(sessionId);
      if (allRead && project && !timers.has(sessionId) && !closed) markMined(store.grove(project.grove), sessionId);
    } catch (error) {
      // The session stays marked as unmined, so the next tick or start comes back to it.
      if (!closed) log.error('processor.transcript', { session_id: sessionId, message: errorMessage(error) });
    }
  }

  function look(sessionId: string): Promise<void> {
    const next = (looks.get(sessionId) ?? Promise.resolve())
      .then(() => lookOnce(sessionId))
      .finally(() => looks.get(sessionId) === next && looks.delete(sessionId));
    looks.set(sessionId, next);
    return next;
  }

  function lookAfter(sessionId: string, waitMs: number): void {
    const cancel = clock.after(waitMs, () => {
      timers.delete(sessionId);
      if (waitMs < LAST_WAIT_MS) lookAfter(sessionId, waitMs * 2);
      void look(sessionId);
    });
    timers.set(sessionId, { waitMs, cancel });
  }

  return {
    start(sessionId) {
      const timer = timers.get(sessionId);
      if (closed || timer?.waitMs === FIRST_WAIT_MS) return;
      timer?.cancel();
      lookAfter(sessionId, FIRST_WAIT_MS);
    },
    look,
    async close() {
      closed = true;
      for (const timer of timers.values()) timer.cancel();
      await Promise.all(looks.values());
    },
  };
}
