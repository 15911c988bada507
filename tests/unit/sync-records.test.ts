import { deflateRawSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { describeString } from '../../src-main/daemon/privacy/purged-strings.ts';
import type { Body, Outbound } from '../../src-main/daemon/sync/records/body.ts';
import { RECORD_VERSION } from '../../src-main/daemon/sync/records/cipher.ts';
import { makeKey, parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import type { SealedRecord } from '../../src-main/daemon/sync/records/record.ts';
import { LIMITS } from '../../src-shared/limits.ts';
import { nested } from '../support/large-inputs.ts';
import { packed, sealedAs, sporeRecord } from '../support/records.ts';

const STREAM = 'laptop-1';
const key = makeKey();
const keyring = createKeyring(key);
const spore = sporeRecord('a'.repeat(32), 'Prices are in cents');
const tombstone: Outbound = { body: { type: 'tombstone', kind: 'spore', id: 'a'.repeat(32), purged: false } };
const flipped = (bytes: Buffer, at: number) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);

function reasonOf(record: SealedRecord, reader = keyring, stream = STREAM) {
  const opened = reader.open(stream, record);
  return 'reason' in opened ? opened.reason : 'opened';
}

describe('a key', () => {
  test('is read back from its text, even when that was wrapped', () => {
    expect(parseKey(` ${key.text.slice(0, 40)}\r\n${key.text.slice(40)}\n`)).toEqual(key);
  });

  test('with any one character wrong or missing is refused, and is not quoted', () => {
    for (let at = 'hypha-key1-'.length; at < key.text.length; at++) {
      for (const typed of ['', key.text[at] === 'x' ? 'y' : 'x', '+']) {
        const text = key.text.slice(0, at) + typed + key.text.slice(at + 1);
        expect(() => parseKey(text)).toThrow(/^This key is cut off or mistyped\. Copy it again, whole\.$/);
      }
    }
    expect(() => parseKey('hunter2')).toThrow('This is not a sync key');
    expect(() => parseKey(key.text.replace('key1', 'key2'))).toThrow('newer Hypha');
  });

  test('keeps its grove and its subjects when it is changed, and shares neither with another grove', () => {
    const namesUnder = ({ groveId, subjectOf }) => [groveId, subjectOf('spore', 'a'), subjectOf('session', 'a')];
    expect(namesUnder(createKeyring(makeKey(key)))).toEqual(namesUnder(keyring));
    expect(new Set([...namesUnder(createKeyring(makeKey())), ...namesUnder(keyring)]).size).toBe(6);
  });

  test('opens what was sealed under an earlier one once it has learnt that, and never the other way round', () => {
    const next = createKeyring(makeKey(key));
    const [before, after] = [keyring.seal(STREAM, 1, spore), next.seal(STREAM, 2, spore)];
    expect([reasonOf(before, next), reasonOf(after), next.has(keyring.keyId)]).toEqual([
      'unknown_key',
      'unknown_key',
      false,
    ]);
    expect([next.learn(keyring.secrets()), next.learn(keyring.secrets())]).toEqual([true, false]);
    expect([reasonOf(before, next), reasonOf(after, next), reasonOf(after)]).toEqual([
      'opened',
      'opened',
      'unknown_key',
    ]);
    expect(reasonOf(next.seal(STREAM, 3, spore))).toBe('unknown_key');
  });
});

describe('a record', () => {
  const longest = describeString('\\'.repeat(LIMITS.purgedString.most), []).toSorted((a, b) => b.length - a.length)[0];

  test.each<Body>([
    spore.body,
    { type: 'machine', name: 'Büro 中文', person: 'Ann' },
    tombstone.body,
    { type: 'erasure', stream: 'desktop-2', number: 7 },
    { type: 'purge', strings: [longest] },
    { type: 'keys', secrets: [key.secret] },
    { type: 'key_changed', key: keyring.keyId },
    { type: 'resent', stream: 'a-b', number: 3 },
  ])('of $type opens on another machine as it was sealed', (body) => {
    const reader = createKeyring(parseKey(key.text));
    expect(reader.open(STREAM, keyring.seal(STREAM, 1, { body }))).toEqual({ ok: true, body });
  });

  test('is named by its tombstone, and two sealings of it have only that name in common', () => {
    const [first, second] = [keyring.seal(STREAM, 1, spore), keyring.seal(STREAM, 1, spore)];
    expect(keyring.seal(STREAM, 2, tombstone)).toMatchObject({ subject: null, erases: first.subject });
    expect(first).toMatchObject({ subject: second.subject, erases: null });
    expect(first.subject).not.toContain('a'.repeat(32));
    expect([first.header.equals(second.header), first.body.includes(second.body.subarray(0, 8))]).toEqual([
      false,
      false,
    ]);
    expect(keyring.seal(STREAM, 3, { body: { type: 'erasure', stream: 'b-2', number: 7 } }).erases).toBe('b-2:7');
  });

  test('with any byte or field changed, or in another place, is damaged', () => {
    const sealed = keyring.seal(STREAM, 5, spore);
    const changes: Partial<SealedRecord>[] = [
      ...Array.from(sealed.header, (_, at) => ({ header: flipped(sealed.header, at) })),
      ...Array.from(sealed.body, (_, at) => ({ body: flipped(sealed.body, at) })),
      ...[0, 48].map((length) => ({ header: sealed.header.subarray(0, length) })),
      ...[0, 4, -1].map((length) => ({ body: sealed.body.subarray(0, length) })),
      { header: Buffer.concat([sealed.header, Buffer.alloc(1)]) },
      { body: keyring.seal(STREAM, 5, spore).body },
      { number: 6 },
      { subject: null },
      { erases: sealed.subject },
      { subject: 'other', body: null },
    ];
    expect(new Set(changes.map((change) => reasonOf({ ...sealed, ...change })))).toEqual(new Set(['damaged']));
    expect([reasonOf(sealed, keyring, 'laptop-2'), reasonOf(sealed, createKeyring(makeKey()))]).toEqual([
      'damaged',
      'damaged',
    ]);
    expect(reasonOf({ ...sealed, body: null })).toBe('erased');
  });

  test('that erases something else than its body names is damaged', () => {
    const erases = keyring.subjectOf('spore', 'b'.repeat(32));
    for (const { body } of [tombstone, spore])
      expect(reasonOf(sealedAs(key, STREAM, { number: 1, erases }, packed(body)))).toBe('damaged');
  });

  const [project, line] = spore.body.records;
  const content = (...records: unknown[]) => packed({ type: 'content', records });

  test.each([
    ['a later version', packed(spore.body), RECORD_VERSION + 1],
    ['an unknown type', packed({ type: 'poem' }), RECORD_VERSION],
    ['an unknown kind of line', content(project, { type: 'poem' }), RECORD_VERSION],
    ['an unknown status', content(project, { ...line, status: 'mythical' }), RECORD_VERSION],
  ])('with %s waits for a newer Hypha', (_, plain, version) => {
    expect(reasonOf(sealedAs(key, STREAM, { number: 1 }, plain, version))).toBe('newer');
  });

  test.each([
    ['no compression', () => Buffer.from('Prices'), 'cannot be unpacked'],
    ['no JSON', () => deflateRawSync('Prices'), 'not valid JSON'],
    ['deep nesting', () => deflateRawSync(nested(100_000, '1')), 'limit of 200 levels'],
    ['no project', () => content(line), 'must begin with a project'],
    ['a path outside its project', () => content(project, { ...line, files: ['../Prices'] }), 'records.1.files.0'],
    ['too much in it @slow', () => deflateRawSync(Buffer.alloc(LIMITS.syncRecord.most + 1)), 'limit of 128 MB'],
  ])('from a member, with %s, is damaged, and says why without quoting it', (_, plain, cause) => {
    const opened = keyring.open(STREAM, sealedAs(key, STREAM, { number: 1 }, plain()));
    expect(opened).toEqual({ ok: false, reason: 'damaged', message: expect.stringContaining(cause) });
    expect(JSON.stringify(opened)).not.toContain('Prices');
  });

  test('of the first version stays readable', () => {
    const reader = createKeyring(
      parseKey(['hypha-key1', 'HBfi3BIuO07wn6bFjTzd8vyOT3bT6H4tzQJtPrbfdoFkde5D_x5ol6-s5Qf_VaJf92KgthFM'].join('-')),
    );
    const header = Buffer.from('AZDVQQsfCNkA/aHFPBIvEuUdyiKgYD49RM5YBw9brkL+C1+NOoYXBirMJX6lg42WyQ==', 'base64');
    const body = Buffer.from(
      'Bha2wtr8gsMrNW8Wr2j7EhabkLxgsRtxvA7KE/70FcNWZtbs5VMZ3iM1qt6FKJXiGSaVPEcViNBVagJdU210MZbmcAdV',
      'base64',
    );
    expect(reader.groveId).toBe('816e80d286e4c953ca4e35b6b7f5d642');
    expect(
      reader.open(STREAM, { number: 3, subject: null, erases: 'bc4877ca841df08f71c951e5df644197', header, body }),
    ).toEqual({
      ok: true,
      body: { type: 'tombstone', kind: 'spore', id: 'a', purged: false },
    });
  });
});
