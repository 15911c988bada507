import { backoff } from '../../../base/backoff.ts';
import { HOUR, MINUTE } from '../../../base/clock.ts';
import type { ScheduleRecord } from '../../store/harness/schedules.ts';
import type { RunOutcome } from '../run/runner.ts';

interface Attempt extends Pick<RunOutcome, 'status' | 'more'> {
  startedAt: number;
  endedAt: number;
  setup: string;
  /** The sessions that were waiting when it began. */
  offered?: string;
}

// The model's own retries have just been used up, and a task that can never succeed should cost four runs a day.
const FIRST_RETRY_MS = 5 * MINUTE;
const LONGEST_RETRY_MS = 6 * HOUR;
// Whoever cancels a run does not want it back in a minute.
const REST_AFTER_CANCEL_MS = HOUR;

export const freshRecord = (now: number): ScheduleRecord => ({ scheduleFrom: now, sessionsFrom: now });

export function afterAttempt(record: ScheduleRecord, attempt: Attempt): ScheduleRecord {
  const { status, more, startedAt, endedAt, setup, offered } = attempt;
  const served = { scheduleFrom: endedAt, sessionsFrom: startedAt };
  // A run that leaves a next page has made progress, even if some of its items failed.
  if (more) return { ...served, more };
  if (status === 'completed' || status === 'skipped') return { ...served, offered };
  const count = record.setback?.setup === setup ? record.setback.count + 1 : 1;
  const setback = { status, count, at: endedAt, setup, offered };
  return status === 'cancelled' ? { ...served, setback } : { ...record, setback };
}

/** When a task may run again after a setback. Null if it may now, as after a change to the task or settings. */
export function retryAt({ setback }: ScheduleRecord, setup: string, now: number): number | null {
  // A time in the future means that the clock has been set back.
  if (setback?.setup !== setup || setback.at > now) return null;
  const wait = backoff(setback.count, FIRST_RETRY_MS, LONGEST_RETRY_MS);
  const due = setback.at + (setback.status === 'cancelled' ? REST_AFTER_CANCEL_MS : wait);
  return due > now ? due : null;
}
