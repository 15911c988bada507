import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { _electron, test as base, type ElectronApplication, expect, type TestInfo } from '@playwright/test';
import Database from 'better-sqlite3';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { findDaemon } from '../../src-main/cli/running-instance.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { appImageOf } from './desktop-feed.ts';
import { type Panel, startPanel, whyNoPanel } from './desktop-panel.ts';

const APP = process.env.HYPHA_TEST_PACKAGED_APP as string;
// Chromium refuses to start as root with its sandbox on.
const APP_ARGS = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

/** A user with an empty home, a repository and the packaged app. */
function createUser() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'hypha-desktop-')));
  const project = join(home, 'shop');
  const env = { ...process.env, HOME: home, TMPDIR: home, HYPHA_HOME: join(home, '.hypha'), HYPHA_PORT: '0' };
  const cli = join(dirname(APP), 'resources/app.asar/dist/main/cli.js');
  const cliEnv = { ...env, ELECTRON_RUN_AS_NODE: '1' };
  const paths = resolvePaths(env);
  const { call } = createLocalClient(paths);
  const pids: number[] = [];
  let executable = APP;
  const git = (...args: string[]) => execFileSync('git', args, { cwd: project, env, encoding: 'utf8' });
  mkdirSync(project);
  mkdirSync(paths.home, { mode: 0o700 });
  git('init', '-q', '-b', 'main');

  function track(child: ChildProcess): ChildProcess {
    pids.push(child.pid as number);
    return child;
  }

  /** Successors are detached, so only the log knows their pids. */
  function successors(): number[] {
    const log = readTextIfExists(paths.daemonLog) ?? '';
    return [...log.matchAll(/"successor":(\d+)/g)].map(([, pid]) => Number(pid));
  }

  /** Waits until the daemon answers, from another process than `not` if that is given. */
  async function daemonPid(not?: number): Promise<number> {
    let pid: number | undefined;
    await expect(async () => {
      pid = (await findDaemon(paths))?.pid;
      expect([undefined, not]).not.toContain(pid);
    }).toPass({ intervals: [100], timeout: 60_000 });
    return pid as number;
  }

  return {
    home,
    project,
    paths,
    git,
    daemonPid,
    call,

    /** Reading a pipe that nobody writes to blocks the daemon in the kernel, where its thread cannot be terminated. */
    async jamDaemon(): Promise<void> {
      execFileSync('mkfifo', [`${paths.config}.pipe`]);
      renameSync(`${paths.config}.pipe`, paths.config);
      const answers = () => call('status', {}, { signal: AbortSignal.timeout(2000) }).then(Boolean, () => false);
      await expect.poll(answers).toBe(false);
      rmSync(paths.config);
    },

    /** From now on the app is started from a file that stands for its AppImage. Returns that file. */
    installAppImage(): string {
      executable = join(home, 'Hypha-0.0.1.AppImage');
      writeFileSync(executable, appImageOf(APP), { mode: 0o755 });
      return executable;
    },

    /** Starts the tray app under Playwright. */
    async launch(...args: string[]): Promise<ElectronApplication> {
      const app = await _electron.launch({ executablePath: executable, args: [...APP_ARGS, ...args], env });
      track(app.process());
      await daemonPid();
      return app;
    },

    /** Starts the tray app as a desktop would. */
    spawnApp: (...args: string[]) => track(spawn(executable, [...APP_ARGS, ...args], { env, stdio: 'ignore' })),

    /** Starts the packaged `hypha serve`. */
    serve(): Promise<number> {
      track(spawn(APP, [cli, 'serve'], { env: cliEnv, stdio: 'ignore' }));
      return daemonPid();
    },

    /** Runs the packaged CLI, which must succeed. */
    hypha: (...args: string[]) => execFileSync(APP, [cli, ...args], { env: cliEnv, encoding: 'utf8' }),

    /** Runs the installed hook as Claude Code does. */
    hook(event: string, fields: object): void {
      const input = JSON.stringify({ session_id: 'session-1', cwd: project, hook_event_name: event, ...fields });
      execFileSync(join(paths.launchers, 'hook'), ['claude-code', event], { env, input });
    },

    query(sql: string) {
      const db = new Database(join(paths.groves, 'default/hypha.db'), { readonly: true });
      try {
        return db.prepare(sql).all();
      } finally {
        db.close();
      }
    },

    async dispose(): Promise<void> {
      const alive = () => [...pids, ...successors()].filter(isProcessAlive);
      try {
        for (const pid of alive()) process.kill(pid, 'SIGTERM');
        await expect.poll(alive, { message: 'Every process ends on SIGTERM' }).toEqual([]);
      } finally {
        for (const pid of alive()) process.kill(pid, 'SIGKILL');
        rmSync(home, { recursive: true, force: true, maxRetries: 10 });
      }
    },
  };
}

export type User = ReturnType<typeof createUser>;

// biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
async function provideUser({}, use: (user: User) => Promise<void>, testInfo: TestInfo) {
  const user = createUser();
  await use(user);
  if (testInfo.status !== testInfo.expectedStatus) {
    await testInfo.attach('daemon.log', { body: readTextIfExists(user.paths.daemonLog) ?? '' });
  }
  await user.dispose();
}

export const test = base.extend<{ user: User; otherUser: User; panel: Panel }>({
  user: provideUser,
  otherUser: provideUser,
  async panel({ user }, use, testInfo) {
    const obstacle = whyNoPanel();
    testInfo.skip(obstacle !== undefined, obstacle);
    const panel = await startPanel(user.home);
    await use(panel);
    await panel.stop();
  },
});

export function windowCount(app: ElectronApplication): Promise<number> {
  return app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length);
}

/** Electron cannot be asked for a tray's menu, so this finds the newest one on the main process's heap. */
export function trayMenu(app: ElectronApplication): Promise<string[]> {
  return app.evaluate(async ({ Menu }) => {
    const session = new (process.getBuiltinModule('node:inspector/promises').Session)();
    session.connect();
    Object.assign(globalThis, { menuPrototype: Menu.prototype });
    const prototype = await session.post('Runtime.evaluate', { expression: 'menuPrototype' });
    const { objects } = await session.post('Runtime.queryObjects', { prototypeObjectId: prototype.result.objectId });
    function newestLabels(this: Electron.Menu[]) {
      const menus = this.filter(({ items }) => items?.some(({ label }) => label === 'Open Hypha'));
      const [newest] = menus.sort((a, b) => b.items[0].commandId - a.items[0].commandId);
      return newest?.items.filter(({ type }) => type !== 'separator').map(({ label }) => label) ?? [];
    }
    const call = { objectId: objects.objectId, functionDeclaration: String(newestLabels), returnByValue: true };
    const { result } = await session.post('Runtime.callFunctionOn', call);
    session.disconnect();
    return result.value;
  });
}

/** Waits for the item to be in the tray's menu, then clicks it with the real pointer. */
export async function chooseInTray(app: ElectronApplication, panel: Panel, label: string): Promise<void> {
  await expect.poll(() => trayMenu(app)).not.toContain('Starting…');
  await expect.poll(() => trayMenu(app)).toContain(label);
  const labels = await trayMenu(app);
  await panel.clickMenuRow(labels.indexOf(label), labels.length);
}
