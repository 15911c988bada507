import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { test as base, chooseInTray, trayMenu } from '../support/desktop.ts';
import { NEXT_VERSION, startFeed } from '../support/desktop-feed.ts';

const PROMPTS = 'SELECT user_prompt FROM prompt_batches ORDER BY id';

const test = base.extend<{ feed: Awaited<ReturnType<typeof startFeed>> }>({
  async feed({ user }, use) {
    const feed = await startFeed();
    writeFileSync(user.paths.config, `[update]\nfeed_url = "${feed.url}"\n`);
    await use(feed);
    feed.stop();
  },
});

const running = (user) => user.call('status', {}).then(({ version }) => version, String);
const has = (user, file) => existsSync(join(user.paths.home, file));

async function expectCapture(user, prompt) {
  user.hook('UserPromptSubmit', { prompt });
  await expect.poll(() => user.query(PROMPTS)).toContainEqual({ user_prompt: prompt });
}

test('Update in the window ends in the new version, with its data, a backup and the same hooks @slow', async ({
  user,
  panel,
  feed,
}) => {
  const appImage = user.installAppImage();
  const app = await user.launch();
  const window = await app.firstWindow();
  await window.getByRole('button', { name: 'Skip for now' }).click();
  await user.call('connect', { agents: ['claude-code'] });
  const wiring = () =>
    [join(user.home, '.claude/settings.json'), user.paths.runtimePin].map((file) => readFileSync(file, 'utf8'));
  const before = { pid: await user.daemonPid(), wiring: wiring() };
  await expectCapture(user, 'before');

  await window.getByRole('button', { name: 'Check now' }).click();
  await expect(window.getByText('Search is faster.')).toBeVisible();
  await expect.poll(() => trayMenu(app)).toContain(`Version ${NEXT_VERSION} is available: what’s new…`);
  expect(feed.downloads).toBe(0);
  await window.getByRole('button', { name: 'Update', exact: true }).click({ noWaitAfter: true });

  await expect.poll(() => running(user), { timeout: 60_000 }).toBe(NEXT_VERSION);
  await expect.poll(() => isProcessAlive(before.pid)).toBe(false);
  await expect.poll(panel.showsWindow).toBe(true);
  await expect.poll(() => has(user, 'intent.update.toml')).toBe(false);
  await expectCapture(user, 'after');
  expect(user.query(PROMPTS)).toEqual([{ user_prompt: 'before' }, { user_prompt: 'after' }]);
  expect(readdirSync(user.paths.backups, { recursive: true })).toContainEqual(expect.stringMatching(/\.db$/));
  expect(wiring()).toEqual(before.wiring);
  expect(readFileSync(appImage, 'utf8').includes(process.env.HYPHA_TEST_NEXT_APP)).toBe(true);
});

test('a bad checksum and a cut download each halt, say why and leave the old version working @slow', async ({
  user,
  panel,
  feed,
}) => {
  const appImage = user.installAppImage();
  const original = readFileSync(appImage);
  const app = await user.launch('--hidden');
  const version = await running(user);

  feed.fault = 'corrupt';
  await chooseInTray(app, panel, 'Update');
  await expect.poll(panel.notifications).toEqual(['The update failed']);
  await expect.poll(() => trayMenu(app)).toContainEqual(expect.stringMatching(/^Update failed: .*checksum/));

  feed.fault = 'cut';
  await chooseInTray(app, panel, 'Retry');
  await expect.poll(() => trayMenu(app)).toContainEqual(expect.stringMatching(/^Update failed: .*was cut/));
  expect([has(user, 'intent.update.toml'), has(user, 'update-error.json'), feed.downloads]).toEqual([true, true, 2]);

  await chooseInTray(app, panel, 'Dismiss');
  await expect.poll(() => has(user, 'intent.update.toml') || has(user, 'update-error.json')).toBe(false);
  const pid = await user.daemonPid();
  await user.call('restart', {});
  await user.daemonPid(pid);
  expect(await running(user)).toBe(version);
  expect(readFileSync(appImage).equals(original)).toBe(true);
  await expectCapture(user, 'still working');
});

test('after a kill in the middle of the download the old version works, and takes the update up again @slow', async ({
  user,
  feed,
}) => {
  user.installAppImage();
  feed.fault = 'stall';
  const first = user.spawnApp('--hidden');
  await user.daemonPid();
  const version = await running(user);
  await user.call('update', {});
  await expect.poll(() => feed.downloads).toBe(1);
  first.kill('SIGKILL');
  await expect.poll(() => isProcessAlive(first.pid)).toBe(false);

  user.spawnApp('--hidden');
  await expect.poll(() => feed.downloads).toBe(2);
  expect(await running(user)).toBe(version);
  await expectCapture(user, 'still working');

  feed.fault = null;
  const halted = async () => (await user.call('update_status', {})).error?.message;
  await expect.poll(halted, { timeout: 120_000 }).toMatch(/stalled/);
  await user.call('update_retry', {});
  await expect.poll(() => running(user), { timeout: 60_000 }).toBe(NEXT_VERSION);
});

test('with no feed, Update in the tray says so', async ({ user, panel }) => {
  user.installAppImage();
  const app = await user.launch('--hidden');
  await app.evaluate(({ dialog }) => {
    const show = dialog.showMessageBox;
    dialog.showMessageBox = (options) => {
      globalThis.told = options.detail;
      return show(options);
    };
  });
  await chooseInTray(app, panel, 'Update');
  await expect.poll(() => app.evaluate(() => globalThis.told)).toMatch(/^No update feed is set/);
});
