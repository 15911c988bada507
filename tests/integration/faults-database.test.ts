import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { damageTable } from '../support/backups.ts';
import { projectWithModel } from '../support/code-tasks.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { serveEmbeddings } from '../support/embeddings-server.ts';
import { lockDatabase, overwrite } from '../support/faults.ts';
import { filesHolding, runHook, spooled, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { phase, writeTask } from '../support/tasks.ts';

const FILES = {
  state: () => resolvePaths(process.env).stateDb,
  grove: () => join(resolvePaths(process.env).groves, 'default', 'hypha.db'),
};
const kinds = async (daemon) => (await daemon.alerts()).map((alert) => alert.kind);
/** Another process reads it, so that no lock of the daemon's is dropped. */
const checksum = (file) => execFileSync('cksum', [file], { encoding: 'utf8' });

async function homeWithHistory() {
  const daemon = await startTestDaemon();
  await daemon.send(claudeSession('s1').prompt('Before', 't1'));
  await daemon.close();
}

test.for(['state', 'grove'])(
  'a locked %s database is one alert, which is pushed, and resolves @slow',
  async (which) => {
    const daemon = await startTestDaemon();
    await daemon.send(claudeSession('s1').prompt('Before', 't1'));
    const stream = await fetch(`${daemon.origin}/stream`, { headers: { authorization: `Bearer ${daemon.token}` } });
    const unlock = await lockDatabase(FILES[which]());
    await runHook(claudeSession('s2').prompt('During', 't2'));
    await daemon.eventually(daemon.alerts).toMatchObject([{ kind: 'database_locked', file_path: FILES[which]() }]);
    let pushed = '';
    for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
      pushed += text;
      if (pushed.includes('"type":"alert"')) break;
    }
    expect(pushed).toContain('database_locked');
    await daemon.clock.advance(4 * MINUTE);
    expect((await daemon.call('status', {})).attention).toEqual({ count: 1, severity: 'error' });
    const [{ id }] = await daemon.alerts();
    expect(await daemon.call('alerts_ack', { ids: [id] })).toEqual({ acked: 1 });

    await unlock();
    const history = async (from) => (await from.call('alerts', { include_acked: true })).alerts;
    const over = [{ id, kind: 'database_locked', acked_at: expect.any(String), resolved_at: expect.any(String) }];
    await daemon.eventually(() => history(daemon), MINUTE).toMatchObject(over);
    await daemon.eventually(spooled, MINUTE).toEqual([]);
    expect(storedPrompts()).toEqual(['Before', 'During']);
    await daemon.close();
    expect(await history(await startTestDaemon())).toMatchObject(over);
  },
);

test('the daemon starts while state.db is locked @slow', async () => {
  await homeWithHistory();
  const unlock = await lockDatabase(FILES.state());
  const daemon = await startTestDaemon();
  await runHook(claudeSession('s2').prompt('During', 't2'));
  await daemon.eventually(() => kinds(daemon)).toEqual(['database_locked']);
  await unlock();
  await daemon.eventually(storedPrompts, MINUTE).toEqual(['Before', 'During']);
});

test('a failure that outlives its cause, or only reads like one, gets its own alert', async () => {
  const daemon = await startTestDaemon();
  daemon.raise({ kind: 'skill_copy_failed', message: 'EROFS: read-only file system, somewhere else' });
  expect(await kinds(daemon)).toEqual(['skill_copy_failed']);
  daemon.resolve('skill_copy_failed');

  await daemon.send(claudeSession('s1').start());
  const unlock = await lockDatabase(FILES.grove());
  await daemon.post(claudeSession('s1').prompt('During', 't1'));
  daemon.raise({ kind: 'job_failed', key: 'once', message: 'database is locked' });
  expect(await kinds(daemon)).toEqual(['database_locked']);
  await unlock();
  await daemon.eventually(() => kinds(daemon), MINUTE).toEqual(['job_failed']);
});

const HARMS = {
  'its header overwritten': (file) => overwrite(file, 0, 100),
  'cut short': (file) => truncateSync(file, 20_000),
  emptied: (file) => truncateSync(file),
  'replaced by a line end': (file) => writeFileSync(file, '\n'),
  'replaced by text': (file) => writeFileSync(file, 'Once a database\n'),
  'a table spoilt': (file) => damageTable(file, file.endsWith('state.db') ? 'withheld' : 'sessions'),
};

test.for(Object.keys(FILES).flatMap((which) => Object.keys(HARMS).map((harm) => [which, harm])))(
  'with the %s database %s, the daemon serves, keeps the file, and events wait',
  async ([which, harm]) => {
    await homeWithHistory();
    const file = FILES[which]();
    const good = readFileSync(file);
    HARMS[harm](file);
    const before = checksum(file);

    const daemon = await startTestDaemon();
    await runHook(claudeSession('s1').prompt('During', 't2'));
    await daemon.clock.advance(10 * MINUTE);
    expect(await daemon.alerts()).toMatchObject([
      { kind: 'database_damaged', file_path: file, suggested_action: expect.stringContaining('hypha restore') },
    ]);
    expect(await daemon.call('status', {})).toMatchObject({ attention: { count: 1 }, capture: { waiting: 1 } });
    await daemon.call('settings_set', { key: 'notifications.enabled', value: false });
    expect((await daemon.call('doctor', {})).layers).toHaveLength(6);
    expect((await fetch((await daemon.call('open', { browser: true })).url)).status).toBe(200);
    await daemon.close();
    expect(checksum(file)).toBe(before);

    writeFileSync(file, good);
    const mended = await startTestDaemon();
    await mended.eventually(storedPrompts).toEqual(['Before', 'During']);
    expect(await mended.alerts()).toEqual([]);
  },
);

test('damage that a query finds stops all writing to the file, also after a restart', async () => {
  await homeWithHistory();
  damageTable(FILES.grove(), 'anchor_changes');
  const before = checksum(FILES.grove());
  const daemon = await startTestDaemon();
  await daemon.send(claudeSession('s1').prompt('Unnoticed', 't2'));
  expect(await daemon.alerts()).toEqual([]);

  await expect(daemon.call('backup', {})).rejects.toThrow(/damaged|malformed/);
  expect(await kinds(daemon)).toEqual(['database_damaged']);
  await daemon.close();

  const again = await startTestDaemon();
  await runHook(claudeSession('s2').prompt('During', 't3'));
  expect(await kinds(again)).toEqual(['database_damaged']);
  await again.close();
  expect(spooled()).toHaveLength(1);
  expect(checksum(FILES.grove())).toBe(before);
});

test('state.db that is damaged while the watcher and the harness run is one alert too @slow', async () => {
  const { daemon, call, root } = await projectWithModel({ 'cart.ts': 'export const total = 1;\n' });
  const embeddings = await serveEmbeddings();
  await call('providers_save', { name: 'vectors', type: 'openai-compatible', base_url: embeddings.url });
  await call('settings_set', { key: 'embeddings.model', value: 'vectors/small' });
  await daemon.send(claudeSession('s1', { cwd: root }).prompt('Before', 't1'));
  // Another connection's commit and checkpoint make the daemon read the file again.
  const script = `const db = new (require('better-sqlite3'))(process.argv[1]);
    db.exec("INSERT INTO withheld VALUES ('other', 'session')"); db.pragma('wal_checkpoint(TRUNCATE)');
    const page = db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'session_routes'").pluck().get();
    fs.writeSync(fs.openSync(process.argv[1], 'r+'), Buffer.alloc(8192, 0xab), 0, 8192, (page - 1) * 8192);`;
  execFileSync(process.execPath, ['-e', script, FILES.state()]);
  await runHook(claudeSession('s2').prompt('During', 't2'));
  await daemon.eventually(() => kinds(daemon)).toContain('database_damaged');
  writeFile(join(root, 'cart.ts'), 'export const total = 2;\n');
  writeTask({ name: 'late', phases: [phase('read')] });
  await call('settings_set', { key: 'notifications.enabled', value: false });
  await daemon.clock.advance(10 * MINUTE);
  expect(await kinds(daemon)).toEqual(['database_damaged']);
  expect((await daemon.call('status', {})).capture.waiting).toBe(1);
  expect(storedPrompts()).toEqual(['Before']);
});

test('a pause holds while state.db is damaged, and nothing is answered as if there were no history', async () => {
  const first = await startTestDaemon();
  await first.send(claudeSession('s1').prompt('Before', 't1'));
  await first.call('pause', {});
  await first.close();
  const good = readFileSync(FILES.state());
  overwrite(FILES.state(), 0, 100);

  const daemon = await startTestDaemon();
  await runHook(claudeSession('s1').prompt('Private words', 't2'));
  await daemon.clock.advance(2 * MINUTE);
  expect(filesHolding('Private words')).toEqual([join(daemon.paths.spool, spooled()[0])]);
  for (const name of ['sessions', 'projects', 'pause'] as const) {
    await expect(daemon.call(name, {})).rejects.toThrow(/state\.db is damaged/);
  }
  await daemon.close();

  writeFileSync(FILES.state(), good);
  const mended = await startTestDaemon();
  await mended.eventually(spooled).toEqual([]);
  expect(filesHolding('Private words')).toEqual([]);
});

test.for(['state', 'grove'])('a %s database that has gone does not begin again in silence', async (which) => {
  await homeWithHistory();
  rmSync(FILES[which]());
  const daemon = await startTestDaemon();
  expect(await daemon.alerts()).toMatchObject([{ kind: 'database_missing', file_path: FILES[which]() }]);
});
