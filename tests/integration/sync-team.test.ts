import { expect, onTestFinished, test } from 'vitest';
import { formatResult } from '../../src-main/cli/format/index.ts';
import { startPostgres } from '../support/postgres.ts';
import { sharedFolder, syncMachine } from '../support/sync.ts';
import { needs } from '../support/systems.ts';

test('a member joins by what the admin is shown, and is refused once removed @slow', async () => {
  needs('a PostgreSQL server');
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const [ada, bo] = [await syncMachine('ada'), await syncMachine('bo')];
  const key = await ada.link((await postgres.database()).superuserUrl);

  const invitation = formatResult('sync_members_add', await ada.call('sync_members_add', { role: 'bo' }), 0);
  const [, url, password] = /hypha sync add '(.+)' --key - --password -\n.*\n {2}(\w+)$/s.exec(invitation) ?? [];
  await bo.link(url, { key, password });
  expect(formatResult('sync_members', await bo.call('sync_members', {}), 0)).toMatch(/^bo +member\npostgres +admin$/);
  await expect(bo.call('sync_members_remove', { role: 'postgres' })).rejects.toThrow("Only this grove's admins");

  expect(await ada.call('sync_members_remove', { role: 'bo' })).toEqual({ removed: 'bo' });
  await expect(bo.call('sync_members', {})).rejects.toThrow(/bo is not a member.*`hypha sync members add bo`/);
});

test('a folder has no members, and a role that PostgreSQL would cut short is refused', async () => {
  const laptop = await syncMachine('laptop');
  await laptop.link(sharedFolder());
  await expect(laptop.call('sync_members', {})).rejects.toThrow('syncs through a folder');
  await expect(laptop.call('sync_members_add', { role: 'é'.repeat(32) })).rejects.toThrow('at most 63 bytes');
});
