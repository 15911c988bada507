import { CircleStop, FlaskConical, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { Project } from '../../../src-shared/operations/projects.ts';
import type { RunSummary } from '../../../src-shared/operations/runs.ts';
import { describeProblem, type Task } from '../../../src-shared/operations/tasks.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/states.tsx';
import { Switch } from '../../ui/switch.tsx';
import { ClockTime, RelativeTime } from '../../ui/time.tsx';
import { hasFolder } from '../projects/project-lists.ts';
import { ProjectPicker } from '../projects/project-picker.tsx';
import { SOURCE_LABELS, STATUS_LABELS } from './labels.ts';
import { runHref, taskHref } from './navigation.ts';
import { StatusIcon, statusTone } from './status-icon.tsx';

interface Props {
  task: Task;
  /** The task's runs that are under way. */
  running: RunSummary[];
  projects: Project[];
  /** Whether automatic runs are off for every task. */
  halted: boolean;
}

export function TaskRow({ task, running, projects, halted }: Props): ReactNode {
  const { name, definition, enabled, source, file, problems } = task;
  const enable = useAction('tasks_enable');
  const disable = useAction('tasks_disable');
  const { start, pending, error: startError, dialog } = useTaskStarter(name, projects);
  const error = startError ?? (enabled ? disable : enable).error;
  // A task's other reasons for not running are already plain from the rest of the page.
  const held = enabled && !halted && hasTrigger(definition) && task.idle_reason;
  return (
    <article className="task stack" aria-label={name}>
      <div className="task-summary">
        <Switch
          hideLabel
          label={`Run ${name} by itself`}
          value={enabled}
          onChange={(on) => (on ? enable : disable).run({ name })}
        />
        <div className="grow">
          <div className="cluster">
            <Link className="task-name" href={taskHref(name)}>
              {name}
            </Link>
            {source !== 'built-in' && <Badge>{SOURCE_LABELS[source]}</Badge>}
            {!definition && <Badge tone="danger">Cannot run</Badge>}
          </div>
          {definition?.description && <p className="muted">{definition.description}</p>}
          {definition && (
            <p className="facts wrapping">
              <NextRun task={task} halted={halted} />
              <LastRun task={task} />
            </p>
          )}
          {held && (
            <p className="caption">
              <WithCommands text={held} />
            </p>
          )}
        </div>
        {definition && (
          <div className="cluster">
            <Button variant="quiet" icon={FlaskConical} onPress={() => pending || start({ dry_run: true })}>
              Dry run
            </Button>
            <Button icon={Play} isPending={pending} onPress={() => start({ dry_run: false })}>
              Run now
            </Button>
          </div>
        )}
      </div>
      {running.map((run) => (
        <LiveRun key={run.id} run={run} project={projects.find(({ id }) => id === run.project_id)?.name} />
      ))}
      {problems.map((problem) => (
        <Notice key={describeProblem(file, problem)} tone={problem.severity === 'error' ? 'danger' : 'warning'}>
          <WithCommands text={describeProblem(file, problem)} />
        </Notice>
      ))}
      {error && (
        <Notice tone="danger">
          <WithCommands text={error} />
        </Notice>
      )}
      {dialog}
    </article>
  );
}

function NextRun({ task: { enabled, definition, next_run_at }, halted }: Pick<Props, 'task' | 'halted'>): ReactNode {
  if (!hasTrigger(definition)) return <span>By hand only</span>;
  if (!enabled || halted) return <span>{enabled ? 'Waiting' : 'Off'}</span>;
  return (
    <>
      {definition?.isDefault && <span>When a session settles</span>}
      {next_run_at && (
        <span>
          {Date.parse(next_run_at) > Date.now() ? 'Next run' : 'Due since'} <ClockTime time={next_run_at} />
        </span>
      )}
    </>
  );
}

function hasTrigger(definition: Task['definition']): boolean {
  return Boolean(definition?.isDefault || definition?.triggers.schedule);
}

function LastRun({ task: { last_run: last } }: Pick<Props, 'task'>): ReactNode {
  if (!last || last.status === 'running') return null;
  return (
    <span>
      <Link className="toned" data-tone={statusTone(last.status)} href={runHref(last.id)}>
        {STATUS_LABELS[last.status]} <RelativeTime time={last.ended_at ?? last.started_at} />
      </Link>
    </span>
  );
}

function LiveRun({ run, project }: { run: RunSummary; project: string | undefined }): ReactNode {
  const cancel = useAction('runs_cancel');
  return (
    <div className="live-run">
      <StatusIcon status="running" />
      <p className="grow">
        <Link href={runHref(run.id)}>
          {run.dry_run ? 'Dry run' : 'Running'}
          {project && ` in ${project}`}
          {run.phase && `: ${run.phase}`}
        </Link>{' '}
        {cancel.error && (
          <span className="toned" data-tone="danger" role="alert">
            {cancel.error}
          </span>
        )}
      </p>
      <Button variant="quiet" icon={CircleStop} isPending={cancel.pending} onPress={() => cancel.run({ id: run.id })}>
        Cancel
      </Button>
    </div>
  );
}

interface Starter {
  start(options: { dry_run: boolean }): void;
  pending: boolean;
  error: string | null;
  /** The dialog that asks for a project, while it is open. */
  dialog: ReactNode;
}

/** Starts a run and opens it. A run is for one project, so this asks which unless that is clear. */
function useTaskStarter(name: string, projects: Project[]): Starter {
  const scope = useProjectScope();
  const { run, pending, error } = useAction('tasks_run');
  const [asking, setAsking] = useState<{ dry_run: boolean } | null>(null);
  const [, navigate] = useLocation();
  const choices = projects.filter(hasFolder);
  const close = (): void => setAsking(null);

  async function begin(project: string | undefined, dry_run: boolean): Promise<void> {
    close();
    const started = await run({ name, project, dry_run, wait: false });
    if (started) navigate(runHref(started.id));
  }

  return {
    start({ dry_run }): void {
      const project = scope.project ?? (choices.length === 1 ? choices[0]?.id : undefined);
      if (project) void begin(project, dry_run);
      else setAsking({ dry_run });
    },
    pending,
    error,
    dialog: asking && (
      <Dialog
        narrow
        title={`${asking.dry_run ? 'Dry-run' : 'Run'} ${name} in which project?`}
        actions={<Button onPress={close}>Cancel</Button>}
        onClose={close}
      >
        {choices.length === 0 ? (
          <p className="muted">There is no project yet. Work with an agent in one, or add its folder under Projects.</p>
        ) : (
          <ProjectPicker projects={choices} value={undefined} onPick={(id) => begin(id, asking.dry_run)} />
        )}
      </Dialog>
    ),
  };
}
