import type { Status } from '../../../src-shared/operations/lifecycle.ts';
import { POWER_LABELS } from '../../../src-shared/power.ts';
import type { LinkState } from '../../app/daemon/connection.ts';
import type { Tone } from '../../ui/badge.tsx';

/** The light is green only while the daemon is seen to be awake and capturing. */
export function describeState(status: Status | undefined, link: LinkState): { label: string; tone: Tone } {
  if (link.phase === 'lost') return { label: 'Not connected', tone: 'warning' };
  if (!status) return { label: 'Connecting…', tone: 'neutral' };
  if (status.paused_since) return { label: 'Capture paused', tone: 'warning' };
  return { label: POWER_LABELS[status.power_state], tone: status.power_state === 'active' ? 'accent' : 'neutral' };
}
