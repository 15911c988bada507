import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Task } from '../../../../src-shared/operations/tasks.ts';
import { toIso } from '../../../base/clock.ts';
import { dottedKey } from '../../../base/config/keys.ts';
import { didYouMean } from '../../../base/config/suggest.ts';
import { ensureFolder, PRIVATE_FILE } from '../../../base/files.ts';
import { decodeText } from '../../../base/text.ts';
import type { Runtime } from '../../runtime/context.ts';
import type { TaskStatus } from '../triggers/task-status.ts';
import { offReason } from '../triggers/triggers.ts';
import type { TaskEntry, TaskRegistry } from './registry.ts';
import { renamed, scaffold } from './scaffold.ts';
import { nextDue } from './schedule.ts';

type Outlook = Pick<Task, 'next_run_at' | 'idle_reason'>;

/** The tasks as the user lists, copies and switches them. */
interface TaskCatalog {
  findTask(name: string): TaskEntry;
  describe(entry: TaskEntry, all: TaskStatus[]): Task;
  create(name: string, from?: string): Promise<Output<'tasks_new'>>;
  switchTask(name: string, enabled: boolean): Promise<Output<'tasks_enable'>>;
}

export function createCatalog({ paths, clock, config }: Runtime, registry: TaskRegistry): TaskCatalog {
  const off = (): string | null => offReason(config.current().harness);

  function findTask(name: string): TaskEntry {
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
    const { file, nameLine, definition } = findTask(original);
    if (definition && nameLine) return renamed(decodeText(readFileSync(file)), nameLine, name);
    throw new HyphaError('invalid_input', `${original} has a mistake. \`hypha tasks validate ${original}\` shows it.`);
  }

  const setEnabled = (name: string, enabled: boolean): Promise<void> =>
    config.set(dottedKey(['harness', 'tasks', name]), enabled);

  async function switchTask(name: string, enabled: boolean): Promise<Output<'tasks_enable'>> {
    await setEnabled(findTask(name).name, enabled);
    return { name, enabled: registry.isEnabled(name), off_reason: off() };
  }

  async function create(name: string, from?: string): Promise<Output<'tasks_new'>> {
    const file = join(paths.tasks, `${name}.yaml`);
    const entries = registry.list();
    const taken = entries.find((entry) => entry.source !== 'built-in' && (entry.name === name || entry.file === file));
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
  }

  return { findTask, describe, create, switchTask };
}
