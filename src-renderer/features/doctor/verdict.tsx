import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { count } from '../../../src-shared/count.ts';
import type { Diagnosis, LayerId, Remedy } from '../../../src-shared/operations/doctor.ts';
import { sessionHref } from '../../app/addresses.ts';
import { Notice } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { EventPath, LAYER_NAMES } from './layers.tsx';
import type { Repair } from './use-diagnosis.ts';

const BREAKS: Record<LayerId, string> = {
  hook: 'Capture breaks at the hook',
  delivery: 'Capture breaks on the way to the daemon',
  dispatch: 'Capture breaks at dispatch',
  database: 'Capture breaks at the database',
  transcript: 'Capture breaks at the transcript',
  mcp: 'MCP calls do not get through',
};

const DONE: Record<Remedy, string> = {
  reconnect: 'reconnected the agent',
  rewrite_launchers: 'rewrote the launchers',
  replay_spool: 'replayed the spool',
  replay_buffer: 'replayed the buffer',
  mine_again: 'mined the transcript again',
  move_to_project: 'moved the session to its project',
};

const LIST = new Intl.ListFormat('en-GB');

export function Verdict({ diagnosis, checkedAt }: { diagnosis: Diagnosis; checkedAt: string }): ReactNode {
  return (
    <section className="card verdict" aria-label="Verdict">
      <header>
        <h2 className="grow" aria-live="polite">
          {headline(diagnosis)}
        </h2>
        <p className="caption">
          Checked <RelativeTime key={checkedAt} time={checkedAt} />
        </p>
      </header>
      <EventPath label="The path of an event" stops={diagnosis.layers} />
    </section>
  );
}

function headline({ layers }: Diagnosis): string {
  const failed = layers.find(({ status }) => status === 'fail');
  if (failed?.cause === 'could_not_check') return `The ${LAYER_NAMES[failed.id]} layer could not be checked`;
  if (failed) return BREAKS[failed.id];
  return layers.some(({ status }) => status === 'pass') ? 'Capture is working' : 'There is nothing to check yet';
}

/** Takes the focus, since the button that led here is gone once its layer passes. */
export function RepairNotice({ repair, latest }: { repair: Repair; latest: Diagnosis }): ReactNode {
  const { applied, recovered, session_id } = repair;
  const { first_failure } = latest;
  const notice = useRef<HTMLDivElement>(null);
  // The notice takes the focus again after each repair, so that screen readers announce it.
  useEffect(() => notice.current?.focus(), [repair]);

  const counts = { prompt: recovered.prompts, answer: recovered.answers, 'tool call': recovered.tool_calls };
  const found = Object.entries(counts).flatMap(([noun, amount]) => (amount > 0 ? [count(amount, noun)] : []));
  const fixed = first_failure === null;
  return (
    <div ref={notice} className="repair" tabIndex={-1}>
      <Notice tone={fixed ? 'accent' : 'warning'}>
        <strong>
          {found.length > 0 ? `Recovered ${LIST.format(found)}` : fixed ? 'Fixed' : 'There is more to do'}
        </strong>
        <p>
          {applied.length > 0 ? `Hypha ${LIST.format(applied.map((done) => DONE[done]))}.` : 'Nothing was changed.'}{' '}
          {first_failure && `The ${LAYER_NAMES[first_failure]} layer does not pass yet: see below. `}
          {session_id && (fixed || found.length > 0) && (
            <Link href={sessionHref(session_id, 'prompt', null)}>Open the session</Link>
          )}
        </p>
      </Notice>
    </div>
  );
}
