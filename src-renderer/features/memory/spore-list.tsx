import { History, SearchX, Sprout } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { Spore } from '../../../src-shared/operations/spores.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { FilterField } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Pager } from '../../ui/pager.tsx';
import { Select } from '../../ui/select.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { FRESHNESS_OPTIONS, TYPE_OPTIONS } from './labels.ts';
import { SporeCard } from './spore-card.tsx';

// Pages are shorter than in other lists, because each spore is a card with its whole text.
const PAGE_SIZE = 30;

interface View {
  type?: Spore['type'];
  freshness?: Spore['freshness'];
  routine?: 'routine';
  file: string;
  offset: number;
}

export function SporeList({ status }: { status: 'active' | 'inactive' }): ReactNode {
  const scope = useProjectScope();
  const [view, setView] = useState<View>({ file: '', offset: 0 });
  const { type, freshness, routine, offset } = view;
  const file = view.file.trim() || undefined;
  const filters = { type, freshness, file, routine: routine !== undefined };
  const query = useQuery('spores', { ...scope, ...filters, status, offset, limit: PAGE_SIZE });
  const observations = useQuery('spores', { ...scope, status, routine: true, limit: 1 }).data?.total ?? 0;
  const filtered = Boolean(type || freshness || routine || view.file);
  const total = query.data?.total ?? 0;
  // Forgetting the only spore on the last page leaves that page empty.
  if (offset > 0 && offset >= total) setView({ ...view, offset: Math.max(0, offset - PAGE_SIZE) });

  return (
    <>
      {(filtered || total + observations > 0 || (query.data && query.outdated)) && (
        <search className="cluster" aria-label="Filters">
          <Select
            label="Type"
            noneLabel="All types"
            options={TYPE_OPTIONS}
            value={type}
            onChange={(next) => setView({ ...view, type: next, offset: 0 })}
          />
          {status === 'active' && (
            <Select
              label="Freshness"
              noneLabel="Any freshness"
              options={FRESHNESS_OPTIONS}
              value={freshness}
              onChange={(next) => setView({ ...view, freshness: next, offset: 0 })}
            />
          )}
          {(routine || observations > 0) && (
            <Select
              label="Routine observations"
              noneLabel="Not routine"
              options={[{ value: 'routine' as const, label: 'Routine only' }]}
              value={routine}
              onChange={(next) => setView({ ...view, routine: next, offset: 0 })}
            />
          )}
          <FilterField
            label="Path in the project"
            value={view.file}
            onChange={(next) => setView({ ...view, file: next, offset: 0 })}
          />
          <span className="caption">{count(total, 'spore')}</span>
        </search>
      )}
      <Loaded query={query} what="spores">
        {({ spores }) =>
          total === 0 ? (
            <NoSpores status={status} filtered={filtered} />
          ) : (
            <>
              <ul className="card rows" aria-label="Spores">
                {spores.map((spore) => (
                  <li key={spore.id}>
                    <SporeCard spore={spore} showProject={scope.all} />
                  </li>
                ))}
              </ul>
              <Pager
                offset={offset}
                pageSize={PAGE_SIZE}
                total={total}
                onChange={(next) => {
                  setView({ ...view, offset: next });
                  document.querySelector('.page-body')?.scrollTo(0, 0);
                }}
              />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function NoSpores({ status, filtered }: { status: 'active' | 'inactive'; filtered: boolean }): ReactNode {
  if (filtered) return <EmptyState icon={SearchX} title="No spore matches these filters" />;
  return status === 'active' ? (
    <EmptyState icon={Sprout} title="No spores yet">
      A spore is something that every agent in a project should know: a decision, a gotcha, a fix. Write one, or ask an
      agent to remember it.
    </EmptyState>
  ) : (
    <EmptyState icon={History} title="No history yet">
      A spore that another has replaced is kept here. So is a fix that is retired, or dormant until its error comes
      back, and an imported memory that its program has dropped.
    </EmptyState>
  );
}
