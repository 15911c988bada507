import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { describeEntry } from '../../src-main/daemon/upkeep/backups/entries.ts';
import { requestRestore } from '../../src-main/daemon/upkeep/backups/restore-request.ts';
import { restoreStopped as restore } from '../support/backups.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, makeRepository, queryGrove, storedPrompts } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { CLI_ENTRY } from '../support/process.ts';

const spores = () => queryGrove('SELECT id, content, pinned FROM spores ORDER BY id');
const sporeId = (text: string) => column(`SELECT id FROM spores WHERE content = '${text}'`)[0];

async function startHome() {
  const project = makeRepository(inHome('shop'));
  const daemon = await startTestDaemon();
  await daemon.call('settings_set', { key: 'watcher.automatic', value: false });
  const work = (id: string, prompt: string, cwd = project) =>
    daemon.send(claudeSession(id, { cwd }).prompt(prompt, prompt));
  await work('a', 'Before');
  await daemon.call('remember', { project, text: 'Prices are in cents' });
  const backUp = async () => (await daemon.call('backup', {})).path;
  return { daemon, paths: daemon.paths, project, work, backUp };
}

test('every row that was added or edited since stays as it is, even with no buffer to replay @slow', async () => {
  const { daemon, paths, project, work, backUp } = await startHome();
  await work('old', 'Elsewhere', '/w/old');
  const path = await backUp();
  await work('a', 'Went on');
  await work('b', 'After', '/w/new');
  await daemon.call('spore_edit', { id: sporeId('Prices are in cents'), text: 'Prices are in pence', pinned: true });
  await daemon.call('remember', { project, text: 'Written since' });
  await daemon.call('projects_merge', { projects: ['/w/old'], into: '/w/new' });
  await daemon.close();
  rmSync(paths.buffers, { recursive: true });
  const rows = () =>
    ['projects', 'prompt_batches', 'spores', 'skills', 'attachments'].map((name) =>
      queryGrove(`SELECT * FROM ${name}`),
    );
  const before = rows();

  const report = await restore(path);
  expect(rows()).toEqual(before);
  expect(report).toMatchObject({
    status: 'restored',
    replaces_data: false,
    kept_since: { sessions: 1, prompts: 2, spores: 2 },
    came_back: { sessions: 0, prompts: 0, spores: 0 },
    not_restored: { sessions: 0, prompts: 0, spores: 0, runs: 0 },
    capture_changes: [],
  });
});

test('what only the backup holds comes back once, under its id, also when the merge is cut short @slow', async () => {
  const { daemon, paths, project, work, backUp } = await startHome();
  const older = await backUp();
  for (let turn = 0; turn < 60; turn++) await work('a', `Turn ${turn}`);
  await work('b', 'After', '/w/new');
  await daemon.call('remember', { project, text: 'Written since' });
  const newer = await backUp();
  await daemon.close();
  const [prompts, saved] = [storedPrompts(), spores()];
  rmSync(paths.buffers, { recursive: true });
  await restore(older, { wholly: true });
  expect(storedPrompts()).toEqual(['Before']);

  await requestRestore({ paths, clock: systemClock, install: describeInstall(CLI_ENTRY) }, describeEntry(newer), false);
  await (await startTestDaemon()).close();
  const next = await startTestDaemon();
  await expect.poll(async () => (await next.call('backups', {})).last_restore?.status).toBe('restored');
  expect((await next.call('backups', {})).last_restore?.came_back).toMatchObject({
    sessions: 1,
    prompts: 61,
    spores: 1,
  });
  await next.close();
  await restore(newer);
  expect(storedPrompts()).toEqual(prompts);
  expect(spores()).toEqual(saved);
});

test('what was written into a database that began again, empty, is kept beside the backup @slow', async () => {
  const { daemon, paths, project, backUp } = await startHome();
  const path = await backUp();
  await daemon.close();
  const grove = join(paths.groves, 'default');
  for (const name of readdirSync(grove)) rmSync(join(grove, name), { recursive: true });
  const again = await startTestDaemon();
  await again.call('remember', { project, text: 'Written since' });
  await again.close();

  expect(await restore(path)).toMatchObject({ status: 'restored', replaces_data: true, not_restored: { spores: 0 } });
  expect(column('SELECT content FROM spores ORDER BY content')).toEqual(['Prices are in cents', 'Written since']);
  expect(storedPrompts()).toEqual(['Before']);
});

/** A backup of a home that is paused, limited, and excludes a folder. */
async function guardedBackup() {
  const home = await startHome();
  await home.daemon.call('settings_set', { key: 'projects.rules', value: [{ path: '/w/diary', exclude: true }] });
  await home.daemon.call('groves_limit', { name: 'default', none: true });
  await home.daemon.call('pause', {});
  return { ...home, path: await home.backUp() };
}

test.each([false, true])('rules that were lifted since stay lifted (wholly: %s)', async (wholly) => {
  const { daemon, path } = await guardedBackup();
  await daemon.call('settings_set', { key: 'projects.rules', value: [] });
  await daemon.call('groves_limit', { name: 'default', any: true });
  await daemon.call('resume', {});
  const { capture_changes } = await daemon.call('restore_preview', { path, wholly });
  expect(capture_changes).toEqual([expect.stringMatching(/does not apply: \/w\/diary is excluded/)]);
  await daemon.close();

  expect(await restore(path, { wholly })).toMatchObject({ capture_changes });
  const after = await startTestDaemon();
  expect((await after.call('status', {})).paused_since).toBeNull();
  expect((await after.call('settings', {})).settings.projects.rules).toEqual([]);
  expect((await after.call('groves', {})).groves).toMatchObject([{ providers: null }]);
});

test("a new home takes the backup's rules, and each is named before and after @slow", async () => {
  const { daemon, paths, path } = await guardedBackup();
  await daemon.close();
  cpSync(path, inHome('usb'), { recursive: true });
  rmSync(paths.home, { recursive: true });
  const fresh = await startTestDaemon();
  const preview = await fresh.call('restore_preview', { path: inHome('usb') });
  await fresh.close();
  expect(preview.capture_changes.join('\n')).toMatch(
    /diary is excluded.*\nCapture is paused.*\n.*limited to no provider/,
  );

  expect(await restore(inHome('usb'))).toMatchObject(preview);
  const after = await startTestDaemon();
  expect((await after.call('status', {})).paused_since).not.toBeNull();
  expect((await after.call('settings', {})).settings.projects.rules).toHaveLength(1);
});

test('going back wholly names a project that leaves a limited grove, which otherwise stays there @slow', async () => {
  const { daemon, project, backUp } = await startHome();
  const path = await backUp();
  await daemon.call('groves_create', { name: 'work' });
  await daemon.call('groves_limit', { name: 'work', none: true });
  await daemon.call('projects_move', { project, grove: 'work' });
  expect((await daemon.call('restore_preview', { path, wholly: true })).capture_changes).toEqual([
    'shop goes back to the "default" grove, which allows any provider instead of no provider.',
  ]);
  await daemon.close();

  expect(await restore(path)).toMatchObject({ capture_changes: [], came_back: { sessions: 0, spores: 0 } });
  expect(column('SELECT id FROM sessions')).toEqual([]);
  expect((await (await startTestDaemon()).call('projects', {})).projects).toMatchObject([{ grove: 'work' }]);
});

test('one damaged grove does not cost what was added to another @slow', async () => {
  const { daemon, paths, project, work, backUp } = await startHome();
  await daemon.call('groves_create', { name: 'work' });
  await work('w', 'At work', '/w/work');
  await daemon.call('projects_move', { project: '/w/work', grove: 'work' });
  const path = await backUp();
  await daemon.call('spore_edit', { id: sporeId('Prices are in cents'), text: 'Prices are in pence' });
  await daemon.call('remember', { project, text: 'Written since' });
  await daemon.close();
  const saved = spores();
  writeFileSync(join(paths.groves, 'work/hypha.db'), 'garbage'.repeat(1000));

  expect(await restore(path)).toMatchObject({ status: 'restored', replaces_data: true, came_back: { sessions: 1 } });
  expect(spores()).toEqual(saved);
});

test("what another home's backup had deleted or purged stays out of a home that it is merged into @slow", async () => {
  const there = await startHome();
  await there.work('gone', 'Regretted');
  await there.daemon.call('sessions_delete', { ids: ['gone'] });
  await there.daemon.call('purge', { string: 'swordfish-4711-x' });
  cpSync(await there.backUp(), inHome('usb'), { recursive: true });
  await there.daemon.close();
  rmSync(there.paths.home, { recursive: true });
  const here = await startTestDaemon();
  await here.send(claudeSession('mine').prompt('Mine'));
  await here.close();

  expect(await restore(inHome('usb'))).toMatchObject({ replaces_data: false, came_back: { sessions: 1, spores: 1 } });
  const after = await startTestDaemon();
  await after.send(claudeSession('gone').prompt('Regretted'), claudeSession('mine').prompt('Say swordfish-4711-x'));
  expect(column('SELECT id FROM sessions ORDER BY id')).toEqual(['a', 'mine']);
  expect(storedPrompts().join()).not.toContain('swordfish');
});
