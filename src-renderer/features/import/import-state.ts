import { create } from 'zustand';
import type { ImportStatus } from '../../../src-shared/operations/import.ts';
import type { Tone } from '../../ui/badge.tsx';

/** True from when an import is seen running until its result has been on screen. */
export const useResultUnseen = create(() => false);

export function isRunning({ state }: ImportStatus): boolean {
  return state === 'scanning' || state === 'importing';
}

/** Progress is measured in bytes, since one session can outweigh a thousand others. */
export function fractionDone({ state, bytes_done, bytes_total }: ImportStatus): number | null {
  return state === 'scanning' || bytes_total === 0 ? null : bytes_done / bytes_total;
}

export function sessionsDone({ sessions_done, sessions_total }: ImportStatus): string {
  return `${sessions_done.toLocaleString('en')} of ${sessions_total.toLocaleString('en')}`;
}

export function timeLeft({ seconds_left: seconds }: ImportStatus): string | null {
  if (seconds === null) return null;
  return seconds < 60 ? `${Math.max(1, Math.round(seconds))} s left` : `${Math.round(seconds / 60)} min left`;
}

export function outcome({ state, failed }: ImportStatus): { title: string; tone: Tone } {
  if (state === 'failed') return { title: 'Import failed', tone: 'danger' };
  if (state === 'cancelled') return { title: 'Import cancelled', tone: 'neutral' };
  if (failed.length > 0) return { title: 'Import finished, with problems', tone: 'warning' };
  return { title: 'Import finished', tone: 'accent' };
}
