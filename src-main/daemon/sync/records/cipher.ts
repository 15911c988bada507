import { createCipheriv, createDecipheriv, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { fromNewerHypha, Unopened } from './encoding.ts';
import type { SealedRecord } from './record.ts';

/** Raised only when an older Hypha would misread a body. Every version keeps the header's layout. */
export const RECORD_VERSION = 1;

// A header is a version byte, the key's id, a nonce, a tag under the secret and a tag under the salt.
const KEY_ID_AT = 1;
const NONCE_AT = 9;
const SECRET_TAG_AT = 25;
const SALT_TAG_AT = 41;
const HEADER_BYTES = 49;

const ALGORITHM = 'aes-256-gcm';
const GCM = { authTagLength: 16 };
// Each body has a key of its own, made from the header's nonce, so one IV serves all.
const IV = Buffer.alloc(12);

/** What a target can read of a record, all of which the header vouches for. */
type Fields = Pick<SealedRecord, 'number' | 'subject' | 'erases'>;

/** `purpose` keeps what is derived for one use from serving another. */
export function derive(from: Buffer, purpose: string, input: Buffer | string, bytes: number): Buffer {
  return createHmac('sha256', from).update(`hypha ${purpose}\0`).update(input).digest().subarray(0, bytes);
}

export const idOfSecret = (secret: Buffer): string =>
  derive(secret, 'key id', '', NONCE_AT - KEY_ID_AT).toString('hex');

const bodyKey = (secret: Buffer, header: Buffer): Buffer => derive(secret, 'body', header, 32);

/** The tag that belongs from `start` to `end` of a header. It covers all before it, and the record's place and names. */
function tagOf(key: Buffer, header: Buffer, start: number, end: number, stream: string, fields: Fields): Buffer {
  const named = Buffer.from(JSON.stringify([stream, fields.number, fields.subject, fields.erases]));
  return derive(key, 'header', Buffer.concat([header.subarray(0, start), named]), end - start);
}

export function encrypt(
  { salt, secret }: { salt: Buffer; secret: Buffer },
  stream: string,
  fields: Fields,
  plain: Buffer,
  version: number = RECORD_VERSION,
): SealedRecord {
  const header = randomBytes(HEADER_BYTES);
  header.writeUInt8(version);
  header.write(idOfSecret(secret), KEY_ID_AT, 'hex');
  tagOf(secret, header, SECRET_TAG_AT, SALT_TAG_AT, stream, fields).copy(header, SECRET_TAG_AT);
  tagOf(salt, header, SALT_TAG_AT, HEADER_BYTES, stream, fields).copy(header, SALT_TAG_AT);
  const cipher = createCipheriv(ALGORITHM, bodyKey(secret, header), IV, GCM);
  return { ...fields, header, body: Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]) };
}

/** Throws `Unopened`. `secrets` are by their ids. */
export function decrypt(salt: Buffer, secrets: Map<string, Buffer>, stream: string, record: SealedRecord): Buffer {
  const { header, body } = record;

  function verify(key: Buffer, start: number, end: number): void {
    const tag = tagOf(key, header, start, end, stream, record);
    if (header.length !== HEADER_BYTES || !timingSafeEqual(tag, header.subarray(start, end)))
      throw new Unopened('damaged', 'Its header is damaged or forged.');
  }

  // Every key of a grove has the same salt, so a forgery cannot pass for a record under a key that is yet to come.
  verify(salt, SALT_TAG_AT, HEADER_BYTES);
  const secret = secrets.get(header.toString('hex', KEY_ID_AT, NONCE_AT));
  if (!secret) throw new Unopened('unknown_key', 'It was sealed with a key that this machine does not have.');
  verify(secret, SECRET_TAG_AT, SALT_TAG_AT);
  if (!body) throw new Unopened('erased', 'Its body has been erased.');
  if (header.readUInt8() > RECORD_VERSION) throw fromNewerHypha();
  try {
    const decipher = createDecipheriv(ALGORITHM, bodyKey(secret, header), IV, GCM);
    const plain = decipher.setAuthTag(body.subarray(-GCM.authTagLength)).update(body.subarray(0, -GCM.authTagLength));
    decipher.final();
    return plain;
  } catch {
    throw new Unopened('damaged', 'Its body is damaged or forged.');
  }
}
