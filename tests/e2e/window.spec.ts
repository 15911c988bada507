import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { test, trayMenu, windowCount } from '../support/desktop.ts';

test('capture goes on with the window closed, and a second launch opens it again', async ({ user }) => {
  const app = await user.launch();
  const pid = await user.daemonPid();
  await (await app.firstWindow()).close();
  await expect.poll(() => windowCount(app)).toBe(0);
  user.hook('UserPromptSubmit', { prompt: 'Typed while the window was closed' });

  const reopened = app.waitForEvent('window');
  expect(await once(user.spawnApp(), 'exit')).toEqual([0, null]);
  await expect((await reopened).getByRole('link', { name: /Typed while the window was closed/ })).toBeVisible();
  expect(await user.daemonPid()).toBe(pid);
});

test('another home gets a tray of its own @slow', async ({ user }) => {
  await user.launch('--hidden');
  const home = join(user.home, 'second home');
  const second = user.spawnApp('--hidden', `--home=${home}`);
  await expect.poll(() => JSON.parse(readTextIfExists(join(home, 'daemon.json')) ?? '{}').pid).toBe(second.pid);
  expect((await user.call('status', {})).pid).not.toBe(second.pid);
});

test('Restart in the window gives a new process, with the window back @slow', async ({ user, panel }) => {
  const app = await user.launch();
  const window = await app.firstWindow();
  const before = await user.daemonPid();
  await window.getByRole('button', { name: 'Skip for now' }).click();
  await window.getByRole('button', { name: 'Restart' }).click({ noWaitAfter: true });

  await user.daemonPid(before);
  expect(isProcessAlive(before)).toBe(false);
  await expect.poll(panel.showsWindow).toBe(true);
});

test('Restart in the window works when the daemon is stuck @slow', async ({ user, panel }) => {
  const window = await (await user.launch()).firstWindow();
  const before = await user.daemonPid();
  await window.getByRole('button', { name: 'Skip for now' }).click();
  const restart = window.getByRole('button', { name: 'Restart' }).first();
  await expect(restart).toBeVisible();
  await user.jamDaemon();
  await restart.click({ noWaitAfter: true });

  await user.daemonPid(before);
  expect(readFileSync(user.paths.daemonLog, 'utf8')).toMatch(/"Restart in the window".*"host.hard_exit"/s);
  await expect.poll(() => isProcessAlive(before)).toBe(false);
  await expect.poll(panel.showsWindow).toBe(true);
});

test("Start at login writes the autostart entry, and config.toml keeps the user's comments @slow", async ({ user }) => {
  const comments = '# My settings\n[power]\nidle_after_minutes = 7 # a long coffee\n';
  writeFileSync(user.paths.config, comments);
  const entry = () => readTextIfExists(join(user.home, '.config/autostart/hypha.desktop'));
  const window = await (await user.launch('--route=/settings')).firstWindow();
  const toggle = window.getByRole('switch', { name: 'Start at login' });

  await toggle.press('Space');
  await expect.poll(entry).toContain(`Exec=${process.env.HYPHA_TEST_PACKAGED_APP} `);
  expect(entry()).toMatch(/^Exec=.* --hidden$/m);
  expect(readFileSync(user.paths.config, 'utf8')).toContain(comments);
  expect(readFileSync(user.paths.config, 'utf8')).toContain('start_at_login = true');

  await expect(toggle).toBeChecked();
  await toggle.press('Space');
  await expect.poll(entry).toBeNull();
});

test('the window opens while the daemon is down, and says so @slow', async ({ user }) => {
  await user.serve();
  const app = await user.launch('--hidden');
  await expect.poll(() => trayMenu(app)).toContain('Active');
  await user.call('stop', {});
  user.spawnApp();
  const window = await app.firstWindow();
  await expect(window.getByRole('status', { name: 'Connection' })).toContainText('Hypha is not running');
});
