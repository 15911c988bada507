import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { Content } from '../../../../src-shared/export-format.ts';
import type { PurgeFilter } from '../../privacy/purge-filter.ts';
import type { Body } from '../records/body.ts';

// What names or orders a record stays as it is, as in a purge of the rows.
const VITAL_KEY =
  /^(type|project|session|spore|rule|superseded_by|root|worktree|grove|agent|status|state|kind|origin|author|action|source|at)$|(_id|_at|stamp)$/;

function cleanRecord(record: Content, filter: PurgeFilter): Content[] {
  if (record.type !== 'attachment') {
    const entries = Object.entries(record).map(([key, value]) => [
      key,
      VITAL_KEY.test(key) ? value : filter.value(value),
    ]);
    return [Object.fromEntries(entries)];
  }
  const bytes = Buffer.from(record.base64, 'base64');
  if (filter.find(bytes).length === 0) return [record];
  // What is not text cannot be mended, and goes.
  return isUtf8(bytes) ? [{ ...record, base64: Buffer.from(filter.text(bytes.toString())).toString('base64') }] : [];
}

/** The body with `[purged]` for each purged string. Null if it holds none. */
export function withoutPurged(body: Body<'content'>, filter: PurgeFilter): Body<'content'> | null {
  const records = body.records.flatMap((record) => cleanRecord(record, filter));
  return isDeepStrictEqual(records, body.records) ? null : { ...body, records };
}
