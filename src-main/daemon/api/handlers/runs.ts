import { HyphaError } from '../../../../src-shared/errors.ts';
import type { RunDetail, runOperations } from '../../../../src-shared/operations/runs.ts';
import type { Db } from '../../store/db/database.ts';
import { checkpointOf, failedItemsOf, phaseRunsOf, writesOf } from '../../store/harness/run-phases.ts';
import { listRuns, runById } from '../../store/harness/runs.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { oneProject, readGroves, scopedProject } from './scope.ts';

function detailIn(grove: Db, id: number): RunDetail | undefined {
  const summary = runById(grove, id);
  if (!summary) return undefined;
  const results = [...checkpointOf(grove, id)].flatMap(([phase, { result }]) =>
    result === null ? [] : [[phase, JSON.parse(result)]],
  );
  return {
    ...summary,
    phases: phaseRunsOf(grove, id),
    results: Object.fromEntries(results),
    writes: writesOf(grove, id).map(({ id, output, ...write }) => ({ ...write, input: JSON.parse(write.input) })),
    failed_items: failedItemsOf(grove, id),
  };
}

export function runHandlers(services: Services): Handlers<keyof typeof runOperations> {
  const { runner } = services.harness;

  function detail(id: number): RunDetail {
    const found = readGroves(services, undefined, (grove) => detailIn(grove, id)).find(Boolean);
    if (!found) throw new HyphaError('not_found', `There is no run with id ${id}. \`hypha runs\` lists them.`);
    return found;
  }

  return {
    async tasks_run({ name, project, dry_run, wait }, caller) {
      const projectId = oneProject(services, project, caller).id;
      const { runId, ended } = runner.start({ task: name, projectId, trigger: 'manual', dryRun: dry_run });
      if (wait) await ended;
      return detail(runId);
    },
    runs({ task, limit, ...named }, caller) {
      const scope = scopedProject(services, named, caller);
      const pages = readGroves(services, scope, (grove) => listRuns(grove, { task, projectId: scope?.id }, limit));
      const newestFirst = pages.flatMap(({ runs }) => runs).sort((a, b) => b.id - a.id);
      return { runs: newestFirst.slice(0, limit), total: pages.reduce((sum, { total }) => sum + total, 0) };
    },
    runs_show: ({ id }) => detail(id),
    async runs_cancel({ id }) {
      const { status, resumable } = detail(id);
      if (status !== 'running' && !resumable)
        throw new HyphaError('conflict', `That run has already ended: ${status}.`);
      await runner.cancel(id);
      return detail(id);
    },
  };
}
