import type { LogLine } from '../../../../src-shared/operations/doctor.ts';
import { MINUTE } from '../../../base/clock.ts';
import { orNothing } from '../../../base/files.ts';
import { HOOK_FALLBACK, readLogLines } from '../../../base/log-reader.ts';
import type { Examination } from '../examination.ts';
import {
  bufferedSession,
  mergeSightings,
  type Sighting,
  type SpooledEvent,
  sessionsOnDisk,
  setAsideSessions,
  spooledEvents,
  storedSessions,
} from '../sightings.ts';

/** What the hooks of one session have left behind. */
export interface HookTrace {
  session: Sighting | undefined;
  buffered: boolean;
  spooled: SpooledEvent[];
  /** The daemon's `hooks.*` lines. */
  logged: LogLine[];
  /** The agent's lines in hook.log from while the session ran. They name no session. */
  fallbacks: LogLine[];
  /** Whether any of the session's events has reached the daemon. */
  arrived: boolean;
  fired: boolean;
  lastAt: number | null;
}

/** How hook.log begins a reason when the event could be neither spooled nor posted. */
export const EVENT_LOST = 'spool not writable, ';

export function traceHooks(examination: Examination): HookTrace {
  const { paths, subject } = examination;
  const { agent, sessionId: id } = subject;
  const stored = id ? storedSessions(paths, { id }) : [];
  const buffer = id ? bufferedSession(paths, id) : null;
  const spooled = id ? spooledEvents(paths, id) : [];
  const logged = (id && orNothing(() => readLogLines(paths, { session: id, kind: 'hooks.' }))) || [];
  const setAside = id ? setAsideSessions(paths, id) : [];
  const arrived = buffer !== null || logged.length > 0 || setAside.length > 0 || stored[0]?.source === 'hooks';
  const onDisk = id && !arrived ? sessionsOnDisk(examination, agent, id) : [];
  const [session] = mergeSightings([...stored, ...(buffer ? [buffer] : []), ...spooled, ...setAside, ...onDisk]);
  const fallbacks = (orNothing(() => readLogLines(paths, { kind: HOOK_FALLBACK })) ?? []).filter(
    (line) => [agent, 'unknown'].includes(String(line.agent)) && session && isDuring(session, Date.parse(line.time)),
  );
  const lost = fallbacks.filter(({ message }) => message?.startsWith(EVENT_LOST));
  const times = [
    buffer?.at,
    spooled.at(-1)?.at,
    setAside[0]?.at,
    ...[...logged, ...lost].map(({ time }) => Date.parse(time)),
  ];
  return {
    session,
    buffered: buffer !== null,
    spooled,
    logged,
    fallbacks,
    arrived,
    fired: arrived || spooled.length > 0 || lost.length > 0,
    lastAt: Math.max(0, ...times.map((time) => time ?? 0)) || null,
  };
}

/** Hooks run a little before a transcript's first row and after its last. */
function isDuring({ startedAt = 0, at }: Sighting, time: number): boolean {
  return time >= startedAt - MINUTE && time <= at + MINUTE;
}

export function describeFallback({ time, agent, event, message }: LogLine): string {
  return `hook.log: ${time} ${agent} ${event}: ${message}`;
}
