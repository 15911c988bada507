import { expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { describeEntry } from '../../src-main/daemon/upkeep/backups/entries.ts';
import { requestRestore } from '../../src-main/daemon/upkeep/backups/restore-request.ts';
import { SHOP_MAP } from '../support/blocks.ts';
import { claudeSession } from '../support/payloads.ts';
import { CLI_ENTRY } from '../support/process.ts';
import { linkedMachines, type SyncMachine, settle, sharedFolder, syncMachine } from '../support/sync.ts';

const pair = async (...args: [choices?: Parameters<typeof linkedMachines>[1]]) =>
  (await linkedMachines(['a', 'b'], ...args)).machines as [SyncMachine, SyncMachine];

test('the past leaves as the preview said, and a wider choice sends the rest', async () => {
  const [a, b, folder] = [await syncMachine('a'), await syncMachine('b'), sharedFolder()];
  await a.work('s1', a.root, 'One');
  await a.remember('Shared');
  await a.remember('Private', { stay: true });
  a.sql(`UPDATE spores SET author = 'hypha', judged = 1 WHERE id = ${(await a.remember('A fix')).id}`);
  a.sql(`UPDATE spores SET author = 'imported' WHERE id = ${(await a.remember('Imported')).id}`);
  expect(a.sql('SELECT * FROM sync_outgoing')).toEqual([]);
  expect(await a.call('sync_preview', {})).toMatchObject({
    leaving: { spores: 1, sessions: 0 },
    staying: { marked: 1, fixes: 1, imported: 1, sessions: 1 },
  });

  await b.link(folder, { key: await a.link(folder) });
  await settle(a, b);
  expect(b.memories()).toEqual(['Shared']);
  expect(b.sql('SELECT id FROM sessions')).toEqual([]);

  await a.link(folder, { share: 'sessions', imported: true });
  await settle(a, b);
  expect(b.memories()).toEqual(['Imported', 'Shared']);
  expect(b.column('SELECT response FROM prompt_batches')).toEqual(['Done: One']);
});

test('a live session arrives turn by turn, and its reader sends nothing back @slow', async () => {
  const [a, b] = await pair({ share: 'sessions' });
  await settle(a, b);
  const sentByB = () => b.column('SELECT number FROM sync_position');
  const before = sentByB();
  for (const prompt of ['One', 'Two']) {
    await a.work('s1', a.root, prompt);
    await settle(a, b);
  }
  const calls = `SELECT user_prompt, response, call_key FROM prompt_batches
    JOIN activities ON prompt_batch_id = prompt_batches.id ORDER BY prompt_number`;
  expect(b.sql(calls)).toHaveLength(2);
  expect(b.sql(calls)).toEqual(a.sql(calls));
  expect(sentByB()).toEqual(before);
});

test('an edit wins over one that it follows, though that one has a later time @slow', async () => {
  const [a, b] = await pair();
  const { id } = await a.remember('First');
  await a.call('spore_edit', { id, text: 'Second' });
  a.sql("UPDATE spores SET text_stamp = '0009000000000000-a'");
  await settle(a, b);
  await b.call('spore_edit', { id: b.idOf('Second'), text: 'Third' });
  await settle(a, b);
  expect([a.memories(), b.memories()]).toEqual([['Third'], ['Third']]);
});

test('an excluded project stays until it is included again @slow', async () => {
  const [a, b, folder] = [await syncMachine('a'), await syncMachine('b'), sharedFolder()];
  await a.work('s1', a.root, 'One');
  await a.remember('Kept');
  await a.call('projects_exclude', { project: a.root });
  await b.link(folder, { key: await a.link(folder, { share: 'sessions' }) });
  await settle(a, b);
  expect([b.memories(), b.sql('SELECT id FROM sessions')]).toEqual([[], []]);

  await a.call('projects_include', { project: a.root });
  await settle(a, b);
  expect([b.memories(), b.column('SELECT call_key FROM activities')]).toEqual([['Kept'], ['call-s1-One']]);
});

test('changes are noted after a restart, and not after the link is removed @slow', async () => {
  const [first, b] = await pair();
  await first.close();
  const a = await syncMachine('a');
  await a.remember('After the restart');
  await settle(a, b);
  expect(b.memories()).toEqual(['After the restart']);

  await a.call('sync_remove', {});
  await a.remember('Alone');
  expect(a.sql('SELECT * FROM sync_outgoing')).toEqual([]);
});

test('a rule travels, and so do its removal and the forgetting of a spore @slow', async () => {
  const [a, b] = await pair();
  const spore = await a.remember('Wrong');
  await a.call('rules_add', { project: a.root, text: 'Never push to main' });
  await settle(a, b);
  const held = () => b.column("SELECT content FROM spores WHERE status IN ('active', 'enforced') ORDER BY content");
  expect(held()).toEqual(['Never push to main', 'Wrong']);

  await a.call('forget', { id: spore.id });
  await a.call('rules_remove', { id: a.idOf('Never push to main') });
  await settle(a, b);
  expect(held()).toEqual([]);
});

const AT = '2025-03-01T00:00:00.000Z';
const IMAGE = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** Imports lines of an export into the machine's one project, by the path that notes changes as capture does. */
async function give(machine: SyncMachine, ...lines: object[]) {
  const project = { type: 'project', name: 'shop', root: machine.root, grove: 'default', providers: null };
  const records = [project, ...lines].map((line) => ({ project: 'p', session: 's1', created_at: AT, ...line }));
  const file = [
    { type: 'header', format: 'hypha-export', version: 1 },
    ...records,
    { type: 'end', records: records.length },
  ];
  const report = await machine.import(file.map((line) => `${JSON.stringify(line)}\n`).join(''), {
    approve_skills: true,
  });
  expect(report).toMatchObject({ complete: true, bad_lines: 0 });
}

const SESSION = { type: 'session', agent: 'claude-code', started_at: AT, last_event_at: AT };
const turn = (number: number, more: object = {}) => ({
  type: 'turn',
  turn: number,
  started_at: AT,
  transcript_key: `t${number}`,
  transcript_position: number,
  origin: 'human',
  prompt: `Prompt ${number}`,
  ...more,
});
const spore = (uid: string, more: object = {}) => ({
  type: 'spore',
  spore: uid,
  kind: 'gotcha',
  status: 'active',
  author: 'user',
  content: `Text of ${uid}`,
  updated_at: AT,
  ...more,
});
const skill = (name: string, spores: string[]) => ({
  type: 'skill',
  name,
  status: 'approved',
  description: 'How',
  body: `Steps to ${name}`,
  spores,
  verified_at: AT,
});
const citing = (number: number) => ({ sources: [{ session: 's1', turn: turn(number) }] });

/** All that a machine has written to the folder, opened with the key. */
async function sentTo(folder: string, key: string, { clock }: SyncMachine) {
  const keyring = createKeyring(parseKey(key));
  const target = openFolder(folder, keyring.groveId, clock);
  const bodies: unknown[] = [];
  for (const { stream } of await target.heads())
    for (const record of await target.read(stream, 1, 10_000_000)) bodies.push(keyring.open(stream, record));
  await target.close();
  return JSON.stringify(bodies);
}

test('by default no word of a session, a fix, a proposal or a staying spore is in the records @slow', async () => {
  const [a, folder] = [await syncMachine('a'), sharedFolder()];
  const revision = (author: string) => ({
    editor: 'user',
    edited_at: AT,
    author,
    type: 'gotcha',
    files: [],
    content: `SECRET of ${author}`,
  });
  await give(
    a,
    { ...SESSION, title: 'SECRET title' },
    turn(1, { prompt: 'SECRET prompt', answer: 'SECRET answer', answer_source: 'final' }),
    spore('rewritten', {
      ...citing(1),
      imported: { source: 'claude-code', path: '/SECRET.md', line: 1, routine: false },
      revisions: [revision('hypha'), revision('imported')],
      proposals: [{ action: 'edit', author: 'agent', created_at: AT, content: 'SECRET proposal' }],
    }),
    spore('staying', { stay: true, content: 'SECRET spore' }),
    skill('deploy', ['rewritten']),
    { ...skill('hide', ['staying']), body: 'SECRET skill' },
  );
  const key = await a.link(folder);
  await a.sync();
  const sent = await sentTo(folder, key, a);
  expect(sent).toContain('Text of rewritten');
  expect(sent).toContain('Steps to deploy');
  expect(sent).not.toContain('SECRET');
  expect(sent).not.toContain(a.column('SELECT fingerprint FROM prompt_batches')[0]);
});

test('a session that fills several bodies arrives whole, before the spore that cites its end @slow', async () => {
  const [a, b, folder] = [await syncMachine('a'), await syncMachine('b'), sharedFolder()];
  const turns = [1, 2, 3, 4, 5].flatMap((number) => [
    turn(number, { answer: `${number} said. `.repeat(40_000), answer_source: 'final' }),
    { type: 'call', turn: number, key: `c${number}`, tool: 'Bash', action: 'shell', summary: 'ls', started_at: AT },
    { type: 'remark', turn: number, key: `r${number}`, kind: 'compaction', at: AT, text: `So far ${number}` },
  ]);
  const before = { type: 'remark', key: 'r0', kind: 'compaction', at: AT, text: 'Before any prompt' };
  const image = { type: 'attachment', turn: 5, media_type: 'image/png', base64: IMAGE };
  await give(a, SESSION, before, ...turns, image, spore('last', citing(5)));
  await b.link(folder, { key: await a.link(folder, { share: 'sessions' }) });
  await settle(a, b);

  const ofTurn = 'LEFT JOIN prompt_batches ON prompt_batches.id = prompt_batch_id ORDER BY 1';
  for (const [query, rows] of [
    ['SELECT prompt_number, user_prompt, length(response) FROM prompt_batches ORDER BY 1', 5],
    [`SELECT prompt_number, call_key FROM activities ${ofTurn}`, 5],
    [`SELECT prompt_number, text FROM remarks ${ofTurn}`, 6],
    [`SELECT prompt_number, file_name FROM attachments ${ofTurn}`, 1],
    [`SELECT prompt_number FROM spore_sources ${ofTurn}`, 1],
  ] as const) {
    expect(b.sql(query), query).toHaveLength(rows);
    expect(b.sql(query)).toEqual(a.sql(query));
  }
});

test('a map and its receipts travel, and so does an edit of it @slow', async () => {
  const [a, b] = await pair();
  const receipt = { check: 'tests', content_hash: 'h', boundary_version: 1, source: 'user', recorded_at: AT };
  const blocks = SHOP_MAP.blocks.map((block) => ({
    ...block,
    boundary_version: 1,
    paths_hash: '',
    receipts: [receipt],
  }));
  await give(a, { type: 'blocks', state: 'ratified', blocks });
  await settle(a, b);
  expect(b.column('SELECT check_name FROM block_receipts')).toEqual(['tests', 'tests']);

  const [store_version] = a.column('SELECT store_version FROM block_maps') as [number];
  await a.call('blocks_edit', { project: a.root, name: 'db', purpose: 'Storage', store_version });
  await settle(a, b);
  expect(b.column("SELECT purpose FROM blocks WHERE name = 'db'")).toEqual(['Storage']);
});

test('a project sends its past when it moves in, and deletes nothing when it moves out @slow', async () => {
  const [a, b] = await pair({ share: 'sessions' });
  const move = (grove: string) => a.call('projects_move', { project: a.root, grove });
  await a.call('groves_create', { name: 'home' });
  await a.work('s0', a.root, 'Zero');
  await a.remember('Early');
  await settle(a, b);
  await move('home');
  await give(a, SESSION, turn(1), spore('away', { ...citing(1), pinned: true }), skill('deploy', ['away']));
  await settle(a, b);
  expect([b.memories(), b.column('SELECT id FROM sessions')]).toEqual([['Early'], ['s0']]);

  await move('default');
  await settle(a, b);
  expect(b.memories()).toEqual(['Early', 'Text of away']);
  expect(b.column('SELECT user_prompt FROM prompt_batches ORDER BY 1')).toEqual(['Prompt 1', 'Zero']);
  expect(b.column('SELECT session_id FROM spore_sources')).toContain('s1');
  expect(b.column('SELECT name FROM skills')).toEqual(['deploy']);
});

test('a skill does not leave ahead of its staying spore while their project moves in @slow', async () => {
  const [a, b] = await pair();
  await a.call('groves_create', { name: 'home' });
  await a.remember('Early');
  await a.call('projects_move', { project: a.root, grove: 'home' });
  await give(a, spore('staying', { stay: true }), skill('hide', ['staying']), skill('deploy', []));
  // Skills move first, so this stops the move half way.
  a.sql("CREATE TRIGGER stuck BEFORE INSERT ON spores BEGIN SELECT RAISE(ABORT, 'disk trouble'); END");
  await expect(a.call('projects_move', { project: a.root, grove: 'default' })).rejects.toThrow('unfinished');
  expect(a.column('SELECT name FROM skills')).toHaveLength(2);
  await settle(a, b);

  a.sql('DROP TRIGGER stuck');
  await expect
    .poll(async () => {
      await a.clock.advance(60_000);
      await b.sync();
      return b.column('SELECT name FROM skills');
    })
    .toEqual(['deploy']);
});

test('an answer that overtook its prompt ends as one turn on the other machine too @slow', async () => {
  const [a, b] = await pair({ share: 'sessions' });
  const { prompt, stop } = claudeSession('s1', { cwd: a.root });
  const turns = 'SELECT user_prompt, response FROM prompt_batches';
  await a.send(stop('Done'));
  await settle(a, b);
  expect(b.sql(turns)).toEqual([{ user_prompt: null, response: 'Done' }]);
  // The prompt's hook was slow, so its time is the earlier.
  for (const machine of [a, b]) machine.sql("UPDATE prompt_batches SET started_at = '2099-01-01T00:00:00.000Z'");
  await a.send(prompt('Go'));
  await settle(a, b);
  expect(a.sql(turns)).toEqual([{ user_prompt: 'Go', response: 'Done' }]);
  expect(b.sql(turns)).toEqual(a.sql(turns));
});

test('what had not been sent when a backup was restored is sent after it @slow', async () => {
  const [first, b] = await pair({ share: 'sessions' });
  await first.remember('Before');
  await settle(first, b);
  const { path } = await first.call('backup', {});
  await first.work('s1', first.root, 'One');
  await first.remember('Unsent');
  await first.close();
  const request = { paths: first.paths, clock: systemClock, install: describeInstall(CLI_ENTRY) };
  await requestRestore(request, describeEntry(path), false);
  const a = await syncMachine('a');
  await expect.poll(async () => (await a.call('backups', {})).last_restore?.status).toBe('restored');
  await expect.poll(() => a.memories()).toEqual(['Before', 'Unsent']);
  await settle(a, b);
  expect([b.memories(), b.column('SELECT response FROM prompt_batches')]).toEqual([
    ['Before', 'Unsent'],
    ['Done: One'],
  ]);
});

test('a past that takes several slices is counted and sent whole @slow', async () => {
  const [a, folder] = [await syncMachine('a'), sharedFolder()];
  await a.remember('Note 0');
  a.sql(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1100)
    INSERT INTO spores (id, project_id, type, author, created_at, updated_at, content)
    SELECT id + n, project_id, type, author, created_at, updated_at, 'Note ' || n FROM numbers, spores`);
  expect((await a.call('sync_preview', {})).leaving.spores).toBe(1101);
  const key = await a.link(folder);
  expect((await a.status())?.outgoing).toBe(1101);
  await a.sync();
  expect((await sentTo(folder, key, a)).match(/"Note \d+"/g)).toHaveLength(1101);
  expect(a.sql('SELECT * FROM sync_outgoing')).toEqual([]);
});
