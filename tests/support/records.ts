import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { type Body, type Outbound, recordBody } from '../../src-main/daemon/sync/records/body.ts';
import { encrypt } from '../../src-main/daemon/sync/records/cipher.ts';
import type { Key } from '../../src-main/daemon/sync/records/key.ts';
import type { SealedRecord } from '../../src-main/daemon/sync/records/record.ts';
import type { Target } from '../../src-main/daemon/sync/targets/target.ts';

/** One spore of a project named shop, as its machine would send it. */
export function sporeRecord(id: string, content: string): Outbound & { body: Body<'content'> } {
  const [project, at] = ['49c41fa4b811', '2026-12-25T12:00:00.000Z'];
  const spore = { spore: id, kind: 'gotcha', status: 'active', author: 'user', created_at: at, updated_at: at };
  const records = [
    { type: 'project', project, name: 'shop', root: '/nowhere/shop', grove: 'default', providers: null },
    { type: 'spore', project, ...spore, content },
  ];
  return { body: recordBody.parse({ type: 'content', records }) as Body<'content'>, about: { kind: 'spore', id } };
}

export const packed = (body: unknown) => deflateRawSync(JSON.stringify(body));

/** Any bytes at all, sealed as someone who has the key could. */
export function sealedAs(
  { salt, secret }: Key,
  stream: string,
  fields: Pick<SealedRecord, 'number'> & Partial<SealedRecord>,
  plain: Buffer,
  version?: number,
): SealedRecord {
  const secrets = { salt, secret: Buffer.from(secret, 'hex') };
  return encrypt(secrets, stream, { subject: null, erases: null, ...fields }, plain, version);
}

/** The full paths of all files under a folder, in order. */
export const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? [join(entry.parentPath, entry.name)] : []))
    .sort();

/** A record of 100 random bytes, which is all the same to a target. */
export function madeUp(number: number, more: Partial<SealedRecord> = {}): SealedRecord {
  return { number, subject: null, erases: null, header: randomBytes(40), body: randomBytes(60), ...more };
}

export const run = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => madeUp(first + index));

export const numbersIn = (records: SealedRecord[]) => records.map(({ number }) => number);

export async function readAll(target: Target, stream: string, pageBytes: number) {
  const records: SealedRecord[] = [];
  for (;;) {
    const page = await target.read(stream, (records.at(-1)?.number ?? 0) + 1, pageBytes);
    if (page.length === 0) return records;
    records.push(...page);
  }
}
