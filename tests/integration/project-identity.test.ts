import { cpSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { isForeign } from '../../src-main/daemon/projects/foreign-paths.ts';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { clone, machine } from '../support/exchange.ts';
import { pastSession } from '../support/history.ts';
import { git, inHome, makeRepository, storedPrompts, writeFile } from '../support/home.ts';
import { startShop } from '../support/injection.ts';
import { claudeSession } from '../support/payloads.ts';

type Caller = Pick<TestDaemon, 'call'>;

const NOTE = 'Prices are whole cents, never floats';
const promptIn = (cwd: string, id: string) => claudeSession(id, { cwd }).prompt(id, `${id}-turn`);
const listed = async ({ call }: Caller) => (await call('projects', {})).projects;
const counts = async (daemon: Caller) =>
  Object.fromEntries((await listed(daemon)).map((p) => [p.root, p.session_count]));
const idAt = async (daemon: Caller, root: string) => (await listed(daemon)).find((p) => p.root === root)?.id;

function commit(root: string, message: string) {
  git(root, 'commit', '--allow-empty', '-m', message);
  return root;
}

function init(root: string) {
  mkdirSync(root, { recursive: true });
  git(root, 'init', '-b', 'main');
  return root;
}

function copy(from: string, to: string) {
  cpSync(from, inHome(to), { recursive: true });
  return inHome(to);
}

function move(from: string, to: string) {
  mkdirSync(dirname(inHome(to)), { recursive: true });
  renameSync(from, inHome(to));
  return inHome(to);
}

describe('a lasting id', () => {
  test('is the same on another machine, and differs for a second clone', async () => {
    const [a, b] = [await machine('a'), await machine('b')];
    const [there, here, second] = [clone('a/shop'), clone('b/boutique'), clone('b/second')];
    const notes = makeRepository(inHome('a/notes'));
    await a.send(promptIn(there, 's1'), promptIn(notes, 's2'));
    await b.send(promptIn(here, 's3'), promptIn(copy(notes, 'b/notes'), 's4'), promptIn(second, 's5'));
    expect(await idAt(b, here)).toBe(await idAt(a, there));
    expect(await idAt(b, inHome('b/notes'))).toBe(await idAt(a, notes));
    expect(await listed(b)).toHaveLength(3);

    await b.call('projects_exclude', { project: second });
    await b.import((await a.export()).replaceAll(inHome('a'), '/elsewhere'));
    expect(await counts(b)).toEqual({ [here]: 1, [second]: 1, [inHome('b/notes')]: 2 });
  });

  test('outlasts a first commit, a new remote, a move to another disk, a merge and an export', async () => {
    const [a, b] = [await machine('a'), await machine('b')];
    const shop = init(inHome('shop'));
    await a.send(promptIn(shop, 's1'));
    const id = (await idAt(a, shop)) as string;
    await a.send(promptIn(commit(commit(shop, 'One'), 'Two'), 's2'));
    const moved = copy(shop, 'disk/store');
    rmSync(shop, { recursive: true });
    await a.send(promptIn(moved, 's3'));
    git(moved, 'remote', 'add', 'origin', 'https://example.com/ann/shop');
    const old = (await a.export()).replaceAll(moved, '/elsewhere/store');
    git(moved, 'remote', 'set-url', 'origin', 'https://example.com/team/shop');
    await a.send(promptIn(moved, 's4'));
    await a.import(old);
    expect(await listed(a)).toMatchObject([{ id, root: moved, session_count: 4 }]);

    await b.import(old);
    expect(await listed(b)).toMatchObject([{ id, session_count: 3 }]);

    const into = await a.call('projects_add', { path: commit(init(inHome('all')), 'All') });
    await a.call('projects_merge', { projects: [id], into: into.id });
    await a.import(old);
    expect(await listed(a)).toHaveLength(1);
    expect(await a.call('projects_move', { project: id, grove: 'default' })).toMatchObject({ id: into.id });
  });

  test('keeps out an export from before the project moved and was deleted', async () => {
    const home = await machine('a');
    const shop = makeRepository(inHome('shop'));
    await home.call('projects_add', { path: shop });
    await home.call('remember', { project: shop, text: NOTE });
    const file = await home.export();
    const moved = move(shop, 'store');
    await home.send(promptIn(moved, 's1'));
    await home.call('projects_delete', { project: moved });
    await home.import(file);
    expect(await listed(home)).toEqual([]);
  });

  test('keeps apart two repositories from one template, and joins a copy, with no remote', async () => {
    const [a, b] = [await machine('a'), await machine('b')];
    const template = commit(makeRepository(inHome('template')), 'More');
    const [alpha, beta] = [commit(copy(template, 'alpha'), 'Alpha'), commit(copy(template, 'beta'), 'Beta')];
    const renamed = commit(copy(alpha, 'renamed'), 'Later');
    await a.send(promptIn(alpha, 's1'));
    const file = await a.export();
    rmSync(alpha, { recursive: true });
    await a.send(promptIn(beta, 's2'));
    expect(await counts(a)).toEqual({ [alpha]: 1, [beta]: 1 });

    await b.send(promptIn(beta, 's3'), promptIn(renamed, 's4'));
    await b.import(file);
    expect(await counts(b)).toEqual({ [beta]: 1, [renamed]: 2 });
  });
});

describe('a stranger in a moved repository’s folder', () => {
  const cases = ['shop-old', 'archive/2025/shop'].flatMap((to) =>
    ['stranger', 'repository'].flatMap((first) => [false, true].map((upgraded) => ({ to, first, upgraded }))),
  );

  test.each(cases)('gets nothing: to $to, $first first, upgraded $upgraded', async ({ to, first, upgraded }) => {
    const shop = makeRepository(inHome('shop'));
    let daemon = await startTestDaemon();
    await daemon.send(promptIn(shop, 's1'));
    await daemon.call('remember', { project: shop, text: NOTE });
    const id = await idAt(daemon, shop);
    if (upgraded) {
      await daemon.close();
      // 0.1.0 recorded no commits.
      new Sqlite(daemon.paths.stateDb).exec('UPDATE projects SET first_commit = NULL, last_commit = NULL').close();
    }
    const old = move(shop, to);
    commit(init(shop), 'Unrelated');
    if (upgraded) daemon = await startTestDaemon({ clock: daemon.clock });

    for (const cwd of first === 'stranger' ? [shop, old] : [old, shop]) {
      const reply = await daemon.post(claudeSession(cwd === old ? 'old' : 'new', { cwd }).start());
      expect((await reply.text()).includes(NOTE), cwd).toBe(cwd === old);
    }
    expect(await idAt(daemon, old)).toBe(id);
    expect(await listed(daemon)).toHaveLength(2);
  });

  test('is not offered the repository’s sessions by the doctor', async () => {
    const shop = makeRepository(inHome('shop'));
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(shop, 's1'));
    move(shop, 'shop-old');
    await daemon.send(promptIn(commit(init(shop), 'Unrelated'), 's2'));
    const { layers } = await daemon.call('doctor', { session: 's1' });
    expect(layers.find(({ id }) => id === 'database')).toMatchObject({ status: 'pass' });
  });

  test('is not what a fresh clone, a copy or a new history in the same folder is', async () => {
    const [cloned, copied, restarted] = [clone('a'), commit(init(inHome('b')), 'B'), commit(init(inHome('c')), 'C')];
    const daemon = await startTestDaemon();
    await daemon.send(...[cloned, copied, restarted].map((cwd, n) => promptIn(cwd, `before${n}`)));
    move(cloned, 'a-old');
    clone('a');
    const spare = copy(copied, 'spare');
    for (const folder of [copied, join(restarted, '.git')]) rmSync(folder, { recursive: true });
    move(spare, 'b');
    commit(init(restarted), 'Again');
    await daemon.send(...[cloned, copied, restarted].map((cwd, n) => promptIn(cwd, `after${n}`)));
    expect(await counts(daemon)).toEqual({ [cloned]: 2, [copied]: 2, [restarted]: 2 });
  });

  test.each(['.', 'secret'])('lifts no exclusion of %s', async (part) => {
    const shop = makeRepository(inHome('shop'));
    writeFile(join(shop, 'secret/plan.md'), 'Plan');
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(shop, 'kept'));
    await daemon.call('projects_exclude', { project: join(shop, part) });
    const old = move(shop, 'shop-old');
    commit(init(shop), 'Unrelated');
    await daemon.send(promptIn(join(old, part), 'early'));
    expect(await counts(daemon)).toEqual({ [old]: 1 });
    await daemon.send(promptIn(join(old, part), 'late'), promptIn(join(shop, part), 'stranger'));
    expect(storedPrompts()).toEqual(['kept']);

    await daemon.call('projects_include', { project: join(old, part) });
    await daemon.send(promptIn(join(old, part), 'included'));
    expect(storedPrompts()).toEqual(['included', 'kept']);
  });
});

test('a submodule is told its parent’s memory, and a repository that merely lies inside is not', async () => {
  const shop = await startShop();
  git(shop.cwd, '-c', 'protocol.file.allow=always', 'submodule', 'add', makeRepository(inHome('lib')), 'vendor/lib');
  await shop.remember(NOTE);
  expect(await shop.told(shop.session('sub', join(shop.cwd, 'vendor/lib')).start())).toContain(NOTE);
  expect(await listed(shop)).toHaveLength(1);
  expect(await shop.told(shop.session('inner', makeRepository(join(shop.cwd, 'inner'))).start())).toBe(null);
});

describe('another system’s paths', () => {
  const SHOP = 'C:\\Users\\ann\\shop';
  const DIARY = 'C:\\Users\\ann\\diary';
  const FOLDERS = [`${SHOP}\\web`, SHOP, 'c:/users/ann/Shop/', DIARY, `${DIARY}\\2025`, 'C:\\Users\\ann'];
  const writeHistory = () =>
    FOLDERS.map((cwd, n) => pastSession(`w${n}`, [`Prompt ${n}`], { cwd, day: `2025-03-0${n + 1}` }).write().file);

  test.each(['nothing', 'left out', 'excluded'])('keep their projects, with %s kept out', async (how) => {
    const daemon = await startTestDaemon();
    if (how === 'excluded') await daemon.call('projects_exclude', { project: 'c:/users/ann/diary' });
    await daemon.call('import', { paths: writeHistory(), wait: true, leave_out: how === 'left out' ? [DIARY] : [] });
    expect(await counts(daemon)).toEqual({ [SHOP]: 3, 'C:\\Users\\ann': 1, ...(how === 'nothing' && { [DIARY]: 2 }) });
    expect((await listed(daemon)).map(({ name }) => name)).toContain('shop');
  });

  test('are, on Windows, those that begin with one slash', () => {
    const paths = ['/home/ann/shop', SHOP, '//server/share', '\\\\server\\share'];
    expect(paths.filter((path) => isForeign(path, 'win32'))).toEqual(['/home/ann/shop']);
  });
});

test.each([
  ['from', 'excluded'],
  ['from', 'included'],
  ['into', 'excluded'],
  ['into', 'included'],
] as const)('a merge %s an excluded project waits to be told that the result is %s', async (side, result) => {
  const folders = { from: makeRepository(inHome('diary')), into: makeRepository(inHome('shop')) };
  const daemon = await startTestDaemon();
  await daemon.send(promptIn(folders.from, 's1'), promptIn(folders.into, 's2'));
  await daemon.call('projects_exclude', { project: folders[side] });
  const merge = { projects: [folders.from], into: folders.into };
  await expect(daemon.call('projects_merge', merge)).rejects.toThrow(/is excluded and .* is not.*--result/);
  expect(await listed(daemon)).toHaveLength(2);

  expect(await daemon.call('projects_merge', { ...merge, result })).toMatchObject({ excluded: result === 'excluded' });
  await daemon.send(promptIn(folders.from, 's3'), promptIn(folders.into, 's4'));
  expect(await counts(daemon)).toEqual({ [folders.into]: result === 'excluded' ? 2 : 4 });
});
