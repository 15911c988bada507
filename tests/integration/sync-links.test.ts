import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src-main/base/clock.ts';
import { makeKey } from '../../src-main/daemon/sync/records/key.ts';
import { inHome } from '../support/home.ts';
import { hyphaJson, runHypha, serveHypha, spawnHypha } from '../support/process.ts';
import { alertsOf, pair, replaceFolder, settle, sharedFolder, streamOf, syncMachine } from '../support/sync.ts';

const PORT = 'The staging server listens on port 8443';
const TAX = 'Invoices round tax for each line';
const CACHE = 'Deploys must clear the price cache';

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

test('a grove that starts late sends its past, and each machine lists the other', async () => {
  const [laptop, desktop] = [await syncMachine('laptop'), await syncMachine('desktop')];
  await laptop.remember(PORT);
  const key = await laptop.link(sharedFolder());
  await desktop.link(sharedFolder(), { key });
  await desktop.remember(TAX);
  await settle(laptop, desktop);

  expect([laptop.memories(), desktop.memories()]).toEqual([
    [TAX, PORT],
    [TAX, PORT],
  ]);
  expect(await desktop.status()).toMatchObject({
    grove: 'default',
    kind: 'folder',
    share: 'memories',
    state: 'synced',
    outgoing: 0,
    machines: [
      { name: 'desktop', is_this: true },
      { name: 'laptop', is_this: false, behind: 0, waiting: [], heard_at: expect.any(String) },
    ],
  });
});

test('changes travel unasked, but not in deep sleep, which keeps no timer @slow', async () => {
  const { laptop, desktop } = await pair();
  const onDesktop = () => laptop.clock.advance(250).then(() => desktop.memories());
  await laptop.remember(PORT);
  await desktop.eventually(onDesktop).toEqual([PORT]);

  await desktop.eventually(desktop.powerState, DAY).toBe('deep_sleep');
  await desktop.eventually(() => desktop.clock.pendingTimers).toBe(0);
  await laptop.remember(TAX);
  await laptop.sync();
  await desktop.clock.advance(DAY);
  expect([desktop.memories(), (await desktop.status())?.state]).toEqual([[PORT], 'asleep']);

  await desktop.call('groves', {});
  await desktop.eventually(onDesktop).toEqual([TAX, PORT]);
});

test('setting up refuses what cannot work, and saves nothing @slow', async () => {
  const { laptop, folder, key } = await pair();
  await laptop.call('groves_create', { name: 'work' });
  const refusals: [target: string, choices: object, cause: RegExp][] = [
    [inHome('nowhere'), {}, /no folder at/],
    [
      'mysql://ann:hunter2@localhost/db',
      {},
      /^The target must be a folder, or a URL that begins with postgres:\/\/\.$/,
    ],
    [laptop.paths.home, {}, /in Hypha's home/],
    [folder, { key: key.slice(0, -3) }, /cut off or mistyped/],
    [folder, { key: makeKey().text }, /no grove with this key/],
    [folder, { key }, /already syncs with this key/],
    [folder, { password: 'hunter2' }, /takes no password/],
    [folder, { personal: true }, /not both/],
    [folder, { grove: 'play' }, /no grove called "play"/],
    [sharedFolder('other'), { grove: 'default' }, /already syncs through/],
    [folder, { grove: 'default', key: makeKey().text }, /for another grove/],
  ];
  for (const [target, choices, cause] of refusals) {
    await expect(laptop.link(target, { grove: 'work', ...choices })).rejects.toThrow(cause);
  }
  expect((await laptop.call('sync', {})).links).toMatchObject([{ grove: 'default', target: folder }]);
  expect(readdirSync(laptop.paths.keys)).toHaveLength(1);
});

test('an unmounted folder raises one alert, is not made anew, and loses nothing @slow', async () => {
  const { laptop, desktop, folder } = await pair();
  const stream = streamOf(laptop);
  renameSync(folder, inHome('away'));
  sharedFolder();
  await laptop.remember(PORT);
  await expect(laptop.sync()).rejects.toThrow(/mount it/);
  await expect(laptop.sync()).rejects.toThrow(/mount it/);
  expect(await alertsOf(laptop)).toMatchObject([
    { kind: 'sync_failing', suggested_action: expect.stringMatching(/mount/) },
  ]);
  expect(await laptop.status()).toMatchObject({ state: 'failing', outgoing: 1 });
  expect(readdirSync(folder)).toEqual([]);

  replaceFolder(folder, inHome('away'));
  await laptop.eventually(() => alertsOf(laptop), 1000).toEqual([]);
  await desktop.sync();
  expect([desktop.memories(), streamOf(laptop)]).toEqual([[PORT], stream]);
});

test('a damaged record holds up nothing, and is applied once it is whole @slow', async () => {
  const { laptop, desktop, folder } = await pair();
  await laptop.remember(PORT);
  await laptop.sync();
  const file = filesIn(folder).find((path) => path.includes(streamOf(laptop)) && path.endsWith('.records')) as string;
  const flipByteOfFirst = () => {
    const bytes = readFileSync(file);
    bytes.writeUInt8(~bytes.readUInt8(bytes.indexOf(tail) + tail.length) & 0xff, bytes.indexOf(tail) + tail.length);
    writeFileSync(file, bytes);
  };
  // A file ends in the body of its last record.
  const tail = readFileSync(file).subarray(-17, -1);
  await laptop.remember(TAX);
  await laptop.sync();
  flipByteOfFirst();

  await desktop.sync();
  expect(desktop.memories()).toEqual([TAX]);
  expect(await alertsOf(desktop)).toMatchObject([
    { kind: 'sync_damaged', message: expect.stringContaining('from laptop. 1 record: Damaged or forged.') },
  ]);
  expect((await desktop.status())?.machines[1]?.waiting).toMatchObject([{ reason: 'damaged', count: 1 }]);

  flipByteOfFirst();
  await desktop.eventually(() => alertsOf(desktop), MINUTE).toEqual([]);
  expect(desktop.memories()).toEqual([TAX, PORT]);
});

test('a project that is in another grove here waits, and arrives once it has moved @slow', async () => {
  const { laptop, desktop } = await pair();
  await desktop.remember(TAX, { stay: true });
  await desktop.call('groves_create', { name: 'work' });
  await desktop.call('projects_move', { project: desktop.root, grove: 'work' });
  await laptop.remember(PORT);
  await settle(laptop, desktop);
  expect(await alertsOf(desktop)).toMatchObject([{ kind: 'sync_waiting', message: expect.stringMatching(/"work"/) }]);

  await desktop.call('projects_move', { project: desktop.root, grove: 'default' });
  await desktop.eventually(() => alertsOf(desktop), MINUTE).toEqual([]);
  expect(desktop.memories()).toEqual([TAX, PORT]);
});

test('a restored home begins a new stream, and gets back what it had sent since @slow', async () => {
  const { laptop, desktop } = await pair();
  const [stream, id] = [streamOf(laptop), (await laptop.status())?.machines[0]?.id];
  await laptop.close();
  cpSync(laptop.paths.home, inHome('backup'), { recursive: true });
  const later = await syncMachine('laptop');
  await later.remember(PORT);
  await later.sync();
  await later.close();
  replaceFolder(laptop.paths.home, inHome('backup'));

  const restored = await syncMachine('laptop');
  await restored.remember(TAX);
  await settle(restored, desktop);
  expect(streamOf(restored)).not.toBe(stream);
  expect([...restored.memories(), ...desktop.memories()]).toEqual([TAX, PORT, TAX, PORT]);
  expect((await desktop.status())?.machines.slice(1)).toMatchObject([{ id, name: 'laptop' }]);
});

test('a copy of a home is another machine @slow', async () => {
  const { laptop, desktop } = await pair();
  const stream = streamOf(laptop);
  await laptop.close();
  cpSync(laptop.paths.home, inHome('hypha-copy'), { recursive: true });
  const machines = [await syncMachine('laptop'), await syncMachine('copy'), desktop] as const;
  await machines[0].remember(PORT);
  await machines[1].remember(TAX);
  await settle(...machines);

  for (const machine of machines) expect(machine.memories()).toEqual([TAX, PORT]);
  expect(streamOf(machines[0])).toBe(stream);
  expect(new Set((await desktop.status())?.machines.map(({ id }) => id)).size).toBe(3);
});

test('a kill between an append and its acknowledgement begins no new stream @slow', async () => {
  const { laptop, desktop } = await pair();
  const stream = streamOf(laptop);
  const [before] = laptop.sql('SELECT number, hex(header) AS header FROM sync_position');
  await laptop.remember(PORT);
  await laptop.sync();
  await laptop.close();
  laptop.sql(`UPDATE sync_position SET unsure_number = number, unsure_header = header,
    number = ${before?.number}, header = x'${before?.header}'`);

  const restarted = await syncMachine('laptop');
  await restarted.remember(TAX);
  await settle(restarted, desktop);
  expect([streamOf(restarted), desktop.memories()]).toEqual([stream, [TAX, PORT]]);
});

test('a target that was rolled back, or lost, is sent the past again @slow', async () => {
  const { laptop, desktop, folder, key } = await pair();
  cpSync(folder, inHome('old'), { recursive: true });
  await laptop.remember(PORT);
  await laptop.sync();
  replaceFolder(folder, inHome('old'));
  await settle(laptop, desktop);
  expect(desktop.memories()).toEqual([PORT]);

  replaceFolder(folder, sharedFolder('empty'));
  expect(await laptop.link(folder)).toBe(key);
  const server = await syncMachine('server');
  await server.link(folder, { key });
  await settle(laptop, desktop, server);
  expect([server.memories(), await alertsOf(desktop)]).toEqual([[PORT], []]);
});

test('after a change of key the others send nothing until they have it, and it opens the past @slow', async () => {
  const { laptop, desktop, folder, key: old } = await pair();
  await laptop.remember(PORT);
  await laptop.sync();
  const { key } = await laptop.call('sync_key_change', {});
  await laptop.remember(TAX);
  await laptop.sync();
  await desktop.remember(CACHE);
  await expect(desktop.sync()).rejects.toThrow(/changed the key/);
  await laptop.sync();
  expect([laptop.memories(), desktop.memories()]).toEqual([
    [TAX, PORT],
    [CACHE, PORT],
  ]);
  expect(await alertsOf(desktop)).toMatchObject([{ kind: 'sync_failing' }]);
  expect(JSON.stringify(await desktop.status()).match(/sync key set/g)).toHaveLength(1);

  await desktop.call('sync_key_set', { key });
  await expect(desktop.call('sync_key_set', { key: old })).rejects.toThrow(/has been replaced/);
  const server = await syncMachine('server');
  await server.link(folder, { key });
  await settle(laptop, desktop, server);
  for (const machine of [laptop, desktop, server]) {
    expect([machine.memories(), await alertsOf(machine)]).toEqual([[CACHE, TAX, PORT], []]);
  }
});

test('a lost key raises an alert, and changes wait until it is given again @slow', async () => {
  const { laptop, desktop, folder, key } = await pair();
  await laptop.close();
  rmSync(laptop.paths.keys, { recursive: true });
  const keyless = await syncMachine('laptop');
  await keyless.remember(PORT);
  await expect(keyless.sync()).rejects.toThrow(/is missing or damaged/);
  expect(await alertsOf(keyless)).toMatchObject([{ kind: 'sync_failing' }]);

  await keyless.link(folder, { key });
  await settle(keyless, desktop);
  expect([desktop.memories(), await alertsOf(keyless)]).toEqual([[PORT], []]);
});

test('a link that was lost with state.db raises an alert, and setting it up again sends what was missed @slow', async () => {
  const { laptop, desktop, folder, key } = await pair();
  await laptop.close();
  rmSync(laptop.paths.stateDb);
  const rebuilt = await syncMachine('laptop');
  await rebuilt.call('confirm', {});
  await rebuilt.remember(PORT);
  await expect.poll(() => alertsOf(rebuilt)).toMatchObject([{ message: expect.stringMatching(/stopped syncing/) }]);

  await rebuilt.link(folder, { key });
  await settle(rebuilt, desktop);
  expect([desktop.memories(), await alertsOf(rebuilt)]).toEqual([[PORT], []]);
});

test('a grove goes on syncing under a new name, and stops when its link is removed @slow', async () => {
  const [laptop, desktop] = [await syncMachine('laptop'), await syncMachine('desktop')];
  await laptop.call('groves_create', { name: 'work' });
  const key = await laptop.link(sharedFolder(), { grove: 'work' });
  await expect(laptop.call('groves_remove', { name: 'work' })).rejects.toThrow(/hypha sync remove --grove work/);
  await desktop.link(sharedFolder(), { key });
  await desktop.remember(PORT);
  await settle(desktop, laptop);

  await laptop.call('groves_rename', { name: 'work', to: 'shop' });
  await laptop.remember(TAX);
  await settle(laptop, desktop);
  expect([desktop.memories(), readdirSync(laptop.paths.groves).includes('work')]).toEqual([[TAX, PORT], false]);

  await laptop.remember(CACHE);
  expect(await laptop.call('sync_remove', {})).toEqual({ links: [], unsent: 0 });
  await laptop.remember('Refunds need a second approval');
  await laptop.clock.advance(MINUTE);
  await desktop.sync();
  expect([desktop.memories(), readdirSync(laptop.paths.keys)]).toEqual([[CACHE, TAX, PORT], []]);
});

test('a link whose target has gone is removed all the same, and says what never left @slow', async () => {
  const { laptop, folder } = await pair();
  rmSync(folder, { recursive: true });
  await laptop.remember(PORT);
  expect([await laptop.call('sync_remove', {}), await alertsOf(laptop)]).toEqual([{ links: [], unsent: 1 }, []]);
});

test('a flag before a subcommand reaches it, or is refused @slow', async () => {
  await serveHypha();
  await hyphaJson(['groves', 'create', 'work']);
  const keys = () => Promise.all(['default', 'work'].map((grove) => hyphaJson(['sync', 'key', '--grove', grove])));
  for (const grove of ['default', 'work']) await hyphaJson(['sync', 'add', sharedFolder(), '--grove', grove]);
  const [untouched] = await keys();
  const changed = await hyphaJson(['sync', 'key', '--grove', 'work', 'change']);
  expect(await keys()).toEqual([untouched, changed]);
  expect((await runHypha(['sessions', '--limit', '1', 'delete', 'any'])).stderr).toContain(
    "'sessions delete' does not take '--limit'",
  );
});

test('two real daemons share personal memory from the command line, and keep the key private @slow', async () => {
  const folder = sharedFolder();
  const [first, second] = ['first', 'second'].map((name) => ({ env: { HYPHA_HOME: inHome(name) } }));
  await Promise.all([serveHypha(first), serveHypha(second)]);
  await hyphaJson(['remember', PORT, '--personal'], first);
  const { key } = await hyphaJson(['sync', 'add', folder, '--personal', '--machine', 'laptop'], first);
  const joining = spawnHypha(['sync', 'add', folder, '--personal', '--key', '-'], second);
  joining.child.stdin?.end(`${key}\n`);
  expect((await joining.finished).stdout).toMatch(
    /Leaves this machine, encrypted: nothing yet.*Personal memory syncs through/s,
  );

  await hyphaJson(['sync', 'now'], first);
  expect((await runHypha(['sync', 'now'], second)).stdout).toMatch(/Up to date.*\n {2}laptop .* just now +nothing/s);
  expect((await runHypha(['spores', '--personal'], second)).stdout).toContain(PORT);

  const holders = [...filesIn(inHome('second')), ...filesIn(folder)].filter((file) => readFileSync(file).includes(key));
  expect(holders.map((file) => [file.startsWith(inHome('second/keys')), statSync(file).mode & 0o777])).toEqual([
    [true, 0o600],
  ]);
});
