import './updates.css';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Intent, IntentKind, UpdateStatus } from '../../../src-shared/operations/updates.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Progress } from '../../ui/progress.tsx';
import { RelativeTime } from '../../ui/time.tsx';

const KINDS: Record<IntentKind, string> = {
  restart: 'Restart',
  update: 'Update',
  'refresh-launchers': 'Launcher refresh',
};
const STATES: Record<Intent['state'], string> = {
  pending: 'is waiting',
  in_progress: 'is under way',
  halted: 'is halted',
};

export function UpdatesCard(): ReactNode {
  return (
    <Card title="Updates">
      <Loaded query={useQuery('update_status', {})} what="updates">
        {(status) => (status.error ? <Halted error={status.error} /> : <Offer status={status} />)}
      </Loaded>
      <PendingIntents />
    </Card>
  );
}

function describe({ state, current_version, version, message, checked_at }: UpdateStatus): [string, ReactNode] {
  switch (state) {
    case 'unavailable':
      return [`Version ${current_version}`, message];
    case 'unchecked':
      return [`Version ${current_version}`, 'Not checked yet. Nothing is installed until you ask.'];
    case 'checking':
      return ['Checking for a newer version…', `You have ${current_version}.`];
    case 'up_to_date':
      return [
        `Version ${current_version} is up to date`,
        checked_at && (
          <>
            Checked <RelativeTime time={checked_at} />
          </>
        ),
      ];
    case 'available':
      return [
        `Version ${version} is available`,
        `You have ${current_version}. Hypha backs up your data, then restarts.`,
      ];
    case 'downloading':
      return [`Downloading version ${version}…`, 'Capture goes on meanwhile.'];
    case 'ready':
      return [`Version ${version} is ready`, 'Backing up your data and restarting…'];
    case 'failed':
      return ['Could not check for updates', message];
  }
}

function Offer({ status }: { status: UpdateStatus }): ReactNode {
  const check = useAction('update_check');
  const update = useAction('update');
  const { state, notes, progress } = status;
  const [title, detail] = describe(status);
  const installing = state === 'downloading' || state === 'ready';
  const error = update.error ?? check.error;
  return (
    <div>
      <Row title={<span role="status">{title}</span>} detail={error === detail ? null : detail} error={error}>
        {state !== 'unavailable' && !installing && (
          <Button isPending={check.pending} onPress={() => check.run({})}>
            Check now
          </Button>
        )}
        <Button
          variant={state === 'available' ? 'primary' : 'normal'}
          icon={Download}
          isPending={update.pending || installing}
          onPress={() => update.run({})}
        >
          Update
        </Button>
      </Row>
      {state === 'downloading' && (
        <div className="update-extra">
          <Progress label="Download" fraction={progress} />
        </div>
      )}
      {state === 'available' && notes && <p className="update-extra update-notes">{notes}</p>}
    </div>
  );
}

function Halted({ error }: { error: NonNullable<UpdateStatus['error']> }): ReactNode {
  const retry = useAction('update_retry');
  const dismiss = useAction('update_dismiss');
  return (
    <Row
      title={error.target_version ? `The update to ${error.target_version} failed` : 'The update failed'}
      detail={
        <>
          It failed <RelativeTime time={error.time} />. You still have version {error.current_version}, and nothing is
          retried until you choose.
        </>
      }
      error={dismiss.error ?? retry.error ?? error.message}
    >
      <Button isPending={dismiss.pending} onPress={() => dismiss.run({})}>
        Dismiss
      </Button>
      <Button variant="primary" isPending={retry.pending} onPress={() => retry.run({})}>
        Retry
      </Button>
    </Row>
  );
}

function PendingIntents(): ReactNode {
  const { data, error } = useQuery('intents', {});
  if (error) return <Row title="Pending requests could not be read" error={error} />;
  return data?.intents.map((intent) => <IntentRow key={intent.kind} {...intent} />);
}

function IntentRow({ kind, state, reason, requested_at }: Intent): ReactNode {
  const cancel = useAction('intents_cancel');
  return (
    <Row
      title={`${KINDS[kind]} request ${STATES[state]}`}
      detail={
        <>
          Asked for <RelativeTime time={requested_at} />
          {reason && `: ${reason}`}
        </>
      }
      error={cancel.error}
    >
      <Button aria-label={`Cancel the ${kind} request`} isPending={cancel.pending} onPress={() => cancel.run({ kind })}>
        Cancel
      </Button>
    </Row>
  );
}
