import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { DAY } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { git, inHome, jsonLines, writeFile } from '../support/home.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { callAs } from '../support/memory-calls.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha } from '../support/process.ts';
import { unpackHome } from '../support/releases/releases.ts';
import { scratchRepository } from '../support/repository.ts';
import { needs } from '../support/systems.ts';
import { FIXTURES } from '../support/transcripts.ts';

const RATE = "export const rate = lookUpRate('standard', country);\n";
const TOTAL = `export function total(items) {
  const net = sum(items.map((item) => item.price));

  return roundToCents(net * (1 + rate), 'half-even');
}
`;
const REFUND = 'export const refund = (order) => -total(order.items);\n';

const shown = async (id: string) => (await runHypha(['sessions', 'show', id])).stdout;

interface Call {
  name: string;
  input: object;
  /** The text of a result that is an error. */
  error?: string;
}

/** A repository and a daemon, with a story whose every step is a minute after the last. */
async function start() {
  const shop = scratchRepository({ 'README.md': '# Shop\n' });
  const daemon = await startTestDaemon();
  let time = daemon.clock.now() - 20 * DAY;
  function tick() {
    time += 60_000;
    return new Date(time).toISOString();
  }
  function dated(folder: string, ...args: string[]) {
    const date = tick();
    const identity = ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', '-c', 'maintenance.auto=false'];
    const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    execFileSync('git', [...identity, ...args], { cwd: folder, env, stdio: 'pipe' });
    return git(folder, 'rev-parse', 'HEAD').trim();
  }
  dated(shop.root, 'commit', '--amend', '--reset-author', '--no-edit');
  function commit(files: Record<string, string>, message = 'Change', checkout = shop) {
    checkout.write(files);
    checkout.git('add', '-A');
    return dated(checkout.root, 'commit', '-m', message);
  }

  /** Imports a session that has one turn for each list of calls. */
  async function session(id: string, turns: Call[][], cwd = shop.root) {
    const s = claudeSession(id, { cwd });
    const rows = turns.flatMap((calls, turn) => [
      s.promptRow(turn === 0 ? `Work out the tax on an order, as ${id}` : 'go on', `${id}${turn}`, {
        timestamp: tick(),
      }),
      ...calls.flatMap(({ name, input, error }, index) => {
        const [call, timestamp] = [`${id}${turn}-${index}`, tick()];
        const use = { role: 'assistant', content: [{ type: 'tool_use', id: call, name, input }] };
        const result = { type: 'tool_result', tool_use_id: call, content: error ?? 'ok', is_error: Boolean(error) };
        return [
          s.callRow(call, '', { timestamp, message: use }),
          s.resultRow(call, '', { timestamp, message: { role: 'user', content: [result] } }),
        ];
      }),
      s.answerRow(`Reason ${turn + 1} of ${id}.`, { timestamp: new Date(time).toISOString() }),
    ]);
    await daemon.call('import', { paths: [writeFile(inHome('past', `${id}.jsonl`), jsonLines(...rows))] });
  }

  const why = (target: string) => daemon.call('why', { target, project: shop.root });
  return {
    daemon,
    shop,
    commit,
    dated,
    session,
    why,
    wait(ms: number) {
      time += ms;
    },
    write: (file: string, content: string): Call => ({ name: 'Write', input: { file_path: file, content } }),
    edit: (file: string, old_string: string, new_string: string): Call => ({
      name: 'Edit',
      input: { file_path: file, old_string, new_string },
    }),
    who: async (target: string) =>
      (await why(target)).matches.map((match) => `${match.session_id}:${match.prompt_number}`),
  };
}

test('a line, a file and a commit lead to the turn that wrote them, and what a person typed is unknown', async () => {
  const { daemon, shop, session, write, edit, commit, why, who } = await start();
  const file = shop.path('src/tax.ts');
  await session('ann', [[write(file, TOTAL)], [edit(file, 'export function', `${RATE}export function`)]]);
  const first = commit({ 'src/tax.ts': RATE + TOTAL }, 'Add tax');
  const byHand = commit({ 'src/tax.ts': RATE + TOTAL + REFUND });

  expect(await why('src/tax.ts:1')).toMatchObject({
    commit: { sha: first, subject: 'Add tax' },
    notice: null,
    matches: [
      {
        session_id: 'ann',
        prompt_number: 2,
        prompt: 'go on',
        earlier_prompt: 'Work out the tax on an order, as ann',
        reasoning: 'Reason 2 of ann.',
      },
    ],
  });
  for (const line of [2, 4, 6]) expect(await who(`src/tax.ts:${line}`)).toEqual(['ann:1']);
  for (const target of ['src/tax.ts', 'src/tax.ts:1-3', first.slice(0, 8)])
    expect(await who(target)).toEqual(['ann:1', 'ann:2']);
  for (const target of ['src/tax.ts:7', byHand, 'README.md']) expect(await who(target)).toEqual([]);
  expect(await daemon.call('file_stretches', { file })).toMatchObject({
    line_count: 7,
    stretches: [
      { line: 1, end_line: 1, turn: 0 },
      { line: 2, end_line: 6, turn: 1 },
      { line: 7, end_line: 7, turn: null },
    ],
    turns: [{ prompt_number: 2 }, { prompt_number: 1 }],
  });
  expect(await daemon.call('session_commits', { session_id: 'ann' })).toMatchObject({
    commits: [{ sha: first, on_branch: true }],
    fate: 'landed',
    notice: null,
  });
});

test('the writer outlasts a worktree, a squash, a rebase, renames and a formatter @slow', async () => {
  const { shop, session, write, edit, commit, dated, who } = await start();
  const side = shop.addWorktree('side');
  await session('ann', [[write(side.path('draft.ts'), TOTAL)]], side.root);
  commit({ 'draft.ts': TOTAL }, 'Draft', side);
  side.remove('draft.ts');
  await session('bob', [[edit(side.path('tax.ts'), '}\n', `}\n${REFUND}`)]], side.root);
  commit({ 'tax.ts': TOTAL + REFUND }, 'Refund', side);
  commit({ 'README.md': '# The shop\n' });
  dated(side.root, 'rebase', 'main');
  shop.git('merge', '--squash', 'side');
  const squash = commit({});
  shop.git('worktree', 'remove', side.root);
  shop.git('branch', '-D', 'side');
  expect(await who(squash)).toEqual(['ann:1', 'bob:1']);

  shop.git('mv', 'tax.ts', 'vat.ts');
  expect(await who('vat.ts:6')).toEqual(['bob:1']);
  commit({});
  const wrapped = TOTAL.replace(/roundToCents.*/, 'roundToCents(\n    net * (1 + rate),\n    "half-even",\n  )');
  const reformat = commit({ 'vat.ts': wrapped + REFUND });
  for (const line of [2, 5, 6]) expect(await who(`vat.ts:${line}`)).toEqual(['ann:1']);
  expect(await who('vat.ts:9')).toEqual(['bob:1']);
  expect(await who(reformat)).toEqual([]);
});

test('an edit that failed, came later, repeated a line or was changed since gets no credit @slow', async () => {
  const { shop, session, write, edit, commit, who } = await start();
  const file = shop.path('tax.ts');
  await session('ann', [[write(file, TOTAL)]]);
  await session('bob', [[{ name: 'Read', input: { file_path: file } }, write(file, RATE + TOTAL)]]);
  const refusal = "The user doesn't want to proceed with this tool use.";
  await session('cat', [
    ['String not found', refusal].map((error) => ({ ...edit(file, '}\n', `}\n${REFUND}`), error })),
  ]);
  commit({ 'tax.ts': RATE + TOTAL + REFUND });
  await session('dan', [[write(file, `${RATE + TOTAL + REFUND}const limit = 10;\n`)]]);
  shop.write({ 'tax.ts': `${RATE + TOTAL + REFUND}const limit = 10;\n` });
  const writers = (...lines: number[]) => Promise.all(lines.map((line) => who(`tax.ts:${line}`)));
  expect(await writers(1, 3, 7, 8)).toEqual([['bob:1'], ['ann:1'], [], ['dan:1']]);

  const copy = TOTAL.replace('total', 'subtotal');
  commit({ 'tax.ts': `${RATE + TOTAL + REFUND}const limit = 10 * 2;\n${copy}`, 'copy.ts': TOTAL });
  expect(await writers(3, 8, 10)).toEqual([['ann:1'], [], []]);
  expect(await who('copy.ts')).toEqual([]);
});

test('a patch of several files, a subagent and an edit that was cut to size are traced as they happen @slow', async () => {
  const { daemon, shop, who } = await start();
  const added = (text: string) => text.replace(/^(?=.)/gm, '+');
  const command = `*** Begin Patch\n*** Add File: rate.ts\n${added(RATE)}*** Add File: refund.ts\n${added(REFUND)}*** End Patch`;
  const codex = claudeSession('codex', { cwd: shop.root });
  await daemon.post(codex.hook('UserPromptSubmit', { prompt: 'Add rates', turn_id: 't' }), { agent: 'codex' });
  const patch = {
    turn_id: 't',
    tool_use_id: 'c',
    tool_name: 'apply_patch',
    tool_input: { command },
    tool_response: 'Success.',
  };
  await daemon.post(codex.hook('PostToolUse', patch), { agent: 'codex' });
  const content = Array.from({ length: 3000 }, (_, index) => `export const price${index} = ${index};\n`).join('');
  const s = claudeSession('ann', { cwd: shop.root });
  const write = {
    prompt_id: 't',
    agent_id: 'helper',
    tool_use_id: 'c',
    tool_name: 'Write',
    tool_input: { file_path: shop.path('prices.ts'), content },
  };
  await daemon.send(s.prompt('List the prices', 't'), s.hook('PostToolUse', write));
  shop.write({ 'rate.ts': RATE + REFUND, 'refund.ts': REFUND, 'prices.ts': content });

  for (const target of ['rate.ts:1', 'refund.ts:1']) expect(await who(target)).toEqual(['codex:1']);
  for (const target of ['prices.ts:1', 'prices.ts:3000']) expect(await who(target)).toEqual(['ann:1']);
  for (const target of ['rate.ts:2', 'prices.ts:2000']) expect(await who(target)).toEqual([]);
});

test('a line that an old edit also had does not tie its session to a commit @slow', async () => {
  const { daemon, shop, session, write, commit, who, wait } = await start();
  await session('ann', [[write(shop.path('tax.ts'), RATE)]]);
  wait(10 * DAY);
  const prices = Array.from({ length: 9 }, (_, index) => `export const price${index} = ${index};\n`).join('');
  await session('bob', [[write(shop.path('tax.ts'), prices)]]);
  expect(await who(commit({ 'tax.ts': prices + RATE }))).toEqual(['bob:1']);
  expect((await daemon.call('session_commits', { session_id: 'bob' })).commits).toMatchObject([{ lines: 9 }]);
});

test("a later copy of a session's lines is not one of its commits @slow", async () => {
  const { daemon, shop, session, write, commit, wait } = await start();
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  const sha = commit({ 'tax.ts': TOTAL });
  wait(8 * DAY);
  commit({ 'tax.ts': TOTAL + TOTAL.replace('total', 'totalAbroad') });
  expect((await daemon.call('session_commits', { session_id: 'ann' })).commits).toMatchObject([{ sha }]);
});

test('a rewound turn is named, with a warning, only for lines that no other turn wrote @slow', async () => {
  const { daemon, shop, session, write, why } = await start();
  await session('ann', [[write(shop.path('tax.ts'), RATE)]]);
  await session('bob', [[write(shop.path('tax.ts'), RATE + REFUND)]]);
  const grove = new Sqlite(join(daemon.paths.groves, 'default', 'hypha.db'));
  grove.exec("UPDATE prompt_batches SET rewound = 1 WHERE session_id = 'bob'").close();
  shop.write({ 'tax.ts': RATE + REFUND });
  expect((await why('tax.ts:1')).matches).toMatchObject([{ session_id: 'ann', warning: null }]);
  expect((await why('tax.ts:2')).matches).toMatchObject([{ session_id: 'bob', warning: 'the user rewound this turn' }]);
});

test('a session says what became of its work @slow', async () => {
  const { daemon, shop, session, write, edit, commit, why, who } = await start();
  const work = (session_id: string) => daemon.call('session_commits', { session_id });
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  expect(await work('ann')).toMatchObject({ commits: [], fate: 'dropped' });
  await expect.poll(() => shown('ann'), { timeout: 30_000 }).toContain('Its work never reached main');
  shop.write({ 'tax.ts': TOTAL });
  expect((await work('ann')).fate).toBe('uncommitted');
  shop.git('switch', '-c', 'side');
  const sha = commit({}, 'Add tax');
  shop.git('switch', 'main');
  expect(await work('ann')).toMatchObject({ commits: [{ sha, on_branch: false }], fate: 'unmerged', branch: 'main' });
  shop.git('merge', 'side');
  await expect.poll(() => shown('ann'), { timeout: 30_000 }).toMatch(/COMMIT.*\n.*Add tax\n$/);

  await session('bob', [[edit(shop.path('tax.ts'), TOTAL, '')]]);
  expect(await who(commit({ 'tax.ts': '' }))).toEqual(['bob:1']);
  await session('cat', [[{ name: 'Bash', input: { command: 'make rates && git commit -am "Build the rates"' } }]]);
  const built = commit({ 'rates.ts': RATE }, 'Build the rates');
  expect((await why(built)).matches).toMatchObject([{ session_id: 'cat', evidence: 'commit' }]);
  expect(await work('cat')).toMatchObject({ commits: [{ sha: built, lines: 0 }], fate: 'landed' });
  expect(await who(commit({ 'rates.ts': REFUND }, 'Build'))).toEqual([]);
});

test('a target is a path from anywhere, and a bad one is named @slow', async () => {
  const { daemon, shop, session, write, commit, why, who } = await start();
  const names = ['src/my "tax": 1.ts', 'src/tax:2', '--output=taken', 'src/[é].ts'];
  await session('ann', [names.map((name) => write(shop.path(name), RATE))]);
  commit({ ...Object.fromEntries(names.map((name) => [name, RATE])), 'logo.png': '\0' });
  for (const name of names)
    for (const target of [name, `${name}:1`]) expect(await who(target), target).toEqual(['ann:1']);
  expect((await why('HEAD')).matches).toMatchObject([{ lines: 4 }]);
  expect((await callAs(daemon, { cwd: shop.path('src') })('why', { target: 'tax:2:1:9' })).matches).toHaveLength(1);
  expect((await daemon.call('why', { target: shop.path('src/tax:2:1') })).matches).toHaveLength(1);

  for (const [target, message] of Object.entries({
    'README.md:2': 'has no line 2',
    'README.md:0': 'numbered from 1',
    'nope.ts:1': 'no file "nope.ts"',
    deadbeef: 'no file or commit',
    '--all': 'no file or commit',
    '^HEAD': 'no file or commit',
    'HEAD~1..HEAD': 'no file or commit',
    src: 'is not a file',
    'logo.png': 'not a text file',
    [writeFile(inHome('outside.txt'), 'x')]: 'not a file inside the project',
  })) {
    await expect(why(target), target).rejects.toThrow(message);
  }
  const cli = async (target: string) => (await runHypha(['why', target, '--project', shop.root])).stdout;
  expect(await cli('README.md:1')).toContain('The writer is unknown.');
  expect(await cli('src/tax:2')).toMatch(/Session ann, prompt 1.*Work out the tax.*Reason 1 of ann/s);
});

test('the repository is left alone, and an excluded or deleted session is not named @slow', async () => {
  const { daemon, shop, session, write, commit, who } = await start();
  shop.write({ 'payroll/README.md': 'Pay\n' });
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  await session('pay', [[write(shop.path('rate.ts'), RATE)]], shop.path('payroll'));
  commit({ 'tax.ts': TOTAL, 'rate.ts': RATE, '.gitattributes': '*.ts filter=mark diff=mark\n' });
  for (const key of ['filter.mark.clean', 'diff.mark.textconv']) shop.git('config', key, `touch ${inHome('ran')}; cat`);
  shop.write({ 'tax.ts': TOTAL + REFUND });
  const index = readFileSync(shop.path('.git/index'));
  const { use } = await mcpOverHttp(daemon.origin, { project: shop.root });
  expect((await use('why', { target: 'tax.ts:2' })).matches).toMatchObject([{ session_id: 'ann' }]);
  expect(await who('HEAD')).toEqual(['ann:1', 'pay:1']);
  expect([existsSync(inHome('ran')), readFileSync(shop.path('.git/index'))]).toEqual([false, index]);

  await daemon.call('settings_set', { key: 'projects.rules', value: [{ path: shop.path('payroll'), exclude: true }] });
  expect(await who('HEAD')).toEqual(['ann:1']);
  expect((await daemon.call('file_stretches', { file: shop.path('rate.ts') })).turns).toEqual([]);
  await expect(who('payroll/README.md')).rejects.toThrow('excluded');
  await daemon.call('sessions_delete', { ids: ['ann'] });
  expect(await who('tax.ts')).toEqual([]);
});

const CART = 'exports.total = (items) => {\n  return items.reduce((sum, i) => sum + i.price * i.qty, 0);\n};\n';

test.for([
  ['gemini-cli', CART, 2],
  ['qwen-code', CART, 2],
  ['copilot-cli', CART, 2],
  ['opencode', CART, 2],
  ['vscode', CART, 2],
  ['cursor', 'i.price * i.qty\n', 1],
] as const)('the recorded edit of %s is traced @slow', async ([agent, content, line]) => {
  const { daemon, shop, why } = await start();
  const hooks = readFileSync(join(FIXTURES, 'recordings', agent, 'hooks.jsonl'), 'utf8');
  for (const row of hooks
    .replaceAll('/home/dev/shop', shop.root)
    .replaceAll('/home/dev', inHome())
    .trim()
    .split('\n')) {
    const { event, payload } = JSON.parse(row);
    await daemon.post(payload, { agent, event });
  }
  shop.write({ 'cart.js': content });
  expect((await why(`cart.js:${line}`)).matches).toMatchObject([{ agent, prompt: expect.any(String) }]);
});

test("VS Code's inserted code is traced, and each of its replacements only in its own file @slow", async () => {
  const { daemon, shop, who } = await start();
  const replacements = Object.entries({ 'rate.ts': RATE, 'refund.ts': REFUND }).map(([file, newString]) => ({
    filePath: shop.path(file),
    oldString: '// to do\n',
    newString,
  }));
  for (const [tool_name, tool_input] of Object.entries({
    multi_replace_string_in_file: { replacements },
    insert_edit_into_file: { filePath: shop.path('tax.ts'), code: `// ...existing code...\n${TOTAL}` },
  })) {
    const call = { tool_name, tool_input, tool_use_id: tool_name, tool_response: 'Done' };
    await daemon.post({ cwd: shop.root, sessionId: 'ann', hookEventName: 'PostToolUse', ...call }, { agent: 'vscode' });
  }
  shop.write({ 'rate.ts': RATE + REFUND, 'refund.ts': REFUND, 'tax.ts': RATE + TOTAL });
  for (const target of ['rate.ts:1', 'refund.ts:1', 'tax.ts:3']) expect(await who(target), target).toHaveLength(1);
  for (const target of ['rate.ts:2', 'tax.ts:1']) expect(await who(target), target).toEqual([]);
});

test("CRLF, a large generated file and the user's git settings change no answer @slow", async () => {
  const { daemon, shop, session, write, commit, who } = await start();
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  const generated = `${'0123456789'.repeat(100)}\n`.repeat(70_000);
  const sha = commit({ 'tax.ts': TOTAL.replaceAll('\n', '\r\n'), 'rates.csv': generated });
  for (const [key, value] of Object.entries({
    'blame.ignoreRevsFile': '.git-blame-ignore-revs',
    'diff.noprefix': 'true',
    'diff.external': 'false',
    'color.ui': 'always',
  })) {
    shop.git('config', key, value);
  }
  for (const target of ['tax.ts:2', sha]) expect(await who(target), target).toEqual(['ann:1']);
  expect(await daemon.call('session_commits', { session_id: 'ann' })).toMatchObject({ commits: [{ sha }] });
});

test('the oldest commit of a shallow clone is not taken to have written everything @slow', async () => {
  const { shop, session, write, commit, why } = await start();
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  commit({ 'tax.ts': TOTAL });
  expect((await why('README.md:1')).commit).toMatchObject({ subject: 'Start' });
  shop.write({ '.git/shallow': `${commit({ 'README.md': '# The shop\n' })}\n` });
  await expect(why('HEAD')).rejects.toThrow('shallow clone');
  expect(await why('tax.ts:2')).toMatchObject({ commit: null, matches: [{ session_id: 'ann' }] });
});

test('work done in a subfolder is traced across a rename @slow', async () => {
  const { daemon, shop, session, write, commit } = await start();
  const project = shop.path('billing');
  shop.write({ 'billing/README.md': 'Billing\n' });
  await session('ann', [[write(shop.path('billing/tax.ts'), RATE)]], project);
  commit({ 'billing/tax.ts': RATE });
  shop.git('mv', 'billing/tax.ts', 'billing/vat.ts');
  commit({});
  const { matches } = await callAs(daemon, { cwd: project })('why', { target: 'vat.ts:1' });
  expect(matches).toMatchObject([{ session_id: 'ann', files: ['billing/vat.ts'] }]);
});

test('a session is shown when the repository has no commits, hangs or has gone @slow', async () => {
  needs('named pipes');
  const { daemon, shop, session, write, who } = await start();
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  await session('bob', [[]]);
  shop.write({ 'tax.ts': TOTAL });
  shop.git('update-ref', '-d', 'HEAD');
  expect(await who('tax.ts:2')).toEqual(['ann:1']);
  expect((await daemon.call('session_commits', { session_id: 'bob' })).fate).toBe('no_edits');

  // Git waits for a writer of this pipe.
  const pipe = shop.path('.git/packed-refs');
  execFileSync('mkfifo', [pipe]);
  expect(await shown('ann')).toMatch(/Work out the tax.*slow to find/s);
  const writer = openSync(pipe, 'r+');
  shop.remove('.');
  closeSync(writer);
  expect(await shown('ann')).toContain('Work out the tax');
});

test('a home of 0.1.0 answers for its old sessions, and traces new edits @slow', async () => {
  const daemon = await startTestDaemon({ clock: (await unpackHome('0.1.0')).clock });
  expect((await daemon.call('session_commits', { session_id: 'morning' })).commits).toEqual([]);
  const shop = scratchRepository();
  const s = claudeSession('ann', { cwd: shop.root });
  const call = { tool_use_id: 'c', tool_name: 'Write', tool_input: { file_path: shop.path('tax.ts'), content: TOTAL } };
  await daemon.send(s.prompt('Work out the tax', 't'), s.hook('PostToolUse', { prompt_id: 't', ...call }));
  shop.write({ 'tax.ts': TOTAL });
  expect((await daemon.call('why', { target: shop.path('tax.ts:2') })).matches).toMatchObject([{ session_id: 'ann' }]);
});

test('a lock file that is written anew does not hide the work beside it @slow', async () => {
  const { shop, session, write, commit, who } = await start();
  const lock = (version: number) => Array.from({ length: 50_000 }, (_, index) => `pkg${index}v${version}\n`).join('');
  commit({ 'deps.lock': lock(1) });
  await session('ann', [[write(shop.path('tax.ts'), TOTAL)]]);
  expect(await who(commit({ 'deps.lock': lock(2), 'tax.ts': TOTAL }))).toEqual(['ann:1']);
});
