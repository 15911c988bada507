import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { groveFile } from '../../src-main/daemon/store/db/home-layout.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { linkedMachines, type SyncMachine, settle, syncMachine } from '../support/sync.ts';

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
  const at = '2026-01-05T09:00:00Z';
  const lines = [
    { type: 'header', format: 'hypha-export', version: 1 },
    { type: 'project', project: 'p', name: 'shop', root: ann.root, grove: 'default', providers: null },
    { type: 'session', project: 'p', session: 's1', agent: 'codex', started_at: at, last_event_at: at },
    { type: 'turn', session: 's1', turn: 1, started_at: at, origin: 'human', prompt: SECRET },
    { type: 'end', records: 3 },
  ];
  const base64 = Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join('')).toString('base64');
  await ann.call('import_export', { base64, last: true });
  await settle(ann, bob);
  expect(bob.column('SELECT user_prompt FROM prompt_batches')).toEqual([SECRET]);
  const { path } = await bob.call('backup', {});
  await ann.call('purge', { session: ['s1'] });
  await settle(ann, bob);

  expect(bob.column('SELECT id FROM sessions')).toEqual([]);
  expect(readFileSync(groveFile(path, 'default')).includes(SECRET)).toBe(false);
  expect(await readable(folder, key)).not.toContain(SECRET);
});
