import { createHash, randomBytes } from 'node:crypto';
import { HyphaError } from '../../../../src-shared/errors.ts';

/** What a machine needs to join a grove. */
export interface Key {
  /** The one string that people paste. */
  text: string;
  /** Names the grove and its subjects at the target, and outlasts a change of key. */
  salt: Buffer;
  /** Encrypts and authenticates records. In hex. */
  secret: string;
}

const PREFIX = 'hypha-key1-';
const SALT_BYTES = 16;
const SECRET_BYTES = 32;
const CHECKSUM_BYTES = 6;

function keyOf(salt: Buffer, secret: Buffer): Key {
  const checksum = createHash('sha256').update(salt).update(secret).digest().subarray(0, CHECKSUM_BYTES);
  const text = PREFIX + Buffer.concat([salt, secret, checksum]).toString('base64url');
  return { text, salt, secret: secret.toString('hex') };
}

/** The key of a new grove, or the one that follows `previous` in its grove. */
export function makeKey(previous?: Key): Key {
  return keyOf(previous?.salt ?? randomBytes(SALT_BYTES), randomBytes(SECRET_BYTES));
}

/** A refusal never quotes the text, which may be most of a key. */
export function parseKey(pasted: string): Key {
  // Mail and terminals wrap long lines.
  const text = pasted.replace(/\s/g, '');
  if (!text.startsWith(PREFIX)) {
    const cause = /^hypha-key\d+-/.test(text)
      ? 'This key is from a newer Hypha. Update Hypha to use it.'
      : `This is not a sync key: one begins with "${PREFIX}".`;
    throw new HyphaError('invalid_input', cause);
  }
  const bytes = Buffer.from(text.slice(PREFIX.length), 'base64url');
  const key = keyOf(bytes.subarray(0, SALT_BYTES), bytes.subarray(SALT_BYTES, SALT_BYTES + SECRET_BYTES));
  if (key.text !== text)
    throw new HyphaError('invalid_input', 'This key is cut off or mistyped. Copy it again, whole.');
  return key;
}
