import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import type { SealedRecord } from '../../src-main/daemon/sync/records/record.ts';
import { splitPassword } from '../../src-main/daemon/sync/targets/postgres/address.ts';
import type { ConnectionContext } from '../../src-main/daemon/sync/targets/postgres/connection.ts';
import { openPostgres } from '../../src-main/daemon/sync/targets/postgres/postgres.ts';
import { FakeClock } from '../support/clock.ts';
import { type Postgres, sql, startPostgres } from '../support/postgres.ts';
import { needs } from '../support/systems.ts';

let started: Promise<Postgres> | undefined;
afterAll(async () => (await started)?.stop());

function server() {
  needs('a PostgreSQL server');
  // The certificate names only the first address.
  started ??= startPostgres({ tls: true, settings: { log_statement: 'ddl', listen_addresses: '127.0.0.1,127.0.0.2' } });
  return started;
}

function open(url: string, grove = 'shop', context: Partial<ConnectionContext> = {}) {
  const target = openPostgres(splitPassword(url), grove, { clock: new FakeClock(), env: {}, ...context });
  onTestFinished(target.close);
  return target;
}

function record(number: number, more: Partial<SealedRecord> = {}): SealedRecord {
  return { number, subject: null, erases: null, header: Buffer.from('header'), body: Buffer.from('body'), ...more };
}

/** Ada founds the grove and has written two records, and Bo is a member. Neither owns the tables. */
async function team() {
  const database = await (await server()).database();
  const owner = open(database.url, 'other');
  await owner.create();
  await owner.append('owner-1', [record(1, { subject: 'spore' })]);
  const [adaUrl, boUrl] = [await database.urlFor('ada'), await database.urlFor('bo')];
  const [ada, bo] = [open(adaUrl), open(boUrl)];
  await ada.create();
  await ada.members.add({ role: 'bo', admin: false });
  await ada.append('ada-1', [record(1, { subject: 'spore' }), record(2, { subject: 'rule' })]);
  return { database, owner, ada, bo, adaUrl, boUrl };
}

const fault = (kind: string, message = '') => ({ fault: kind, message: expect.stringContaining(message) });
const insert = (grove: string, stream: string, number: number) =>
  `INSERT INTO hypha.records (grove, stream, number, header) VALUES ('${grove}', '${stream}', ${number}, 'h')`;

describe("a member's own SQL @slow", () => {
  test('reads only their groves', async () => {
    const { database, boUrl } = await team();
    const strangerUrl = await database.urlFor('stranger');
    for (const rows of [
      'id AS grove FROM hypha.groves',
      ...['members', 'streams', 'records', 'my_groves'].map((table) => `grove FROM hypha.${table}`),
    ]) {
      expect(await sql(boUrl, `SELECT DISTINCT ${rows}`)).toEqual([{ grove: 'shop' }]);
      expect(await sql(strangerUrl, `SELECT ${rows}`)).toEqual([]);
    }
  });

  test('writes only as themselves, with no gap, and changes nothing that is there', async () => {
    const { database, bo, boUrl } = await team();
    await bo.append('bo-1', [record(1)]);
    const contents = async () => (await database.dump()).match(/^COPY .*?^\\\.$/gms);
    const before = await contents();
    expect(before).toHaveLength(5);

    for (const [statement, refusal] of [
      [insert('shop', 'ada-1', 3), 'row-level security'],
      [insert('other', 'owner-1', 2), 'row-level security'],
      [insert('shop', 'bo-1', 3), 'do not follow'],
      [insert('shop', 'bo-1', 0), 'do not follow'],
      [`${insert('shop', 'bo-1', 2)}, ('shop', 'bo-1', 4, 'h')`, 'do not follow'],
      ["INSERT INTO hypha.streams (grove, stream, member) VALUES ('shop', 'ada-2', 'ada')", 'permission denied'],
      ["INSERT INTO hypha.streams (grove, stream) VALUES ('other', 'bo-2')", 'row-level security'],
      ["INSERT INTO hypha.streams (grove, stream) VALUES ('shop', '../bo')", 'check constraint'],
      ["INSERT INTO hypha.members (grove, role) VALUES ('other', 'bo')", 'row-level security'],
      ["INSERT INTO hypha.members (grove, role) VALUES ('shop', 'friend')", 'row-level security'],
      ["INSERT INTO hypha.my_groves VALUES ('other', true)", 'permission denied'],
      ["INSERT INTO hypha.groves (id) VALUES ('other')", 'duplicate key'],
      ['UPDATE hypha.streams SET head = 0', 'permission denied'],
      ["UPDATE hypha.streams SET heard_at = 'infinity'", 'row-level security'],
      ["UPDATE hypha.records SET header = 'x'", 'permission denied'],
      ['UPDATE hypha.version SET number = 2', 'permission denied'],
      ['DELETE FROM hypha.records', 'permission denied'],
      ['DELETE FROM hypha.groves', 'permission denied'],
      ['TRUNCATE hypha.records', 'permission denied'],
      [
        'CREATE TEMP TABLE t (id text, founder name); CREATE TRIGGER t AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION hypha.admit_founder()',
        'permission denied',
      ],
    ]) {
      await expect(sql(boUrl, statement), statement).rejects.toThrow(refusal);
    }
    await sql(boUrl, 'UPDATE hypha.records SET body = NULL; UPDATE hypha.members SET is_admin = true');
    await sql(boUrl, "DELETE FROM hypha.members; UPDATE hypha.streams SET heard_at = now() WHERE stream <> 'bo-1'");
    expect(await contents()).toEqual(before);
    await expect(bo.append('ada-1', [record(3)])).rejects.toMatchObject(fault('refused', 'another role'));
  });

  test('erases only what a tombstone of that grove names, and puts nothing in its place', async () => {
    const { database, owner, bo, boUrl } = await team();
    await bo.append('bo-1', [record(1, { erases: 'spore' }), record(2, { erases: 'bo-1:1' })]);
    await expect(sql(boUrl, "UPDATE hypha.records SET body = 'forged'")).rejects.toThrow('row-level security');
    await sql(boUrl, 'UPDATE hypha.records SET body = NULL');
    await owner.erase(['spore', 'owner-1:1'], ['owner-1']);
    expect(await sql(database.url, 'SELECT stream, number::int FROM hypha.records WHERE body IS NULL')).toEqual([
      { stream: 'ada-1', number: 1 },
    ]);
  });

  test('cannot redefine what a policy or another member runs', async () => {
    const { database, ada, boUrl } = await team();
    // As every role may before PostgreSQL 15.
    await sql(database.url, 'GRANT CREATE ON SCHEMA public TO PUBLIC');
    await ada.append('ada-1', [record(3, { erases: 'spore' })]);
    await sql(
      boUrl,
      `CREATE FUNCTION public.named(text, bigint) RETURNS text LANGUAGE sql AS $$ SELECT 'spore' $$;
       CREATE OPERATOR public.|| (LEFTARG = text, RIGHTARG = bigint, FUNCTION = public.named);
       CREATE FUNCTION public.pg_advisory_xact_lock(int) RETURNS int LANGUAGE sql AS $$ SELECT 1 / ($1 - $1) $$;
       UPDATE hypha.records SET body = NULL`,
    );
    await ada.erase(['spore'], ['ada-1']);
    expect(await sql(database.url, 'SELECT subject FROM hypha.records WHERE body IS NULL')).toEqual([
      { subject: 'spore' },
    ]);
  });
});

describe('members @slow', () => {
  test('a removed member is told so, at once, and what they wrote stays', async () => {
    const { ada, bo } = await team();
    await bo.append('bo-1', [record(1)]);
    const onNews = vi.fn();
    bo.watch(onNews);
    await expect.poll(() => onNews).toHaveBeenCalledTimes(1);

    await ada.members.remove('bo');
    await expect.poll(() => onNews).toHaveBeenCalledTimes(2);
    for (const call of [bo.create, bo.heads, () => bo.read('ada-1', 1, 1000), () => bo.append('bo-1', [record(2)])])
      await expect(call()).rejects.toMatchObject({
        fault: 'refused',
        remedy: expect.stringContaining('members add bo'),
      });
    expect(await ada.read('bo-1', 1, 1000)).toEqual([record(1)]);
  });

  test('only an admin changes them, and never their own place', async () => {
    const { ada, bo, adaUrl } = await team();
    await expect(bo.members.remove('ada')).rejects.toThrow("Only this grove's admins may change its members: ada.");
    await expect(ada.members.remove('ada')).rejects.toThrow('your own role');
    expect(await sql(adaUrl, "DELETE FROM hypha.members WHERE role = 'ada' RETURNING role")).toEqual([]);
    await expect(ada.members.remove('cy')).rejects.toThrow('cy is not a member');
    await expect(ada.members.add({ role: 'cy', admin: false })).rejects.toMatchObject({
      remedy: expect.stringContaining('createuser --pwprompt cy'),
    });

    await ada.members.add({ role: 'bo', admin: true });
    await bo.members.remove('ada');
    expect(await bo.members.list()).toEqual([{ role: 'bo', admin: true }]);
  });

  test('a new role logs in with a password that the server never saw', async () => {
    const postgres = await server();
    const admin = open((await postgres.database()).superuserUrl);
    await admin.create();
    const role = 'Dee O\'Neil"; --';
    const { url, password } = await admin.members.add({ role, admin: false });

    expect(await open(`${url}?password=${password}`).member()).toBe(role);
    await expect.poll(postgres.log).toContain('SCRAM-SHA-256$4096');
    expect(postgres.log()).not.toContain(password);
    expect(await admin.members.add({ role, admin: false })).toEqual({ url, password: null });
  });
});

describe('the connection @slow', () => {
  test('two first uses at once both make their grove', async () => {
    const { url } = await (await server()).database();
    await Promise.all(['a', 'b', 'c'].map((grove) => open(url, grove).create()));
    expect(await sql(url, 'SELECT id FROM hypha.groves')).toHaveLength(3);
  });

  test('each refusal has its own fault, and none holds the password', async () => {
    const { database, boUrl } = await team();
    const { url: bare, password } = splitPassword(boUrl);
    const empty = await (await server()).database();
    vi.stubEnv('PGPASSWORD', password as string);

    for (const [call, expected] of [
      [open(boUrl.replace('@', 'x@')).heads, fault('refused', 'password authentication failed')],
      [open(bare).heads, fault('refused', 'asks for a password')],
      [open(`${boUrl}_missing`).heads, fault('refused', 'no such database')],
      [open(boUrl, 'unknown').heads, fault('unknown_grove')],
      [open(empty.url).heads, fault('unknown_grove')],
      [open(await empty.urlFor('bo')).create, fault('refused', 'permission denied for database')],
    ] as const) {
      const error = await call().catch((thrown) => thrown);
      expect(error).toMatchObject(expected);
      expect(error.message + error.remedy).not.toContain(password);
    }

    await sql(database.superuserUrl, `ALTER DATABASE ${database.name} SET default_transaction_read_only = on`);
    await expect(open(boUrl).append('bo-1', [])).rejects.toMatchObject(fault('refused', 'read-only'));
  });

  test('a full server takes none of a batch, and all of it once there is room', async () => {
    const { database, ada } = await team();
    await sql(
      database.url,
      `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
       CREATE TRIGGER no_room BEFORE INSERT ON hypha.records FOR EACH ROW WHEN (NEW.number = 4) EXECUTE FUNCTION no_room()`,
    );
    await expect(ada.append('ada-1', [record(3), record(4)])).rejects.toMatchObject(fault('full'));
    await sql(database.url, 'DROP FUNCTION no_room CASCADE');
    await ada.append('ada-1', [record(3), record(4)]);
    expect(await ada.heads()).toMatchObject([{ number: 4 }]);
  });

  test("a newer Hypha's tables are neither read nor written, whatever their shape", async () => {
    const { database, ada } = await team();
    await sql(database.url, 'UPDATE hypha.version SET number = 2; DROP TABLE hypha.records, hypha.streams CASCADE');
    for (const call of [ada.create, ada.heads, () => ada.read('ada-1', 1, 1), () => ada.append('ada-1', [])])
      await expect(call()).rejects.toMatchObject(fault('newer'));
  });

  test("the server's certificate is verified unless the URL says otherwise", async () => {
    const { certificate } = await server();
    const { adaUrl } = await team();
    const misnamed = adaUrl.replace('127.0.0.1', '127.0.0.2');
    const signer = `sslrootcert=${certificate}`;

    for (const url of [`${adaUrl}?sslmode=require`, `${misnamed}?${signer}`, `${adaUrl}?${signer}.missing`])
      await expect(open(url).member(), url).rejects.toMatchObject(fault('untrusted'));
    for (const url of [`${adaUrl}?${signer}`, `${misnamed}?sslmode=verify-ca&${signer}`, `${adaUrl}?sslmode=no-verify`])
      expect(await open(url).member()).toBe('ada');
    const env = { NODE_EXTRA_CA_CERTS: certificate };
    expect(await open(`${adaUrl}?sslmode=verify-full`, 'shop', { env }).member()).toBe('ada');
  });

  test('after the server is killed, a watcher comes back by itself and hears news again', async () => {
    const postgres = await server();
    const { ada, boUrl } = await team();
    const clock = new FakeClock();
    const bo = open(boUrl, 'shop', { clock });
    const onNews = vi.fn();
    bo.watch(onNews);
    await expect.poll(() => onNews).toHaveBeenCalledTimes(1);

    await postgres.kill();
    await expect(bo.heads()).rejects.toMatchObject(fault('unreachable'));
    await postgres.start();
    await clock.advance(MINUTE);
    await expect.poll(() => onNews).toHaveBeenCalledTimes(2);
    await ada.append('ada-1', [record(3)]);
    await expect.poll(() => onNews).toHaveBeenCalledTimes(3);
    expect(await bo.heads()).toMatchObject([{ stream: 'ada-1', member: 'ada', number: 3 }]);
    expect(clock.pendingTimers).toBe(0);
  });

  test('a watcher holds one connection, hears neither heartbeats nor other groves, and gives it back', async () => {
    const { database, owner, ada, bo } = await team();
    const connections = () =>
      sql(database.superuserUrl, "SELECT FROM pg_stat_activity WHERE usename = 'bo' AND datname = current_database()");
    const onNews = vi.fn();
    const stop = bo.watch(onNews);
    await bo.heads();
    await ada.append('ada-1', []);
    await owner.append('owner-1', [record(2)]);
    await bo.heads();
    expect(onNews).toHaveBeenCalledTimes(1);
    expect(await connections()).toHaveLength(1);
    stop();
    await expect.poll(connections).toHaveLength(0);
  });
});

describe('a server that is no help', () => {
  const ASK_FOR_KERBEROS = 'R\0\0\0\x08\0\0\0\x07';

  async function fakeServer(answer: string, then?: (socket: Socket) => void) {
    const sockets: Socket[] = [];
    const fake = createServer((socket) => {
      sockets.push(socket);
      // The client may reset the connection.
      socket.on('error', () => {});
      socket.once('data', () => {
        socket.write(answer);
        then?.(socket);
      });
    });
    await once(fake.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      for (const socket of sockets) socket.destroy();
      fake.close();
    });
    return { url: `postgres://ada:secret@127.0.0.1:${(fake.address() as AddressInfo).port}/team`, sockets };
  }

  test('one that says nothing is given up on', async () => {
    const { url } = await fakeServer('');
    await expect(open(url, 'shop', { silenceMs: 50 }).heads()).rejects.toMatchObject(fault('unreachable', 'no answer'));
  });

  test('closing does not wait for it', async () => {
    const { url, sockets } = await fakeServer('');
    const target = open(url, 'shop', { silenceMs: 60 * MINUTE });
    const heads = expect(target.heads()).rejects.toMatchObject(fault('unreachable', 'closed'));
    await expect.poll(() => sockets).toHaveLength(1);
    await target.close();
    await heads;
  });

  test('one that asks for Kerberos is a refusal, not a crash', async () => {
    const { url } = await fakeServer(ASK_FOR_KERBEROS);
    await expect(open(url).heads()).rejects.toMatchObject(fault('refused', 'Kerberos'));
  });

  test('the same holds over TLS @slow', async () => {
    const { certificate, key } = await server();
    const credentials = { isServer: true, cert: readFileSync(certificate), key: readFileSync(key) };
    const { url } = await fakeServer('S', (socket) => {
      const secure = new TLSSocket(socket, credentials);
      secure.on('error', () => {}).once('data', () => secure.write(ASK_FOR_KERBEROS));
    });
    await expect(open(`${url}?sslmode=no-verify`).heads()).rejects.toMatchObject(fault('refused', 'Kerberos'));
  });

  test('one that offers no TLS is not used without it', async () => {
    const { url } = await fakeServer('N');
    await expect(open(`${url}?sslmode=no-verify`).heads()).rejects.toMatchObject(fault('untrusted'));
  });
});
