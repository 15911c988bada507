import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { bufferFile } from '../../src-main/daemon/capture/hooks/buffer.ts';
import { groveFile } from '../../src-main/daemon/store/db/home-layout.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { restoreStopped } from '../support/backups.ts';
import { inHome } from '../support/home.ts';
import { sql, startPostgres } from '../support/postgres.ts';
import { linkedMachines, type SyncMachine, settle, syncMachine } from '../support/sync.ts';
import { needs } from '../support/systems.ts';

const SECRET = 'marmalade-otter-lantern';

/** All that someone with the key can read at the target. */
async function readable(folder: string, key: string): Promise<string> {
  const keyring = createKeyring(parseKey(key));
  const target = openFolder(folder, keyring.groveId, systemClock);
  const opened = [];
  for (const { stream } of await target.heads()) {
    for (const record of await target.read(stream, 1, Infinity)) opened.push(keyring.open(stream, record));
  }
  await target.close();
  return JSON.stringify(opened);
}

const at = '2026-01-05T09:00:00Z';

/** Gives the machine the session s1, with one prompt, and `more` lines of an export. */
function importSession(machine: SyncMachine, prompt: string, ...more: object[]) {
  const lines = [
    { type: 'header', format: 'hypha-export', version: 1 },
    { type: 'project', project: 'p', name: 'shop', root: machine.root, grove: 'default', providers: null },
    { type: 'session', project: 'p', session: 's1', agent: 'codex', started_at: at, last_event_at: at },
    { type: 'turn', session: 's1', turn: 1, started_at: at, origin: 'human', prompt },
    ...more,
    { type: 'end', records: 3 + more.length },
  ];
  return machine.import(lines.map((line) => `${JSON.stringify(line)}\n`).join(''), { last: true });
}

/** The line of a spore that a task made of s1. */
const distilled = (content: string) => ({
  type: 'spore',
  project: 'p',
  spore: 'a'.repeat(32),
  kind: 'gotcha',
  status: 'active',
  author: 'task',
  content,
  created_at: at,
  updated_at: at,
  sources: [{ session: 's1' }],
});

async function pair(choices: Parameters<typeof linkedMachines>[1] = {}) {
  const { machines, folder, key } = await linkedMachines(['ann', 'bob'], choices);
  const [ann, bob] = machines as [SyncMachine, SyncMachine];
  return { ann, bob, folder, key, atTarget: () => readable(folder, key) };
}

test('a forgotten spore leaves the other machine, and never reaches a new one', async () => {
  const { machines, folder, key } = await linkedMachines(['ann', 'bob']);
  const [ann, bob] = machines as [SyncMachine, SyncMachine];
  await ann.remember('The till opens at nine');
  await settle(ann, bob);
  expect(await readable(folder, key)).toContain('The till');
  await bob.call('forget', { id: bob.idOf('The till opens at nine') });
  await settle(ann, bob);
  const late = await syncMachine('late');
  await late.link(folder, { key });
  await settle(late);

  expect(await readable(folder, key)).not.toContain('The till');
  expect([ann.memories(), late.memories()]).toEqual([[], []]);
  expect((await late.status())?.machines.flatMap(({ waiting }) => waiting)).toEqual([]);
});

test('a spore that is marked to stay after it has left is taken back, and can be shared again @slow', async () => {
  const { ann, bob, atTarget } = await pair();
  const text = 'The till opens at nine';
  await ann.remember(text);
  await settle(ann, bob);
  const id = ann.idOf(text);

  await ann.call('spore_edit', { id, stay: true });
  await settle(ann, bob);
  expect([ann.memories(), bob.memories()]).toEqual([[text], []]);
  expect(await atTarget()).not.toContain('The till');

  await ann.call('spore_edit', { id, stay: false });
  await settle(ann, bob);
  expect([ann.memories(), bob.memories()]).toEqual([[text], [text]]);
});

test("another machine's purge touches only the linked grove @slow", async () => {
  const { machines, folder, key } = await linkedMachines(['ann', 'bob']);
  const [ann, bob] = machines as [SyncMachine, SyncMachine];
  await bob.remember(`The shop's door code is ${SECRET}`);
  await bob.remember(`My own door code is ${SECRET}`, { personal: true });
  await settle(ann, bob);
  const { path } = await bob.call('backup', {});
  await ann.call('purge', { string: SECRET });
  await settle(ann, bob);

  expect(bob.memories()).toEqual(["The shop's door code is [purged]"]);
  const inBackup = (grove: string): boolean => readFileSync(groveFile(path, grove)).includes(SECRET);
  expect([inBackup('default'), inBackup('_personal')]).toEqual([false, true]);
  expect(bob.memories('_personal')).toEqual([`My own door code is ${SECRET}`]);
  expect(await readable(folder, key)).toContain('door code is [purged]');
  expect(await readable(folder, key)).not.toContain(SECRET);
});

test('deleting a project takes its spores from the other machine @slow', async () => {
  const [ann, bob] = (await linkedMachines(['ann', 'bob'])).machines as [SyncMachine, SyncMachine];
  await ann.remember('The till opens at nine');
  await settle(ann, bob);
  expect(bob.memories()).toHaveLength(1);
  await ann.call('projects_delete', { project: ann.root });
  await settle(ann, bob);

  expect(bob.memories()).toEqual([]);
});

test('a purged session leaves the other machine, its backups and the target @slow', async () => {
  const { machines, folder, key } = await linkedMachines(['ann', 'bob'], { share: 'sessions' });
  const [ann, bob] = machines as [SyncMachine, SyncMachine];
  await importSession(ann, SECRET);
  await settle(ann, bob);
  expect(bob.column('SELECT user_prompt FROM prompt_batches')).toEqual([SECRET]);
  const { path } = await bob.call('backup', {});
  await ann.call('purge', { session: ['s1'] });
  await settle(ann, bob);

  expect(bob.column('SELECT id FROM sessions')).toEqual([]);
  expect(readFileSync(groveFile(path, 'default')).includes(SECRET)).toBe(false);
  expect(await readable(folder, key)).not.toContain(SECRET);
});

test('a deletion is one record, however many machines read it, and its marks go with the link @slow', async () => {
  const { ann, bob, atTarget } = await pair();
  await ann.remember('The till opens at nine');
  await settle(ann, bob);
  await ann.call('forget', { id: ann.idOf('The till opens at nine') });
  await settle(ann, bob);
  expect((await atTarget()).match(/"tombstone"/g)).toHaveLength(1);

  await bob.call('sync_remove', {});
  const state = new Sqlite(bob.paths.stateDb, { readonly: true });
  onTestFinished(() => void state.close());
  expect(state.prepare('SELECT * FROM sync_erasures').all()).toEqual([]);
});

test('no other machine deletes a session that was never shared @slow', async () => {
  const { ann, bob } = await pair();
  for (const machine of [ann, bob]) await importSession(machine, 'Count the till');
  await ann.call('purge', { session: ['s1'] });
  await settle(ann, bob);

  expect(bob.column('SELECT user_prompt FROM prompt_batches')).toEqual(['Count the till']);
});

test("a spore that stays outlasts another machine's deletion of it and of its session @slow", async () => {
  const { ann, bob } = await pair({ share: 'sessions' });
  await importSession(bob, 'Count the till', distilled('The till sticks'));
  await settle(ann, bob);
  bob.sql('UPDATE spores SET stay = 1');
  await ann.call('purge', { session: ['s1'] });
  await settle(ann, bob);

  expect(bob.column('SELECT id FROM sessions')).toEqual([]);
  expect([ann.memories(), bob.memories()]).toEqual([[], ['The till sticks']]);
});

test("another machine's purge clears buffers and attachments, and keeps the string out of that grove @slow", async () => {
  const { ann, bob, atTarget } = await pair();
  const base64 = Buffer.from(`code: ${SECRET}`).toString('base64');
  await importSession(bob, 'Read this', {
    type: 'attachment',
    session: 's1',
    turn: 1,
    media_type: 'text/plain',
    base64,
  });
  await bob.work('before', bob.root, `Before ${SECRET}`);
  await ann.call('purge', { string: SECRET });
  await settle(ann, bob);
  const folder = join(bob.paths.groves, 'default', 'attachments');
  expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual(['code: [purged]']);

  await bob.work('after', bob.root, `After ${SECRET}`);
  for (const id of ['before', 'after']) expect(readFileSync(bufferFile(bob.paths, id), 'utf8')).not.toContain(SECRET);
  expect(bob.column('SELECT user_prompt FROM prompt_batches ORDER BY 1')).toEqual([
    'After [purged]',
    'Before [purged]',
    'Read this',
  ]);
  await bob.remember(`The code is ${SECRET}`);
  await settle(ann, bob);
  expect([ann.memories(), bob.memories()]).toEqual([['The code is [purged]'], ['The code is [purged]']]);
  expect(await atTarget()).not.toMatch(new RegExp(`${SECRET}|"erasure"`));
});

test("a purged project's spores leave the other machine's backups @slow", async () => {
  const { ann, bob } = await pair();
  await ann.remember(`The code is ${SECRET}`);
  await settle(ann, bob);
  const { path } = await bob.call('backup', {});
  expect(readFileSync(groveFile(path, 'default')).includes(SECRET)).toBe(true);
  await ann.call('purge', { project: ann.root });
  await settle(ann, bob);

  expect(readFileSync(groveFile(path, 'default')).includes(SECRET)).toBe(false);
});

test.each([true, false])(
  'a restore brings back nothing that another machine removed (wholly: %s) @slow',
  async (wholly) => {
    const { ann, bob, atTarget } = await pair();
    for (const text of ['The till opens at nine', `The code is ${SECRET}`]) await bob.remember(text);
    await settle(ann, bob);
    // Out of the purge's reach.
    const path = inHome('kept');
    cpSync((await bob.call('backup', {})).path, path, { recursive: true });
    await ann.call('forget', { id: ann.idOf('The till opens at nine') });
    await ann.call('purge', { string: SECRET });
    await settle(ann, bob);
    await bob.close();
    const env = { HYPHA_HOME: bob.paths.home, HOME: inHome('home-bob') };
    await restoreStopped(path, { wholly, env });
    const restored = await syncMachine('bob');
    await restored.remember('Tax is added last');
    await settle(restored, ann);

    for (const machine of [ann, restored])
      expect(machine.memories()).toEqual(['Tax is added last', 'The code is [purged]']);
    expect(await atTarget()).not.toMatch(new RegExp(`${SECRET}|The till`));
  },
);

test("in PostgreSQL, a teammate's text is erased while they are away, even under a key that came late @slow", async () => {
  needs('a PostgreSQL server');
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const database = await postgres.database();
  const [ann, bob] = [await syncMachine('ann'), await syncMachine('bob')];
  const link = (machine: SyncMachine, address: string, key?: string) => {
    const url = new URL(address);
    const { password } = url;
    url.password = '';
    return machine.link(url.href, { key, password });
  };
  const first = await link(ann, database.superuserUrl);
  const bobsUrl = await database.urlFor('bob');
  await ann.call('sync_members_add', { role: 'bob' });
  await link(bob, bobsUrl, first);
  await bob.remember('The till opens at nine');
  await settle(ann, bob);
  await ann.call('forget', { id: ann.idOf('The till opens at nine') });
  await ann.sync();
  const { key } = await bob.call('sync_key_change', {});
  await bob.remember(`The code is ${SECRET}`);
  await bob.sync();
  await bob.close();
  await ann.call('purge', { string: SECRET });
  await ann.call('sync_key_set', { key });
  await settle(ann);

  const keyring = createKeyring(parseKey(key), [parseKey(first).secret]);
  const records = await sql(database.superuserUrl, 'SELECT * FROM hypha.records');
  const text = JSON.stringify(records.map((row) => keyring.open(row.stream, { ...row, number: Number(row.number) })));
  expect(text).toContain('The code is [purged]');
  expect(text).not.toMatch(new RegExp(`${SECRET}|The till`));
  const back = await syncMachine('bob');
  await settle(back, ann);
  expect([ann.memories(), back.memories()]).toEqual([['The code is [purged]'], ['The code is [purged]']]);
  expect((await back.status())?.machines.flatMap(({ waiting }) => waiting)).toEqual([]);
});

test("a deleted project's map leaves the target and the other machine, and a later map travels @slow", async () => {
  const { ann, bob, atTarget } = await pair();
  const draw = (purpose: string) => {
    const map = {
      format: 1,
      state: 'candidate',
      blocks: [{ name: 'till', purpose, members: [{ glob: 'till/**' }], requires: [] }],
    };
    return ann.call('blocks_import', { project: ann.root, store_version: 0, map });
  };
  await ann.remember('The till opens at nine');
  await draw('Takes the money');
  await settle(ann, bob);
  expect(bob.column('SELECT purpose FROM blocks')).toEqual(['Takes the money']);
  await ann.call('projects_delete', { project: ann.root });
  await settle(ann, bob);
  expect(bob.column('SELECT purpose FROM blocks')).toEqual([]);
  expect(await atTarget()).not.toContain('Takes the money');

  await ann.remember('The till opens at ten');
  await draw('Gives change');
  await settle(ann, bob);
  expect(bob.column('SELECT purpose FROM blocks')).toEqual(['Gives change']);
});

test("a deleted session's text leaves the older records of a spore that outlasts it @slow", async () => {
  const { ann, bob, folder, key, atTarget } = await pair({ share: 'sessions' });
  await importSession(ann, 'Count the till', distilled(`The code is ${SECRET}`));
  await settle(ann, bob);
  await bob.call('spore_edit', { id: bob.idOf(`The code is ${SECRET}`), text: 'Ask for the code' });
  await settle(ann, bob);
  await ann.call('sessions_delete', { ids: ['s1'] });
  await settle(ann, bob);
  const late = await syncMachine('late');
  await late.link(folder, { key });
  await settle(late);

  expect(await atTarget()).not.toContain(SECRET);
  for (const machine of [ann, bob, late]) {
    expect(machine.memories()).toEqual(['Ask for the code']);
    expect(machine.column('SELECT content FROM spore_revisions')).toEqual([]);
  }
});
