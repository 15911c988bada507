import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Task } from '../../../src-shared/operations/tasks.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Card } from '../../ui/card.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { TaskRow } from './task-row.tsx';

// Reading only the newest runs is enough to find those under way.
const NEWEST_RUNS = 100;

export function TaskList({ tasks, offReason }: { tasks: Task[]; offReason: string | null }): ReactNode {
  const runs = useQuery('runs', { ...useProjectScope(), limit: NEWEST_RUNS }).data?.runs ?? [];
  const brokenFirst = tasks.toSorted((a, b) => Number(a.definition !== null) - Number(b.definition !== null));
  return (
    <Loaded query={useQuery('projects', {})} what="projects">
      {({ projects }) => (
        <>
          {offReason && <WhyOff reason={offReason} />}
          {/* The key drops a refusal to run once its cause is gone. */}
          <Card key={offReason} label="Definitions">
            {brokenFirst.map((task) => (
              <TaskRow
                key={task.file}
                task={task}
                running={runs.filter((run) => run.task === task.name && run.status === 'running')}
                projects={projects}
                halted={offReason !== null}
              />
            ))}
          </Card>
        </>
      )}
    </Loaded>
  );
}

function WhyOff({ reason }: { reason: string }): ReactNode {
  const { data, error } = useQuery('providers', {});
  if (!data && !error) return null;
  if (data?.model === null) {
    return (
      <div className="card">
        <EmptyState icon={Workflow} title="Tasks need a model">
          <p>
            They turn finished sessions into titles, spores and skills. Until you choose one, nothing is sent or spent.
          </p>
          <Link className="button" data-variant="primary" href="/settings/models">
            Choose a model in Settings
          </Link>
        </EmptyState>
      </div>
    );
  }
  return (
    <Notice tone="warning">
      <WithCommands text={reason} /> <Link href="/settings/models">Go to Settings</Link>
    </Notice>
  );
}
