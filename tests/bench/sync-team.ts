// One real daemon among 49 simulated members, each a role of its own that seals and appends real records.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { systemClock, toIso } from '../../src-main/base/clock.ts';
import { type Outbound, recordBody } from '../../src-main/daemon/sync/records/body.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring, type Keyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { splitPassword } from '../../src-main/daemon/sync/targets/postgres/address.ts';
import { openPostgres } from '../../src-main/daemon/sync/targets/postgres/postgres.ts';
import { git, makeRepository } from '../support/home.ts';
import { type Postgres, sql } from '../support/postgres.ts';
import { type Figure, interleaved, scratchHome, serve, timed } from './harness.ts';
import { untilIndexed } from './made-up-year.ts';
import { createWriter } from './writer.ts';

const MEMBERS = 50;
const SPORES_OF_A_MEMBER = 100;
const ROUNDS = 41;
// "No more", with room for what two medians of the same work differ by.
const TARGET = { atMost: 1.2 };
const REMOTE = 'example.com/ann/shop';

const write = createWriter();
const newId = () => randomBytes(8).toString('hex');

function newSpore(): Outbound {
  const [id, at] = [newId(), toIso(Date.now())];
  const project = { project: 'shop', name: 'shop', root: '/w/shop', remote: REMOTE, grove: 'default', providers: null };
  const spore = { project: 'shop', spore: id, kind: 'gotcha', status: 'active', author: 'agent' };
  const records = [
    { type: 'project', ...project },
    { type: 'spore', ...spore, content: write(15, 60), created_at: at, updated_at: at },
  ];
  return { body: recordBody.parse({ type: 'content', records }), about: { kind: 'spore', id } };
}

function simulateMember(url: string, keyring: Keyring) {
  const target = openPostgres(splitPassword(url), keyring.groveId, { clock: systemClock, env: {} });
  const stream = `${newId()}-${newId()}`;
  let number = 0;
  const seal = (outbound: Outbound) => keyring.seal(stream, ++number, outbound);
  return { close: target.close, append: (...records: Outbound[]) => target.append(stream, records.map(seal)) };
}

async function teamWith(server: Postgres, sporesEach: number, held: AsyncDisposableStack) {
  const database = await server.database();
  const home = held.use(scratchHome());
  const daemon = held.use(await serve(home));
  const { call } = daemon;
  const project = makeRepository(join(home.folder, 'shop'));
  git(project, 'remote', 'add', 'origin', `https://${REMOTE}.git`);

  // The daemon is an ordinary member, since no policy costs the tables' owner anything.
  const founder = openPostgres(splitPassword(database.url), newId(), { clock: systemClock, env: {} });
  await founder.create().finally(founder.close);
  const { key } = await call('sync_add', { target: await database.urlFor('member_1') });
  const keyring = createKeyring(parseKey(key));
  const members: ReturnType<typeof simulateMember>[] = [];
  for (let number = 2; number <= MEMBERS; number++) {
    const role = `member_${number}`;
    const member = simulateMember(await database.urlFor(role), keyring);
    held.defer(member.close);
    await call('sync_members_add', { role });
    const machine: Outbound = { body: { type: 'machine', name: role, person: role } };
    await member.append(machine, ...Array.from({ length: sporesEach }, newSpore));
    members.push(member);
  }

  const syncNow = () => call('sync_now', {});
  let spores = members.length * sporesEach;
  async function check(): Promise<void> {
    const { total } = await call('spores', { project, limit: 1 });
    if (total !== spores) throw new Error(`The daemon holds ${total} of ${spores} spores`);
  }
  await syncNow();
  await check();
  await untilIndexed(daemon);
  // As autovacuum would have, in the months that such a history takes.
  await sql(database.superuserUrl, 'VACUUM ANALYZE');

  async function addOne(add: () => Promise<unknown>): Promise<number> {
    const ms = await timed(() => add().then(syncNow));
    spores++;
    await check();
    return ms;
  }
  return {
    'An idle check': () => timed(syncNow),
    "A teammate's new record": (round: number) => addOne(() => members[round % members.length].append(newSpore())),
    'Saving and sending a spore': () => addOne(() => call('remember', { text: write(15, 60), project })),
  };
}

export async function teamFigures(server: Postgres, scale: number): Promise<Figure[]> {
  await using held = new AsyncDisposableStack();
  const sporesEach = Math.ceil(SPORES_OF_A_MEMBER * scale);
  const [young, old] = [await teamWith(server, sporesEach, held), await teamWith(server, 10 * sporesEach, held)];
  const history = (times: number) => (times * sporesEach * (MEMBERS - 1)).toLocaleString('en');
  const figures: Figure[] = [];
  for (const work of Object.keys(young) as (keyof typeof young)[]) {
    const [before, value] = await interleaved(ROUNDS, young[work], old[work]);
    const floor = { name: `at ${history(1)}`, value: before };
    figures.push({
      name: `${work}, with ${MEMBERS} members and ${history(10)} spores`,
      unit: 'ms',
      value,
      floor,
      target: TARGET,
    });
  }
  return figures;
}
