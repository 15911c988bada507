import './alerts.css';
import { CheckCheck, CircleCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { Switch } from '../../ui/switch.tsx';
import { useMutedKinds } from '../settings/use-setting.ts';
import { AlertCard } from './alert-card.tsx';
import { isOpen, SEVERITY_STYLES } from './severity.tsx';

// The largest page that the daemon gives. Repeats share one alert, so "Acknowledge all" reaches every alert.
const EVERY_ALERT = 10_000;
const PAGE_SIZE = 50;

/** With an id, that alert comes first and takes the focus, whether or not it is still open. */
export function AlertsPage({ id }: { id?: string }): ReactNode {
  const [showClosed, setShowClosed] = useState(false);
  const [shown, setShown] = useState(PAGE_SIZE);
  const query = useQuery('alerts', { limit: EVERY_ALERT, include_acked: showClosed || id !== undefined });
  const muted = useMutedKinds(useQuery('settings', {}).data?.settings);
  const ackAll = useAction('alerts_ack');

  const all = query.data?.alerts ?? [];
  const focused = all.find((alert) => String(alert.id) === id);
  const others = all.filter((alert) => alert !== focused && (showClosed || isOpen(alert)));
  const listed = focused ? [focused, ...others] : others;
  const openIds = all.filter(isOpen).map((alert) => alert.id);
  const error = ackAll.error ?? muted.error;

  const actions = (
    <>
      <Switch label="Show acknowledged" value={showClosed} onChange={setShowClosed} />
      {openIds.length > 0 && (
        <Button icon={CheckCheck} isPending={ackAll.pending} onPress={() => ackAll.run({ ids: openIds })}>
          Acknowledge all
        </Button>
      )}
    </>
  );
  return (
    <Page title="Alerts" actions={actions}>
      {error && <Notice tone="danger">{error}</Notice>}
      <Loaded query={query} what="alerts">
        {() => (
          <>
            {id !== undefined && !focused && <Notice tone="neutral">There is no alert {id}.</Notice>}
            {listed.length === 0 ? (
              <EmptyState icon={CircleCheck} title="All is well" tone="accent">
                When something fails or needs you, it shows up here.
              </EmptyState>
            ) : (
              <div className="stack">
                {listed.slice(0, shown).map((alert) => (
                  <AlertCard key={alert.id} alert={alert} focused={alert === focused} muted={muted} />
                ))}
                {listed.length > shown && (
                  <Button onPress={() => setShown(shown + PAGE_SIZE)}>Show older alerts</Button>
                )}
              </div>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function AlertCount(): ReactNode {
  const attention = useQuery('status', {}).data?.attention;
  if (!attention?.severity) return null;
  return <Badge tone={SEVERITY_STYLES[attention.severity].tone}>{attention.count}</Badge>;
}
