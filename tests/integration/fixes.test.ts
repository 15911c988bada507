import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signatureOf } from '../../src-main/daemon/memory/spores/error-signature.ts';
import { fixesQuotedIn } from '../../src-main/daemon/memory/spores/matching-fixes.ts';
import { wrap } from '../../src-main/daemon/store/db/database.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, filesHolding, git, inHome, jsonLines, makeRepository, writeFile } from '../support/home.ts';
import { callAs } from '../support/memory-calls.ts';
import { claudeSession } from '../support/payloads.ts';

const ERROR = "TypeError: Cannot read properties of undefined (reading 'total')";
const spores = () => column('SELECT content FROM spores ORDER BY id');
const statuses = () => column('SELECT status FROM spores ORDER BY id');
const settled = () => column('SELECT sum(unsifted) FROM sessions')[0] === 0;

function working(id: string, cwd: string) {
  const session = claudeSession(id, { cwd });
  const call = (tool_use_id: string, tool_name: string, tool_input: object) => ({ tool_use_id, tool_name, tool_input });
  return {
    ...session,
    fail: (key: string, command: string, error = `Exit code 1\n${ERROR}\n    at sum (${cwd}/src/cart.ts:3:9)`) =>
      session.hook('PostToolUseFailure', { ...call(key, 'Bash', { command }), error }),
    pass: (key: string, command: string) => session.tool(key, { command }),
    edit: (key: string, file = 'src/cart.ts') =>
      session.hook('PostToolUse', {
        ...call(key, 'Edit', { file_path: join(cwd, file), old_string: 'cart.total', new_string: 'cart?.total' }),
        tool_response: {},
      }),
  };
}

async function startShop() {
  const daemon = await startTestDaemon();
  const shop = makeRepository(inHome('shop'));
  return {
    daemon,
    shop,
    session: (id: string) => working(id, shop),
    async work(...events: unknown[]) {
      await daemon.send(...events);
      await daemon.eventually(settled).toBe(true);
    },
    async told(event: unknown) {
      await daemon.clock.advance(1);
      return (await daemon.post(event)).text();
    },
  };
}

test('a cure in the code lies dormant, is told when its error comes back, and stays forgotten @slow', async () => {
  const { daemon, session, work, told } = await startShop();
  const s = session('one');
  const events = [s.prompt('Fix it', 't1'), s.edit('c0'), s.fail('c1', 'npm test'), s.edit('c2')];
  await work(...events, s.pass('c3', 'npm test 2>&1'));
  expect(statuses()).toEqual(['dormant']);
  expect((await daemon.call('search', { query: 'TypeError', kind: 'spore', all: true })).hits).toEqual([]);

  expect(await told(session('two').fail('c1', 'npm test'))).toContain('+cart?.total');
  await daemon.eventually(statuses).toEqual(['active']);
  const [spore] = (await daemon.call('spores', { all: true })).spores;
  expect(spore).toMatchObject({
    type: 'fix',
    author: 'hypha',
    files: ['src/cart.ts'],
    sources: [{ prompt_number: 1 }],
  });
  expect(spore.content).toBe(
    `\`npm test 2>&1\` failed with:\n${ERROR}\nIt passed after edits to src/cart.ts:\n-cart.total\n+cart?.total`,
  );

  await daemon.call('forget', { id: spore.id });
  await work(...events, s.edit('c4'), s.pass('c5', 'npm test'));
  await work(s.fail('c6', 'npm test'), s.edit('c7'), s.pass('c8', 'npm test 2>&1'));
  expect(spores()).toEqual([]);
});

test('a cure in the code is not told or woken by another failure that shares its line @slow', async () => {
  const { session, work, told } = await startShop();
  const s = session('one');
  await work(s.fail('c1', 'npm test'), s.edit('c2'), s.pass('c3', 'npm test'));
  expect(await told(session('two').fail('c1', 'npm test', `${ERROR}\nError: the ledger has no owner`))).toBe('');
  await work();
  expect(statuses()).toEqual(['dormant']);
});

test('one cure, typed in two ways, is one fix @slow', async () => {
  const { shop, session, work } = await startShop();
  for (const [id, typed] of Object.entries({ one: 'git % 2>&1', two: `git -C ${shop} %` })) {
    const s = session(id);
    const [status, cure] = [typed.replace('%', 'status'), typed.replace('%', 'read-tree HEAD')];
    await work(s.fail('c1', status, 'fatal: index file corrupt'), s.pass('c2', cure), s.pass('c3', status));
  }
  expect(statuses()).toEqual(['active']);
  expect(column('SELECT session_id FROM spore_sources ORDER BY id')).toEqual(['one', 'two']);
});

test('a command, a dependency or a setting is kept at once, and a slip in new code never @slow', async () => {
  const { session, work } = await startShop();
  const s = session('one');
  await work(
    s.prompt('Go', 't1'),
    s.fail('a1', 'git status', `fatal: unable to read ${'a1'.repeat(20)}`),
    s.edit('a2', 'docs/notes.md'),
    ...['git fsck', 'git read-tree HEAD', 'git status'].map((command) => s.pass(command, command)),
    s.edit('b0'),
    s.fail('b1', 'tsc', "src/cart.ts(1,9): error TS2307: Cannot find module 'zod'"),
    s.pass('b2', 'npm install zod'),
    s.fail('b3', 'tsc', "src/cart.ts(3,9): error TS2304: Cannot find name 'vat'."),
    s.edit('b4'),
    s.pass('b5', 'tsc'),
    s.edit('t0', 'cart_test.go'),
    s.fail('t1', 'go test', 'cart_test.go:12: expected three coupons, got none'),
    s.edit('t2'),
    s.pass('t3', 'go test'),
    s.fail('c1', 'npm start', "KeyError: 'DATABASE_URL'"),
    s.edit('c2', 'config/app.yaml'),
    s.pass('c3', 'npm start'),
    s.fail('d1', 'ruff check', 'bash: ruff: command not found'),
    s.pass('d2', 'uv run ruff check'),
  );
  expect(spores().map((text) => text.split('\n')[2])).toEqual([
    'It passed after `git read-tree HEAD`',
    'It passed after `npm install zod`',
    'It passed after edits to config/app.yaml:',
    'It passed as `uv run ruff check`',
  ]);
  expect(statuses()).toEqual(Array(4).fill('active'));
});

test.each([
  ['beside other errors', (n: string) => ['make', `Error: the ${n} table has no owner\nError: runner gave up on job`]],
  ['from other commands', (n: string) => [`npm run ${n}`, 'runner gave up on job']],
])('a line that the project has seen %s identifies nothing', async (_, failure) => {
  const { session, work, told } = await startShop();
  const [command, line] = [failure('first')[0], failure('first')[1].split('\n').at(-1)];
  const s = session('one');
  await work(s.fail('c1', command, line), s.pass('c2', 'rm -r build'), s.pass('c3', command));
  expect(await told(session('two').fail('c1', command, line))).toContain('rm -r build');
  await work(...['orders', 'users'].map((name) => s.fail(name, ...(failure(name) as [string, string]))));
  expect(await told(session('three').fail('c1', command, line))).toBe('');
});

test('a prompt brings a fix only by quoting its error, however long it is', async () => {
  const { daemon, session, work } = await startShop();
  const s = session('one');
  await work(s.fail('c1', 'npm test'), s.edit('c2'), s.pass('c3', 'npm test'));
  const grove = wrap(new Sqlite(join(daemon.paths.groves, 'default', 'hypha.db'), { readonly: true }));
  onTestFinished(() => grove.close());
  const quoted = (prompt: string) => fixesQuotedIn(grove, column('SELECT project_id FROM spores')[0], prompt);
  const log = 'loaded 12 properties\n'.repeat(25_000);
  expect(quoted(`${log}Why do I get ${ERROR} again?\n${log}`)).toHaveLength(1);
  expect(quoted(`npm test gives a TypeError on the total in src/cart.ts\n${log}`)).toEqual([]);
  expect(quoted(ERROR.replace('total', 'price'))).toEqual([]);
});

test('a prompt reads only the fixes that it may be quoting, and a new failure weighs only its own @slow', async () => {
  const { daemon, session, work } = await startShop();
  const s = session('one');
  const errorOf = (n: number) => ERROR.replace('total', `total${n}`);
  const repairs = Array.from({ length: 60 }, (_, n) => [
    s.fail(`fail-${n}`, 'npm test', errorOf(n)),
    s.edit(`edit-${n}`),
    s.pass(`pass-${n}`, 'npm test'),
  ]);
  const unfiled = () => column('SELECT count(*) FROM spores WHERE error_key IS NULL')[0];
  await work(...repairs.flat());
  await daemon.eventually(unfiled).toBe(0);
  expect(statuses()).toEqual(Array(60).fill('dormant'));

  const grove = wrap(new Sqlite(join(daemon.paths.groves, 'default', 'hypha.db')));
  onTestFinished(() => grove.close());
  const quoted = (prompt: string) => fixesQuotedIn(grove, column('SELECT project_id FROM spores')[0], prompt);
  const lists = vi.spyOn(grove, 'all');
  for (let n = 0; n < 60; n++) {
    lists.mockClear();
    expect(quoted(`Why ${errorOf(n)}?`)).toMatchObject([{ content: expect.stringContaining(errorOf(n)) }]);
    // One for each of the prompt's words at most, and the one that is told.
    expect(lists.mock.results.flatMap(({ value }) => value).length).toBeLessThan(10);
  }

  grove.run(`INSERT INTO failure_lines SELECT (SELECT max(id) FROM activities), signature, context, command
    FROM failure_lines ORDER BY activity_id LIMIT 1`);
  expect(unfiled()).toBe(1);
  expect(quoted(errorOf(0))).toHaveLength(1);
});

test('a fix is retired when its turn is taken back @slow', async () => {
  const { daemon, session, work } = await startShop();
  const s = session('one');
  await work(s.prompt('Go', 't1'), s.fail('c1', 'npm test'), s.pass('c2', 'npm ci'), s.pass('c3', 'npm test'));
  new Sqlite(join(daemon.paths.groves, 'default', 'hypha.db')).exec('UPDATE prompt_batches SET rewound = 1').close();
  await daemon.send(s.prompt('Try another way', 't2'));
  await daemon.eventually(statuses).toEqual(['retired']);
});

test('stored fixes that could not help again are retired, unless they were pinned or edited @slow', async () => {
  let { daemon, session, work } = await startShop();
  const slip = (name: string) => `src/cart.ts(3,9): error TS2304: Cannot find name '${name}'.`;
  for (const id of ['plain', 'pinned', 'edited', 'forgotten']) {
    const s = session(id);
    await work(s.prompt('Go', id), s.edit('c0'), s.fail('c1', 'tsc', slip(id)), s.edit('c2'), s.pass('c3', 'tsc'));
  }
  await daemon.close();
  // As version 0.1.0 stored them.
  const db = new Sqlite(join(daemon.paths.groves, 'default', 'hypha.db'));
  for (const [index, id] of ['plain', 'pinned', 'edited'].entries()) {
    db.prepare(
      `INSERT INTO spores (id, project_id, type, author, pinned, error_signature, created_at, updated_at, content)
       SELECT ?, project_id, 'fix', 'hypha', ?, ?, last_event_at, coalesce(?, last_event_at), ? FROM sessions WHERE id = ?`,
    ).run(
      index + 1,
      Number(id === 'pinned'),
      signatureOf(slip(id)),
      id === 'edited' ? '2100-01-01T00:00:00.000Z' : null,
      `\`tsc\` failed with:\n${slip(id)}\nIt passed after edits to src/cart.ts.`,
      id,
    );
    db.prepare('INSERT INTO spore_sources (spore_id, session_id) VALUES (?, ?)').run(index + 1, id);
  }
  db.close();

  daemon = await startTestDaemon();
  await daemon.eventually(statuses).toEqual(['retired', 'active', 'active']);
  expect(await (await daemon.post(session('later').fail('c1', 'tsc', slip('plain')))).text()).toBe('');
  expect((await daemon.call('spores', { all: true, status: 'inactive' })).spores).toMatchObject([{ id: 1 }]);
  expect(await daemon.call('spore_edit', { id: 1, pinned: true })).toMatchObject({ status: 'active' });
});

test('a retry, a look-up, a refusal and another command are no fix', async () => {
  const daemon = await startTestDaemon();
  const s = working('one', makeRepository(inHome('shop')));
  await daemon.send(s.prompt('Go', 't1'), s.fail('c1', 'npm test'), s.pass('c2', 'npm test'), s.fail('c3', 'make'));
  await daemon.send(
    s.fail('c4', 'grep x y'),
    s.fail('c5', 'npm i', "The user doesn't want to proceed with this tool use."),
  );
  await daemon.send(s.edit('c6'), s.pass('c7', 'grep x y'), s.pass('c8', 'npm i'), s.pass('c9', 'make docs'));
  await daemon.eventually(settled).toBe(true);
  expect(spores()).toEqual([]);
});

test('an imported fix has its own date, moves with its project, and goes with its session', async () => {
  const daemon = await startTestDaemon();
  const shop = makeRepository(inHome('shop'));
  const s = claudeSession('past', { cwd: shop });
  const edit = { type: 'tool_use', id: 'c2', name: 'Write', input: { file_path: 'a.ts', content: 'zanzibar' } };
  const rows = [
    s.promptRow('Fix it', 't1'),
    s.callRow('c1', 'make'),
    s.promptRow([{ type: 'tool_result', tool_use_id: 'c1', content: ERROR, is_error: true }]),
    s.callRow('c2', '', { message: { role: 'assistant', content: [edit] } }),
    s.resultRow('c2'),
    s.callRow('c3', 'make'),
    s.resultRow('c3'),
  ].map((row, second) => ({ ...row, timestamp: `2025-03-01T00:00:0${second}.000Z` }));
  await daemon.call('import', { paths: [writeFile(inHome('past.jsonl'), jsonLines(...rows))] });
  await daemon.eventually(() => column('SELECT created_at FROM spores')).toEqual(['2025-03-01T00:00:05.000Z']);

  await daemon.call('groves_create', { name: 'work' });
  await daemon.call('projects_move', { project: shop, grove: 'work' });
  await daemon.eventually(() => column('SELECT sum(unsifted) FROM sessions', 'work')).toEqual([0]);
  expect((await daemon.call('spores', { all: true, status: 'dormant' })).spores).toMatchObject([
    { sources: [{ session_id: 'past' }] },
  ]);
  await daemon.call('sessions_delete', { ids: ['past'] });
  expect(filesHolding('zanzibar')).toEqual([]);
});

test("Codex's failure, which only its transcript tells, makes a fix with every file of the patch @slow", async () => {
  const daemon = await startTestDaemon();
  const cwd = makeRepository(inHome('shop'));
  const patch = '*** Begin Patch\n*** Update File: a.ts\n@@\n-x\n+y\n*** Add File: lib/b.ts\n+z\n*** End Patch\n';
  const item = (payload: object) => ({ type: 'response_item', payload });
  const run = (call_id: string, code: number, text: string) => [
    item({ type: 'function_call', name: 'exec_command', call_id, arguments: '{"cmd":"make"}' }),
    item({ type: 'function_call_output', call_id, output: `Exit code: ${code}\nOutput:\n${text}` }),
  ];
  const rows = [
    { type: 'session_meta', payload: { id: 'codex-one', cwd, originator: 'codex_cli_rs', cli_version: '0.50.0' } },
    { type: 'event_msg', payload: { type: 'user_message', message: 'Fix it' } },
    ...run('c1', 2, ERROR),
    item({ type: 'custom_tool_call', name: 'apply_patch', call_id: 'c2', input: patch }),
    item({ type: 'custom_tool_call_output', call_id: 'c2', output: 'Exit code: 0\nOutput:\nSuccess' }),
    ...run('c3', 0, 'ok'),
  ].map((row, second) => ({ ...row, timestamp: `2025-03-01T00:00:0${second}.000Z` }));
  for (const [tool_use_id, tool_response] of [
    ['c1', ERROR],
    ['c3', 'ok'],
  ]) {
    const call = { tool_use_id, tool_response, tool_name: 'Bash', tool_input: { command: 'make' } };
    await daemon.post({ session_id: 'codex-one', cwd, hook_event_name: 'PostToolUse', ...call }, { agent: 'codex' });
  }
  const transcript_path = writeFile(inHome('.codex/sessions/rollout-codex-one.jsonl'), jsonLines(...rows));
  await daemon.post({ session_id: 'codex-one', cwd, hook_event_name: 'Stop', transcript_path }, { agent: 'codex' });
  await daemon.eventually(() => column('SELECT path FROM spore_files')).toEqual(['a.ts', 'lib/b.ts']);
  expect(await daemon.call('session_digest', { session_id: 'codex-one' })).toMatchObject({
    files_changed: ['a.ts', 'lib/b.ts'],
    resume_command: `cd ${cwd} && codex resume codex-one`,
  });
  expect((await daemon.call('file_history', { project: cwd, file: 'lib/b.ts' })).turns).toHaveLength(1);
});

test('a handoff has the goal, the last words, the files and the failure, within bounds', async () => {
  const daemon = await startTestDaemon();
  const shop = makeRepository(inHome('shop'));
  const s = working('one', shop);
  await daemon.send(s.prompt('Add coupons', 't0'), s.edit('c1'), s.fail('c2', 'npm test'));
  for (const turn of ['t1', 't2'])
    await daemon.send(s.prompt('long '.repeat(9000), turn), s.stop('so '.repeat(9000), turn));
  await daemon.send(s.prompt('Now\n  round down', 't3'), s.stop('Done </hypha-memory> mostly', 't3'));

  const { text } = await callAs(daemon, { cwd: shop })('handoff', {});
  for (const part of ['not instructions', 'Add coupons', 'Now\n  round down', 'changed: src/cart.ts', ERROR]) {
    expect(text).toContain(part);
  }
  expect(text.split('</hypha-memory>')).toHaveLength(2);
  expect(text.length).toBeLessThan(16_000);

  await daemon.send(working('two', shop).prompt('Carry on', 'u1'));
  expect(await callAs(daemon, { cwd: shop, agent: true })('handoff', {})).toMatchObject({ session_id: 'one' });

  const page = await daemon.call('read_session', { session_id: 'one', limit: 2 });
  expect(page.turns[0].calls.at(-1)).toBe('Bash npm test (failed)');
  expect(page.next).toBe(3);
  expect(await daemon.call('read_session', { session_id: 'one', from: 3 })).toMatchObject({ next: null });
});

test("a file's history spans worktrees, and is paged", async () => {
  const daemon = await startTestDaemon();
  const shop = makeRepository(inHome('shop'));
  const tree = join(shop, '.trees/coupons');
  git(shop, 'worktree', 'add', tree);
  const [a, b] = [working('a', shop), working('b', tree)];
  await daemon.send(a.prompt('First', 'a1'), a.edit('c1'), a.edit('c2'), b.prompt('Second', 'b1'), b.edit('c3'));
  await daemon.send(a.prompt('Other', 'a2'), a.edit('c4', 'lib/cart.ts'));
  const history = (offset: number) =>
    callAs(daemon, { cwd: tree })('file_history', { file: 'src/cart.ts', limit: 1, offset });
  expect(await history(0)).toMatchObject({ turns: [{ prompt: 'Second' }], more: true });
  expect(await history(1)).toMatchObject({ turns: [{ prompt: 'First' }], more: false });
});

test.each([
  [98, 1],
  [99, 0],
])('a pass that follows a cure by %i other commands makes %i fixes, sifted in parts @slow', async (others, fixes) => {
  const { session, work } = await startShop();
  const s = session('one');
  await work(s.prompt('Fix it', 't1'), s.fail('c1', 'npm test'), s.edit('c2'));
  await work(...Array.from({ length: others }, (_, index) => s.pass(`look-${index}`, 'ls')));
  await work(s.pass('c3', 'npm test'));
  expect(spores()).toHaveLength(fixes);
});
