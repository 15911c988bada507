import { count } from '../../../src-shared/count.ts';
import type { TickReport, Watch } from '../../../src-shared/operations/watch.ts';
import type { Tone } from '../../ui/badge.tsx';

interface Description {
  tone: Tone;
  title: string;
  detail: string;
}

export function describeWatch(watch: Watch | undefined): Description {
  if (!watch || watch.state === 'off') {
    return { tone: 'neutral', title: 'Not watched', detail: watch?.reason ?? 'Start watching to index its files.' };
  }
  const { state, backlog, deferrals, tick_error, last_tick } = watch;
  const indexed = `${count(watch.files, 'file')} indexed.`;
  if (state === 'stopped') return { tone: 'neutral', title: 'Stopped', detail: `${indexed} Changes are not followed.` };
  if (tick_error) return { tone: 'danger', title: 'Falling behind', detail: `The last check failed: ${tick_error}` };
  if (state === 'asleep') {
    return { tone: 'neutral', title: 'Asleep', detail: `${indexed} It catches up when work resumes.` };
  }
  if (deferrals.reason) return { tone: 'warning', title: 'Waiting for git', detail: sentence(deferrals.reason) };
  if (backlog.waiting > 0) {
    const detail = `${backlog.done.toLocaleString('en')} of ${count(backlog.total, 'file')} done.`;
    return { tone: 'accent', title: watch.manual ? 'Waiting for a check' : 'Catching up', detail };
  }
  if (backlog.held > 0) {
    const detail = `${count(backlog.held, 'file')} waiting for a retry, or for a conflict to be resolved.`;
    return { tone: 'warning', title: 'Partly up to date', detail };
  }
  if (watch.manual) return { tone: 'neutral', title: 'Checks only when asked', detail: indexed };
  if (watch.burst_open || !last_tick) return { tone: 'accent', title: 'Looking for changes', detail: indexed };
  return { tone: 'accent', title: 'Up to date', detail: indexed };
}

/** Describes the ways in which a watch is degraded. */
export function degradations({ backend_error, last_tick }: Watch): string[] {
  return [
    backend_error && `Some changes are found only by polling: ${backend_error}`,
    last_tick?.git_error && `Git failed, so the folder was scanned instead: ${last_tick.git_error}`,
  ].filter((text): text is string => Boolean(text));
}

export function describeTick({ deferred, detected, indexed, failed, backlog }: TickReport): string {
  if (deferred) return `Put off: ${deferred}`;
  const counts = Object.entries({ found: detected, indexed, failed, waiting: backlog }).filter(
    ([, amount]) => amount > 0,
  );
  if (counts.length === 0) return 'Nothing had changed.';
  return `Changed files: ${counts.map(([what, amount]) => `${amount.toLocaleString('en')} ${what}`).join(', ')}.`;
}

function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.?$/, '.')}`;
}
