import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describeString } from '../../src-main/daemon/privacy/purged-strings.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { placeOf, type SealedRecord } from '../../src-main/daemon/sync/records/record.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { filesUnder, sealedAs, sporeRecord } from '../support/records.ts';
import { sharedFolder, syncMachine } from '../support/sync.ts';
import { wholeExport, withIds } from './exports.ts';
import { type Edit, edits, mutate } from './mutations.ts';
import { demand, type Target } from './runner.ts';

/** A real daemon that reads a folder, and the means to write there as another machine. */
async function reader(name: string) {
  const [home, folder] = [await syncMachine(name), sharedFolder()];
  const key = parseKey(await home.link(folder, { share: 'sessions' }));
  const keyring = createKeyring(key);
  const target = openFolder(folder, keyring.groveId, home.clock);
  let copies = 0;

  /** Each case has a machine of its own, whose stream goes afterwards, so that later cases do not read it again. */
  function newWriter() {
    const copy = ++copies;
    const machine = `writer${copy}`;
    const stream = `${machine}-1`;
    const path = join(folder, `hypha-${keyring.groveId}`, stream);
    const textOf = (number: number) => `Note ${number} of writer ${copy}`;
    return {
      copy,
      stream,
      path,
      textOf,
      spore: (number: number) =>
        keyring.seal(stream, number, sporeRecord(`${copy}f${number}`.padStart(32, 'e'), textOf(number))),
      append: (records: SealedRecord[]) => target.append(stream, records),
      async waiting() {
        const waiting = (await home.status()).machines.find(({ id }) => id === machine)?.waiting ?? [];
        return { all: waiting, count: waiting.reduce((sum, { count }) => sum + count, 0) };
      },
      remove: () => rmSync(path, { recursive: true }),
    };
  }

  return { home, key, keyring, newWriter };
}

/** The lines of an export, as a body for each session, spore, rule, skill and map. */
function contentBodies(lines: string[]) {
  const bodies: { type: 'content'; records: object[] }[] = [];
  let project: { grove: string };
  for (const record of lines.map((line) => JSON.parse(line))) {
    if (record.type === 'project') project = record;
    else if (project?.grove === '_personal' || ['header', 'end', 'withheld', 'forgotten'].includes(record.type))
      continue;
    else if (record.project) bodies.push({ type: 'content', records: [project, record] });
    else bodies.at(-1).records.push(record);
  }
  return bodies;
}

/** What a member, who has the key, can send. */
export const syncBodies: Target<Edit[]> = {
  name: 'bodies of sync',
  shortRun: 30,
  async prepare() {
    const { home, key, keyring, newWriter } = await reader('bodies');
    const exported = wholeExport();
    const strings = describeString('nothing holds this string', []).slice(0, 1);

    async function check(edits: Edit[]) {
      const writer = newWriter();
      const { copy, stream } = writer;
      const bodies = [
        { type: 'machine', name: 'desktop', person: 'Ann' },
        ...contentBodies(exported.map((line) => withIds(line, copy))),
        { type: 'tombstone', kind: 'session', id: `evening-${copy}`, purged: false },
        { type: 'erasure', stream, number: 2 },
        { type: 'purge', strings },
        { type: 'keys', secrets: ['0'.repeat(64)] },
      ];
      const erases = { tombstone: keyring.subjectOf('session', `evening-${copy}`), erasure: placeOf(stream, 2) };
      const lines = mutate(
        bodies.map((body) => JSON.stringify(body)),
        edits,
      );
      const records = lines
        .flatMap(({ written }, index) => written.map((json) => ({ json, erases: erases[bodies[index].type] ?? null })))
        .map(({ json, erases }, index) => sealedAs(key, stream, { number: index + 1, erases }, deflateRawSync(json)));
      const last = records.length + 1;
      await writer.append([...records, writer.spore(last)]);
      const edited = lines.flatMap((line) => (line.edited ? line.written.map(String) : []));

      try {
        await home.sync();
        const waiting = await writer.waiting();
        const unopened = records.filter((record) => !keyring.open(stream, record).ok);
        demand(home.memories().includes(writer.textOf(last)), 'A bad record stopped its stream', edited);
        demand(waiting.count >= unopened.length, 'A bad record was not counted', { waiting, edited });
        demand(waiting.count <= edited.length, 'A good record waits', { waiting, edited });
        demand(!waiting.all.some(({ reason }) => reason === 'failed'), 'Applying a record threw', { waiting, edited });
      } finally {
        writer.remove();
      }
    }

    await check([]);
    return { inputs: edits, check };
  },
};

const position = fc.nat(99_999);
const damage = fc.record({
  kind: fc.constantFrom('replace byte', 'replace byte', 'insert byte', 'drop byte', 'cut', 'zero the rest', 'delete'),
  inHead: fc.constantFrom(false, false, false, true),
  at: position,
  byte: fc.oneof(fc.constantFrom(...Buffer.from('09"[,')), fc.nat(255)),
});
type Damage = typeof damage extends fc.Arbitrary<infer Value> ? Value : never;

function damaged(bytes: Buffer, { kind, at, byte }: Damage): Buffer {
  const [before, after] = [bytes.subarray(0, at % bytes.length), bytes.subarray(at % bytes.length)];
  const rest = {
    'replace byte': [Buffer.of(byte), after.subarray(1)],
    'insert byte': [Buffer.of(byte), after],
    'drop byte': [after.subarray(1)],
    'zero the rest': [Buffer.alloc(after.length)],
  };
  return Buffer.concat([before, ...(rest[kind] ?? [])]);
}

/** What a disk, or someone without the key, can do to a folder. */
export const syncFiles: Target<Damage> = {
  name: 'files of sync',
  shortRun: 40,
  async prepare() {
    const { home, newWriter } = await reader('files');
    const numbers = [1, 2, 3];

    async function check(damage: Damage) {
      const writer = newWriter();
      const arrived = () => home.memories().filter((text) => text.endsWith(` of writer ${writer.copy}`));
      await writer.append(numbers.map(writer.spore));
      const path = filesUnder(writer.path)[damage.inHead ? 1 : 0];
      const whole = readFileSync(path);
      if (damage.kind === 'delete') rmSync(path);
      else writeFileSync(path, damaged(whole, damage));

      try {
        await home.sync();
        const waiting = await writer.waiting();
        demand(arrived().length + waiting.count >= numbers.length, 'A record was lost unnoticed', waiting);
        const { alerts } = await home.call('alerts', {});
        const isAlerted = alerts.some(({ kind }) => kind === 'sync_damaged');
        demand(isAlerted === waiting.count > 0, 'The alert does not match what waits', { waiting, alerts });

        writeFileSync(path, whole);
        await home.sync();
        const sent = numbers.map(writer.textOf);
        demand(String(arrived()) === String(sent), 'A file that came whole later was not read', arrived());
      } finally {
        writer.remove();
      }
    }

    return { inputs: damage, check };
  },
};
