import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage } from '../../src-shared/errors.ts';
import { toIso } from '../base/clock.ts';
import { writeDaemonFile } from '../base/daemon-file.ts';
import { removeFile } from '../base/files.ts';
import { blameHome } from '../base/home-fault.ts';
import { rotateIfLarge } from '../base/log.ts';
import { resolvePaths } from '../base/paths.ts';
import { type Connector, createConnector } from './agents/connector.ts';
import { hookLauncher } from './agents/hook-lines.ts';
import { refreshLaunchers } from './agents/refresh-launchers.ts';
import { serveApi } from './api/api.ts';
import { createAuth } from './api/auth.ts';
import type { Dispatch } from './api/dispatcher.ts';
import { DEFAULT_PORT, portFromEnvironment, startServer } from './api/server.ts';
import type { Services } from './api/services.ts';
import { createCapture } from './capture/capture.ts';
import { createDiagnostics } from './diagnose/diagnose.ts';
import { createHarness } from './harness/harness.ts';
import { createBudget } from './harness/models/budget.ts';
import type { Daemon, DaemonOptions } from './host.ts';
import type { JOBS } from './jobs.ts';
import { createMemory } from './memory/memory.ts';
import { createPrivacy } from './privacy/privacy.ts';
import { openProjects } from './projects/projects.ts';
import { type RecurringJob, runJob } from './runtime/power/scheduler.ts';
import { type OpenRuntime, openRuntime } from './runtime/runtime.ts';
import { createSync } from './sync/sync.ts';
import { swapInRestore } from './upkeep/backups/restore-swap.ts';
import { createUpkeep } from './upkeep/upkeep.ts';
import { createCode } from './watcher/watcher.ts';

type DaemonRuntime = OpenRuntime<typeof JOBS>;

export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  let runtime: DaemonRuntime | undefined;
  try {
    await swapInRestore({ ...options, paths: resolvePaths(options.env) });
    runtime = openRuntime<typeof JOBS>(options);
    return await serve(runtime, options);
  } catch (error) {
    const blame = blameHome(resolvePaths(options.env).home, error);
    await runtime?.close();
    throw blame ?? error;
  }
}

async function serve(runtime: DaemonRuntime, { env, install, host, previousPort }: DaemonOptions): Promise<Daemon> {
  const { paths, clock, log, config, store, alerts, power, scheduler } = runtime;
  const chosenPort = portFromEnvironment(env) ?? config.current().server.port;
  const auth = createAuth(paths, store.state, clock);
  const connector = createConnector({ paths, env, install, clock });
  const context = { ...runtime, ...createPrivacy(runtime, openProjects(runtime)) };
  const diagnostics = createDiagnostics({ ...context, connector });
  const capture = createCapture(context, diagnostics.observer, (sessionIds) => upkeep.discardSessions(sessionIds));
  const code = createCode(context);
  const budget = createBudget(runtime);
  const memory = createMemory({ ...context, host, code }, budget.meterEmbedding);
  const upkeep = createUpkeep(context);
  const builtInTasks = join(install.root, 'assets', 'tasks');
  const harness = createHarness({ ...context, budget, builtInTasks, finishEnded: capture.finishEnded });
  const sync = createSync({ ...context, deleting: upkeep.changes });
  store.health.endStandIn();
  const server = await startServer([chosenPort ?? DEFAULT_PORT, previousPort]);
  const { port } = server;
  const startedAt = toIso(clock.now());
  const services: Services = {
    ...context,
    host,
    auth,
    capture,
    upkeep,
    sync,
    memory,
    code,
    harness,
    connector,
    prober: diagnostics.prober,
    startedAt,
    port,
  };

  const dispatch = serveApi(services, server);
  const caughtUp = startUnlessHeld(services, dispatch);
  alerts.examine();
  reportPort(runtime, chosenPort, port);
  installLaunchers(runtime, connector);
  scheduler.add(
    ...capture.recurringJobs,
    ...memory.recurringJobs,
    ...code.watcher.recurringJobs,
    ...harness.triggers.recurringJobs,
    harness.skills.job,
    code.insights.job,
    harness.models.job,
    ...upkeep.recurringJobs,
    sync.job,
    ...hostJobs(services),
    {
      name: 'hook-log-rotation',
      runIn: ['idle'],
      run: () => rotateIfLarge(paths.hookLog),
    },
  );
  const { pid } = process;
  writeDaemonFile(paths, { pid, port, auth_token: auth.adminToken, version: install.version, started_at: startedAt });
  log.info('lifecycle.started', { pid, port, version: install.version, host: host.kind });

  return {
    port,
    raise: alerts.raise,
    resolve: alerts.resolve,
    changed: runtime.events.changed,
    suspend: power.suspend,
    resume: power.resume,
    async close() {
      removeFile(paths.daemonFile);
      power.close();
      diagnostics.close();
      await Promise.all([upkeep.backups.close(), harness.close(), sync.close()]);
      await server.close();
      await memory.imported.close();
      await code.close();
      await memory.close();
      await upkeep.close();
      await capture.close();
      await caughtUp();
      log.info('lifecycle.stopped', { pid });
      await runtime.close();
    },
  };
}

/** Starts the parts' work, now or when the hold is lifted. The result waits for capture to catch up, if it has begun. */
function startUnlessHeld(services: Services, dispatch: Dispatch): () => Promise<void> {
  const { hold, capture, upkeep, alerts } = services;
  let started: Promise<void> | undefined;
  const start = (): Promise<void> =>
    startWork(services, dispatch).then(() => upkeep.backups.start(capture.inbox.failure()));
  async function catchUp(): Promise<void> {
    await capture.inbox.sweep();
    await capture.history.start();
  }
  let catchingUp: Promise<void> | undefined;
  if (hold.reason() === null) started = start();
  else catchingUp = Promise.resolve().then(() => upkeep.backups.start(hold.reason()));
  hold.onLifted(() => {
    const run = started ? catchUp : (): Promise<void> => (started = start());
    catchingUp = runJob(alerts, { name: 'catch-up', runIn: [], run });
  });
  return async () => void (await Promise.all([started, catchingUp]));
}

function startWork(
  { alerts, capture, upkeep, memory, code, harness, sync }: Services,
  dispatch: Dispatch,
): Promise<void> {
  const replaying = capture.start(upkeep.settle());
  memory.start();
  code.watcher.start();
  harness.start((name, input, task, signal) =>
    dispatch(name, input, { role: 'harness', background: true, task, signal }),
  );
  void runJob(alerts, sync.job);
  return replaying;
}

function reportPort({ alerts }: DaemonRuntime, chosen: number | undefined, actual: number): void {
  if (!chosen || chosen === actual) {
    alerts.resolve('port_taken');
    return;
  }
  alerts.raise({
    kind: 'port_taken',
    message: `Port ${chosen} is taken, so Hypha listens on ${actual}.`,
    suggestedAction: 'Capture goes on. Free the port and restart, or choose another.',
  });
}

function installLaunchers({ alerts, paths }: DaemonRuntime, connector: Connector): void {
  try {
    connector.writeLaunchers();
    alerts.resolve('launchers_unwritable');
  } catch (error) {
    alerts.raise({
      kind: 'launchers_unwritable',
      message: `The launchers that agents run cannot be written: ${errorMessage(error)}`,
      suggestedAction: 'Make the folder writable, then restart Hypha.',
      filePath: paths.launchers,
    });
  }
}

/** Jobs whose work the host does. They lend it the scheduler's timer, so that it needs none of its own. */
function hostJobs(services: Services): RecurringJob[] {
  const { config, host, paths } = services;
  return [
    {
      name: 'self-reconcile',
      runIn: ['active', 'idle', 'sleep'],
      run() {
        if (!existsSync(hookLauncher(services)) && !existsSync(paths.intents['refresh-launchers'])) {
          refreshLaunchers(services, { skipIntent: false, reason: 'The hook launcher is missing.' });
        }
        return host.reconcile();
      },
    },
    {
      name: 'update-check',
      runIn: ['active', 'idle', 'sleep'],
      async run() {
        const source = config.current().update;
        if (source.feed_url || source.package) await host.update('checkIfDue');
      },
    },
  ];
}
