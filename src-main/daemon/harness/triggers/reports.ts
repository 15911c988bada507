import { count } from '../../../../src-shared/count.ts';
import { HOUR, MINUTE } from '../../../base/clock.ts';
import type { AlertDraft } from '../../runtime/alerts/alerts.ts';
import type { Standing } from './survey.ts';

// Time for three tries, and well before deep sleep would stop the ticks.
const PATIENCE_MS = 30 * MINUTE;
// A slow local model may need half of this for an honest run.
const LONGEST_RUN_MS = HOUR;
const REASONS_SHOWN = 3;

/** A project's tasks wait for the same sessions, so the largest count stands for it. */
function countSessions(standings: Standing[], kind: 'sessions' | 'awaitingConsent'): string {
  const total = Map.groupBy(standings, ({ project }) => project.id)
    .values()
    .reduce((sum, tasks) => sum + Math.max(...tasks.map(({ waiting }) => waiting[kind])), 0);
  return count(total, 'session');
}

/** One alert for all projects, since they mostly share the cause. It names none: every project's agents can read it. */
export function stallAlert(
  standings: Standing[],
  runningSince: (standing: Standing) => number | undefined,
  now: number,
): AlertDraft | null {
  function cause(standing: Standing): string | undefined {
    const { task, record, hold } = standing;
    if (now - (record.waitingSince ?? now) < PATIENCE_MS) return undefined;
    const since = runningSince(standing);
    if (since !== undefined && now - since >= LONGEST_RUN_MS) return `${task.name} has been running for over an hour.`;
    if (hold) return hold.chosen ? undefined : hold.reason;
    // A retry that is under way has cured nothing yet.
    return record.setback && record.setback.status !== 'cancelled' ? `${task.name} is being tried again.` : undefined;
  }
  const stalled = standings.filter(cause);
  if (stalled.length === 0) return null;
  const reasons = [...new Set(stalled.map(cause))].slice(0, REASONS_SHOWN).join(' ');
  return {
    kind: 'distilling_stalled',
    message: `Capture works, but distilling has stalled, with ${countSessions(stalled, 'sessions')} waiting. ${reasons}`,
    suggestedAction: 'Nothing is lost. `hypha tasks` says what each task waits for, and when it is tried again.',
  };
}

export function historyAlert(standings: Standing[]): AlertDraft | null {
  const asking = standings.filter(({ waiting, hold }) => waiting.awaitingConsent > 0 && !hold?.chosen);
  if (asking.length === 0) return null;
  return {
    kind: 'history_undistilled',
    message: `Imported or old history goes to your model only if you agree: ${countSessions(asking, 'awaitingConsent')}.`,
    suggestedAction: '`hypha distil-history --all --dry-run` estimates the tokens. Without --dry-run, it agrees.',
  };
}
