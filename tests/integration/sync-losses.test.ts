import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE, systemClock } from '../../src-main/base/clock.ts';
import type { Body } from '../../src-main/daemon/sync/records/body.ts';
import { encrypt, RECORD_VERSION } from '../../src-main/daemon/sync/records/cipher.ts';
import { encodeBody } from '../../src-main/daemon/sync/records/encoding.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { inHome } from '../support/home.ts';
import { alertsOf, pair, replaceFolder, type SyncMachine, settle, streamOf, syncMachine } from '../support/sync.ts';

const PORT = 'The staging server listens on port 8443';
const TAX = 'Invoices round tax for each line';

/** A pair, and what lets a test read and write their folder as a third machine would. */
async function pairWithTarget() {
  const linked = await pair();
  const keyring = createKeyring(parseKey(linked.key));
  const root = join(linked.folder, `hypha-${keyring.groveId}`);
  return {
    ...linked,
    keyring,
    target: openFolder(linked.folder, keyring.groveId, systemClock),
    shelfOf: (stream: string) => join(root, stream, '000000000000'),
  };
}

/** Enough records that the next one begins a new file. */
async function fillSegment(machine: SyncMachine) {
  for (let n = 0; n < 50; n++) await machine.remember(`Lot ${Array.from(randomBytes(1000)).join(' ')}`);
  await machine.sync();
}

test('a writer makes good a file that was lost in the middle of its stream, and the alert resolves @slow', async () => {
  const { laptop, desktop, shelfOf, folder, key } = await pairWithTarget();
  await laptop.remember(PORT);
  await fillSegment(laptop);
  await laptop.remember(TAX);
  await laptop.sync();
  const shelf = shelfOf(streamOf(laptop));
  const [first, second] = readdirSync(shelf).sort();
  expect(second).toBeDefined();
  rmSync(join(shelf, first as string));

  await desktop.sync();
  expect(desktop.memories()).toContain(TAX);
  expect(desktop.memories()).not.toContain(PORT);
  expect(await alertsOf(desktop)).toMatchObject([{ kind: 'sync_damaged', message: expect.stringMatching(/Missing/) }]);

  await laptop.eventually(() => desktop.sync().then(() => alertsOf(desktop)), 5 * MINUTE).toEqual([]);
  const server = await syncMachine('server');
  await server.link(folder, { key });
  await settle(laptop, desktop, server);
  for (const machine of [laptop, desktop, server]) {
    expect([machine.memories(), await alertsOf(machine)]).toEqual([laptop.memories(), []]);
    expect((await machine.status())?.machines.flatMap(({ waiting }) => waiting)).toEqual([]);
  }
});

test("only its writer's resending makes good a record that stays damaged @slow", async () => {
  const { laptop, desktop, shelfOf, keyring, target } = await pairWithTarget();
  await laptop.remember(PORT);
  await laptop.sync();
  const stream = streamOf(laptop);
  const file = join(shelfOf(stream), '000000000001.records');
  writeFileSync(file, Buffer.concat([readFileSync(file).subarray(0, -8), Buffer.from('damaged!')]));
  await target.append('other-1', [keyring.seal('other-1', 1, { body: { type: 'resent', stream, number: 99 } })]);
  await desktop.sync();
  expect([desktop.memories(), await alertsOf(desktop)]).toMatchObject([[], [{ kind: 'sync_damaged' }]]);

  await laptop.call('sync_now', { resend: true });
  await desktop.sync();
  expect([desktop.memories(), await alertsOf(desktop), streamOf(laptop)]).toEqual([[PORT], [], stream]);
});

test('resending announces a purge again, since its record may be the lost one @slow', async () => {
  const { laptop, keyring, target } = await pairWithTarget();
  await laptop.remember('The door code is swordfish-4711');
  await laptop.call('purge', { string: 'swordfish-4711' });
  await settle(laptop);
  await laptop.call('sync_now', { resend: true });
  const stream = streamOf(laptop);
  const opened = (await target.read(stream, 1, Infinity)).map((record) => keyring.open(stream, record));
  expect(opened.filter((each) => each.ok && each.body.type === 'purge')).toHaveLength(2);
});

test("a newer version's record waits, holds up nothing, and is applied once it can be read @slow", async () => {
  const { desktop, key, keyring, target, shelfOf } = await pairWithTarget();
  const { salt, secret } = parseKey(key);
  const spores = async (text: string): Promise<Body> => {
    const writer = await syncMachine(`writer-${text.length}`);
    await writer.remember(text);
    const { text: lines } = await writer.call('export', {});
    const all = lines
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return { type: 'content', records: all.filter(({ type }) => type === 'project' || type === 'spore') };
  };
  const [port, tax] = [await spores(PORT), await spores(TAX)];
  const write = (version: number) => {
    const fields = { number: 1, subject: null, erases: null };
    const first = encrypt({ salt, secret: Buffer.from(secret, 'hex') }, 'next-1', fields, encodeBody(port), version);
    return target.append('next-1', [first, keyring.seal('next-1', 2, { body: tax })]);
  };
  await write(RECORD_VERSION + 1);
  await desktop.sync();
  expect(desktop.memories()).toEqual([TAX]);
  expect(await alertsOf(desktop)).toMatchObject([
    { kind: 'sync_waiting', suggested_action: 'Update Hypha on this machine.' },
  ]);

  // An upgrade, as the reader sees it: after a restart, the record in the same place is of a version that it knows.
  await desktop.close();
  rmSync(join(shelfOf('next-1'), '..'), { recursive: true });
  await write(RECORD_VERSION);
  const upgraded = await syncMachine('desktop');
  await upgraded.eventually(() => alertsOf(upgraded), 1000).toEqual([]);
  expect(upgraded.memories()).toEqual([TAX, PORT]);
});

test('both branches of a forked stream arrive, and its writer leaves it @slow', async () => {
  const { laptop, desktop, folder, shelfOf } = await pairWithTarget();
  const stream = streamOf(laptop);
  const file = join(shelfOf(stream), '000000000001.records');
  await laptop.close();
  cpSync(laptop.paths.home, inHome('image'), { recursive: true });
  cpSync(folder, inHome('offline'), { recursive: true });
  const first = await syncMachine('laptop');
  await first.remember(PORT);
  await first.sync();
  await first.close();
  await desktop.sync();
  const branch = readFileSync(file);
  cpSync(laptop.paths.home, inHome('hypha-clone'), { recursive: true });

  replaceFolder(laptop.paths.home, inHome('image'));
  replaceFolder(folder, inHome('offline'));
  const second = await syncMachine('laptop');
  await second.remember(TAX);
  await second.sync();
  writeFileSync(file.replace('.records', ' (conflicted copy).records'), branch);
  const clone = await syncMachine('clone');
  await settle(desktop, second, clone);
  expect(streamOf(second)).not.toBe(stream);
  for (const machine of [desktop, second, clone])
    expect([machine.memories(), await alertsOf(machine)]).toEqual([[TAX, PORT], []]);
});

test('a stream that the target refuses to go on with is left in the same round @slow', async () => {
  const { laptop, desktop, shelfOf } = await pairWithTarget();
  const stream = streamOf(laptop);
  await laptop.remember(PORT);
  await laptop.sync();
  // The head file still counts the lost records, so a round that was not asked for finds out only as it appends.
  rmSync(join(shelfOf(stream), '000000000001.records'));
  await laptop.remember(TAX);
  await laptop.eventually(() => streamOf(laptop), 250).not.toBe(stream);
  await settle(laptop, desktop);
  expect([desktop.memories(), await alertsOf(desktop)]).toEqual([[TAX, PORT], []]);
});
