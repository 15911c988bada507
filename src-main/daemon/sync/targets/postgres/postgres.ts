// A team's target: one grove in a PostgreSQL database. Import it on first use, since it brings the driver.

import { toIso } from '../../../../base/clock.ts';
import type { SealedRecord } from '../../records/record.ts';
import { type StreamHead, type Target, TargetError } from '../target.ts';
import { type Login, parseAddress } from './address.ts';
import { type ConnectionContext, createConnection } from './connection.ts';
import { FIND_GROVE, serverName } from './failures.ts';
import { createMembers, type Members } from './members.ts';
import { channelOf, ensureSchema, SCHEMA_VERSION } from './schema.ts';

export interface PostgresTarget extends Target {
  members: Members;
}

interface Access {
  version: number;
  role: string;
  has_grove: boolean;
  is_member: boolean;
}

type HeadRow = Pick<StreamHead, 'stream' | 'member' | 'number'> & { heard: number };

// Bounds the rows that the server measures for one page.
const MOST_RECORDS_READ = 1000;

// Every later version of the tables must answer this, for it is how this version learns of them.
const ACCESS = `
  SELECT (SELECT number FROM hypha.version) AS version, current_user AS role, hypha.has_grove($1) AS has_grove,
    EXISTS (SELECT FROM hypha.my_groves WHERE grove = $1) AS is_member`;

// The driver gives a float8 as a number, whatever the server's date style, and a bigint as text.
const HEADS = `
  SELECT stream, member, head::float8 AS number, floor(extract(epoch FROM heard_at) * 1000)::float8 AS heard
  FROM hypha.streams WHERE grove = $1 ORDER BY stream`;

const READ = `
  SELECT number::float8, subject, erases, header, body FROM (
    SELECT *, sum(bytes) OVER (ORDER BY number) - bytes AS bytes_before FROM (
      SELECT *, length(header) + coalesce(length(body), 0) AS bytes FROM hypha.records
      WHERE grove = $1 AND stream = $2 AND number >= $3 ORDER BY number LIMIT ${MOST_RECORDS_READ}
    ) next
  ) page WHERE bytes_before = 0 OR bytes_before < $4::float8 ORDER BY page.number`;

const FOUND_GROVE = 'INSERT INTO hypha.groves (id) VALUES ($1) ON CONFLICT DO NOTHING';
const OPEN_STREAM = 'INSERT INTO hypha.streams (grove, stream) VALUES ($1, $2) ON CONFLICT DO NOTHING';
const MARK_HEARD =
  'UPDATE hypha.streams SET heard_at = now() WHERE grove = $1 AND stream = $2 AND member = current_user';
const APPEND = `
  INSERT INTO hypha.records (grove, stream, number, subject, erases, header, body)
  SELECT $1, $2, * FROM unnest($3::bigint[], $4::text[], $5::text[], $6::bytea[], $7::bytea[])`;

// The policy asks `is_erasable` too, but does not bind the tables' owner.
const ERASE = `
  UPDATE hypha.records SET body = NULL WHERE grove = $1 AND body IS NOT NULL AND hypha.is_erasable(records)`;
const ERASE_SUBJECTS = `${ERASE} AND subject = ANY ($2)`;
const ERASE_PLACES = `${ERASE} AND (stream, number) IN (SELECT * FROM unnest($2::text[], $3::bigint[]))`;

export function openPostgres({ url, password }: Login, groveId: string, context: ConnectionContext): PostgresTarget {
  const address = parseAddress(url);
  const server = serverName(address);
  const connection = createConnection(address, password, channelOf(groveId), context);

  async function access(): Promise<Access> {
    const [found] = (await connection.query<Access>(ACCESS, [groveId])) as [Access];
    if (found.version <= SCHEMA_VERSION) return found;
    throw new TargetError('newer', `${server} was set up by a newer Hypha.`, 'Update Hypha on this machine.');
  }

  /** Checks that this machine's role may use the grove, and gives its name. */
  async function enter(): Promise<string> {
    const { role, has_grove, is_member } = await access();
    if (!has_grove) throw new TargetError('unknown_grove', `${server} has no grove with this key.`, FIND_GROVE);
    if (is_member) return role;
    const remedy = `Ask one of the grove's admins to run \`hypha sync members add ${role}\`.`;
    throw new TargetError('refused', `${role} is not a member of this grove in ${server}.`, remedy);
  }

  async function select<Row extends object>(sql: string, ...values: unknown[]): Promise<Row[]> {
    await enter();
    const rows = await connection.query<Row>(sql, [groveId, ...values]);
    // A member who was removed just now sees no rows, which must not pass for a grove that has lost them.
    if (rows.length === 0) await enter();
    return rows;
  }

  return {
    members: createMembers(connection, url, groveId, enter),
    async create() {
      await connection.transaction(ensureSchema);
      if (!(await access()).has_grove) await connection.query(FOUND_GROVE, [groveId]);
      await enter();
    },
    member: enter,
    async heads() {
      const rows = await select<HeadRow>(HEADS);
      return rows.map(({ heard, ...head }) => ({ ...head, heardAt: toIso(heard), isForked: false }));
    },
    read: (stream, from, mostBytes) => select<SealedRecord>(READ, stream, from, mostBytes),
    async append(stream, records) {
      const role = await enter();
      await connection.transaction(async (client) => {
        await client.query(OPEN_STREAM, [groveId, stream]);
        const { rowCount } = await client.query(MARK_HEARD, [groveId, stream]);
        if (rowCount === 0) {
          const remedy = 'Stop syncing this grove, then join again.';
          throw new TargetError('refused', `This stream in ${server} belongs to another role than ${role}.`, remedy);
        }
        if (records.length === 0) return;
        const columns = (['number', 'subject', 'erases', 'header', 'body'] as const).map((column) =>
          records.map((record) => record[column]),
        );
        await client.query(APPEND, [groveId, stream, ...columns]);
      });
    },
    async erase(names) {
      if (names.length === 0) return;
      await enter();
      const places = names.map((name) => /^(.+):(\d{1,15})$/.exec(name)).filter((place) => place !== null);
      await connection.transaction(async (client) => {
        // Every machine erases the same rows at the same news, and two in different orders would deadlock.
        await client.query('SELECT pg_advisory_xact_lock(hashtext($1))', [groveId]);
        await client.query(ERASE_SUBJECTS, [groveId, names]);
        await client.query(ERASE_PLACES, [groveId, places.map((place) => place[1]), places.map((place) => place[2])]);
      });
    },
    watch: connection.listen,
    close: connection.close,
  };
}
