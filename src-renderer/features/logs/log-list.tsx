import { ArrowDown } from 'lucide-react';
import { Fragment, type ReactNode, type UIEvent, useLayoutEffect, useRef, useState } from 'react';
import type { LogLine } from '../../../src-shared/operations/doctor.ts';
import { Button } from '../../ui/button.tsx';
import { TONE_ICONS } from '../../ui/states.tsx';
import { detailsOf, shortened } from './describe-line.ts';

// Less than a line's height, so that scrolling up by one line stops the list from following the log.
const AT_END_PX = 12;
// Enough of an id to tell the sessions on one screen apart.
const ID_SHOWN = 8;
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const TONES = { warn: 'warning', error: 'danger' } as const;

interface Props {
  lines: LogLine[];
  /** Whether the log has lines older than those shown. */
  cut: boolean;
  onSession(id: string): void;
}

/** Follows the end of the log. Scrolling up freezes the list, so that no line moves while it is being read. */
export function LogList({ lines, cut, onSession }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [held, setHeld] = useState<LogLine[] | null>(null);
  const shown = held ?? lines;

  // Scroll again whenever new lines arrive.
  useLayoutEffect(() => {
    if (!held) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [held, lines]);

  function onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: UIEvent): void {
    setHeld(scrollHeight - scrollTop - clientHeight < AT_END_PX ? null : shown);
  }

  function follow(): void {
    setHeld(null);
    scroller.current?.focus();
  }

  const rows = keyed(shown);
  return (
    <div className="log-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it. */}
      <div ref={scroller} className="log" role="log" aria-label="Log" aria-live="off" tabIndex={0} onScroll={onScroll}>
        {cut && (
          <p className="log-note caption">These are the latest {shown.length} lines. Filter to reach older ones.</p>
        )}
        {rows.map(({ key, line, day }, index) => (
          <Fragment key={key}>
            {day !== rows[index - 1]?.day && <h2 className="log-note caption">{day}</h2>}
            <Line line={line} onSession={onSession} />
          </Fragment>
        ))}
      </div>
      {held && (
        <Button icon={ArrowDown} onPress={follow}>
          {held.at(-1)?.time === lines.at(-1)?.time ? 'Follow the end' : 'Show new lines'}
        </Button>
      )}
    </div>
  );
}

/** Lines have no ids, and several can share a millisecond. */
function keyed(lines: LogLine[]): { key: string; line: LogLine; day: string }[] {
  return [...Map.groupBy(lines, ({ time }) => time)].flatMap(([time, group]) =>
    group.map((line, nth) => ({ key: `${time} ${nth}`, line, day: formatTime(DAY, time) })),
  );
}

function formatTime(format: Intl.DateTimeFormat, time: string): string {
  return Number.isNaN(Date.parse(time)) ? time : format.format(new Date(time));
}

function Line({ line, onSession }: { line: LogLine; onSession(id: string): void }): ReactNode {
  const { time, level, kind, message, session_id: session } = line;
  const tone = level === 'info' ? undefined : TONES[level];
  const Icon = tone && TONE_ICONS[tone];
  return (
    <div className="log-line" data-tone={tone}>
      <time className="muted" dateTime={time} title={time}>
        {formatTime(CLOCK, time)}
      </time>
      <span className="log-kind">
        {Icon && <Icon className="toned" role="img" aria-label={level === 'warn' ? 'Warning' : 'Error'} />}
        {kind}
      </span>
      <p>
        {message && <span>{message} </span>}
        {detailsOf(line).map(([name, value]) => (
          <span key={name} title={value}>
            <span className="muted">{name}</span> {shortened(value)}{' '}
          </span>
        ))}
      </p>
      {session && (
        <button type="button" tabIndex={-1} title={`Show only session ${session}`} onClick={() => onSession(session)}>
          {session.slice(0, ID_SHOWN)}
        </button>
      )}
    </div>
  );
}
