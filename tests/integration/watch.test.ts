import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE, SECOND } from '../../src-main/base/clock.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { column, inHome } from '../support/home.ts';
import { CLI_ENTRY, runHypha, serveHypha } from '../support/process.ts';
import { scratchFolder, scratchRepository } from '../support/repository.ts';
import { needs } from '../support/systems.ts';
import { caughtUp, watchedProject, watchOf } from '../support/watch.ts';

const many = (count: number, folder = 'src') =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder}/f${n}.txt`, `file ${n}\n`]));
const indexed = () => column('SELECT path FROM canopy_entries ORDER BY path');
const status = (daemon: TestDaemon) => expect.poll(() => watchOf(daemon));

/** Polls come once an hour, so whatever is found sooner was found by an event. */
async function listening(daemon: TestDaemon, project: string, options = {}) {
  await daemon.call('watch_start', { project, poll_interval_ms: 60 * MINUTE, ...options });
  await status(daemon).toMatchObject({ backend: expect.stringMatching(/chokidar|partial/), tick_in_flight: false });
}

test('20 files with a slice of 6 are one detection, 6 done and 14 waiting, then all 20, across a kill @slow', async () => {
  const first = await serveHypha();
  const client = createLocalClient(first.paths);
  const shop = await watchedProject(client, { 'README.md': '# Shop' });
  shop.commit(many(20));

  const tick = await runHypha(['watch', 'tick', '--max-files', '6'], { cwd: shop.root });
  expect(tick.stdout).toBe('Detected 20, 6 done, 14 waiting.\n');
  first.child.kill('SIGKILL');
  await first.finished;

  await serveHypha();
  expect(await watchOf(client)).toMatchObject({
    state: 'watching',
    backend: 'none',
    tick_in_flight: false,
    files: 7,
    backlog: { done: 6, waiting: 14, total: 20 },
    last_tick: { trigger: 'manual', detected: 20, indexed: 6 },
  });
  expect((await runHypha(['watch', 'status'], { cwd: shop.root })).stdout).toContain('6 of 20 done, 14 waiting');

  await client.call('watch_start', { project: shop.root, max_files: 6 });
  await expect.poll(() => watchOf(client)).toMatchObject({ files: 21, backlog: { done: 20, waiting: 0, total: 20 } });
});

test('a burst is one detection after 500 ms of silence, and its backlog drains with no timer @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ 'src/a.txt': 'a' });
  await listening(daemon, shop.root);
  shop.write(many(100));
  await expect.poll(async () => (await watchOf(daemon)).events.seen).toBeGreaterThanOrEqual(100);
  await daemon.clock.advance(499);
  expect(await watchOf(daemon)).toMatchObject({ burst_open: true, files: 1 });

  await daemon.eventually(async () => (await watchOf(daemon)).burst_open, 1).toBe(false);
  await status(daemon).toMatchObject({ files: 101, last_tick: { trigger: 'backlog', indexed: 4 } });
  await expect
    .poll(() => daemon.log('watcher.tick').at(-1))
    .toMatchObject({ trigger: 'events', detected: 100, indexed: 32 });
});

test('events find new folders and commits, and are deaf to what is ignored @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ '.gitignore': 'dist/\n', 'dist/old.js': '', 'node_modules/x/a.js': '' });
  await listening(daemon, shop.root);
  shop.write({ 'dist/new.js': '', 'node_modules/x/b.js': '', 'top.txt': '' });
  await daemon.eventually(indexed).toEqual(['.gitignore', 'top.txt']);
  expect((await watchOf(daemon)).events.seen).toBeLessThanOrEqual(2);

  shop.write({ 'lib/deep/a.txt': 'a' });
  await daemon.eventually(indexed).toContain('lib/deep/a.txt');
  shop.remove('lib');
  await daemon.eventually(indexed).not.toContain('lib/deep/a.txt');
  shop.write({ 'lib/b.txt': 'b' });
  await daemon.eventually(indexed).toContain('lib/b.txt');

  const head = shop.commit();
  await daemon.eventually(async () => (await watchOf(daemon)).git).toEqual({ head, baseline: head, branch: 'main' });
});

test("neither listening nor judging a change runs the repository's filters", async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ '.gitattributes': '*.txt filter=f\n', 'a.txt': 'a' });
  shop.git('config', 'filter.f.clean', 'touch "$HOME/filtered"; cat');
  shop.write({ 'a.txt': 'b' });
  await listening(daemon, shop.root);
  shop.git('-c', 'filter.f.clean=', 'commit', '-qam', 'Change');
  shop.write({ 'a.txt': 'c' });
  await caughtUp(daemon);
  expect(existsSync(inHome('filtered'))).toBe(false);
  shop.git('status');
  expect(existsSync(inHome('filtered'))).toBe(true);
});

test('chosen folders and single files are all that is watched, in a folder without git too', async () => {
  const daemon = await startTestDaemon();
  const notes = scratchFolder({ 'a/one.txt': '', 'b/two.txt': '', 'b/three.txt': '' });
  await listening(daemon, notes.root, { paths: ['a', 'b/two.txt'] });
  notes.write({ 'b/four.txt': '', 'a/five.txt': '' });
  await daemon.eventually(indexed).toEqual(['a/five.txt', 'a/one.txt', 'b/two.txt']);

  const start = (path: string) => daemon.call('watch_start', { project: notes.root, paths: [path] });
  await expect(start('missing')).rejects.toThrow(/no folder or file/);
  await expect(start(inHome())).rejects.toThrow(/outside the project/);
  expect((await watchOf(daemon)).paths).toEqual(['a', 'b/two.txt']);
});

test('idle polls back off to 8 times the interval, and a change ends that @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ 'a.txt': 'a' });
  await listening(daemon, shop.root, { poll_interval_ms: SECOND });
  const listeningSince = (await watchOf(daemon)).last_tick?.at;
  const intervals = [];
  for (let poll = 0; poll < 4; poll++) {
    const { effective_interval_ms, next_tick_at } = await watchOf(daemon);
    intervals.push(effective_interval_ms);
    await daemon.clock.advance(Date.parse(next_tick_at) - daemon.clock.now());
    await status(daemon).toMatchObject({ tick_in_flight: false, last_tick: { trigger: 'poll', at: next_tick_at } });
  }
  expect(intervals).toEqual([2000, 4000, 8000, 8000]);
  // None of those polls was worth a write.
  const state = new Sqlite(daemon.paths.stateDb, { readonly: true });
  onTestFinished(() => void state.close());
  expect(state.prepare("SELECT record ->> '$.last_tick.at' FROM watched_trees").pluck().get()).toBe(listeningSince);

  shop.write({ 'b.txt': 'b' });
  await caughtUp(daemon);
  expect((await watchOf(daemon)).effective_interval_ms).toBe(SECOND);
});

test('a deferred tick gives its reason, and the work is done when git lets go @slow', async () => {
  const daemon = await startTestDaemon();
  const shop = scratchRepository({ 'a.txt': 'a' });
  await listening(daemon, shop.root);
  shop.write({ '.git/index.lock': '', 'b.txt': 'b' });
  await daemon
    .eventually(async () => (await watchOf(daemon)).deferrals)
    .toMatchObject({ reason: expect.stringMatching(/lock/), since: expect.any(String) });
  expect(indexed()).toEqual(['a.txt']);

  rmSync(shop.path('.git/index.lock'));
  await daemon.eventually(() => watchOf(daemon)).toMatchObject({ files: 2, deferrals: { reason: null, since: null } });
});

test('a tick that fails is an alert until one succeeds', async () => {
  const daemon = await startTestDaemon();
  const shop = await watchedProject(daemon, { 'a.txt': 'a' });
  shop.write({ 'b.txt': 'b' });
  const grove = new Sqlite(inHome('.hypha/groves/default/hypha.db'));
  onTestFinished(() => void grove.close());
  grove.exec("CREATE TRIGGER refuse BEFORE INSERT ON canopy_backlog BEGIN SELECT raise(ABORT, 'refused'); END");
  await expect(daemon.call('watch_tick', { project: shop.root })).rejects.toThrow();
  expect((await watchOf(daemon)).tick_error).toMatch(/refused/);
  expect(await daemon.alerts()).toMatchObject([{ kind: 'watch_failed' }]);

  grove.exec('DROP TRIGGER refuse');
  await caughtUp(daemon);
  expect([indexed(), await daemon.alerts()]).toEqual([['a.txt', 'b.txt'], []]);
});

const inotifyWatches = () =>
  readdirSync('/proc/self/fdinfo').flatMap((descriptor) => {
    try {
      return readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8').match(/^inotify/gm) ?? [];
    } catch {
      return [];
    }
  }).length;

test('a sleeping project holds no watches, and deep sleep no timer @slow', async () => {
  needs('inotify');
  const daemon = await startTestDaemon();
  const folders = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`src/${n}/a.txt`, '']));
  const shop = scratchRepository(folders);
  await listening(daemon, shop.root);
  const awake = inotifyWatches();

  await daemon.clock.advance(30 * MINUTE);
  await status(daemon).toMatchObject({ state: 'asleep', backend: 'none', next_tick_at: null, tick_in_flight: false });
  await expect.poll(inotifyWatches).toBeLessThan(awake - 50);
  await daemon.clock.advance(60 * MINUTE);
  await watchOf(daemon);
  expect([await daemon.powerState(), daemon.clock.pendingTimers]).toEqual(['deep_sleep', 0]);
});

// A user namespace has a limit of its own, which binds no other process.
const LIMITED = ['unshare', '-Ur', 'sh', '-c', 'echo 40 >/proc/sys/user/max_inotify_watches && exec "$@"', 'sh'];
const canLimit = spawnSync(LIMITED[0], [...LIMITED.slice(1), 'true']).status === 0;

test('with no watches left it says so, and polls find the changes @slow', async ({ skip }) => {
  needs('inotify');
  skip(!canLimit, 'This system lets no user make a namespace.');
  const shop = scratchRepository(Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`src/${n}/a.txt`, ''])));
  const { paths } = await serveHypha({ command: [...LIMITED, process.execPath, CLI_ENTRY] });
  const client = createLocalClient(paths);
  await client.call('watch_start', { project: shop.root, poll_interval_ms: 100 });
  await expect
    .poll(() => watchOf(client))
    .toMatchObject({ backend: 'polling', backend_error: expect.stringMatching(/ENOSPC/) });
  expect((await client.call('alerts', {})).alerts).toMatchObject([{ kind: 'watch_degraded' }]);
  shop.write({ 'src/59/b.txt': 'b' });
  await expect.poll(indexed).toContain('src/59/b.txt');
});
