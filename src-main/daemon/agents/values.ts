import { parseWithinLimits } from '../../base/json.ts';

// Transcript rows are read field by field: it costs little, and one odd field does not lose the row.

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** Undefined for anything but a string with something in it. */
export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** A row's time, as ISO 8601 in UTC. */
export function timeOf(value: unknown): string | undefined {
  return typeof value === 'string' ? isoTime(Date.parse(value)) : undefined;
}

/** The same from milliseconds. Times are compared as text, so one whose year has not four digits counts as none. */
export function isoTime(ms: unknown): string | undefined {
  const time = typeof ms === 'number' && new Date(ms).toJSON();
  return time && /^\d/.test(time) ? time : undefined;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Whether a part of a message does not say what it is, or is a text that holds none. */
export function isGarbledPart(part: unknown): boolean {
  const { type, text } = fieldsOf(part);
  return typeof type !== 'string' || (type === 'text' && typeof text !== 'string');
}

/** The value that a string holds as JSON. Anything else, a string that is not JSON included, comes back as it is. */
export function parseOrKeep(value: unknown): unknown {
  try {
    return typeof value === 'string' ? parseWithinLimits(value) : value;
  } catch {
    return value;
  }
}

/** A whole transcript in one JSON text, which may hold any number of values. Undefined if it is damaged. */
export function parseDocument(json: string): unknown {
  try {
    return parseWithinLimits(json, Infinity);
  } catch {
    return undefined;
  }
}
