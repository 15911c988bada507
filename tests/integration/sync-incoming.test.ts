import { expect, onTestFinished, test } from 'vitest';
import { describeInstall } from '../../src-main/base/install.ts';
import { createPrivacy } from '../../src-main/daemon/privacy/privacy.ts';
import { openProjects } from '../../src-main/daemon/projects/projects.ts';
import { openRuntime } from '../../src-main/daemon/runtime/runtime.ts';
import { createIncoming } from '../../src-main/daemon/sync/incoming/incoming.ts';
import type { Link, Sender } from '../../src-main/daemon/sync/link/link.ts';
import { type Body, recordBody } from '../../src-main/daemon/sync/records/body.ts';
import { FakeClock } from '../support/clock.ts';
import { IDLE_HOST } from '../support/daemon.ts';
import { clone, machine } from '../support/exchange.ts';
import { inHome } from '../support/home.ts';
import { CLI_ENTRY } from '../support/process.ts';

const AT = '2026-01-05T09:00:00.000Z';
const PROJECT = {
  type: 'project',
  project: 'p',
  name: 'shop',
  root: '/w/shop',
  remote: 'example.com/ann/shop',
  grove: 'work',
  providers: null,
};
const ME: Sender = { machine: 'm', machineName: 'desktop', person: 'me', personName: 'Me', isOwnPerson: true };
const ANN: Sender = { machine: 'a', machineName: 'laptop', person: 'ann', personName: 'Ann', isOwnPerson: false };

const spore = (uid: string, content: string, text_stamp: string, more = {}) => ({
  type: 'spore',
  project: 'p',
  spore: uid,
  kind: 'decision',
  status: 'active',
  author: 'user',
  content,
  text_stamp,
  created_at: AT,
  updated_at: AT,
  ...more,
});
const rule = (uid: string, text: string) => ({
  type: 'rule',
  project: 'p',
  rule: uid,
  text,
  command: 'git push*',
  block: true,
  created_at: AT,
});

/** A home that no daemon has open. `machine(name)` starts one on it after `close`. */
function reader(name: string) {
  const env = { ...process.env, HYPHA_HOME: inHome(`hypha-${name}`), HOME: inHome(`home-${name}`) };
  const runtime = openRuntime({ env, install: describeInstall(CLI_ENTRY), clock: new FakeClock(), host: IDLE_HOST });
  const context = { ...runtime, ...createPrivacy(runtime, openProjects(runtime)) };
  const link: Link = {
    id: 'l',
    grove: 'default',
    target: '/t',
    machine: name,
    share: 'sessions',
    fixes: false,
    imported: false,
  };
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= runtime.close();
    return closing;
  };
  onTestFinished(close);
  return {
    context,
    close,
    rows: (sql: string) => runtime.store.withGrove('default', (grove) => grove.all<object>(sql).map(Object.values)),
    apply: (sender: Sender, ...records: object[]) =>
      createIncoming(context, link).apply(
        recordBody.parse({ type: 'content', records: [PROJECT, ...records] }) as Body<'content'>,
        sender,
      ),
  };
}

test('edits, pins, twins and successors end the same in either order, applied twice', async () => {
  const records = [
    spore('a', 'Use pnpm', '1'),
    spore('b', 'Use pnpm', '1'),
    spore('c', 'Use pnpm', '1'),
    spore('a', 'Use yarn', '2', { pinned: true, pin_stamp: '9' }),
    spore('a', 'Use bun', '3'),
    spore('d', 'Port 80', '1', { status: 'superseded', superseded_by: 'f' }),
    spore('d', 'Port 80', '1', { status: 'superseded', superseded_by: 'e' }),
    spore('e', 'Port 81', '1'),
    spore('f', 'Port 82', '1'),
  ];
  for (const [name, order] of Object.entries({ forward: records, backward: records.toReversed() })) {
    const { apply, rows } = reader(name);
    for (const record of [...order, ...order]) expect(await apply(ANN, record)).toBe('applied');
    expect(
      rows(
        'SELECT uid, content, pinned, (SELECT uid FROM spores WHERE id = s.superseded_by) AS by FROM spores s ORDER BY uid',
      ),
    ).toEqual([
      ['a', 'Use bun', 1, null],
      ['b', 'Use pnpm', 0, null],
      ['c', 'Use pnpm', 0, 'b'],
      ['d', 'Port 80', 0, 'e'],
      ['e', 'Port 81', 0, null],
      ['f', 'Port 82', 0, null],
    ]);
    expect(rows('SELECT content FROM spore_revisions ORDER BY content').flat()).toEqual(['Use pnpm', 'Use yarn']);
    expect(rows('SELECT DISTINCT teammate FROM spores')).toEqual([['Ann']]);
  }
});

test('a forgotten spore stays out, and a project in another grove waits @slow', async () => {
  const { apply, rows, context } = reader('a');
  context.tombstones.add([{ kind: 'spore', id: 'a', project_id: null }]);
  await apply(ME, spore('a', 'Use pnpm', '1'), spore('b', 'Use pnpm', '2'));
  expect(rows('SELECT uid, teammate FROM spores')).toEqual([['b', null]]);

  const other = reader('b');
  other.context.store.createGrove('private');
  other.context.projects.addGone({
    id: 'p',
    root: '/elsewhere/shop',
    name: 'shop',
    grove: 'private',
    remote: PROJECT.remote,
  });
  expect(await other.apply(ME, spore('a', 'Use pnpm', '1'))).toMatchObject({ reason: 'other_grove' });
});

test("a teammate's rules and skills wait for approval, and twins are forgotten together @slow", async () => {
  const { apply, close } = reader('a');
  const skill = {
    type: 'skill',
    project: 'p',
    status: 'approved',
    description: 'How',
    body: 'Steps',
    verified_at: AT,
    created_at: AT,
  };
  await apply(
    ANN,
    rule('r1', 'Never push'),
    rule('r2', 'Ask first'),
    { ...skill, name: 'deploy' },
    spore('a', 'Use pnpm', '1'),
  );
  await apply(
    ME,
    rule('r3', 'Push on Mondays'),
    rule('r4', 'Push on Mondays'),
    { ...skill, name: 'release' },
    spore('b', 'Use pnpm', '1'),
  );
  await apply(
    ME,
    {
      type: 'session',
      project: 'p',
      session: 's1',
      agent: 'codex',
      title: 'Slow shop',
      started_at: AT,
      last_event_at: AT,
    },
    { type: 'turn', session: 's1', turn: 1, started_at: AT, origin: 'human', prompt: 'Why?' },
  );
  await close();

  const { call, column } = await machine('a');
  expect(column('SELECT machine || title FROM sessions')).toEqual(['desktopSlow shop']);
  expect(column('SELECT status FROM skills ORDER BY name')).toEqual(['draft', 'approved']);
  const { rules } = await call('rules', { all: true });
  expect(rules).toMatchObject([{ text: 'Push on Mondays' }]);
  expect((await call('rules_suggested', { all: true })).suggestions).toMatchObject([
    { id: 'r1', teammate: 'Ann' },
    { id: 'r2' },
  ]);
  expect(await call('rules_approve', { id: 'r1' })).toMatchObject({ uid: 'r1', block: true, teammate: 'Ann' });
  await call('rules_dismiss', { id: 'r2' });
  await call('rules_remove', { id: rules[0]?.id ?? 0 });
  expect((await call('rules_suggested', { all: true })).suggestions).toEqual([]);
  expect((await call('rules', { all: true })).rules).toMatchObject([{ uid: 'r1' }]);

  const shown = column("SELECT id FROM spores WHERE status = 'active'");
  expect(shown).toHaveLength(1);
  await call('forget', { id: Number(shown[0]) });
  expect(column("SELECT id FROM spores WHERE type != 'rule'")).toEqual([]);
});

const askedSession = (id: string, at: string, more = {}) => [
  {
    type: 'session',
    project: 'p',
    session: id,
    agent: 'codex',
    branch: 'main',
    started_at: AT,
    last_event_at: at,
    ...more,
  },
  { type: 'turn', session: id, turn: 1, started_at: AT, origin: 'human', prompt: `Mend ${id}`, answer: `Mended ${id}` },
];

test("a teammate's session is never taken for the reader's own, whatever machine it claims @slow", async () => {
  const before = await machine('a');
  const root = clone('shop');
  await before.work('here', root, 'Rename the columns');
  await before.close();

  const home = reader('a');
  const [later, latest] = ['2099-01-01T00:00:00.000Z', '2099-01-02T00:00:00.000Z'];
  await home.apply(ANN, ...askedSession('mine', later, { machine: 'desktop', teammate: 'Me' }));
  await home.apply(ME, ...askedSession('mine', later));
  await home.apply({ ...ANN, machine: 'a' }, ...askedSession('same-id', latest));
  await home.apply(ANN, ...askedSession('same-name', latest, { machine: 'desktop' }));
  await home.apply(ME, ...askedSession('sent-on', latest, { machine: 'laptop', teammate: 'Ann' }));
  await home.apply(ANN, ...askedSession('here', latest));
  await home.close();

  const { call, column } = await machine('a');
  const { sessions } = await call('sessions', { all: true });
  expect(Object.fromEntries(sessions.map((session) => [session.id, session.machine]))).toEqual({
    here: null,
    mine: 'desktop',
    'same-id': "Ann's laptop",
    'same-name': "Ann's desktop",
    'sent-on': "Ann (via Me)'s laptop",
  });
  expect(column("SELECT user_prompt FROM prompt_batches WHERE session_id = 'here'")).toEqual(['Rename the columns']);
  expect((await call('handoff', { project: root })).session_id).toBe('mine');
  expect((await call('handoff', { session_id: 'same-id' })).text).toContain("another machine, Ann's laptop");
  const { text } = await call('briefing', { project: root });
  expect(text).toContain('Mend mine');
  expect(text).not.toContain('Ann');
});

const SESSION = { type: 'session', project: 'p', session: 's1', agent: 'codex', started_at: AT, last_event_at: AT };
const turn = (number: number) => ({ started_at: AT, hook_key: `t${number}`, turn_id: `t${number}` });

test('a spore that comes before its session gains each source as its turn arrives @slow', async () => {
  const { apply, rows } = reader('a');
  const cited = (number: number) => [{ session: 's1', turn: turn(number) }];
  const piece = (number: number) =>
    apply(ME, SESSION, {
      type: 'turn',
      session: 's1',
      turn: number,
      origin: 'human',
      prompt: `Why ${number}?`,
      ...turn(number),
    });
  const prompts = (table: string) =>
    rows(`SELECT user_prompt FROM ${table} JOIN prompt_batches b ON b.id = prompt_batch_id`).flat();

  await apply(ANN, spore('a', 'Use pnpm', '1', { sources: cited(2), overturns: cited(1) }));
  await piece(1);
  expect([prompts('overturned_turns'), prompts('spore_sources')]).toEqual([['Why 1?'], []]);
  await piece(2);
  expect(prompts('spore_sources')).toEqual(['Why 2?']);
  expect(rows('SELECT * FROM sync_awaited_turns')).toEqual([]);
});

test('when two machines each edit another twin, the later edit stays active @slow', async () => {
  const records = [
    spore('a', 'Use yarn', '2'),
    spore('b', 'Use pnpm', '1', { status: 'superseded', superseded_by: 'a' }),
    spore('a', 'Use pnpm', '1', { status: 'superseded', superseded_by: 'b' }),
    spore('b', 'Use bun', '3'),
  ];
  const ends = [];
  for (const [name, order] of Object.entries({ forward: records, backward: records.toReversed() })) {
    const { apply, rows } = reader(name);
    for (const record of [...order, ...order]) await apply(ANN, record);
    ends.push(rows("SELECT uid, content, teammate FROM spores WHERE status = 'active'"));
  }
  expect(ends[0]).toEqual([[expect.any(String), 'Use bun', 'Ann']]);
  expect(ends[1]).toEqual(ends[0]);
});

test("removing a teammate's rule or skill withdraws the approval, and leaves no tombstone @slow", async () => {
  const { apply, close } = reader('a');
  const text = { name: 'deploy', description: 'How', body: 'Steps' };
  await apply(ANN, rule('r1', 'Never push'), {
    type: 'skill',
    project: 'p',
    status: 'approved',
    ...text,
    verified_at: AT,
    created_at: AT,
  });
  await close();

  const { call, column } = await machine('a');
  const id = Number(column('SELECT id FROM skills')[0]);
  await call('skill_approve', { id });
  await call('skill_remove', { id });
  const approved = await call('rules_approve', { id: 'r1' });
  await call('rules_remove', { id: approved.id });
  expect((await call('rules', { all: true })).rules).toEqual([]);
  expect(column('SELECT id FROM skills')).toEqual([]);
  expect(column('SELECT id FROM tombstones')).toEqual([]);

  const removal = (await call('alerts', {})).alerts.find(({ message }) => message.includes('was removed'));
  expect((await call('rules_undo', { alert: removal?.id ?? 0 })).rule).toMatchObject({ uid: 'r1', teammate: 'Ann' });
});

test("one's own replaced skill is not offered back by a teammate who approved it late @slow", async () => {
  const { apply, rows } = reader('a');
  const skill = { type: 'skill', project: 'p', name: 'deploy', status: 'approved', description: 'How' };
  const revision = (body: string, stamp: string) => ({ ...skill, body, stamp, verified_at: AT, created_at: AT });
  await apply(ME, revision('First', '1'));
  await apply(ME, revision('Second', '2'));
  await apply(ANN, { ...revision('First', '3'), teammate: 'Me' });
  expect(rows('SELECT status, body FROM skills')).toEqual([['approved', 'Second']]);
});
