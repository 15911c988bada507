import { Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { count } from '../../../src-shared/count.ts';
import type { Status } from '../../../src-shared/operations/lifecycle.ts';
import { POWER_LABELS } from '../../../src-shared/power.ts';
import { useLink } from '../../app/daemon/connection.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { RestartButton, useRestart } from '../../app/restart.tsx';
import { Dot } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { describeState } from './daemon-state.ts';

export function StatusCard({ status }: { status: Status }): ReactNode {
  const link = useLink();
  const restart = useRestart();
  const paused = status.paused_since !== null;
  const toggle = useAction(paused ? 'resume' : 'pause');
  const state = describeState(status, link);
  const { waiting, set_aside } = status.capture;
  const online = link.phase !== 'lost';
  const error = online && (toggle.error ?? restart.error);

  return (
    <Card label="Status">
      <div className="status-summary">
        <span className="status-light" data-tone={state.tone}>
          <Dot tone={state.tone} />
        </span>
        <div className="grow">
          <h2>{state.label}</h2>
          <p className="muted">
            <Summary status={status} />
          </p>
        </div>
        {online && (
          <div className="cluster">
            <Button
              variant={paused ? 'primary' : 'normal'}
              icon={paused ? Play : Pause}
              isPending={toggle.pending}
              onPress={() => toggle.run({})}
            >
              {paused ? 'Resume capture' : 'Pause capture'}
            </Button>
            <RestartButton />
          </div>
        )}
      </div>
      {error && <Row title="That did not work" error={error} />}
      {waiting > 0 && (
        <Row title={`${count(waiting, 'event')} waiting`} detail="Safe on disk, and not yet in the database." />
      )}
      {set_aside > 0 && (
        <Row
          title={`${count(set_aside, 'event')} set aside`}
          detail="Kept on disk, because Hypha could not understand them."
        />
      )}
      <p className="facts status-facts">
        {paused && <span>{POWER_LABELS[status.power_state]}</span>}
        <span>Version {status.version}</span>
        <span role="status">{restart.newPid ? `Restarted as process ${restart.newPid}` : `Process ${status.pid}`}</span>
        <span>
          Started <RelativeTime time={status.started_at} />
        </span>
      </p>
    </Card>
  );
}

function Summary({ status: { paused_since, last_capture, power_state } }: { status: Status }): ReactNode {
  if (paused_since) {
    return (
      <>
        Paused <RelativeTime time={paused_since} />. What happens now is never stored.
      </>
    );
  }
  const resting = power_state.endsWith('sleep') && '. The next event wakes Hypha.';
  if (!last_capture) return <>Nothing captured yet{resting}</>;
  return (
    <>
      Last captured <RelativeTime time={last_capture.at} /> from {AGENT_LABELS[last_capture.agent]}
      {resting}
    </>
  );
}
