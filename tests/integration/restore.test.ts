import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { GROVE_MIGRATIONS, STATE_MIGRATIONS } from '../../src-main/daemon/store/migrations/index.ts';
import { describeEntry } from '../../src-main/daemon/upkeep/backups/entries.ts';
import { latestRestore, readPlan, savePlan } from '../../src-main/daemon/upkeep/backups/restore-plan.ts';
import { requestRestore } from '../../src-main/daemon/upkeep/backups/restore-request.ts';
import { takeStep } from '../../src-main/daemon/upkeep/backups/restore-swap.ts';
import { damageTable, restoreStopped as restore } from '../support/backups.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, filesHolding, inHome, makeRepository, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { CLI_ENTRY, runHypha } from '../support/process.ts';

const basics = () => ({
  env: process.env,
  paths: resolvePaths(process.env),
  clock: systemClock,
  install: describeInstall(CLI_ENTRY),
});
const spores = () => column('SELECT content FROM spores ORDER BY id');

function sql(file, statement) {
  const db = new Sqlite(file);
  try {
    const prepared = db.prepare(statement);
    return prepared.reader ? prepared.pluck().all() : prepared.run();
  } finally {
    db.close();
  }
}

/** A backup, with a session and a spore before it and after it. */
async function liveAroundBackup() {
  const project = makeRepository(inHome('shop'));
  const daemon = await startTestDaemon();
  const session = (id) => claudeSession(id, { cwd: project });
  await daemon.call('settings_set', { key: 'watcher.automatic', value: false });
  await daemon.send(session('a').prompt('Before', 't1'));
  await daemon.call('remember', { project, text: 'Prices are in cents' });
  const { path } = await daemon.call('backup', {});
  await daemon.send(session('a').prompt('Went on', 't2'), session('b').prompt('After', 't3'));
  await daemon.call('remember', { project, text: 'Written since' });
  return { daemon, paths: daemon.paths, path, project, session };
}

test('going back wholly: sessions come back, a later spore is said not to, and what was replaced can itself be restored @slow', async () => {
  const { daemon, path } = await liveAroundBackup();
  await daemon.close();

  const report = await restore(path, { wholly: true });
  expect(storedPrompts()).toEqual(['Before', 'Went on', 'After']);
  expect(spores()).toEqual(['Prices are in cents']);
  expect(report).toMatchObject({ status: 'restored', sessions: 2, sessions_replayed: 1, notes: [] });
  expect(report.not_restored).toEqual({ sessions: 0, prompts: 0, spores: 1, runs: 0 });

  await restore(report.kept);
  expect(spores()).toEqual(['Prices are in cents', 'Written since']);
});

test.each([false, true])(
  'what was paused, excluded, deleted, forgotten, purged or spent since stays so (wholly: %s)',
  async (wholly) => {
    const { daemon, paths, project, session } = await liveAroundBackup();
    await daemon.send(session('c').prompt('The word is swordfish-4711-x', 't4'));
    const elsewhere = inHome('usb');
    cpSync((await daemon.call('backup', {})).path, elsewhere, { recursive: true });
    await daemon.call('sessions_delete', { ids: ['a'] });
    await daemon.call('forget', { id: column(`SELECT id FROM spores WHERE content = 'Prices are in cents'`)[0] });
    await daemon.call('purge', { string: 'swordfish-4711-x' });
    await daemon.call('settings_set', { key: 'projects.rules', value: [{ path: '/w/diary', exclude: true }] });
    await daemon.call('settings_set', { key: 'capture.session_idle_minutes', value: 9 });
    await daemon.call('pause', {});
    await daemon.close();
    sql(paths.stateDb, "INSERT INTO spending VALUES (1, '2027-01-01', 't', NULL, 'm', 'a', 700, 1, 0, NULL)");

    const report = await restore(elsewhere, { wholly });
    expect(report.not_restored).toEqual({ sessions: 0, prompts: 0, spores: 0, runs: 0 });
    expect(column('SELECT id FROM sessions ORDER BY id')).toEqual(['b', 'c']);
    expect(spores()).toEqual(['Written since']);
    expect(filesHolding('swordfish-4711-x')).toEqual([]);
    expect(sql(paths.stateDb, 'SELECT input_tokens FROM spending')).toEqual([700]);
    const after = await startTestDaemon();
    expect((await after.call('status', {})).paused_since).not.toBeNull();
    expect((await after.call('settings', {})).settings).toMatchObject({
      capture: { session_idle_minutes: 5 },
      projects: { rules: [{ path: '/w/diary', exclude: true }] },
    });
    expect((await after.call('projects', {})).projects).toMatchObject([{ root: project }]);
  },
);

test.each([false, true])(
  'a kill before, within or after any step is made good by the next start (wholly: %s)',
  async (wholly) => {
    const { daemon, paths, path } = await liveAroundBackup();
    await daemon.close();
    await requestRestore(basics(), describeEntry(path), wholly);
    const moments = [];
    const remember = (change = (_copy) => {}) => {
      const copy = inHome(`killed-${moments.length}`);
      cpSync(paths.home, copy, { recursive: true });
      change(copy);
      moments.push(copy);
    };
    const halfMoved = { clear: ['', 'restore/outgoing'], place: ['restore/incoming', ''] };
    for (let plan = readPlan(paths); plan.step !== 'replay'; plan = readPlan(paths)) {
      const [from, to] = (wholly && halfMoved[plan.step]) || [];
      remember((copy) => from !== undefined && renameSync(join(copy, from, 'state.db'), join(copy, to, 'state.db')));
      const next = await takeStep(basics(), plan);
      remember();
      savePlan(paths, next);
    }
    remember();

    expect(moments).toHaveLength(9);
    for (const moment of moments) {
      rmSync(paths.home, { recursive: true });
      renameSync(moment, paths.home);
      const next = await startTestDaemon();
      await expect.poll(async () => (await next.call('backups', {})).last_restore?.status).toBe('restored');
      const { backups, last_restore } = await next.call('backups', {});
      await next.close();
      expect(storedPrompts()).toEqual(['Before', 'Went on', 'After']);
      expect(spores()).toEqual(['Prices are in cents', ...(wholly ? [] : ['Written since'])]);
      expect(backups).toHaveLength(2);
      expect(sql(join(last_restore.kept, 'groves/default/hypha.db'), 'SELECT count(*) FROM spores')).toEqual([2]);
      expect(existsSync(paths.restore)).toBe(false);
    }
  },
);

test('a copy that a kill left with no plan is removed, and replaced data that has lost its plan is kept @slow', async () => {
  const { daemon, paths, path } = await liveAroundBackup();
  await daemon.close();
  await requestRestore(basics(), describeEntry(path), true);
  rmSync(join(paths.restore, 'plan.json'));
  await (await startTestDaemon()).close();
  expect(existsSync(paths.restore)).toBe(false);
  expect(readdirSync(paths.backups)).toHaveLength(1);

  await requestRestore(basics(), describeEntry(path), true);
  await takeStep(basics(), await takeStep(basics(), readPlan(paths)));
  rmSync(join(paths.restore, 'plan.json'));
  await restore(path);
  const [kept] = readdirSync(paths.backups)
    .filter((name) => name.endsWith('before-restore'))
    .sort();
  expect(sql(join(paths.backups, kept, 'groves/default/hypha.db'), 'SELECT count(*) FROM spores')).toEqual([2]);
});

test('a restore whose replay fails is not called restored, and the events come in once they can @slow', async () => {
  const { daemon, paths, path } = await liveAroundBackup();
  await daemon.close();
  const refusal = "BEFORE INSERT ON sessions BEGIN SELECT raise(ABORT, 'no room for it'); END";
  sql(join(path, 'groves/default/hypha.db'), `CREATE TRIGGER refuse ${refusal}`);

  const { code, stderr } = await runHypha(['restore', path, '--wholly', '--yes']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/is in place, but .*no room for it/)]);
  expect(latestRestore(paths)).toMatchObject({ status: 'incomplete', not_restored: { sessions: 1 } });

  sql(join(paths.groves, 'default/hypha.db'), 'DROP TRIGGER refuse');
  await startTestDaemon();
  await expect.poll(storedPrompts).toEqual(['Before', 'Went on', 'After']);
});

test.each(['state.db', 'groves/default/hypha.db'])('a damaged %s is replaced and kept as it was', async (name) => {
  const { daemon, paths, path } = await liveAroundBackup();
  await daemon.close();
  writeFileSync(join(paths.home, name), 'garbage'.repeat(1000));

  const { kept, notes } = await restore(path);
  expect(storedPrompts()).toEqual(['Before', 'Went on', 'After']);
  expect(readFileSync(join(kept, name), 'utf8')).toBe('garbage'.repeat(1000));
  expect(notes).toEqual([expect.stringContaining('is damaged')]);
});

test('a backup from another home brings its attachments, settings and tasks into an empty one @slow', async () => {
  const { daemon, paths } = await liveAroundBackup();
  await daemon.close();
  const grove = join(paths.groves, 'default');
  const db = new Sqlite(join(grove, 'hypha.db'));
  const columns = db.prepare("SELECT name, type FROM pragma_table_info('attachments')").all();
  const batch = db.prepare('SELECT id FROM prompt_batches').pluck().get();
  const given = { prompt_batch_id: batch, file_name: 'a.png' };
  const values = columns.map(({ name, type }) => given[name] ?? (type === 'TEXT' ? 'image/png' : 1));
  db.prepare(`INSERT INTO attachments VALUES (${values.map(() => '?')})`).run(values);
  db.close();
  writeFile(join(grove, 'attachments/a.png'), 'picture');
  writeFile(join(paths.tasks, 'notes.txt'), 'mine');
  const again = await startTestDaemon();
  const carried = inHome('Données', 'my backup');
  cpSync((await again.call('backup', {})).path, carried, { recursive: true });
  await again.close();
  rmSync(paths.home, { recursive: true });

  expect(await restore(carried)).toMatchObject({ sessions: 2, kept: null });
  expect(storedPrompts()).toEqual(['Before', 'Went on', 'After']);
  expect(readFileSync(join(grove, 'attachments/a.png'), 'utf8')).toBe('picture');
  expect(readFileSync(join(paths.tasks, 'notes.txt'), 'utf8')).toBe('mine');
  expect(readFileSync(paths.config, 'utf8')).toContain('automatic = false');
});

test('a backup of the first format, with no manifest, is migrated and left as it was @slow', async () => {
  const old = inHome('old');
  mkdirSync(join(old, 'groves/default'), { recursive: true });
  const files = { 'state.db': STATE_MIGRATIONS[0], 'groves/default/hypha.db': GROVE_MIGRATIONS[0] };
  for (const [name, script] of Object.entries(files)) {
    new Sqlite(join(old, name)).exec(`${script}; PRAGMA user_version = 1`).close();
  }
  sql(join(old, 'state.db'), "INSERT INTO groves VALUES ('work')");
  const { daemon, paths } = await liveAroundBackup();
  await daemon.close();

  expect(await restore(old, { wholly: true })).toMatchObject({ sessions_replayed: 2, not_restored: { spores: 2 } });
  expect(storedPrompts()).toEqual(['Before', 'Went on', 'After']);
  expect(sql(paths.stateDb, 'SELECT name FROM groves ORDER BY name')).toEqual(['default', 'work']);
  expect(sql(join(old, 'state.db'), 'PRAGMA user_version')).toEqual([1]);
});

test('what cannot be restored is refused with its cause, and nothing changes @slow', async () => {
  const { daemon, paths, path } = await liveAroundBackup();
  const grove = 'groves/default/hypha.db';
  const spoiled = {
    'hypha.db is damaged': (copy) => damageTable(join(copy, grove), 'sessions'),
    'newer Hypha': (copy) => sql(join(copy, 'state.db'), 'PRAGMA user_version = 999'),
    'is empty': (copy) => writeFileSync(join(copy, grove), ''),
    'not a whole backup': (copy) => rmSync(join(copy, grove)),
    'There is no backup at': (copy) => rmSync(copy, { recursive: true }),
    // A good one, but this host cannot restart.
    'needs a real process': () => {},
  };
  for (const [index, [cause, spoil]] of Object.entries(spoiled).entries()) {
    const copy = inHome(`copy-${index}`);
    cpSync(path, copy, { recursive: true });
    spoil(copy);
    await expect(daemon.call('restore', { path: copy })).rejects.toThrow(cause);
    expect(existsSync(paths.restore)).toBe(false);
  }
  await expect(daemon.call('restore', { path: paths.home })).rejects.toThrow("Hypha's home");
  await expect(daemon.call('restore', { path: join(path, 'state.db') })).rejects.toThrow('a backup is a folder');
  expect(spores()).toHaveLength(2);
  expect(readdirSync(paths.backups)).toHaveLength(1);
});

test('a restore that cannot go ahead at the start is called off with an alert', async () => {
  const { daemon, paths, path } = await liveAroundBackup();
  await daemon.close();
  await requestRestore(basics(), describeEntry(path), true);
  writeFileSync(join(paths.restore, 'incoming/state.db'), 'garbage'.repeat(1000));

  const next = await startTestDaemon();
  await expect.poll(next.alerts).toMatchObject([{ kind: 'restore_failed' }]);
  expect((await next.call('backups', {})).last_restore.status).toBe('failed');
  expect(spores()).toHaveLength(2);
});
