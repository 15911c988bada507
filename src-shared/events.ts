import type { Alert } from './operations/alerts.ts';
import type { Topic } from './operations/define.ts';
import type { RunSummary } from './operations/runs.ts';

export type { Topic };

export type PushedEvent =
  /** First on every connection. Changes may have been missed before it, so read everything again. */
  | { type: 'hello'; pid: number }
  | { type: 'changed'; topics: Topic[] }
  /** A new alert. A repeat of an open one is only a change. */
  | { type: 'alert'; alert: Alert }
  /** A task's run has ended or paused. */
  | { type: 'run'; run: RunSummary };

const FRAME_START = 'data: ';
const FRAME_END = '\n\n';

/** Formats an event for the server-sent event stream. */
export function eventFrame(event: PushedEvent): string {
  return FRAME_START + JSON.stringify(event) + FRAME_END;
}

/** Makes a parser for one stream. It takes chunks that may end anywhere, and returns the events that each completes. */
export function createFrameReader(): (chunk: string) => PushedEvent[] {
  let unfinished = '';
  return (chunk) => {
    const frames = (unfinished + chunk).split(FRAME_END);
    unfinished = frames.pop() ?? '';
    return frames.map((frame) => JSON.parse(frame.slice(FRAME_START.length)) as PushedEvent);
  };
}
