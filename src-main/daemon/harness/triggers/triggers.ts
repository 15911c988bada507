import type { AlertKind } from '../../../../src-shared/alert-kinds.ts';
import { count } from '../../../../src-shared/count.ts';
import { errorMessage } from '../../../../src-shared/errors.ts';
import type { Settings } from '../../../../src-shared/settings.ts';
import type { TaskDefinition } from '../../../../src-shared/task-definition.ts';
import { HOUR, MINUTE } from '../../../base/clock.ts';
import type { AlertDraft } from '../../runtime/alerts/alerts.ts';
import { type RecurringJob, runJob } from '../../runtime/power/scheduler.ts';
import { lastRunOf, saveSchedule, scheduleOf } from '../../store/harness/schedules.ts';
import { listProjects, type ProjectRow, projectById } from '../../store/projects/projects.ts';
import type { HarnessContext } from '../context.ts';
import type { RunOutcome, RunRequest } from '../run/runner.ts';
import { afterAttempt } from './schedule-record.ts';
import { createStatusReader, type TaskStatus, type TriggerParts } from './task-status.ts';

// Time for three tries, and well before deep sleep would stop the ticks.
const PATIENCE_MS = 30 * MINUTE;
// A slow local model may need half of this for an honest run.
const LONGEST_RUN_MS = HOUR;
const REASONS_SHOWN = 3;

/** A project's tasks wait for the same sessions, so the largest count stands for it. */
function countSessions(statuses: TaskStatus[], kind: 'sessions' | 'awaitingConsent'): string {
  const total = Map.groupBy(statuses, ({ project }) => project.id)
    .values()
    .reduce((sum, tasks) => sum + Math.max(...tasks.map(({ waiting }) => waiting[kind])), 0);
  return count(total, 'session');
}

/** One alert for all projects, since they mostly share the cause. It names none: every project's agents can read it. */
function stallAlert(
  statuses: TaskStatus[],
  runningSince: (status: TaskStatus) => number | undefined,
  now: number,
): AlertDraft | null {
  function cause(status: TaskStatus): string | undefined {
    const { task, record, hold } = status;
    if (now - (record.waitingSince ?? now) < PATIENCE_MS) return undefined;
    const since = runningSince(status);
    if (since !== undefined && now - since >= LONGEST_RUN_MS) return `${task.name} has been running for over an hour.`;
    if (hold) return hold.chosen ? undefined : hold.reason;
    // A task counts as stalled until its retry has succeeded.
    return record.setback && record.setback.status !== 'cancelled' ? `${task.name} is being tried again.` : undefined;
  }
  const stalled = statuses.filter(cause);
  if (stalled.length === 0) return null;
  const reasons = [...new Set(stalled.map(cause))].slice(0, REASONS_SHOWN).join(' ');
  return {
    kind: 'distilling_stalled',
    message: `Capture works, but distilling has stalled, with ${countSessions(stalled, 'sessions')} waiting. ${reasons}`,
    suggestedAction: 'Nothing is lost. `hypha tasks` says what each task waits for, and when it is tried again.',
  };
}

function historyAlert(statuses: TaskStatus[]): AlertDraft | null {
  const asking = statuses.filter(({ waiting, hold }) => waiting.awaitingConsent > 0 && !hold?.chosen);
  if (asking.length === 0) return null;
  return {
    kind: 'history_undistilled',
    message: `Imported or old history goes to your model only if you agree: ${countSessions(asking, 'awaitingConsent')}.`,
    suggestedAction: '`hypha distil-history --all --dry-run` estimates the tokens. Without --dry-run, it agrees.',
  };
}

export interface Triggers {
  recurringJobs: RecurringJob[];
  /** The status of each task in one project, or in all. */
  statuses(tasks: TaskDefinition[], project?: ProjectRow): TaskStatus[];
  start(): void;
  close(): void;
}

/** `runId` is missing if no run could begin. */
type Outcome = Omit<RunOutcome, 'runId'> & { runId?: number };

// Two, so that a project whose run hangs holds up no other. More would only queue at a local model.
const PROJECTS_AT_ONCE = 2;

/** Why no task runs by itself, or null. */
export function offReason({ enabled, model }: Settings['harness']): string | null {
  if (!enabled) return 'Tasks are switched off by harness.enabled in the settings.';
  return model ? null : 'No task runs until you set a provider and harness.model in the settings.';
}

/** Keeps no timer and no queue: each review works out afresh what is due, from what is stored. */
export function createTriggers(context: HarnessContext, parts: TriggerParts): Triggers {
  const { store, clock, config, alerts, events, power, gate } = context;
  const { registry, runner } = parts;
  const readStatuses = createStatusReader(context, parts);
  const running = new Map<string, { task: string; since: number }>();
  const alerted = new Map<AlertKind, string | undefined>();
  const job: RecurringJob = { name: 'tasks', runIn: ['active', 'idle', 'sleep'], run: review };
  let pending: NodeJS.Immediate | undefined;
  let closed = false;

  function reportFailure(project: ProjectRow, key: string, error: unknown): void {
    alerts.raise({
      kind: 'job_failed',
      key,
      projectId: project.id,
      message: `Tasks could not be run for ${project.name}: ${errorMessage(error)}`,
      suggestedAction: 'They are tried again, and this alert resolves when that succeeds.',
    });
  }

  function statuses(tasks: TaskDefinition[], only?: ProjectRow): TaskStatus[] {
    const statusOf = readStatuses();
    return (only ? [only] : listProjects(store.state)).flatMap((project) => {
      if (gate.whyNotOut({ folder: project.root })) return [];
      const key = `tasks:${project.id}`;
      try {
        const found = tasks.map((task) => statusOf(project, task));
        alerts.resolve('job_failed', key);
        return found;
      } catch (error) {
        reportFailure(project, key, error);
        return [];
      }
    });
  }

  function review(): void {
    if (closed || power.state() === 'deep_sleep') return;
    const tasks = offReason(config.current().harness) ? [] : registry.list().flatMap((entry) => entry.definition ?? []);
    const all = tasks.length > 0 ? statuses(tasks) : [];
    for (const { key, record } of all) {
      if (JSON.stringify(record) !== JSON.stringify(scheduleOf(store.state, key)))
        saveSchedule(store.state, key, record);
    }
    // Whichever has rested longest goes first, so that one backlog starves nothing else.
    const lastTry = ({ record }: TaskStatus): number => record.setback?.at ?? record.scheduleFrom;
    for (const status of all.toSorted((a, b) => lastTry(a) - lastTry(b))) {
      const { due, project } = status;
      if (due && running.size < PROJECTS_AT_ONCE && !running.has(project.id)) void launch(status, due);
    }
    keepAlert('distilling_stalled', stallAlert(all, runningSince, clock.now()));
    keepAlert('history_undistilled', historyAlert(all));
  }

  function runningSince({ project, task }: TaskStatus): number | undefined {
    const run = running.get(project.id);
    return run?.task === task.name ? run.since : undefined;
  }

  function keepAlert(kind: AlertKind, draft: AlertDraft | null): void {
    if (!draft) alerts.resolve(kind);
    else if (alerted.get(kind) !== draft.message) alerts.raise(draft);
    alerted.set(kind, draft?.message);
  }

  async function attempt({ project, task }: TaskStatus, trigger: RunRequest['trigger']): Promise<Outcome> {
    const key = `tasks:${project.id}:${task.name}`;
    try {
      const outcome = await runner.run({ task: task.name, projectId: project.id, trigger, dryRun: false });
      if (!closed) alerts.resolve('job_failed', key);
      return outcome;
    } catch (error) {
      if (!closed && projectById(store.state, project.id)) reportFailure(project, key, error);
      return { status: 'failed', more: false };
    }
  }

  function note({ key, record, setup, waiting }: TaskStatus, outcome: Outcome, since: number): void {
    // The project may have been moved or deleted during the run.
    const project = projectById(store.state, key.projectId);
    const run = project && store.withGrove(project.grove, (grove) => lastRunOf(grove, project.id, key.task));
    // A resumed run knows only the sessions that had settled when it first began.
    const startedAt = run && run.id === outcome.runId ? Math.min(since, Date.parse(run.started_at)) : since;
    const offered = startedAt === since ? waiting.signature : record.setback?.offered;
    const after = afterAttempt(record, { ...outcome, startedAt, endedAt: clock.now(), setup, offered });
    saveSchedule(store.state, key, { ...after, lastEnd: run?.ended_at });
  }

  async function launch(status: TaskStatus, trigger: RunRequest['trigger']): Promise<void> {
    const { project, task } = status;
    const since = clock.now();
    running.set(project.id, { task: task.name, since });
    // Held until the next run has begun, so that a backlog is not cut off between two of its runs.
    const release = power.hold();
    const outcome = await attempt(status, trigger);
    running.delete(project.id);
    await runJob(alerts, {
      ...job,
      run() {
        if (closed) return;
        note(status, outcome, since);
        review();
      },
    });
    release();
  }

  /** Not at once: whoever reports a change may be inside a transaction. */
  function reviewSoon(): void {
    if (closed) return;
    pending ??= setImmediate(() => {
      pending = undefined;
      void runJob(alerts, job);
    });
  }

  return {
    recurringJobs: [job],
    statuses,
    start() {
      config.onChange(reviewSoon);
      events.onChange('tasks', reviewSoon);
      reviewSoon();
    },
    close() {
      closed = true;
      clearImmediate(pending);
    },
  };
}
