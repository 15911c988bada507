import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import type { RunDetail, runOperations } from '../../../../src-shared/operations/runs.ts';
import type { Task, taskOperations } from '../../../../src-shared/operations/tasks.ts';
import { TASK_TOOLS } from '../../../../src-shared/task-tools.ts';
import { toIso } from '../../../base/clock.ts';
import { dottedKey } from '../../../base/config/keys.ts';
import { didYouMean } from '../../../base/config/suggest.ts';
import { ensureFolder, PRIVATE_FILE } from '../../../base/files.ts';
import { decodeText } from '../../../base/text.ts';
import { listsOf } from '../../harness/definitions/fetch-checks.ts';
import { readTask } from '../../harness/definitions/files.ts';
import type { TaskEntry } from '../../harness/definitions/registry.ts';
import { renamed, scaffold } from '../../harness/definitions/scaffold.ts';
import { nextDue } from '../../harness/definitions/schedule.ts';
import type { TaskStatus } from '../../harness/triggers/task-status.ts';
import { offReason } from '../../harness/triggers/triggers.ts';
import type { Db } from '../../store/db/database.ts';
import { checkpointOf, failedItemsOf, phaseRunsOf, writesOf } from '../../store/harness/run-phases.ts';
import { listRuns, runById } from '../../store/harness/runs.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, oneProject, readGroves, scopedProject } from './scope.ts';

type Outlook = Pick<Task, 'next_run_at' | 'idle_reason'>;

export function taskHandlers(services: Services): Handlers<keyof typeof taskOperations> {
  const { paths, clock, config } = services;
  const { registry, triggers } = services.harness;
  const off = (): string | null => offReason(config.current().harness);

  function named(name: string): TaskEntry {
    const entries = registry.list();
    const twins = entries.filter((entry) => entry.name === name);
    const found = twins.find(({ definition }) => definition) ?? twins[0];
    if (found) return found;
    const names = entries.map((entry) => entry.name);
    throw new HyphaError(
      'not_found',
      `There is no task named ${name}.${didYouMean(name, names) || ' `hypha tasks` lists them.'}`,
    );
  }

  function outlook({ name, definition }: TaskEntry, statuses: TaskStatus[]): Outlook {
    const never = (idle_reason: string | null): Outlook => ({ next_run_at: null, idle_reason });
    if (!definition) return never('Its file has a mistake.');
    const { schedule } = definition.triggers;
    if (!definition.isDefault && !schedule) return never('It has no trigger, so it runs only by hand.');
    if (!registry.isEnabled(name)) return never(`It is off. \`hypha tasks enable ${name}\` turns it on.`);
    if (off()) return never(off());

    // Among several projects there is always one asleep, whose missed time says nothing of the next run.
    const relevant = statuses.filter(({ awake, hold }) => awake || hold || statuses.length === 1);
    const now = clock.now();
    const times = relevant.flatMap(({ nextAt }) => nextAt ?? []);
    const next = times.length > 0 ? Math.min(...times) : schedule ? nextDue(schedule, now) : null;
    const asleep = schedule !== undefined && !definition.isDefault && !statuses.some(({ awake }) => awake);
    const held = relevant.find(({ hold }) => hold)?.hold?.reason;
    return {
      next_run_at: next === null ? null : toIso(next),
      idle_reason: held ?? (asleep ? 'It waits for a project to wake, which a session does.' : null),
    };
  }

  function describe(entry: TaskEntry, all: TaskStatus[]): Task {
    const { name, source, file, definition = null, problems } = entry;
    const statuses = all.filter(({ task }) => task === definition);
    const runs = statuses.flatMap(({ lastRun }) => lastRun ?? []);
    const [last_run = null] = runs.sort((a, b) => b.started_at.localeCompare(a.started_at));
    const enabled = registry.isEnabled(name);
    return { name, source, file, enabled, definition, problems, ...outlook(entry, statuses), last_run };
  }

  function copyOf(original: string, name: string): string {
    const { file, nameLine, definition } = named(original);
    if (definition && nameLine) return renamed(decodeText(readFileSync(file)), nameLine, name);
    throw new HyphaError('invalid_input', `${original} has a mistake. \`hypha tasks validate ${original}\` shows it.`);
  }

  function checked(fileOrName: string, caller: Caller): Output<'tasks_validate'>['files'] {
    const file = callerPath(services, caller, fileOrName);
    // The registry knows more of its own files, such as a name that two of them have.
    const known = registry.list().filter((entry) => entry.file === file || entry.name === fileOrName);
    if (known.length > 0) return known;
    if (!existsSync(file) && !/[./\\]/.test(fileOrName)) return [named(fileOrName)];
    const { name = null, problems } = readTask(file, Object.keys(config.current().providers));
    return [{ file, name, problems }];
  }

  const setEnabled = (name: string, enabled: boolean): Promise<void> =>
    config.set(dottedKey(['harness', 'tasks', name]), enabled);

  async function turn(name: string, enabled: boolean): Promise<Output<'tasks_enable'>> {
    await setEnabled(named(name).name, enabled);
    return { name, enabled: registry.isEnabled(name), off_reason: off() };
  }

  return {
    tasks(scope, caller) {
      const entries = registry.list();
      const project = scope.all ? undefined : scopedProject(services, { ...scope, all: false }, caller);
      const statuses = triggers.statuses(
        entries.flatMap(({ definition }) => definition ?? []),
        project,
      );
      return { tasks: entries.map((entry) => describe(entry, statuses)), off_reason: off(), folder: paths.tasks };
    },
    async tasks_new({ name, from }) {
      const file = join(paths.tasks, `${name}.yaml`);
      const entries = registry.list();
      const taken = entries.find(
        (entry) => entry.source !== 'built-in' && (entry.name === name || entry.file === file),
      );
      if (taken)
        throw new HyphaError('conflict', `There is already a task in ${taken.file}. Edit it, or choose another name.`);
      const overrides = entries.some((entry) => entry.name === name);
      const original = from ?? (overrides ? name : undefined);
      const text = original ? copyOf(original, name) : scaffold(name);
      // A copy has its original's triggers, and would pay for the same work a second time.
      if (from && from !== name) await setEnabled(name, false);
      ensureFolder(paths.tasks);
      writeFileSync(file, text, { flag: 'wx', mode: PRIVATE_FILE });
      return { name, file, source: overrides ? 'override' : 'user', enabled: registry.isEnabled(name) };
    },
    tasks_validate({ file: wanted }, caller) {
      const found = wanted ? checked(wanted, caller) : registry.list();
      const files = found.map(({ file, name, problems }) => ({ file, name, problems }));
      return { valid: files.every(({ problems }) => problems.every(({ severity }) => severity !== 'error')), files };
    },
    tasks_enable: ({ name }) => turn(name, true),
    tasks_disable: ({ name }) => turn(name, false),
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
