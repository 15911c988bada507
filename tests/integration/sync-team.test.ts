import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { syncFormatters } from '../../src-main/cli/format/sync.ts';
import { clone } from '../support/exchange.ts';
import { inHome } from '../support/home.ts';
import { startPostgres } from '../support/postgres.ts';
import { hyphaJson, serveHypha, spawnHypha } from '../support/process.ts';
import { linkedMachines, sharedFolder, syncMachine } from '../support/sync.ts';
import { needs } from '../support/systems.ts';

/** A daemon in a process of its own, and the command line that talks to it. */
async function member(name: string) {
  const home = inHome(`${name}/.hypha`);
  const options = { env: { HYPHA_HOME: home }, cwd: clone(`${name}/shop`) };
  await serveHypha(options);
  const files = () => readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return {
    json: (...args: string[]) => hyphaJson(args, options),
    run(args: string[], input = '') {
      const { child, finished } = spawnHypha(args, options);
      child.stdin?.end(input);
      return finished;
    },
    texts: async () => JSON.stringify(await hyphaJson(['spores', '--all'], options)),
    foldersHolding: (secret: string) =>
      files()
        .map((file) => join(file.parentPath, file.name))
        .filter((file) => readFileSync(file).includes(secret))
        .map((file) => relative(home, dirname(file))),
  };
}

test('the commands of the manual set up a team, add a member, remove them and change the key @slow', async () => {
  needs('a PostgreSQL server');
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const { superuserUrl } = await postgres.database();
  const [ada, bo] = [await member('ada'), await member('bo')];

  await ada.json('remember', 'Invoices are numbered per country.');
  const { key } = await ada.json('sync', 'add', superuserUrl);
  await ada.json('sync', 'now');
  const invitation = (await ada.run(['sync', 'members', 'add', 'bo'])).stdout;
  const [, url] =
    /hypha groves create team\n +hypha sync add '(.+)' --grove team --key - --password -/.exec(invitation) ?? [];
  const [password] = /\b[0-9a-f]{48}\b/.exec(invitation) ?? [''];
  await bo.json('groves', 'create', 'team');
  const joined = await bo.run(
    ['sync', 'add', url, '--grove', 'team', '--key', '-', '--password', '-'],
    `${key}\n${password}\n`,
  );
  expect(joined.code, joined.stderr).toBe(0);
  await bo.json('sync', 'now');
  expect(await bo.texts()).toContain('Invoices are numbered');
  expect((await bo.run(['sync', 'members'])).stdout).toMatch(/^bo +member\npostgres +admin$/m);
  expect((await bo.run(['sync', 'members', 'remove', 'postgres'])).stderr).toContain("Only this grove's admins");

  expect((await ada.run(['sync', 'members', 'remove', 'bo'])).stdout).toContain('hypha sync key change');
  await ada.json('sync', 'key', 'change');
  await ada.json('remember', 'Refunds need two approvals.');
  await ada.json('sync', 'now');
  expect(await bo.run(['sync', 'now'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('bo is not a member'),
  });
  expect(await bo.texts()).toContain('Invoices are numbered');
  expect(await bo.texts()).not.toContain('Refunds');

  expect(ada.foldersHolding(new URL(superuserUrl).password)).toEqual(['keys']);
  expect(bo.foldersHolding(key)).toEqual(['keys']);
  expect(ada.foldersHolding(password)).toEqual([]);
  expect(bo.foldersHolding(password)).toEqual(['keys']);
});

test('a folder has no members, and a role that PostgreSQL would cut short is refused', async () => {
  const laptop = await syncMachine('laptop');
  await laptop.link(sharedFolder());
  await expect(laptop.call('sync_members', {})).rejects.toThrow('syncs through a folder');
  await expect(laptop.call('sync_members_add', { role: 'é'.repeat(32) })).rejects.toThrow('at most 63 bytes');
});

test('with several links, no command guesses whose key is meant', async () => {
  const laptop = await syncMachine('laptop');
  await laptop.call('groves_create', { name: 'team' });
  const own = await laptop.link(sharedFolder());
  await laptop.link(sharedFolder(), { grove: 'team' });
  for (const operation of ['sync_key', 'sync_key_change', 'sync_members'] as const) {
    await expect(laptop.call(operation, {})).rejects.toThrow('Say which: --grove default, or --grove team.');
  }
  expect(await laptop.call('sync_key', { grove: 'default' })).toEqual({ key: own });
});

test('a password or a key that is given as the target is not repeated', async () => {
  const laptop = await syncMachine('laptop');
  for (const target of ['ann:hunter2@db.test/hypha', 'hypha-key1-hunter2']) {
    await expect(laptop.link(target)).rejects.toThrow(
      /^The target must be a folder, or a URL that begins with postgres:...$/,
    );
  }
});

test('a link whose records wait is not called up to date @slow', async () => {
  const {
    machines: [laptop, desktop],
  } = await linkedMachines(['laptop', 'desktop']);
  await desktop.call('groves_create', { name: 'other' });
  await desktop.call('projects_add', { path: desktop.root });
  await desktop.call('projects_move', { project: desktop.root, grove: 'other' });
  await laptop.remember('Invoices are numbered per country.');
  await laptop.sync();
  expect(syncFormatters.sync?.(await desktop.sync(), desktop.clock.now())).toContain('Partly synced');
});
