import './logs.css';
import { ScrollText, SearchX } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { decodeRoutePart } from '../../../src-shared/doctor-route.ts';
import { useLink } from '../../app/daemon/connection.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { FilterField } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { type Option, Select } from '../../ui/select.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { KINDS, type Kind } from './describe-line.ts';
import { LogList } from './log-list.tsx';

interface Filters {
  level?: 'warn' | 'error';
  kind?: Kind;
  session?: string;
}

// About a dozen screens of lines, which still redraw without a pause.
const LIMIT = 300;
// The page polls while the daemon is down: nothing announces new lines then, yet hooks still write them.
const OFFLINE_POLL_MS = 3000;
const LEVELS: Option<'warn' | 'error'>[] = [
  { value: 'warn', label: 'Warnings and errors' },
  { value: 'error', label: 'Errors' },
];
const KIND_OPTIONS = Object.entries(KINDS).map(([value, label]) => ({ value: value as Kind, label }));

/** With an `id`, the page opens filtered to that session. */
export function LogsPage({ id }: { id?: string }): ReactNode {
  const [filters, setFilters] = useState<Filters>({ session: id && decodeRoutePart(id) });
  const set = (change: Filters): void => setFilters({ ...filters, ...change });
  const input = { ...filters, session: filters.session?.trim() || undefined, limit: LIMIT };
  const query = useQuery('logs', input);
  usePollWhileLost(query.retry);

  const empty =
    input.level || input.kind || input.session ? (
      <EmptyState icon={SearchX} title="No lines match">
        <Button onPress={() => setFilters({})}>Clear the filters</Button>
      </EmptyState>
    ) : (
      <EmptyState icon={ScrollText} title="Nothing is logged yet">
        What the daemon and the hooks do appears here as it happens.
      </EmptyState>
    );
  return (
    <Page bare title="Logs">
      <search className="cluster log-filters" aria-label="Filters">
        <Select
          label="Level"
          noneLabel="All levels"
          options={LEVELS}
          value={filters.level}
          onChange={(level) => set({ level })}
        />
        <Select
          label="Kind"
          noneLabel="All kinds"
          options={KIND_OPTIONS}
          value={filters.kind}
          onChange={(kind) => set({ kind })}
        />
        <FilterField label="Session id" value={filters.session ?? ''} onChange={(session) => set({ session })} />
      </search>
      <Loaded query={query} what="the logs">
        {({ lines }) =>
          lines.length === 0 ? (
            empty
          ) : (
            <LogList
              key={JSON.stringify(input)}
              lines={lines}
              cut={lines.length === LIMIT}
              onSession={(session) => set({ session })}
            />
          )
        }
      </Loaded>
    </Page>
  );
}

function usePollWhileLost(refresh: () => void): void {
  const lost = useLink().phase === 'lost';
  const poll = useEffectEvent(refresh);
  useEffect(() => {
    if (!lost) return undefined;
    const timer = setInterval(() => poll(), OFFLINE_POLL_MS);
    return () => clearInterval(timer);
  }, [lost]);
}
