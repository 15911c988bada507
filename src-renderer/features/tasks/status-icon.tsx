import {
  CircleAlert,
  CircleCheck,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunStatus } from '../../../src-shared/operations/runs.ts';
import type { Tone } from '../../ui/badge.tsx';

const STYLES: Record<RunStatus, [LucideIcon, Tone]> = {
  running: [LoaderCircle, 'accent'],
  completed: [CircleCheck, 'accent'],
  skipped: [CircleMinus, 'neutral'],
  failed: [CircleAlert, 'danger'],
  paused: [CirclePause, 'warning'],
  cancelled: [CircleX, 'neutral'],
};

export const statusTone = (status: RunStatus): Tone => STYLES[status][1];

/** The icon is decorative, so callers must also give the status in words. */
export function StatusIcon({ status }: { status: RunStatus }): ReactNode {
  const [Icon, tone] = STYLES[status];
  return <Icon className={status === 'running' ? 'toned spin' : 'toned'} data-tone={tone} />;
}
