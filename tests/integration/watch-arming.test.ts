import { renameSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { column, inHome, jsonLines, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { scratchRepository } from '../support/repository.ts';
import { allWatches, caughtUp, watchedProject, watchOf } from '../support/watch.ts';

const indexed = () => column('SELECT path FROM canopy_entries ORDER BY path');

let sessions = 0;
async function workIn(daemon: TestDaemon, cwd: string) {
  await daemon.send(claudeSession(`s${++sessions}`, { cwd }).prompt('Hello', 't1'));
  await daemon.clock.advance(500);
}

test('a captured project is watched with each worktree in use, and a removed worktree is forgotten @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ 'a.txt': 'a' });
  const linked = shop.addWorktree('fix');
  shop.addWorktree('unused');
  const worktrees = () => column('SELECT DISTINCT worktree FROM canopy_entries ORDER BY 1');
  await workIn(daemon, linked.root);
  await expect.poll(worktrees).toEqual([shop.root, linked.root]);

  shop.git('worktree', 'remove', linked.root);
  await daemon.eventually(worktrees).toEqual([shop.root]);
  expect([(await allWatches(daemon)).length, await daemon.alerts()]).toEqual([1, []]);
});

test('the home folder is watched only when it is named', async () => {
  const daemon = await startTestDaemon();
  writeFile(inHome('notes.txt'), 'private');
  await workIn(daemon, inHome());
  expect(await watchOf(daemon)).toMatchObject({ state: 'off', reason: expect.stringMatching(/only on request/) });
  await daemon.call('projects_add', { path: inHome() });
  await expect.poll(indexed).toEqual(['notes.txt']);
});

test('imported history arms nothing', async () => {
  const daemon = await startTestDaemon();
  const old = claudeSession('old', { cwd: scratchRepository({ 'a.txt': 'a' }).root });
  const row = old.promptRow('Hello', 't1', { timestamp: new Date(daemon.clock.now()).toISOString() });
  await daemon.call('import', { paths: [writeFile(inHome('history', 'old.jsonl'), jsonLines(row))] });
  await daemon.eventually(() => column('SELECT source FROM sessions')).toEqual(['imported']);
  await daemon.clock.advance(2 * MINUTE);
  expect(await watchOf(daemon)).toMatchObject({ state: 'off', files: 0 });
});

test('with watcher.automatic off, only adding a project watches it', async () => {
  writeFile(inHome('.hypha', 'config.toml'), '[watcher]\nautomatic = false\n');
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ 'a.txt': 'a' });
  await workIn(daemon, shop.root);
  expect(await watchOf(daemon)).toMatchObject({ state: 'off', reason: expect.stringMatching(/watcher.automatic/) });
  await daemon.call('projects_add', { path: shop.root });
  await expect.poll(indexed).toEqual(['a.txt']);
});

test('a stop outlasts sessions, a restart and adding again, and a tick is then an error @slow', async () => {
  const first = await startTestDaemon();
  const shop = await watchedProject(first, { 'a.txt': 'a' });
  await first.call('watch_stop', { project: shop.root });
  await first.close();
  shop.write({ 'b.txt': 'b' });

  const daemon = await startTestDaemon();
  await workIn(daemon, shop.root);
  await daemon.call('projects_add', { path: shop.root });
  await expect(daemon.call('watch_tick', { project: shop.root })).rejects.toThrow(/stopped.*hypha watch start/);
  expect(await watchOf(daemon)).toMatchObject({ state: 'stopped', backend: 'none', files: 1 });
  await daemon.call('watch_start', { project: shop.root });
  await expect.poll(indexed).toEqual(['a.txt', 'b.txt']);
});

test('an armed watcher resumes armed, from older saved state too, and finds what changed meanwhile @slow', async () => {
  const first = await startTestDaemon();
  const shop = await watchedProject(first, { 'a.txt': 'a' });
  await first.close();
  const state = new Sqlite(first.paths.stateDb);
  state.exec(`UPDATE watches SET options = '{"poll_interval_ms":900,"max_files":"many","gone":1}';
    UPDATE watched_trees SET record = '{"last_tick":{}}'`);
  state.close();
  shop.write({ 'b.txt': 'b' });

  const daemon = await startTestDaemon();
  await expect
    .poll(() => watchOf(daemon))
    .toMatchObject({ state: 'watching', backend: 'chokidar', poll_interval_ms: 900, max_files: 32, files: 2 });
});

test('a project sleeps while another is in use, and catches up when it wakes @slow', async () => {
  const daemon = await startTestDaemon();
  const [shop, blog] = [scratchRepository({ 'a.txt': 'a' }), scratchRepository({}, 'blog')];
  await workIn(daemon, shop.root);
  await caughtUp(daemon);
  await daemon.clock.advance(20 * MINUTE);
  await workIn(daemon, blog.root);
  await daemon.clock.advance(11 * MINUTE);
  await expect
    .poll(() => allWatches(daemon))
    .toMatchObject([{ state: 'watching' }, { state: 'asleep', tick_in_flight: false }]);

  shop.write({ 'b.txt': 'b' });
  await workIn(daemon, shop.root);
  await expect.poll(indexed).toEqual(['a.txt', 'b.txt']);
  await expect.poll(() => daemon.log('watcher.tick').at(-1)).toMatchObject({ trigger: 'wake', detected: 1 });
});

test('an excluded project is let go and cannot be started, and a deleted one leaves nothing @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ 'a.txt': 'a' });
  await daemon.call('projects_add', { path: shop.root });
  await caughtUp(daemon);
  await daemon.call('projects_exclude', { project: shop.root });
  shop.write({ 'secret.txt': 's' });
  await daemon.eventually(() => watchOf(daemon)).toMatchObject({ state: 'off', backend: 'none', files: 1 });
  await expect(daemon.call('watch_start', { project: shop.root })).rejects.toThrow(/excluded/);

  await daemon.call('projects_include', { project: shop.root });
  await daemon.eventually(indexed).toEqual(['a.txt', 'secret.txt']);
  await daemon.call('projects_delete', { project: shop.root });
  await daemon.clock.advance(MINUTE);
  expect([await allWatches(daemon), indexed(), await daemon.alerts()]).toEqual([[], [], []]);
});

test('the index of a merged folder that has gone is dropped @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = await watchedProject(daemon, { 'a.txt': 'a' });
  const old = await watchedProject(daemon, { 'old.txt': 'o' }, 'old');
  old.remove('');
  await daemon.call('projects_merge', { projects: [old.id], into: shop.id });
  await daemon.eventually(indexed).toEqual(['a.txt']);
});

test('a folder that stays missing is one alert, until it is back or no longer watched @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = await watchedProject(daemon, { 'a.txt': 'a' });
  const missing = [{ kind: 'watch_folder_missing', project_id: shop.id, count: 1 }];
  renameSync(shop.root, `${shop.root}-away`);
  await daemon.clock.advance(4 * MINUTE);
  expect(await daemon.alerts()).toEqual([]);
  await daemon.clock.advance(5 * MINUTE);
  expect([await daemon.alerts(), indexed()]).toMatchObject([missing, ['a.txt']]);

  renameSync(`${shop.root}-away`, shop.root);
  await daemon.eventually(() => daemon.alerts(), MINUTE).toEqual([]);
  shop.remove('');
  await daemon.eventually(() => daemon.alerts(), MINUTE).toMatchObject(missing);
  await daemon.call('watch_stop', { project: shop.id });
  expect(await daemon.alerts()).toEqual([]);
});
