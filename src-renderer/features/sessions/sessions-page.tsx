import { MessagesSquare, SearchX } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { Link } from 'wouter';
import { create } from 'zustand';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { count } from '../../../src-shared/count.ts';
import type { Input } from '../../../src-shared/operations/index.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { switchProject, useProjectScope } from '../../app/project-scope.ts';
import { Button } from '../../ui/button.tsx';
import { Card } from '../../ui/card.tsx';
import { Loaded, OfflineContext } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { Pager } from '../../ui/pager.tsx';
import { type Option, Select } from '../../ui/select.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { SessionList } from './session-list.tsx';

// A page of sessions fills a few screens, and is cheap to read again at each change.
const PAGE_SIZE = 50;

type Filters = Pick<Input<'sessions'>, 'agent' | 'status' | 'worktree' | 'branch'>;

const STATUSES: Option<NonNullable<Filters['status']>>[] = [
  { value: 'active', label: 'Active' },
  { value: 'completed', label: 'Completed' },
];

interface View {
  filters: Filters;
  offset: number;
}

/** The list's state for each project. It outlives the page, so that coming back from a session finds it unchanged. */
const useViews = create<Record<string, View>>(() => ({}));

export function SessionsPage(): ReactNode {
  const key = useProjectScope().project ?? 'all';
  const view = useViews()[key] ?? { filters: {}, offset: 0 };
  return <Sessions key={key} {...view} onChange={(next) => useViews.setState({ [key]: next })} />;
}

function Sessions({ filters, offset, onChange }: View & { onChange(view: View): void }): ReactNode {
  const query = useQuery('sessions', { ...filters, ...useProjectScope(), limit: PAGE_SIZE, offset });
  const setFilters = (next: Filters): void => onChange({ filters: next, offset: 0 });
  const filtered = Object.values(filters).some(Boolean);
  const total = query.data?.total ?? 0;

  const actions = (
    <>
      {total > 0 && <span className="caption">{count(total, 'session')}</span>}
      {filtered && <Button onPress={() => setFilters({})}>Clear filters</Button>}
    </>
  );
  return (
    // The key starts each page of results at its top.
    <Page key={offset} title="Sessions" actions={actions}>
      {(filtered || total > 0) && <SessionFilters filters={filters} onChange={setFilters} />}
      <Loaded query={query} what="sessions">
        {({ sessions }) =>
          total === 0 ? (
            <NoSessions filtered={filtered} />
          ) : (
            <>
              <Card label="Sessions">
                <SessionList sessions={sessions} />
              </Card>
              <Pager
                offset={offset}
                pageSize={PAGE_SIZE}
                total={total}
                onChange={(next) => onChange({ filters, offset: next })}
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function NoSessions({ filtered }: { filtered: boolean }): ReactNode {
  const { all } = useProjectScope();
  if (filtered) return <EmptyState icon={SearchX} title="No session matches these filters" />;
  if (!all) {
    return (
      <EmptyState icon={MessagesSquare} title="No sessions in this project yet">
        <Button onPress={() => switchProject(undefined)}>Show all projects</Button>
      </EmptyState>
    );
  }
  return (
    <EmptyState icon={MessagesSquare} title="No sessions yet">
      <p>Work with a connected agent as usual, and its sessions appear here as they happen.</p>
      <p>
        <Link href="/agents">Check your agents</Link> or <Link href="/import">import your history</Link>
      </p>
    </EmptyState>
  );
}

function SessionFilters({ filters, onChange }: { filters: Filters; onChange(filters: Filters): void }): ReactNode {
  const choices = useQuery('session_filters', useProjectScope());
  const { agents = [], worktrees = [], branches = [] } = choices.data ?? {};
  const offline = use(OfflineContext);
  const error = !offline && choices.error;
  const set = (change: Filters): void => onChange({ ...filters, ...change });

  return (
    <search className="cluster" aria-label="Filters">
      <Select
        label="Agent"
        noneLabel="All agents"
        options={agents.map((value) => ({ value, label: AGENT_LABELS[value] }))}
        value={filters.agent}
        onChange={(agent) => set({ agent })}
      />
      <Select
        label="Status"
        noneLabel="Any status"
        options={STATUSES}
        value={filters.status}
        onChange={(status) => set({ status })}
      />
      <Select
        label="Worktree"
        noneLabel="All worktrees"
        options={worktrees.map((value) => ({ value, label: value }))}
        value={filters.worktree}
        onChange={(worktree) => set({ worktree })}
      />
      <Select
        label="Branch"
        noneLabel="All branches"
        options={branches.map((value) => ({ value, label: value }))}
        value={filters.branch}
        onChange={(branch) => set({ branch })}
      />
      {error && <Notice tone="warning">Could not load the filters: {error}</Notice>}
    </search>
  );
}
