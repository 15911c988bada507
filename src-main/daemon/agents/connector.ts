import { join, sep } from 'node:path';
import { AGENT_LABELS, AGENT_NAMES, type AgentName } from '../../../src-shared/agents.ts';
import { HyphaError } from '../../../src-shared/errors.ts';
import {
  type AgentStatus,
  CHANGE_VERBS,
  type Connection,
  type FileChange,
} from '../../../src-shared/operations/agents.ts';
import type { Output, ParsedInput } from '../../../src-shared/operations/index.ts';
import type { Clock } from '../../base/clock.ts';
import type { Install } from '../../base/install.ts';
import { type Environment, type Paths, userHome } from '../../base/paths.ts';
import { AGENTS, liveHalf } from './agents.ts';
import { type AgentLocation, locateAgent } from './discovery.ts';
import { type HookHome, isHookCommand, usesPowerShell } from './hook-lines.ts';
import { writeLaunchers } from './launchers.ts';
import { assertWritable, readSettings, removeEmptyFolders, writeSettings } from './settings/file.ts';
import { backUp, readRecords, saveRecord, setDisconnected } from './settings/manifest.ts';
import type { Plan } from './settings/plan.ts';
import type { Registration } from './settings/server.ts';
import { type ManagedFolder, managedFolder, type Planner } from './settings/targets.ts';

interface ConnectorOptions {
  paths: Paths;
  env: Environment;
  install: Install;
  clock: Clock;
}

type Status = Omit<AgentStatus, 'last_event_at'>;

/** Works on files alone, so that the CLI can use it while no daemon runs. */
export interface Connector {
  list(): Status[];
  /** What the agent's settings say about the MCP server: one item for each file that should register it. */
  registrations(agent: AgentName): Registration[];
  connect(input: ParsedInput<'connect'>): Output<'connect'>;
  disconnect(input: ParsedInput<'disconnect'>): Output<'disconnect'>;
  writeLaunchers(): void;
}

// An agent may save its settings between our reading and our writing them, but hardly this often in a row.
const MOST_ATTEMPTS = 5;

/** A plan that can be made again, should its file change before it is carried out. */
interface Draft extends Plan {
  planner: Planner;
}

export function createConnector(options: ConnectorOptions): Connector {
  return {
    list: () => connectable().map((agent) => statusOf(options, agent)),
    registrations: (agent) => registrationsOf(options, agent),
    connect: (input) => connect({ ...options, env: { ...options.env, ...input.env } }, input),
    disconnect: (input) => disconnect({ ...options, env: { ...options.env, ...input.env } }, input),
    writeLaunchers: () => writeLaunchers(options),
  };
}

export function connectable(): AgentName[] {
  return AGENT_NAMES.filter((agent) => AGENTS[agent].live);
}

function statusOf(options: ConnectorOptions, agent: AgentName): Status {
  const problems: string[] = [];
  function reporting<Value>(read: () => Value): Value | null {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof HyphaError)) throw error;
      problems.push(error.message);
      return null;
    }
  }

  const place = reporting(() => locate(options, agent));
  const files = managed(options, agent, place?.known ?? []).flatMap((folder) => {
    const hooks = folder.hooks.map((inspect) => reporting(inspect));
    const servers = hooks.some((file) => file?.connected) ? folder.registrations() : [];
    problems.push(...[...hooks, ...servers].flatMap((file) => file?.problem ?? []));
    return hooks;
  });
  const connected = files.some((file) => file?.connected);
  const found = place?.found ?? false;
  const notes = (found && liveHalf(agent).installer.notes?.(files[0]?.settings ?? {})) || [];
  const approval = connected ? pendingApproval(options, agent, place?.known ?? []) : null;
  return {
    agent,
    found,
    connected,
    problem: problems.join(' ') || null,
    needs_approval: approval,
    needs_reconnect: files.some((file) => file?.lacksRuleHooks),
    outdated: files.some((file) => file?.hasOldLines) ? whyOutdated(options, agent) : null,
    reminds: liveHalf(agent).guard.reminds,
    notes,
  };
}

/** Null where the old lines do no harm: in a POSIX shell they fail only with a here-document. */
function whyOutdated(options: ConnectorOptions, agent: AgentName): string | null {
  if (usesPowerShell(options)) return 'Its hooks are written for a POSIX shell, and do not work fully on Windows.';
  const runner = liveHalf(agent).installer.hereDocumentFrom;
  if (!runner || !locate(options, runner).found) return null;
  return `Its hooks get no event when ${AGENT_LABELS[runner]}'s CLI runs them.`;
}

function registrationsOf(options: ConnectorOptions, agent: AgentName): Registration[] {
  const { inUse, known } = locate(options, agent);
  const connected = (readRecords(options.paths) ?? []).map((record) => record.folder);
  const folders = known.filter((folder) => connected.includes(folder));
  return managed(options, agent, folders.length > 0 ? folders : inUse).flatMap((folder) => folder.registrations());
}

function connect(options: ConnectorOptions, input: ParsedInput<'connect'>): Output<'connect'> {
  const named = input.agents.length > 0;
  const { work, failures } = planEach(input.agents, (agent) => {
    const { found, inUse } = locate(options, agent);
    if (!found && !named) return null;
    const plans = managed(options, agent, inUse).flatMap((folder) => folder.connect.map(draft));
    const approval = pendingApproval(options, agent, inUse, plans);
    const notes = [
      ...(found ? [] : [`${AGENT_LABELS[agent]} was not found here. Capture starts once it is installed.`]),
      ...(plans.some(changesFile) ? liveHalf(agent).installer.afterConnect : []),
      ...(approval ? [approval] : []),
    ];
    return { plans, connection: describe(options, agent, plans, notes) };
  });
  if (work.length === 0) {
    throw new HyphaError(
      'not_found',
      `No coding agent was found. Install one, or name one to connect anyway: ${connectable().join(', ')}.`,
    );
  }

  if (!input.dry_run) {
    writeLaunchers(options);
    for (const plan of work.flatMap((each) => each.plans)) {
      // The manifest is saved before the file, so that a crash leaves no change that is not written down.
      carryOut(plan, (each) =>
        saveRecord(options.paths, each.target.path, each.record(backUpIfChanging(options, each))),
      );
    }
    for (const { connection } of work) setDisconnected(options.paths, options.clock, connection.agent, false);
  }
  return { dry_run: input.dry_run, agents: work.map((each) => each.connection), failures };
}

function disconnect(options: ConnectorOptions, input: ParsedInput<'disconnect'>): Output<'disconnect'> {
  const named = input.agents.length > 0;
  const notes = readRecords(options.paths)
    ? []
    : [`${options.paths.connections} is damaged, so Hypha went by the settings alone.`];
  const { work, failures } = planEach(input.agents, (agent) => {
    const folders = managed(options, agent, locate(options, agent).known);
    const plans = folders.flatMap((folder) => folder.disconnect.map(draft));
    return { plans, connection: describe(options, agent, plans, notes) };
  });

  for (const { connection, plans } of input.dry_run ? [] : work) {
    const wasConnected = plans.some((plan) => plan.target.record || changesFile(plan));
    if (wasConnected) setDisconnected(options.paths, options.clock, connection.agent, true);
  }
  for (const plan of input.dry_run ? [] : work.flatMap((each) => each.plans)) {
    const { path, record } = plan.target;
    carryOut(plan, (each) => backUpIfChanging(options, each));
    if (!record) continue;
    removeEmptyFolders(record.created.folders);
    saveRecord(options.paths, path, null);
  }
  const agents = work.map((each) => each.connection).filter(({ changes }) => named || changes.length > 0);
  return { dry_run: input.dry_run, agents, failures };
}

interface Work {
  plans: Draft[];
  connection: Connection;
}

/** Named agents succeed or fail together. With none named, one that cannot be changed stops no other. */
function planEach(
  named: AgentName[],
  plan: (agent: AgentName) => Work | null,
): { work: Work[]; failures: Output<'connect'>['failures'] } {
  const work: Work[] = [];
  const failed: { agent: AgentName; error: HyphaError }[] = [];
  for (const agent of named.length > 0 ? new Set(named) : connectable()) {
    try {
      const planned = plan(agent);
      for (const { target } of planned?.plans.filter(changesFile) ?? []) assertWritable(target.path);
      if (planned) work.push(planned);
    } catch (error) {
      if (named.length > 0 || !(error instanceof HyphaError)) throw error;
      failed.push({ agent, error });
    }
  }
  const failures = failed.map(({ agent, error }) => ({ agent, message: error.message }));
  if (failed[0] && work.length === 0) {
    throw new HyphaError(failed[0].error.code, failures.map(({ message }) => message).join('\n'));
  }
  return { work, failures };
}

function locate({ paths, env }: ConnectorOptions, agent: AgentName): AgentLocation {
  const remembered = (readRecords(paths) ?? []).filter((record) => record.agent === agent);
  return locateAgent(
    liveHalf(agent).installer,
    env,
    remembered.map((record) => record.folder),
  );
}

function managed(options: ConnectorOptions, agent: AgentName, folders: string[]): ManagedFolder[] {
  return folders.map((folder) => managedFolder(options, agent, folder));
}

function describe({ env }: ConnectorOptions, agent: AgentName, plans: Plan[], notes: string[]): Connection {
  const changes = plans.filter(changesFile).map(({ target, before, after, diff }): FileChange => {
    return { path: target.path, action: before === null ? 'create' : after === null ? 'delete' : 'update', diff };
  });
  const summary = summaryOf(changes, userHome(env));
  return { agent, summary, changes, notes: [...plans.flatMap((plan) => plan.notes), ...notes] };
}

function summaryOf(changes: FileChange[], home: string): string {
  const short = (path: string): string => (path.startsWith(home + sep) ? `~${path.slice(home.length)}` : path);
  const clauses = [...Map.groupBy(changes, ({ action }) => action)].map(([action, files], index) => {
    const verb = index === 0 ? CHANGE_VERBS[action] : CHANGE_VERBS[action].toLowerCase();
    return `${verb} ${new Intl.ListFormat('en').format(new Set(files.map(({ path }) => short(path))))}`;
  });
  return clauses.join('; ') || 'Nothing to change';
}

function draft(planner: Planner): Draft {
  return { ...planner(), planner };
}

function changesFile(plan: Plan): boolean {
  return plan.after !== plan.before;
}

function backUpIfChanging({ paths, clock }: { paths: Paths; clock: Clock }, plan: Plan): string | null {
  const { agent, path } = plan.target;
  return changesFile(plan) && plan.before !== null ? backUp(paths, clock, { agent, path, text: plan.before }) : null;
}

function carryOut(first: Draft, prepare: (plan: Plan) => void): void {
  const { path } = first.target;
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const plan = attempt === 0 ? first : first.planner();
    prepare(plan);
    if (!changesFile(plan)) return;
    const current = readSettings(path);
    if (current === plan.before) writeSettings(path, plan.after);
    // Two folders may link to one file, which the first of them has then changed already.
    if (current === plan.before || current === plan.after) return;
  }
  throw new HyphaError('conflict', `${path} keeps changing while Hypha edits it. Try again.`);
}

/** What the user must do before the agent runs the hooks in any of these folders, once `plans` are carried out. */
export function pendingApproval(
  home: HookHome,
  agent: AgentName,
  folders: string[],
  plans: Plan[] = [],
): string | null {
  const isOurs = (command: string): boolean => isHookCommand(home, agent, command);
  const textAt = (path: string): string | null =>
    plans.find((plan) => plan.target.path === path)?.after ?? readSettings(path);

  for (const folder of folders) {
    try {
      const steps = liveHalf(agent).installer.approval?.pending({
        folder,
        isOurs,
        read: (name) => textAt(join(folder, name)),
      });
      if (steps) return steps;
    } catch (error) {
      if (!(error instanceof HyphaError)) throw error;
      return `Hypha cannot tell whether its hooks are approved. ${error.message}`;
    }
  }
  return null;
}
