import { hash } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restoreStopped } from '../support/backups.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { clone, machine } from '../support/exchange.ts';
import { pastSession } from '../support/history.ts';
import { column, filesHolding, inHome, jsonLines, makeRepository, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha } from '../support/process.ts';
import { withDatabase } from '../support/releases/databases.ts';
import { readRelease, unpackHome } from '../support/releases/releases.ts';

type Daemon = Awaited<ReturnType<typeof startTestDaemon>>;

const SPORES = 'SELECT content FROM spores ORDER BY content';
const FORGOTTEN = 'The zeppelin queue drops every retry';

async function restored(daemon: Daemon, backup: { path: string }, wholly = true): Promise<Daemon> {
  await daemon.close();
  await restoreStopped(backup.path, { wholly });
  return startTestDaemon();
}

async function twoProjects() {
  const daemon = await startTestDaemon();
  const [shop, blog] = [makeRepository(inHome('shop')), makeRepository(inHome('blog'))];
  for (const path of [shop, blog]) await daemon.call('projects_add', { path });
  await daemon.call('remember', { project: shop, text: 'Keep me' });
  return { daemon, shop, blog };
}

async function expectForgotten(daemon: Daemon, shop: string): Promise<void> {
  expect(column(SPORES)).toEqual(['Keep me']);
  const answers = [
    await daemon.call('briefing', { project: shop }),
    await daemon.call('recall', { project: shop, prompt: 'Why does the zeppelin queue drop every retry?' }),
  ];
  expect(JSON.stringify(answers)).not.toContain(FORGOTTEN);
}

test.each(['edit', 'merge', 'move'])(
  'a spore that is forgotten after its %s stays so through a restore',
  async (change) => {
    const { daemon, shop, blog } = await twoProjects();
    const { id } = await daemon.call('remember', { project: shop, text: FORGOTTEN });
    await daemon.call('spore_edit', { id, pinned: true });
    const backup = await daemon.call('backup', {});
    if (change === 'edit') await daemon.call('spore_edit', { id, text: 'Quite other words' });
    if (change === 'merge') await daemon.call('projects_merge', { projects: [shop], into: blog });
    if (change === 'move') {
      await daemon.call('groves_create', { name: 'work' });
      await daemon.call('projects_move', { project: shop, grove: 'work' });
    }
    await daemon.call('forget', { id });
    await expectForgotten(await restored(await restored(daemon, backup, false), backup), shop);
  },
);

test('a spore that is forgotten stays so through an older backup, which lacks its project, and then a newer @slow', async () => {
  const daemon = await startTestDaemon();
  await daemon.send(claudeSession('early').prompt('Hello'));
  const older = await daemon.call('backup', {});
  const shop = makeRepository(inHome('shop'));
  await daemon.call('projects_add', { path: shop });
  await daemon.call('remember', { project: shop, text: 'Keep me' });
  const { id } = await daemon.call('remember', { project: shop, text: FORGOTTEN });
  await daemon.clock.advance(1000);
  const newer = await daemon.call('backup', {});
  await daemon.call('forget', { id });
  await expectForgotten(await restored(await restored(daemon, older), newer), shop);
});

test('a text that was written again after it was forgotten is restored @slow', async () => {
  const { daemon, shop } = await twoProjects();
  const { id } = await daemon.call('remember', { project: shop, text: FORGOTTEN });
  await daemon.call('forget', { id });
  await daemon.call('remember', { project: shop, text: FORGOTTEN });
  await restored(daemon, await daemon.call('backup', {}));
  expect(column(SPORES)).toEqual(['Keep me', FORGOTTEN]);
});

test('a forgotten text keeps out its own respellings, and no text with other signs @slow', async () => {
  const [a, b, project] = [await machine('a'), await machine('b'), clone('shop')];
  for (const each of [a, b]) await each.call('projects_add', { path: project });
  const others = ['retries < 0 in C#', 'retries > 0 in C', 'retries >= 0 in C++'];
  for (const text of [...others, '`Retries>0` in  C++.']) await a.call('remember', { project, text });
  const { id } = await b.call('remember', { project, text: 'retries > 0 in C++' });
  await b.call('forget', { id });
  await b.import(await a.export());
  expect(b.column(SPORES)).toEqual(others);
});

test("a forgotten spore's earlier texts leave the home, and are kept out too @slow", async () => {
  const [a, b, project] = [await machine('a'), await startTestDaemon(), clone('shop')];
  for (const each of [a, b]) await each.call('projects_add', { path: project });
  await a.call('remember', { project, text: FORGOTTEN });
  const { id } = await b.call('remember', { project, text: FORGOTTEN });
  await b.call('spore_edit', { id, text: 'Quite other words' });
  await b.call('forget', { id });
  await b.call('import_export', { base64: Buffer.from(await a.export()).toString('base64') });
  expect(column(SPORES)).toEqual([]);
  expect(filesHolding(FORGOTTEN)).toEqual([]);
});

test('a skill that was removed stays so through a restore @slow', async () => {
  const { daemon } = await twoProjects();
  withDatabase(join(daemon.paths.groves, 'default/hypha.db'), (db) =>
    db.exec(`INSERT INTO skills (id, project_id, name, status, description, body, spore_ids, verified_at, created_at)
      SELECT value, project_id, 'skill-' || value, 'draft', 'How', 'Thus', '[]', created_at, created_at
      FROM spores, json_each('[1, 2]')`),
  );
  const backup = await daemon.call('backup', {});
  await daemon.call('skill_remove', { id: 1 });
  await restored(daemon, backup);
  expect(column('SELECT name FROM skills')).toEqual(['skill-2']);
});

test('tombstones follow a move and a merge, and outlive their project, their grove and state.db @slow', async () => {
  const { daemon, shop, blog } = await twoProjects();
  const { paths, call } = daemon;
  const kept = (grove: string, what: string) =>
    withDatabase(join(paths.groves, grove, 'hypha.db'), (db) =>
      db.prepare(`SELECT DISTINCT ${what} FROM tombstones ORDER BY 1`).pluck().all(),
    );
  await daemon.send(claudeSession('gone', { cwd: shop }).prompt('Never again', 't1'));
  await call('forget', { id: (await call('remember', { project: shop, text: FORGOTTEN })).id });
  await call('sessions_delete', { ids: ['gone'] });
  await call('groves_create', { name: 'work' });
  const into = await call('projects_move', { project: blog, grove: 'work' });
  await call('projects_merge', { projects: [shop], into: blog });
  expect([kept('default', 'kind'), kept('work', 'kind')]).toEqual([[], ['session', 'spore', 'turn']]);
  expect(kept('work', 'project_id')).toEqual([into.id]);

  await call('projects_delete', { project: blog });
  const all = kept('work', 'id');
  expect(all).toContain(into.id);
  await call('groves_remove', { name: 'work' });
  expect(kept('default', 'id')).toEqual(all);
  expect([...filesHolding(FORGOTTEN), ...filesHolding('Never again')]).toEqual([]);

  await daemon.close();
  for (const suffix of ['', '-wal', '-shm']) rmSync(paths.stateDb + suffix, { force: true });
  await (await startTestDaemon()).close();
  expect(withDatabase(paths.stateDb, (db) => db.prepare('SELECT id FROM tombstones ORDER BY 1').pluck().all())).toEqual(
    all,
  );
});

test('a turn has one uid on every machine, through a move and an export @slow', async () => {
  const [a, b, c, project] = [await machine('a'), await machine('b'), await machine('c'), clone('shop')];
  const past = pastSession('past', ['One', 'Two', 'One'], { cwd: project });
  const paths = [writeFile(past.file, jsonLines(...past.rows))];
  for (const each of [a, b]) await each.call('import', { paths });
  await a.call('groves_create', { name: 'work' });
  await a.call('projects_move', { project, grove: 'work' });
  await c.import(await a.export());
  const uidsOn = async ({ call }: typeof a) => (await call('session', { id: 'past' })).batches.map(({ uid }) => uid);
  const uids = await uidsOn(a);
  expect(new Set(uids).size).toBe(3);
  expect([await uidsOn(b), await uidsOn(c)]).toEqual([uids, uids]);
});

test('deleting a project first says how many spores of the user go too @slow', async () => {
  const { daemon, shop, blog } = await twoProjects();
  await daemon.call('remember', { project: shop, text: 'And me' });
  await daemon.call('remember', { project: blog, text: 'Not me' });
  const asked = await runHypha(['projects', 'delete', shop]);
  expect(asked.stderr).toContain('This would delete the project and its 0 sessions, with 2 spores that you wrote.');
  expect(column(SPORES)).toHaveLength(3);
  expect(await daemon.call('projects_delete', { project: shop })).toMatchObject({ deleted_user_spores: 2 });
  expect(column(SPORES)).toEqual(['Not me']);
});

/** The released home, in which a spore that its backup and its export hold was edited and then forgotten. */
async function forgottenUnderFirstRelease() {
  const home = await unpackHome('0.1.0');
  const spore = withDatabase(join(home.paths.groves, 'default/hypha.db'), (db) => {
    const row = db.prepare("SELECT * FROM spores WHERE author = 'user'").get() as Record<string, string>;
    const mark = db.prepare('INSERT INTO forgotten_texts VALUES (?, ?)');
    for (const key of [row.uid, hash('sha256', 'quite other words')]) mark.run(row.project_id, key);
    db.prepare('DELETE FROM spores WHERE id = ?').run(row.id);
    return row;
  });
  return { ...home, spore };
}

test('what 0.1.0 forgot stays out of its export, by uid and by words', async () => {
  const { clock, spore } = await forgottenUnderFirstRelease();
  const daemon = await startTestDaemon({ clock });
  const before = column(SPORES);
  const file = readRelease('0.1.0', 'export.jsonl');
  expect(file).toContain(spore.uid);
  const reworded = file
    .replaceAll(spore.uid, 'f'.repeat(32))
    .replace(JSON.stringify(spore.content), '"Quite other words!"');
  for (const text of [file, reworded])
    await daemon.call('import_export', { base64: Buffer.from(text).toString('base64') });
  expect(column(SPORES)).toEqual(before);
});

test('what 0.1.0 forgot or deleted stays so when its backup is restored before any upgrade', async () => {
  const { manifest, paths, clock, spore } = await forgottenUnderFirstRelease();
  const backup = join(paths.backups, readdirSync(paths.backups).sort().at(-1) as string);
  await restoreStopped(backup, { wholly: true });
  const daemon = await startTestDaemon({ clock });
  expect(column(SPORES)).not.toContain(spore.content);
  expect(column(SPORES)).not.toEqual([]);
  await daemon.send(claudeSession(manifest.withheld.session).prompt('Deleted for good'));
  expect(storedPrompts()).not.toContain('Deleted for good');
});

test('a project that 0.1.0 deleted stays out of its export', async () => {
  const file = readRelease('0.1.0', 'export.jsonl');
  const { root, remote } = file
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .find(({ type }) => type === 'project');
  const { paths, clock } = await unpackHome('0.1.0');
  rmSync(paths.groves, { recursive: true });
  for (const folder of [paths.buffers, paths.spool]) rmSync(folder, { recursive: true });
  withDatabase(paths.stateDb, (db) => {
    db.exec('INSERT INTO deleted_projects SELECT id, NULL FROM projects; DELETE FROM projects');
    const origin = hash('sha256', `${root}\n${remote}`);
    db.prepare('INSERT INTO deleted_origins VALUES (?, ?)').run(origin, new Date(clock.now()).toISOString());
  });
  const daemon = await startTestDaemon({ clock });
  const report = await daemon.call('import_export', { base64: Buffer.from(file).toString('base64') });
  expect(report.kept_out.sessions).toBeGreaterThan(0);
  expect((await daemon.call('projects', {})).projects.map((project) => project.root)).not.toContain(root);
});
