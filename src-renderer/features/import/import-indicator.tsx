import './import.css';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Progress } from '../../ui/progress.tsx';
import { fractionDone, isRunning, outcome, sessionsDone, timeLeft, useResultUnseen } from './import-state.ts';

/** Shows in the sidebar while an import runs, and afterwards until its result has been seen. */
export function ImportIndicator(): ReactNode {
  const status = useQuery('import_status', {}).data;
  const unseen = useResultUnseen();
  const running = status !== undefined && isRunning(status);
  useEffect(() => {
    if (running) useResultUnseen.setState(true);
  }, [running]);

  if (!status || status.state === 'idle' || !(running || unseen)) return null;
  const { title, tone } = outcome(status);
  return (
    <Link className="import-indicator" href="/import">
      {running ? (
        <>
          <strong>Importing history</strong>
          <Progress label="Import" fraction={fractionDone(status)} />
          <span className="muted">{status.state === 'scanning' ? 'Looking for history…' : sessionsDone(status)}</span>
          {timeLeft(status) && <span className="muted">{timeLeft(status)}</span>}
        </>
      ) : (
        <>
          <strong className="toned" data-tone={tone}>
            {title}
          </strong>
          <span className="muted">See the result</span>
        </>
      )}
    </Link>
  );
}
