import { Check, LoaderCircle, type LucideIcon, Minus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { LayerId, Probe } from '../../../src-shared/operations/doctor.ts';

/** `waiting` is a layer whose answer is on its way. */
type StepStatus = Probe['layers'][number]['status'];

export const LAYER_NAMES: Record<LayerId, string> = {
  hook: 'Hook',
  delivery: 'Delivery',
  dispatch: 'Dispatch',
  database: 'Database',
  transcript: 'Transcript',
  mcp: 'MCP',
};

export const LAYER_ROLES: Record<LayerId, string> = {
  hook: 'Your agent runs Hypha’s hook at every prompt, tool call and answer.',
  delivery: 'The hook hands the event to the daemon, or leaves it on disk until the daemon is back.',
  dispatch: 'The daemon reads the event and works out its session and project.',
  database: 'The event becomes rows in the project’s database.',
  transcript: 'What hooks do not carry is read from the agent’s own transcript.',
  mcp: 'The agent’s calls to Hypha’s memory tools come through the MCP bridge.',
};

export const STATUS_LABELS: Record<StepStatus, string> = {
  pass: 'Passed',
  fail: 'Failed',
  not_applicable: 'Does not apply',
  not_reached: 'Not reached',
  waiting: 'Waiting',
};

const STATUS_ICONS: Partial<Record<StepStatus, LucideIcon>> = {
  pass: Check,
  fail: X,
  not_applicable: Minus,
  waiting: LoaderCircle,
};

/** Each status has a shape of its own: a disc, a diamond, a ring with a bar, and a dashed ring. */
export function StatusMark({ status }: { status: StepStatus }): ReactNode {
  const Icon = STATUS_ICONS[status];
  return (
    <span className="status-mark" data-status={status} role="img" aria-label={STATUS_LABELS[status]}>
      {Icon && <Icon className={status === 'waiting' ? 'spin' : undefined} />}
    </span>
  );
}

interface Stop {
  id: LayerId;
  status: StepStatus;
  note?: string;
}

/** An event's path through the layers, from left to right. The line is drawn as far as the event got. */
export function EventPath({ label, stops }: { label: string; stops: Stop[] }): ReactNode {
  return (
    <ol className="event-path" aria-label={label}>
      {stops.map(({ id, status, note }) => (
        <li key={id} data-status={status}>
          <StatusMark status={status} />
          <span>{LAYER_NAMES[id]}</span>
          {note && <span className="caption">{note}</span>}
        </li>
      ))}
    </ol>
  );
}

/** A ref that scrolls its element into view as it appears. */
export function scrollIntoViewOnMount(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
