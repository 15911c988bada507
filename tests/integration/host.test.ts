import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { type RunningHost, startHost } from '../../src-main/host/host.ts';
import { isLockHeld } from '../../src-main/host/instance-lock.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { FakeClock } from '../support/clock.ts';
import { inject } from '../support/faulty/inject.ts';
import { faultyInstall } from '../support/faulty/install.ts';
import { readLog, testEnv } from '../support/process.ts';

function setUp() {
  const env = testEnv();
  const paths = resolvePaths(env);
  const clock = new FakeClock();
  const shell = {
    kind: 'desktop' as const,
    showWindow: vi.fn(() => true),
    successor: () => ({ command: join(paths.home, 'uninstalled'), args: [] }),
    chooseUpdater: async () => 'This copy cannot update itself.',
    exit: vi.fn(),
    report: vi.fn(),
  };
  const options = { env, install: faultyInstall, clock, shell };
  return { options, paths, clock, shell, client: createLocalClient(paths), timers: vi.spyOn(clock, 'after') };
}

async function hosted() {
  const scene = setUp();
  const host = (await startHost(scene.options)) as RunningHost;
  onTestFinished(() => host.stop());
  /** Waits for the supervisor to back off for just this long, and lets the time pass. */
  async function backOff(ms: number) {
    await expect.poll(() => scene.timers.mock.lastCall?.[0]).toBe(ms);
    await scene.clock.advance(ms);
  }
  return { ...scene, host, backOff };
}

test('a host that the system is about to end leaves no daemon.json, and says why @slow', async () => {
  const { paths, host } = await hosted();
  host.abandon();
  expect(existsSync(paths.daemonFile)).toBe(false);
  expect(readLog(paths.daemonLog)).toContainEqual(expect.objectContaining({ kind: 'host.stop', pid: process.pid }));
});

test('one host holds a home, until it stops @slow', async () => {
  const { options, paths, host, shell, client } = await hosted();
  expect(await startHost(options)).toBeNull();
  await host.stop();
  expect(shell.exit).toHaveBeenCalledExactlyOnceWith(0);
  expect(isLockHeld(paths.instanceLock)).toBe(false);
  await expect(client.call('status', {})).rejects.toThrow('Hypha is not running');
});

test("the daemon reaches the shell's window", async () => {
  const { client, shell } = await hosted();
  expect(await client.call('open', {})).toMatchObject({ window_shown: true });
  expect(shell.showWindow).toHaveBeenCalledOnce();
});

test('with no successor to start, a restart says why and the daemon goes on @slow', async () => {
  const { client, shell } = await hosted();
  await expect(client.call('restart', {})).rejects.toThrow(/cannot restart.*ENOENT/);
  expect(await client.call('status', {})).toMatchObject({ host: 'desktop' });
  expect(shell.exit).not.toHaveBeenCalled();
});

test('a successor that dies while loading leaves the daemon running, and the restart says why', async () => {
  const { client, shell } = await hosted();
  shell.successor = () => ({ command: process.execPath, args: ['-e', 'process.exit(3)'] });
  await expect(client.call('restart', {})).rejects.toThrow(/cannot restart.*ended with 3/);
  expect(await client.call('status', {})).toMatchObject({ host: 'desktop' });
  expect(shell.exit).not.toHaveBeenCalled();
});

test('each crash in a row doubles the wait, and a stop meanwhile keeps the alerts for the next start @slow', async () => {
  const { paths, host, backOff } = await hosted();
  writeFileSync(join(paths.home, 'fault.every-start'), '');
  await inject(paths.home, 'crash');
  for (const ms of [100, 200, 400, 800]) await backOff(ms);
  await host.stop();

  rmSync(join(paths.home, 'fault.every-start'));
  const { client } = await hosted();
  await expect.poll(async () => (await client.call('alerts', {})).alerts[0]?.count).toBeGreaterThanOrEqual(4);
});

test('a daemon that can no longer start ends the host, with the reason @slow', async () => {
  const { paths, shell, backOff } = await hosted();
  new Database(paths.stateDb).exec('PRAGMA user_version = 999').close();
  await inject(paths.home, 'crash');
  await backOff(100);
  await expect.poll(() => shell.exit).toHaveBeenCalledWith(1);
  expect(shell.report).toHaveBeenCalledWith(expect.stringContaining('newer'));
  expect(readLog(paths.daemonLog).at(-1).kind).toBe('host.gave_up');
});

test('a host can be stopped while it starts', async () => {
  const { options, paths } = setUp();
  const stop = new AbortController();
  const starting = startHost({ ...options, signal: stop.signal });
  stop.abort(new Error('changed my mind'));
  await expect(starting).rejects.toThrow('changed my mind');
  expect(isLockHeld(paths.instanceLock)).toBe(false);
  expect(existsSync(paths.daemonFile)).toBe(false);
});

test('a damaged handover is dropped, and logged', async () => {
  const { home, daemonLog } = resolvePaths(process.env);
  mkdirSync(home);
  writeFileSync(join(home, 'handover.json'), '{"alerts": [nu');
  await hosted();
  expect(readLog(daemonLog).map(({ kind }) => kind)).toContain('host.handover_lost');
  expect(existsSync(join(home, 'handover.json'))).toBe(false);
});
