import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import type * as z from 'zod';
import { amountOf, LIMITS, overLimit } from '../../../../src-shared/limits.ts';
import { errorCode } from '../../../base/files.ts';
import { cutJson } from '../../../base/json.ts';
import { type Body, recordBody } from './body.ts';

/** Why a record gives no body. The message never quotes the record. */
export class Unopened extends Error {
  readonly reason: 'damaged' | 'newer' | 'unknown_key' | 'erased';

  constructor(reason: Unopened['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

export const fromNewerHypha = (): Unopened => new Unopened('newer', 'A newer Hypha wrote it.');

// A larger body is nearly always an attachment. It would hardly shrink, and hooks would wait 30 ms for each megabyte.
const LARGEST_COMPRESSED = 2_000_000;

export function encodeBody(body: Body): Buffer {
  const json = Buffer.from(JSON.stringify(body));
  if (json.length > LIMITS.syncRecord.most) throw overLimit(LIMITS.syncRecord);
  const level = json.length <= LARGEST_COMPRESSED ? constants.Z_BEST_SPEED : constants.Z_NO_COMPRESSION;
  return deflateRawSync(json, { level });
}

function inflate(bytes: Buffer): string {
  try {
    return inflateRawSync(bytes, { maxOutputLength: LIMITS.syncRecord.most }).toString();
  } catch (error) {
    const isLarge = errorCode(error) === 'ERR_BUFFER_TOO_LARGE';
    const cause = isLarge ? `is over the limit of ${amountOf(LIMITS.syncRecord)}` : 'cannot be unpacked';
    throw new Unopened('damaged', `Its body ${cause}.`);
  }
}

function parseJson(text: string): unknown {
  const { passed } = cutJson(text);
  if (passed) throw new Unopened('damaged', `Its body is over the limit of ${amountOf(passed)}.`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Unopened('damaged', 'Its body is not valid JSON.');
  }
}

/** A later version may add a type of body, an agent or a status, and raise no version for it. */
function isUnknownName(issue: z.core.$ZodIssue): boolean {
  if (issue.code === 'invalid_value') return typeof issue.input === 'string';
  return issue.code === 'invalid_union' && typeof (issue.input as { type?: unknown } | null)?.type === 'string';
}

/** Throws `Unopened`. */
export function decodeBody(bytes: Buffer): Body {
  const { data, error } = recordBody.safeParse(parseJson(inflate(bytes)), { reportInput: true });
  if (data) return data;
  const issue = error.issues.find((each) => !isUnknownName(each));
  if (!issue) throw fromNewerHypha();
  throw new Unopened('damaged', `In its body, ${issue.path.join('.') || 'the whole'}: ${issue.message}.`);
}
