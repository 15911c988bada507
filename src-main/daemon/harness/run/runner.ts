import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { RunStatus, RunSummary } from '../../../../src-shared/operations/runs.ts';
import type { TaskDefinition } from '../../../../src-shared/task-definition.ts';
import { toIso } from '../../../base/clock.ts';
import { didYouMean } from '../../../base/config/suggest.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import * as rows from '../../store/harness/runs.ts';
import { retrySetAside } from '../../store/harness/strikes.ts';
import { copyProjectToGrove, type ProjectRow, projectById } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import type { CallTool, HarnessContext } from '../context.ts';
import type { TaskRegistry } from '../definitions/registry.ts';
import type { Models } from '../models/models.ts';
import { runPhases } from './phases.ts';
import { createRun, hashOf, type Run } from './run.ts';
import { alertFailure, announce, conclude, endForStop, reportSetAside } from './run-end.ts';
import { cancelled, interrupted, type Stop, stopFor } from './stop.ts';

export interface RunRequest {
  task: string;
  projectId: string;
  trigger: RunSummary['trigger'];
  dryRun: boolean;
}

export interface RunOutcome {
  runId: number;
  /** `paused` keeps its checkpoint: the cap was reached, the provider is out, or Hypha is closing. */
  status: Exclude<RunStatus, 'running'>;
  /** Whether the run finished its input and a fetch said `more: true`. */
  more: boolean;
}

export interface Runner {
  /** Gives runs the way to call their tools. None can start before. */
  open(callTool: CallTool): void;
  /**
   * One run of a task for a project goes at a time, and an unfinished one is taken up from its checkpoint instead of
   * a new one. Throws if no run can begin. `ended` resolves however the run ends.
   */
  start(request: RunRequest): { runId: number; ended: Promise<RunOutcome> };
  /** Starts a run and waits for its end. */
  run(request: RunRequest): Promise<RunOutcome>;
  /** Resolves when the run has stopped, with its requests and child processes. */
  cancel(runId: number): Promise<void>;
  /** The runs that a crash, a restart, a pause or a failure left with a checkpoint. */
  unfinished(): RunRequest[];
  close(): Promise<void>;
}

export function createRunner(context: HarnessContext, registry: TaskRegistry, models: Models): Runner {
  const { store, clock, log, events, power, gate } = context;
  const live = new Map<number, { run: Run; ended: Promise<RunOutcome> }>();
  let callTool: CallTool | undefined;
  let closed = false;

  function definitionOf(task: string): TaskDefinition {
    const definition = registry.find(task);
    if (definition) return definition;
    const names = registry.list().map(({ name }) => name);
    if (names.includes(task)) {
      throw new HyphaError('invalid_input', `${task} has a mistake. \`hypha tasks validate ${task}\` says where.`);
    }
    const hint = didYouMean(task, names) || ' `hypha tasks` lists them.';
    throw new HyphaError('not_found', `There is no task named "${task}".${hint}`);
  }

  function projectToRunIn(projectId: string): ProjectRow {
    const project = projectById(store.state, projectId);
    if (!project) throw new HyphaError('not_found', 'That project has been deleted or merged.');
    if (gate.whyNotOut({ folder: project.root }))
      throw new HyphaError('forbidden', `${project.root} is excluded from Hypha.`);
    return project;
  }

  function endStoppedRun(grove: Grove, runId: number, stop: Stop, dryRun = false): void {
    rows.endRun(grove, runId, endForStop(stop, dryRun), toIso(clock.now()));
    announce(context, rows.runById(grove, runId) as RunSummary);
  }

  /** A run that is marked as running, but is not, was cut off by a crash. */
  function recover(grove: Grove): void {
    for (const { id, dry_run } of rows.runningRuns(grove)) {
      if (!live.has(id)) endStoppedRun(grove, id, interrupted(), dry_run);
    }
  }

  function resumeCheckpoint(grove: Grove, request: RunRequest, hash: string): number | undefined {
    recover(grove);
    const earlier = request.dryRun ? undefined : rows.checkpointedRun(grove, request);
    if (earlier?.hash === hash) {
      rows.resumeRun(grove, earlier.id);
      return earlier.id;
    }
    if (earlier) endStoppedRun(grove, earlier.id, cancelled("The task's definition changed, so it started again."));
    return undefined;
  }

  async function execute(run: Run, resumed: boolean): Promise<RunOutcome> {
    const { runId, task, projectId } = run;
    const release = power.hold();
    try {
      const reached = await runPhases(run, resumed).catch((error: unknown) => stopFor(error, run.signal));
      const { ended, more, setAside } = conclude(run, reached);
      live.delete(runId);
      if (setAside) reportSetAside(run, setAside);
      if (ended) announce(context, ended);
      else log.info('harness.run', { run_id: runId, task, project_id: projectId, status: 'cancelled' });
      return { runId, status: (ended?.status ?? 'cancelled') as RunOutcome['status'], more };
    } catch (cause) {
      live.delete(runId);
      const error = `Its progress cannot be saved: ${errorMessage(cause)}`;
      log.error('harness.unsaved', { run_id: runId, task, message: error });
      alertFailure(context, { id: runId, task, project_id: projectId, error });
      return { runId, status: 'failed', more: false };
    } finally {
      release();
    }
  }

  function start(request: RunRequest): ReturnType<Runner['start']> {
    const { task, projectId, dryRun } = request;
    if (closed) throw new HyphaError('unavailable', 'Hypha is stopping.');
    const same = live
      .values()
      .find(({ run }) => run.task === task && run.projectId === projectId && run.dryRun === dryRun);
    if (same) return { runId: same.run.runId, ended: same.ended };

    if (!callTool) throw new HyphaError('unavailable', 'Tasks have not been started. `hypha alerts` says why.');
    const definition = definitionOf(task);
    const obstacle = models.obstacle(projectId);
    if (obstacle?.kind === 'off') throw new HyphaError('conflict', obstacle.message);
    const project = projectToRunIn(projectId);
    const { runId, resumed } = store.withGrove(project.grove, (grove) => {
      copyProjectToGrove(grove, project);
      if (request.trigger === 'manual' && !dryRun) retrySetAside(grove, request);
      const hash = hashOf(definition);
      const resumedId = resumeCheckpoint(grove, request, hash);
      const runId = resumedId ?? rows.insertRun(grove, { ...request, hash, at: toIso(clock.now()) });
      return { runId, resumed: resumedId !== undefined };
    });
    const run = createRun(context, {
      models,
      callTool,
      definition,
      runId,
      projectId,
      dryRun,
      groveName: project.grove,
    });
    // The run begins only once it is in `live`, or a listener to its first change would take it for crashed.
    const ended = Promise.resolve().then(() => execute(run, resumed));
    live.set(runId, { run, ended });
    events.changed('runs');
    return { runId, ended };
  }

  eachGrove(context, recover);

  return {
    open(given) {
      callTool = given;
    },
    start,
    run: async (request) => start(request).ended,
    async cancel(runId) {
      const stop = cancelled('It was cancelled.');
      const going = live.get(runId);
      going?.run.abort(stop);
      await going?.ended;
      eachGrove(context, (grove) => {
        recover(grove);
        if (rows.runById(grove, runId)?.resumable) endStoppedRun(grove, runId, stop);
      });
    },
    unfinished: () =>
      eachGrove(context, (grove) => {
        recover(grove);
        return rows.resumableRuns(grove);
      })
        .flat()
        .map(({ task, project_id, trigger }) => ({ task, projectId: project_id, trigger, dryRun: false })),
    async close() {
      closed = true;
      for (const { run } of live.values()) run.abort(interrupted());
      await Promise.all(live.values().map(({ ended }) => ended));
    },
  };
}
