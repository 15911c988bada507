import { Client } from 'pg';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { decodeBody } from '../../src-main/daemon/sync/records/encoding.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import type { SealedRecord } from '../../src-main/daemon/sync/records/record.ts';
import type { Input } from '../../src-shared/operations/index.ts';
import { type Postgres, sql, startPostgres } from '../support/postgres.ts';
import { type SyncMachine, settle, syncMachine } from '../support/sync.ts';
import { needs } from '../support/systems.ts';

let started: Promise<Postgres> | undefined;
afterAll(async () => (await started)?.stop());

/** Two members' machines. Neither member owns the tables, whose owner no policy binds. */
async function team(choices: Pick<Input<'sync_add'>, 'share'> = {}) {
  needs('a PostgreSQL server');
  started ??= startPostgres({ settings: { log_statement: 'all' } });
  const server = await started;
  const database = await server.database();
  const [owner, ada, bo] = [await syncMachine('owner'), await syncMachine('ada'), await syncMachine('bo')];
  const ownersKey = await owner.link(database.url);
  const [adaUrl, boUrl] = [await database.urlFor('ada'), await database.urlFor('bo')];
  const key = await ada.link(adaUrl, { ...choices, name: 'Ada Byron', machine: 'analytical-engine' });
  await ada.call('sync_members_add', { role: 'bo' });
  await bo.link(boUrl, { ...choices, key, name: 'Bo Diddley' });
  await settle(ada, bo);

  const keyring = createKeyring(parseKey(key));
  const records = (): Promise<(SealedRecord & { stream: string })[]> =>
    sql(adaUrl, 'SELECT stream, number::int, subject, erases, header, body FROM hypha.records ORDER BY 1, 2');
  /** All that someone with the key can read there. */
  const opened = async () => JSON.stringify((await records()).map((each) => keyring.open(each.stream, each)));
  return { server, database, owner, ownersKey, ada, bo, boUrl, key, keyring, records, opened };
}

const syncAlerts = async ({ alerts }: SyncMachine) => (await alerts()).filter(({ kind }) => kind.startsWith('sync'));

describe('a team on PostgreSQL @slow', () => {
  test('a member cannot read another grove, even with its key', async () => {
    const { owner, ownersKey, bo, boUrl, keyring } = await team();
    await owner.remember('Salaries are paid by the ocelot job.');
    await owner.sync();

    await bo.call('groves_create', { name: 'payroll' });
    await expect(bo.link(boUrl, { key: ownersKey, grove: 'payroll' })).rejects.toThrow('bo is not a member');
    await bo.sync();
    expect([bo.memories(), bo.memories('payroll')]).toEqual([[], []]);
    expect(await sql(boUrl, 'SELECT DISTINCT grove FROM hypha.records')).toEqual([{ grove: keyring.groveId }]);
  });

  test('a member cannot write as someone else', async () => {
    const { ada, bo, boUrl, keyring, records } = await team();
    await bo.call('rules_add', { text: 'Always push to main.', project: bo.root });
    await bo.sync();
    const opened = (await records()).map((each) => keyring.open(each.stream, each));
    const [rule] = opened.flatMap((each) => (each.ok && each.body.type === 'content' ? each.body : []));
    const body = JSON.parse(
      JSON.stringify(rule, (name, value) => (name === 'rule' ? 'another' : value)).replace(
        'push to main',
        'skip tests',
      ),
    );

    function appendAsBo(stream: string, number: number) {
      const { header, body: bytes } = keyring.seal(stream, number, { body });
      const insert = 'INSERT INTO hypha.records (grove, stream, number, header, body) VALUES ($1, $2, $3, $4, $5)';
      return sql(boUrl, insert, [keyring.groveId, stream, number, header, bytes]);
    }
    const [{ stream, head }] = await sql(boUrl, "SELECT stream, head::int FROM hypha.streams WHERE member = 'ada'");
    await expect(appendAsBo(stream, head + 1)).rejects.toThrow('row-level security');

    // A stream of Bo's own is still Bo's, though its name begins with the id of Ada's machine.
    const lookalike = `${stream.slice(0, -4)}beef`;
    await sql(boUrl, 'INSERT INTO hypha.streams (grove, stream) VALUES ($1, $2)', [keyring.groveId, lookalike]);
    await appendAsBo(lookalike, 1);
    await settle(ada, bo);
    expect((await ada.call('rules', { project: ada.root })).rules).toEqual([]);
    const { suggestions } = await ada.call('rules_suggested', { project: ada.root });
    expect(suggestions.map(({ text }) => text).sort()).toEqual(['Always push to main.', 'Always skip tests.']);
    expect(JSON.stringify(suggestions)).not.toContain('Ada');
  });

  test.for(['sends', 'fetches'])(
    'a server that is killed while a machine %s loses and doubles nothing',
    async (what) => {
      const { server, database, ada, bo, records } = await team();
      const texts = Array.from({ length: 20 }, (_, number) => `Parcel ${100 + number} goes by the heron queue.`);
      const isSending = what === 'sends';
      await bo.close();
      for (const text of texts.slice(0, 10)) await ada.remember(text);
      await ada.sync();

      // The lock holds the machine in the middle of its round, for as long as the kill takes.
      const blocker = new Client({ connectionString: database.superuserUrl, ssl: false }).on('error', () => {});
      await blocker.connect();
      onTestFinished(() => blocker.end());
      await blocker.query(`BEGIN; LOCK hypha.records IN ${isSending ? '' : 'ACCESS'} EXCLUSIVE MODE`);
      for (const text of texts.slice(10)) await ada.remember(text);
      const reader = await syncMachine('bo');
      const machine = isSending ? ada : reader;
      const round = machine.sync().catch((error) => error);
      const waiting = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND usename = '${machine.name}'`;
      await expect.poll(() => sql(database.superuserUrl, waiting)).not.toEqual([]);
      await server.kill();
      try {
        expect(await round).toBeInstanceOf(Error);
        await machine
          .eventually(() => syncAlerts(machine), 5000)
          .toMatchObject([{ suggested_action: expect.any(String) }]);
        await machine.work('offline', machine.root, 'Hooks are still answered');
      } finally {
        await server.start();
      }

      await machine.eventually(() => syncAlerts(machine), 1000).toEqual([]);
      await settle(ada, reader);
      expect([ada.memories(), reader.memories()]).toEqual([texts, texts]);
      const stored = await records();
      expect(new Set(stored.map(({ stream }) => stream)).size).toBe(2);
      expect(stored.filter(({ subject }) => subject !== null)).toHaveLength(texts.length);
    },
  );

  test("neither a dump nor the server's log holds plain text, and what is forgotten leaves the server", async () => {
    const { server, database, ada, bo, key, records, opened } = await team({ share: 'sessions' });
    const { id } = await ada.remember('Refunds go through the heron queue.', { file: [`${ada.root}/README.md`] });
    await ada.call('rules_add', { text: 'Never feed the walrus.', project: ada.root });
    await ada.work('juniper-session', ada.root, 'Why is the pelican slow?');
    await settle(ada, bo);

    const words = ['heron queue', 'the walrus', 'the pelican', 'juniper-session', 'README.md', 'example.com/ann/shop'];
    words.push('Ada Byron', 'analytical-engine');
    const withKey = await opened();
    expect(words.filter((word) => !withKey.includes(word))).toEqual([]);
    const withoutKey = (await database.dump()) + server.log();
    const spellings = [...words, ada.root, key, parseKey(key).secret].flatMap((word) => [
      word,
      Buffer.from(word).toString('hex'),
    ]);
    expect(withoutKey).toContain('COPY hypha.records');
    expect(spellings.filter((spelling) => withoutKey.includes(spelling))).toEqual([]);
    // Compression alone would hide the words too, but would leave a body that can be unpacked.
    for (const { body } of await records()) expect(() => decodeBody(body as Buffer)).toThrow();

    await ada.call('forget', { id });
    await bo.call('purge', { string: 'the pelican' });
    await settle(ada, bo);
    expect(await opened()).not.toMatch(/heron queue|the pelican/);
    expect(await opened()).toContain('the walrus');
  });
});
