import { existsSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import type { RunDetail, runOperations } from '../../../../src-shared/operations/runs.ts';
import type { taskOperations } from '../../../../src-shared/operations/tasks.ts';
import { TASK_TOOLS } from '../../../../src-shared/task-tools.ts';
import { createCatalog } from '../../harness/definitions/catalog.ts';
import { listsOf } from '../../harness/definitions/fetch-checks.ts';
import { readTask } from '../../harness/definitions/files.ts';
import { offReason } from '../../harness/triggers/triggers.ts';
import type { Db } from '../../store/db/database.ts';
import { checkpointOf, failedItemsOf, phaseRunsOf, writesOf } from '../../store/harness/run-phases.ts';
import { listRuns, runById } from '../../store/harness/runs.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, oneProject, readGroves, scopedProject } from './scope.ts';

export function taskHandlers(services: Services): Handlers<keyof typeof taskOperations> {
  const { paths, config } = services;
  const { registry, triggers } = services.harness;
  const catalog = createCatalog(services, registry);

  function filesToValidate(fileOrName: string, caller: Caller): Output<'tasks_validate'>['files'] {
    const file = callerPath(services, caller, fileOrName);
    // The registry knows more of its own files, such as a name that two of them have.
    const known = registry.list().filter((entry) => entry.file === file || entry.name === fileOrName);
    if (known.length > 0) return known;
    if (!existsSync(file) && !/[./\\]/.test(fileOrName)) return [catalog.findTask(fileOrName)];
    const { name = null, problems } = readTask(file, Object.keys(config.current().providers));
    return [{ file, name, problems }];
  }

  return {
    tasks(scope, caller) {
      const entries = registry.list();
      const project = scope.all ? undefined : scopedProject(services, { ...scope, all: false }, caller);
      const statuses = triggers.statuses(
        entries.flatMap(({ definition }) => definition ?? []),
        project,
      );
      return {
        tasks: entries.map((entry) => catalog.describe(entry, statuses)),
        off_reason: offReason(config.current().harness),
        folder: paths.tasks,
      };
    },
    tasks_new: ({ name, from }) => catalog.create(name, from),
    tasks_validate({ file: wanted }, caller) {
      const found = wanted ? filesToValidate(wanted, caller) : registry.list();
      const files = found.map(({ file, name, problems }) => ({ file, name, problems }));
      return { valid: files.every(({ problems }) => problems.every(({ severity }) => severity !== 'error')), files };
    },
    tasks_enable: ({ name }) => catalog.switchTask(name, true),
    tasks_disable: ({ name }) => catalog.switchTask(name, false),
    tasks_tools: () => ({
      tools: Array.from(TASK_TOOLS.values(), (tool) => ({
        name: tool.name,
        description: tool.description,
        access: tool.operation.access,
        reads_sessions: tool.readsTranscripts,
        // A run is pinned to its project.
        arguments: Object.keys(tool.operation.input.shape).filter((key) => key !== 'project' && key !== 'all'),
        lists: Object.fromEntries(Array.from(listsOf(tool), ([name, fields = []]) => [name, fields])),
      })),
    }),
  };
}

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
