import type { Body, Outbound, SubjectKind } from './body.ts';
import { decrypt, derive, encrypt, idOfSecret } from './cipher.ts';
import { decodeBody, encodeBody, Unopened } from './encoding.ts';
import type { Key } from './key.ts';
import { placeOf, type SealedRecord } from './record.ts';

/** Unless the reason is `damaged`, the record's number, subject and `erases` are as someone with a key wrote them. */
export type Opened = { ok: true; body: Body } | { ok: false; reason: Unopened['reason']; message: string };

/** A grove's present key, which seals, and its earlier ones, which only open. */
export interface Keyring {
  /** The grove's name at the target, in hex. It is the same under each of its keys. */
  groveId: string;
  /** Of the present key, as a `key_changed` body names it. */
  keyId: string;
  has(keyId: string): boolean;
  /** All of them, for a `keys` body and to be kept. */
  secrets(): string[];
  /** Takes the secrets of a `keys` body, and says whether any was new. */
  learn(secrets: string[]): boolean;
  subjectOf(kind: SubjectKind, id: string): string;
  /** Sealing twice gives two headers, so a header tells one writing of a number from another. */
  seal(stream: string, number: number, outbound: Outbound): SealedRecord;
  /** Never throws, whatever the record holds. */
  open(stream: string, sealed: SealedRecord): Opened;
}

const NAME_BYTES = 16;

export function createKeyring(key: Key, earlierSecrets: string[] = []): Keyring {
  const { salt } = key;
  const secret = Buffer.from(key.secret, 'hex');
  const known = new Map<string, Buffer>();

  function learn(secrets: string[]): boolean {
    const before = known.size;
    for (const each of secrets.map((text) => Buffer.from(text, 'hex'))) known.set(idOfSecret(each), each);
    return known.size > before;
  }

  const subjectOf = (kind: SubjectKind, id: string): string =>
    derive(salt, 'subject', `${kind} ${id}`, NAME_BYTES).toString('hex');

  function erasedBy(body: Body): string | null {
    if (body.type === 'tombstone') return subjectOf(body.kind, body.id);
    return body.type === 'erasure' ? placeOf(body.stream, body.number) : null;
  }

  function open(stream: string, sealed: SealedRecord): Opened {
    try {
      const body = decodeBody(decrypt(salt, known, stream, sealed));
      // The target acts on `erases` and machines on the body, so the two must say the same.
      if (sealed.erases !== erasedBy(body)) throw new Unopened('damaged', 'It erases what its body does not name.');
      return { ok: true, body };
    } catch (error) {
      const { reason, message } = error instanceof Unopened ? error : new Unopened('damaged', 'It cannot be read.');
      return { ok: false, reason, message };
    }
  }

  learn([...earlierSecrets, key.secret]);
  return {
    groveId: derive(salt, 'grove', '', NAME_BYTES).toString('hex'),
    keyId: idOfSecret(secret),
    has: (keyId) => known.has(keyId),
    secrets: () => Array.from(known.values(), (each) => each.toString('hex')),
    learn,
    subjectOf,
    seal(stream, number, { body, about, subject = null }) {
      const fields = { number, subject: about ? subjectOf(about.kind, about.id) : subject, erases: erasedBy(body) };
      return encrypt({ salt, secret }, stream, fields, encodeBody(body));
    },
    open,
  };
}
