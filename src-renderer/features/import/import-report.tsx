import { count } from '../../../src-shared/count.ts';
import './import.css';
import { type ReactNode, useEffect } from 'react';
import type { ImportStatus } from '../../../src-shared/operations/import.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { Progress } from '../../ui/progress.tsx';
import { Notice, TONE_ICONS } from '../../ui/states.tsx';
import { fractionDone, isRunning, outcome, sessionsDone, timeLeft, useResultUnseen } from './import-state.ts';

const LIST = new Intl.ListFormat('en');

/** The progress of the running import, or the result of the last. */
export function ImportReport({ status }: { status: ImportStatus }): ReactNode {
  if (status.state === 'idle') return null;
  return isRunning(status) ? <Running status={status} /> : <Result status={status} />;
}

function addedSoFar({ added: { sessions, prompts, tool_calls } }: ImportStatus): string {
  if (sessions + prompts + tool_calls === 0) return 'Nothing new was added.';
  return `Added ${LIST.format([count(sessions, 'session'), count(prompts, 'prompt'), count(tool_calls, 'tool call')])}.`;
}

function Running({ status }: { status: ImportStatus }): ReactNode {
  const cancel = useAction('import_cancel');
  const scanning = status.state === 'scanning';
  const left = timeLeft(status);
  return (
    <Card label="Import progress">
      <div className="stack import-status">
        <div className="cluster">
          <h2 className="grow">{scanning ? 'Looking for history…' : `Importing ${sessionsDone(status)} sessions`}</h2>
          <Button isPending={cancel.pending} onPress={() => cancel.run({})}>
            Cancel
          </Button>
        </div>
        <Progress label="Import" fraction={fractionDone(status)} />
        {!scanning && (
          <p className="facts">
            <span>
              {fileSize(status.bytes_done)} of {fileSize(status.bytes_total)}
            </span>
            <span>{count(status.added.prompts, 'prompt')} added</span>
            {left && <span>About {left}</span>}
          </p>
        )}
        {cancel.error && <Notice tone="danger">Could not cancel: {cancel.error}</Notice>}
      </div>
    </Card>
  );
}

function Result({ status }: { status: ImportStatus }): ReactNode {
  const unseen = useResultUnseen();
  useEffect(() => {
    if (unseen) useResultUnseen.setState(false);
  }, [unseen]);

  const { title, tone } = outcome(status);
  const Icon = TONE_ICONS[tone];
  const stopped = status.state === 'done' ? '' : `Stopped after ${sessionsDone(status)} sessions. `;
  return (
    <Card label="Import result">
      <div role="status">
        <Row
          leading={<Icon className="toned" data-tone={tone} />}
          title={title}
          detail={`${stopped}${addedSoFar(status)} ${status.state === 'failed' ? '' : (status.message ?? '')}`}
          error={status.state === 'failed' ? status.message : null}
        />
      </div>
      <Skipped status={status} />
      {status.failed.length > 0 && <Failures failed={status.failed} />}
    </Card>
  );
}

function Skipped({ status }: { status: ImportStatus }): ReactNode {
  const counts: [number, string][] = [
    [status.unknown_files, 'unknown file'],
    [status.unknown_rows, 'unknown row'],
    [status.damaged_lines, 'damaged line'],
  ];
  const skipped = counts.filter(([amount]) => amount > 0).map(([amount, noun]) => count(amount, noun));
  if (skipped.length + status.withheld + status.memory_tool_sessions === 0) return null;
  return (
    <div className="import-status muted">
      {status.withheld > 0 && (
        <p>Kept out {count(status.withheld, 'session')}: left out, excluded, disabled or deleted.</p>
      )}
      <MemoryToolNote sessions={status.memory_tool_sessions} />
      {skipped.length > 0 && <p>Skipped {LIST.format(skipped)}.</p>}
    </div>
  );
}

export function MemoryToolNote({ sessions, className }: { sessions: number; className?: string }): ReactNode {
  if (sessions === 0) return null;
  return <p className={className}>Left out {count(sessions, 'session')} that another memory tool ran for itself.</p>;
}

function Failures({ failed }: Pick<ImportStatus, 'failed'>): ReactNode {
  return (
    <div className="stack import-status">
      <h3>Could not read {count(failed.length, 'file')}</h3>
      <ul className="import-failures">
        {failed.map(({ path, message }) => (
          <li key={path + message}>
            <code>{path}</code>
            <p className="caption">{message}</p>
          </li>
        ))}
      </ul>
    </div>
  );
}
