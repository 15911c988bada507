import { History } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { compact } from './labels.ts';

// Read far back, since the alert that asks this question may be older than a page of others.
const MOST_ALERTS = 1000;

/** Asks whether to distil past sessions. It shows while the matching alert is open, so one answer settles both. */
export function HistoryQuestion({ onReview }: { onReview(): void }): ReactNode {
  const { project } = useProjectScope();
  const ack = useAction('alerts_ack');
  const asking = (useQuery('alerts', { limit: MOST_ALERTS }).data?.alerts ?? []).filter(
    ({ kind, project_id }) => kind === 'history_undistilled' && (!project || !project_id || project_id === project),
  );
  if (asking.length === 0) return null;
  return (
    <Card label="Imported history">
      <Row
        leading={<History className="muted" />}
        title="Distil your earlier sessions too?"
        detail="Tasks leave imported and old sessions alone until you agree."
        error={ack.error}
      >
        <Button variant="quiet" isPending={ack.pending} onPress={() => ack.run({ ids: asking.map(({ id }) => id) })}>
          Not now
        </Button>
        <Button onPress={onReview}>See the cost…</Button>
      </Row>
    </Card>
  );
}

export function DistilHistory({ onClose }: { onClose(): void }): ReactNode {
  const { project, all } = useProjectScope();
  const distil = useAction('distil_history');
  // Not a query: the operation is a write, so each answer would make itself stale.
  const { run: measure, result: backlog, error } = useAction('distil_history');
  useEffect(() => void measure({ project, all, dry_run: true }), [measure, project, all]);
  return (
    <FormDialog
      title={all ? 'Distil the history of all projects?' : 'Distil this project’s history?'}
      verb="Distil"
      incomplete={!backlog?.sessions || !backlog.model}
      action={distil}
      onSubmit={() => distil.run({ project, all })}
      onClose={onClose}
    >
      <Loaded
        query={{ data: backlog, error, retry: () => measure({ project, all, dry_run: true }) }}
        what="the estimate"
      >
        {(estimate) => <Estimate {...estimate} />}
      </Loaded>
    </FormDialog>
  );
}

function Estimate({ sessions, turns, estimated_tokens, model, daily_token_cap }: Output<'distil_history'>): ReactNode {
  if (sessions === 0) return <p>No session is waiting for your consent.</p>;
  if (!model) return <p>Choose a model in Settings first.</p>;
  const days = Math.ceil(estimated_tokens / Math.max(daily_token_cap, 1));
  return (
    <>
      <p>
        Tasks will send {count(sessions, 'session')} with {count(turns, 'turn')} to <strong>{model}</strong>. That is
        roughly {compact(estimated_tokens)} tokens.
      </p>
      <p className="muted">
        They stay within the daily cap of {compact(daily_token_cap)} tokens
        {days > 1 && daily_token_cap > 0 && `, so it takes about ${days} days`}.
      </p>
    </>
  );
}
