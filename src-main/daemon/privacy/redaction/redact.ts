import { redactAssignments } from './secret-assignments.ts';
import { isSecretName } from './secret-names.ts';
import { REDACTED, redactKnownShapes } from './secret-patterns.ts';
import { isPlaceholder } from './secret-values.ts';

// A removal can uncover another secret, so passes repeat. Only contrived text needs this many.
const MAX_PASSES = 8;
// Far beyond real payloads, and well short of what overflows the stack here or in JSON.stringify.
const MAX_DEPTH = 500;

export const PRIVATE = '[private]';

/** Replaces private spans with `[private]` and secrets with `[redacted]`, in linear time. */
export function redact(text: string): string {
  let before = removePrivateSpans(text);
  if (!mayHoldSecret(before)) return before;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const after = redactAssignments(redactKnownShapes(before));
    if (after === before) return after;
    before = after;
  }
  return REDACTED;
}

/** A copy of a JSON value with every string redacted, and whatever a secret-named key holds. */
export function redactValue(value: unknown): unknown {
  return redactNested(value, 0, false);
}

/** Most keys and many values are one short word, which is neither a token nor an assignment. */
function mayHoldSecret(text: string): boolean {
  return !/^\w{0,19}$/.test(text);
}

function redactNested(value: unknown, depth: number, secret: boolean): unknown {
  if (typeof value === 'string') return secret && !isPlaceholder(value) ? REDACTED : redact(value);
  if (typeof value === 'number' && secret) return REDACTED;
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) return '[nested too deeply]';
  if (Array.isArray(value)) {
    return value.map((item: unknown): unknown => redactNested(item, depth + 1, secret));
  }
  // Lists of headers and variables come as `{ name, value }`.
  const namesSecret = 'name' in value && typeof value.name === 'string' && isSecretName(value.name);
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]: [string, unknown], index: number): [string, unknown] => {
      const holdsSecret = secret || isSecretName(key) || (namesSecret && key === 'value');
      const safeKey = redact(key);
      // Two redacted keys must not become one.
      const uniqueKey = safeKey === key ? key : `${safeKey} #${index}`;
      return [uniqueKey, redactNested(inner, depth + 1, holdsSecret)];
    }),
  );
}

function removePrivateSpans(text: string): string {
  if (!/<private/i.test(text)) return text;
  let kept = '';
  let from = 0;
  let depth = 0;
  for (const tag of text.matchAll(/<(\\?\/)?private\s*>/gi)) {
    if (!tag[1]) {
      if (depth++ === 0) kept += text.slice(from, tag.index) + PRIVATE;
    } else if (depth > 0 && --depth === 0) {
      from = tag.index + tag[0].length;
    }
  }
  return depth > 0 ? kept : kept + text.slice(from);
}
