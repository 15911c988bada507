// What sync may count on from every target.

import { mkdirSync } from 'node:fs';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { placeOf } from '../../src-main/daemon/sync/records/record.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { splitPassword } from '../../src-main/daemon/sync/targets/postgres/address.ts';
import { openPostgres } from '../../src-main/daemon/sync/targets/postgres/postgres.ts';
import type { Target } from '../../src-main/daemon/sync/targets/target.ts';
import { FakeClock } from '../support/clock.ts';
import { inHome } from '../support/home.ts';
import { type Postgres, startPostgres } from '../support/postgres.ts';
import { madeUp, numbersIn, readAll, run } from '../support/records.ts';
import { needs } from '../support/systems.ts';

type Opener = (grove: string) => Target;

async function folder(): Promise<Opener> {
  mkdirSync(inHome('shared'));
  return (grove) => openFolder(inHome('shared'), grove, new FakeClock());
}

let server: Promise<Postgres> | undefined;
afterAll(async () => (await server)?.stop());

async function database(): Promise<Opener> {
  needs('a PostgreSQL server');
  server ??= startPostgres();
  const { url } = await (await server).database();
  return (grove) => openPostgres(splitPassword(url), grove, { clock: new FakeClock(), env: {} });
}

describe.each([
  ['a folder', folder],
  ['PostgreSQL @slow', database],
])('%s', (_, makePlace) => {
  /** Two machines' views of one new grove. */
  async function grove() {
    const opener = await makePlace();
    function open(id: string) {
      const target = opener(id);
      onTestFinished(target.close);
      return target;
    }
    const [laptop, desktop] = [open('shop'), open('shop')];
    await laptop.create();
    return { laptop, desktop, open };
  }

  test('gives one machine what another appended, and keeps it through a second set-up', async () => {
    const { laptop, desktop } = await grove();
    expect(await desktop.heads()).toEqual([]);
    const records = [madeUp(1, { subject: 'spore' }), madeUp(2), madeUp(3, { erases: 'other' })];
    await laptop.append('laptop-1', records.slice(0, 2));
    await laptop.append('laptop-1', records.slice(2));
    await desktop.create();

    const head = { stream: 'laptop-1', member: await laptop.member(), number: 3, isForked: false };
    expect(await desktop.heads()).toEqual([{ ...head, heardAt: expect.stringMatching(/^\d{4}-.*Z$/) }]);
    expect(await desktop.read('laptop-1', 1, 1e6)).toEqual(records);
    expect(await desktop.read('laptop-1', 2, 1e6)).toEqual(records.slice(1));
    expect([await desktop.read('laptop-1', 4, 1e6), await desktop.read('nobody-1', 1, 1e6)]).toEqual([[], []]);
  });

  test('keeps groves apart, and makes none unasked', async () => {
    const { laptop, open } = await grove();
    await laptop.append('laptop-1', run(1, 1));
    const other = open('other');
    for (const call of [
      () => other.append('laptop-1', run(1, 1)),
      () => other.append('laptop-1', []),
      () => other.read('laptop-1', 1, 1e6),
      () => other.erase(['spore'], ['laptop-1']),
      other.heads,
      other.member,
    ])
      await expect(call()).rejects.toMatchObject({ fault: 'unknown_grove', remedy: expect.stringMatching(/\w/) });
    await other.create();
    expect([await other.heads(), await other.read('laptop-1', 1, 1e6)]).toEqual([[], []]);
  });

  test('takes no number twice, leaves no gap, and keeps nothing of what it refuses', async () => {
    const { laptop, desktop } = await grove();
    await expect(laptop.append('laptop-1', run(2, 2))).rejects.toMatchObject({ fault: 'taken' });
    const records = run(1, 2);
    await laptop.append('laptop-1', records);
    for (const refused of [run(1, 1), run(2, 4), run(4, 5), [madeUp(3), madeUp(5)]])
      await expect(desktop.append('laptop-1', refused)).rejects.toMatchObject({ fault: 'taken' });
    expect(await desktop.heads()).toMatchObject([{ number: 2 }]);
    expect(await desktop.read('laptop-1', 1, 1e6)).toEqual(records);
  });

  test('shows a machine that has only been heard', async () => {
    const { laptop, desktop } = await grove();
    await laptop.append('laptop-1', []);
    expect(await desktop.heads()).toMatchObject([{ stream: 'laptop-1', number: 0 }]);
    await laptop.append('laptop-1', run(1, 1));
    await laptop.append('laptop-1', []);
    expect(await desktop.heads()).toMatchObject([{ stream: 'laptop-1', number: 1 }]);
  });

  test('reads a long stream from anywhere, in pages of about the size asked for', async () => {
    const { laptop, desktop } = await grove();
    for (const [first, last] of [
      [1, 900],
      [901, 2100],
      [2101, 2101],
      [2102, 2200],
    ])
      await laptop.append('laptop-1', run(first, last));
    expect(numbersIn(await readAll(desktop, 'laptop-1', 50_000))).toEqual(numbersIn(run(1, 2200)));
    for (const from of [1, 900, 901, 1000, 2000, 2100, 2101, 2200])
      expect(numbersIn(await desktop.read('laptop-1', from, 1))).toEqual([from]);
    // Each of these records takes 100 bytes.
    expect(numbersIn(await desktop.read('laptop-1', 896, 1000))).toEqual(numbersIn(run(896, 905)));
  });

  test('erases the bodies that a tombstone names, and leaves no gap', async () => {
    const { laptop, desktop } = await grove();
    const place = placeOf('laptop-1', 3);
    const records = [
      ...['gone', 'kept', 'kept', 'gone'].map((subject, index) => madeUp(index + 1, { subject })),
      madeUp(5, { subject: 'gone', erases: 'gone' }),
      madeUp(6, { erases: place }),
      madeUp(7, { erases: placeOf('laptop-1', 6) }),
    ];
    await laptop.append('laptop-1', records);
    const names = ['gone', place, placeOf('laptop-1', 6)];
    await laptop.erase(names, ['laptop-1']);
    await laptop.erase(names, ['laptop-1']);
    const next = madeUp(8);
    await laptop.append('laptop-1', [next]);

    const left = records.map((record) => ([1, 3, 4].includes(record.number) ? { ...record, body: null } : record));
    expect(await desktop.read('laptop-1', 1, 1e6)).toEqual([...left, next]);
  });

  test('tells of a new stream, and of each addition to it', async () => {
    const { laptop, desktop } = await grove();
    const heard = vi.fn();
    const look = async () => heard((await desktop.heads())[0]?.number ?? 0);
    // The target may be closed before a needless look has ended.
    onTestFinished(desktop.watch(() => void look().catch(() => undefined)));
    await desktop.heads();
    for (const [first, last] of [
      [1, 1],
      [2, 1200],
      [1201, 1201],
    ]) {
      await laptop.append('laptop-1', run(first, last));
      await expect.poll(() => heard).toHaveBeenCalledWith(last);
    }
  });
});
