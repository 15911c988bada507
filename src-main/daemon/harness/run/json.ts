import { createHash } from 'node:crypto';
import { redact } from '../../privacy/redaction/redact.ts';

/** What a model wrote is redacted like all else that is stored. Names are left alone: a result may have a `key`. */
export function redactedJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_name, inner) => (typeof inner === 'string' ? redact(inner) : inner));
}

export function hashOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}
