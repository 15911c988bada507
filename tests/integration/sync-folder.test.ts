// What is ordinary in a folder that another program copies.

import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, toIso } from '../../src-main/base/clock.ts';
import { failureOf, openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { FakeClock } from '../support/clock.ts';
import { inHome, writeFile } from '../support/home.ts';
import { filesUnder, madeUp, numbersIn, readAll, run } from '../support/records.ts';

const STREAM = 'laptop-1';

function open(name: string, clock = new FakeClock()) {
  const target = openFolder(inHome(name), 'shop', clock);
  onTestFinished(target.close);
  return target;
}

async function started(records = run(1, 3), clock = new FakeClock()) {
  mkdirSync(inHome('shared'));
  const writer = open('shared', clock);
  await writer.create();
  await writer.append(STREAM, records);
  return { writer, reader: open('shared'), records };
}

const headFile = (name = 'shared') => inHome(name, 'hypha-shop', STREAM, 'head');
const segments = (name = 'shared') => filesUnder(inHome(name)).filter((path) => /\d{12}\.records$/.test(path));
const renamed = (path: string, mark: string) => path.replace(/(\.records)?$/, `${mark}$1`);
const holds = (bytes: Buffer) => filesUnder(inHome('shared')).some((path) => readFileSync(path).includes(bytes));

test.each([
  ['is cut off', (whole: Buffer, length: number) => whole.subarray(0, length)],
  ['has its length before its bytes', (whole: Buffer, length: number) => Buffer.from(whole).fill(0, length)],
])('a file that %s gives the records that have come, and later the rest', async (_, halfCopied) => {
  const { reader, records } = await started();
  const [path] = segments();
  const whole = readFileSync(path);
  const [second, third] = [1, 2].map((index) => whole.indexOf(records[index].body));
  for (const [length, count] of [
    [0, 0],
    [10, 0],
    [40, 0],
    [second, 1],
    [third + 5, 2],
    [whole.length, 3],
  ]) {
    writeFileSync(path, halfCopied(whole, length));
    expect(await reader.read(STREAM, 1, 1e6)).toEqual(records.slice(0, count));
    expect(await reader.heads()).toMatchObject([{ number: 3, isForked: false }]);
  }
});

test('a file that has not come holds up none after it', async () => {
  const { writer, reader } = await started(run(1, 700));
  for (const first of [701, 1401]) await writer.append(STREAM, run(first, first + 699));
  rmSync(segments()[1]);
  expect(numbersIn(await readAll(reader, STREAM, 1e6))).toEqual(numbersIn([...run(1, 700), ...run(1401, 2100)]));
  expect(numbersIn(await reader.read(STREAM, 800, 1))).toEqual([1401]);
});

test('records count though a kill kept their head from being written, or the head is damaged', async () => {
  const { writer, reader } = await started();
  const before = readFileSync(headFile());
  await writer.append(STREAM, run(4, 5));
  for (const head of [before, '', '{"number":1e99}']) {
    writeFileSync(headFile(), head);
    expect(await reader.heads()).toMatchObject([{ number: 5 }]);
  }
  await writer.append(STREAM, run(6, 6));
  expect(numbersIn(await reader.read(STREAM, 1, 1e6))).toEqual([1, 2, 3, 4, 5, 6]);
});

test('a writer is stopped when the folder has lost the end of its stream', async () => {
  const { writer } = await started();
  const [path] = segments();
  const before = readFileSync(path);
  await writer.append(STREAM, run(4, 5));
  writeFileSync(path, before);
  for (const records of [run(6, 6), run(4, 4), []])
    await expect(writer.append(STREAM, records)).rejects.toMatchObject({ fault: 'taken' });
});

test.each([
  ['Syncthing', '.sync-conflict-20270102-101500-ABCDEFG'],
  ['Dropbox', " (Ann's conflicted copy 2027-01-02)"],
  ['iCloud', ' 2'],
  ['OneDrive', '-DESKTOP'],
])("%s's conflict copy is a fork only if it has another record under one number", async (_, mark) => {
  const { writer, reader } = await started();
  cpSync(inHome('shared'), inHome('clone'), { recursive: true });
  await writer.append(STREAM, run(4, 4));
  const [[path], [clones]] = [segments(), segments('clone')];
  const kept = await reader.read(STREAM, 1, 1e6);

  cpSync(clones, renamed(path, mark));
  expect(await reader.heads()).toMatchObject([{ number: 4, isForked: false }]);
  await open('clone').append(STREAM, run(4, 6));
  cpSync(clones, renamed(path, mark));
  expect(await reader.heads()).toMatchObject([{ number: 4, isForked: true }]);
  expect(await reader.read(STREAM, 1, 1e6)).toEqual(kept);

  await writer.append(STREAM, run(5, 1200));
  await writer.append(STREAM, run(1201, 1201));
  cpSync(headFile('clone'), renamed(headFile(), mark));
  expect(await reader.heads()).toMatchObject([{ number: 1201, isForked: true }]);
});

test("other programs' files are no streams and no records", async () => {
  const { reader, records } = await started();
  const [stream, shelf] = [dirname(headFile()), dirname(segments()[0])];
  cpSync(stream, `${stream} (conflicted copy)`, { recursive: true });
  for (const folder of [dirname(stream), stream, shelf]) {
    for (const name of ['.DS_Store', '.syncthing.000000000004.records.tmp', 'not-one'])
      writeFile(join(folder, name), 'x');
    for (const name of ['000000000009.records', 'empty-1']) mkdirSync(join(folder, name));
  }
  expect(await reader.heads()).toMatchObject([{ stream: STREAM, number: 3, isForked: false }]);
  expect(await reader.read(STREAM, 1, 1e6)).toEqual(records);
});

test("erasing reaches conflict copies and what a kill left, and no other machine's files", async () => {
  const { writer, reader, records } = await started([madeUp(1, { subject: 'gone' }), madeUp(2), madeUp(3)]);
  const [path] = segments();
  writeFileSync(renamed(path, ' 2'), readFileSync(path).subarray(0, -5));
  cpSync(path, join(dirname(headFile()), `~${crypto.randomUUID()}.tmp`));
  const theirs = madeUp(1, { subject: 'gone' });
  await reader.append('desktop-1', [theirs]);

  await writer.erase(['gone'], [STREAM]);
  expect([records[0], records[1], theirs].map(({ body }) => holds(body))).toEqual([false, true, true]);
  // The record that was cut off is still missing, and does not pass for an erased one.
  renameSync(renamed(path, ' 2'), path);
  expect(await reader.read(STREAM, 1, 1e6)).toEqual([{ ...records[0], body: null }, records[1]]);
});

test('a folder that is unmounted is reported and not filled, and works when it is back', async () => {
  const { writer, reader } = await started();
  renameSync(inHome('shared'), inHome('away'));
  await expect(writer.create()).rejects.toMatchObject({ fault: 'unreachable' });
  await expect(reader.heads()).rejects.toMatchObject({
    fault: 'unreachable',
    remedy: expect.stringContaining('Mount'),
  });
  mkdirSync(inHome('shared'));
  const refusal = { fault: 'unknown_grove', remedy: expect.stringContaining('mount it') };
  await expect(writer.append(STREAM, run(4, 4))).rejects.toMatchObject(refusal);
  expect(readdirSync(inHome('shared'))).toEqual([]);

  renameSync(inHome('away', 'hypha-shop'), inHome('shared', 'hypha-shop'));
  await writer.append(STREAM, run(4, 4));
  expect(await reader.heads()).toMatchObject([{ number: 4 }]);
});

test('a file that comes after its head is news, even in a folder that was replaced', async () => {
  const { writer, reader } = await started();
  const onNews = vi.fn();
  reader.watch(onNews);
  await expect.poll(() => onNews).toHaveBeenCalled();
  await writer.append(STREAM, run(4, 4));
  renameSync(inHome('shared'), inHome('away'));
  cpSync(inHome('away'), inHome('shared'), { recursive: true });
  rmSync(segments()[0]);
  await reader.heads();

  onNews.mockClear();
  cpSync(segments('away')[0], segments('away')[0].replace(inHome('away'), inHome('shared')));
  await expect.poll(() => onNews).toHaveBeenCalled();
});

test('many small appends make few files, and each says when it was made', async () => {
  const clock = new FakeClock();
  const { writer, reader } = await started(run(1, 1), clock);
  for (let number = 2; number <= 20; number++) await writer.append(STREAM, run(number, number));
  clock.jump(HOUR);
  await writer.append(STREAM, []);
  expect(filesUnder(inHome('shared')).map((path) => basename(path))).toEqual(['000000000001.records', 'head']);
  expect(await reader.heads()).toMatchObject([{ number: 20, heardAt: toIso(clock.now()) }]);
});

test("a stream's name cannot lead out of the grove", async () => {
  const { writer } = await started();
  await expect(writer.append('../out-1', run(1, 1))).rejects.toMatchObject({ fault: 'refused' });
  expect(readdirSync(inHome('shared'))).toEqual(['hypha-shop']);
});

test.each([
  ['ENOSPC', 'full'],
  ['EDQUOT', 'full'],
  ['EACCES', 'refused'],
  ['EROFS', 'refused'],
  ['ESTALE', 'unreachable'],
])('%s means that the folder is %s', (code, fault) => {
  const failure = failureOf('/mnt/share', Object.assign(new Error(code), { code }));
  expect(failure).toMatchObject({ fault, message: expect.stringContaining('/mnt/share') });
});
