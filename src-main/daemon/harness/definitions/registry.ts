import { basename, parse } from 'node:path';
import { watch } from 'chokidar';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { describeProblem, type TaskProblem, type TaskSource } from '../../../../src-shared/operations/tasks.ts';
import type { TaskDefinition } from '../../../../src-shared/task-definition.ts';
import { ensureFolder } from '../../../base/files.ts';
import type { HarnessContext } from '../context.ts';
import { readTask, stampOf, taskFilesIn, unreadable } from './files.ts';
import { errorAt, type ParsedTask } from './parse.ts';

// An editor may empty or remove a file before it writes it, which is no mistake to alert on.
const SETTLE_MS = 300;

/** Calls `onSaved` when the watch has started, and whenever changes in the folder have settled. */
function watchFolder(
  folder: string,
  onSaved: () => void,
  onError: (error: unknown) => void,
): { close(): Promise<void> } {
  let timer: NodeJS.Timeout | undefined;
  let closed = false;
  function settle(): void {
    clearTimeout(timer);
    if (!closed) timer = setTimeout(onSaved, SETTLE_MS);
  }
  try {
    ensureFolder(folder);
  } catch (error) {
    onError(error);
  }
  const watcher = watch(folder, { depth: 0, ignoreInitial: true })
    .on('all', settle)
    .on('ready', settle)
    .on('error', onError);
  return {
    close() {
      closed = true;
      clearTimeout(timer);
      return watcher.close();
    },
  };
}

export interface TaskEntry extends ParsedTask {
  name: string;
  file: string;
  source: TaskSource;
}

export interface TaskRegistry {
  /** Undefined for a task that is unknown, or that has a mistake. */
  find(name: string): TaskDefinition | undefined;
  /** Every task as its file is now, those with mistakes included. */
  list(): TaskEntry[];
  /** Whether the task may run by itself. */
  isEnabled(name: string): boolean;
  close(): Promise<void>;
}

// These tasks' cost grows with the project rather than with the day's work, so the user must turn them on.
const OFF_BY_DEFAULT = ['canopy-describe', 'skill-lifecycle'];

const toEntry = (file: string, source: TaskSource, parsed: ParsedTask): TaskEntry => ({
  ...parsed,
  name: parsed.name ?? parse(file).name,
  file,
  source,
});

/** Of two files with one name, the one that is called after the task keeps it: the other is most likely its copy. */
function refuseTwins(entries: TaskEntry[]): TaskEntry[] {
  return entries.map((entry) => {
    const twins = entries.filter(({ name }) => name === entry.name);
    const owner = twins.find(({ name, file }) => parse(file).name === name) ?? twins[0];
    if (!owner || owner === entry || !entry.definition) return entry;
    const problem = errorAt(entry.nameLine ?? null, `${basename(owner.file)} already has the name ${entry.name}.`);
    return { ...entry, definition: undefined, problems: [problem] };
  });
}

/** A user's task takes a built-in's place even while it has a mistake: it may be there to keep sessions from a provider. */
function combine(builtIns: TaskEntry[], own: TaskEntry[]): TaskEntry[] {
  const has = (entries: TaskEntry[], name: string): boolean => entries.some((entry) => entry.name === name);
  return [
    ...builtIns.filter(({ name }) => !has(own, name)),
    ...refuseTwins(own).map(
      (entry): TaskEntry => (has(builtIns, entry.name) ? { ...entry, source: 'override' } : entry),
    ),
  ];
}

/** Nothing is read until a task is asked for, or the user has a file of their own. */
export function createTaskRegistry(context: HarnessContext): TaskRegistry {
  const { paths, alerts, events, config, log } = context;
  let builtIns: TaskEntry[] | undefined;
  let entries: TaskEntry[] = [];
  let loadedStamp: string | undefined;

  const providers = (): string[] => Object.keys(config.current().providers);
  const alertedFiles = (): string[] => alerts.unresolved(['task_invalid']).map(({ key }) => key);

  function readFolder(folder: string, source: TaskSource): TaskEntry[] {
    try {
      return taskFilesIn(folder).map((file) => toEntry(file, source, readTask(file, providers())));
    } catch (error) {
      return [toEntry(folder, source, unreadable(error))];
    }
  }

  function ownStamp(): string {
    try {
      return taskFilesIn(paths.tasks).map(stampOf).join('\n');
    } catch (error) {
      return errorMessage(error);
    }
  }

  function list(): TaskEntry[] {
    const stamp = [ownStamp(), ...providers()].join('\n');
    if (stamp === loadedStamp) return entries;
    builtIns ??= readFolder(context.builtInTasks, 'built-in');
    entries = combine(builtIns, readFolder(paths.tasks, 'user'));
    loadedStamp = stamp;
    report();
    events.changed('tasks');
    return entries;
  }

  function report(): void {
    const broken = entries.filter(({ definition }) => !definition);
    for (const key of alertedFiles()) if (!broken.some(({ file }) => file === key)) alerts.resolve('task_invalid', key);
    for (const { file, name, problems } of broken) {
      const describe = (problem: TaskProblem): string => describeProblem(basename(file), problem);
      alerts.raise({
        kind: 'task_invalid',
        key: file,
        message: problems.map(describe).join(' '),
        suggestedAction: `Correct the file and save it. Until then its task, ${name}, does not run.`,
        filePath: file,
      });
    }
  }

  function refresh(): void {
    if (loadedStamp !== undefined || ownStamp() !== '' || alertedFiles().length > 0) list();
  }

  config.onChange(refresh);
  const watcher = watchFolder(
    paths.tasks,
    refresh,
    // Nothing is lost: every use of the registry looks at the files again.
    (error) => log.warn('tasks.unwatched', { folder: paths.tasks, cause: errorMessage(error) }),
  );

  return {
    find: (name) => list().find((entry) => entry.name === name && entry.definition)?.definition,
    list,
    isEnabled(name) {
      const { tasks } = config.current().harness;
      return Object.hasOwn(tasks, name) ? tasks[name] === true : !OFF_BY_DEFAULT.includes(name);
    },
    close: watcher.close,
  };
}
