import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, inHome, jsonLines, writeFile } from '../support/home.ts';
import { startShop } from '../support/injection.ts';

const REFUSAL =
  "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\n";

async function workingShop() {
  const shop = await startShop();
  const session = shop.session('one');
  let calls = 0;
  const call = (tool_name: string, tool_input: object) => ({ tool_use_id: `c${++calls}`, tool_name, tool_input });
  return {
    ...shop,
    one: session,
    use: (tool: string, input: object, response: unknown = {}) =>
      session.hook('PostToolUse', { ...call(tool, input), tool_response: response }),
    fail: (tool: string, input: object, error: string) =>
      session.hook('PostToolUseFailure', { ...call(tool, input), error }),
    handoff: async () => (await shop.call('handoff', { session_id: 'one' })).text,
  };
}

test('a handoff has the present goal, the plan, corrections, open tasks, commits and what is uncommitted', async () => {
  const { one, use, fail, ...shop } = await workingShop();
  const goal = 'Leave coupons for now, and make refunds work for partial orders';
  const todos = [
    { content: 'Refund lines', status: 'completed' },
    { content: 'Refund shipping', status: 'in_progress' },
  ];
  await shop.send(
    one.prompt(`Implement the following plan:\n\n# Coupons\n\n${'Add a table. '.repeat(60)}Then expire them.`, 't1'),
    one.stop('Begun', 't1'),
    one.prompt(goal, 't2'),
    use('TodoWrite', { todos }),
    fail('Bash', { command: 'npm i decimal.js' }, `${REFUSAL}no new libraries`),
    use('Bash', { command: 'cd /opt/trial && git commit -m trial' }, { stdout: '[main 1111111] trial' }),
    use('Bash', { command: 'git commit -am "Refund lnes"' }, { stdout: '[main 2222222] Refund lnes' }),
    use('Bash', { command: 'git commit --amend -m "Refund lines"' }, { stdout: '[main 3333333] Refund lines' }),
    use('Bash', { command: 'git commit -q -m "Note the rule"' }, { stdout: '' }),
    one.stop('Lines are done', 't2'),
    one.prompt('yes, go on', 't3'),
  );
  writeFile(join(shop.cwd, 'shipping.ts'), '');
  writeFile(join(shop.cwd, 'secret/merger.md'), '');
  await shop.call('settings_set', {
    key: 'projects.rules',
    value: [{ path: join(shop.cwd, 'secret'), exclude: true }],
  });
  // The user's own git is at work.
  writeFile(join(shop.cwd, '.git/index.lock'), '');

  const text = await shop.handoff();
  expect(text).toContain(`Present goal (turn 2):\n${goal}`);
  expect(text).toMatch(/Plan \(turn 1\):.*Then expire them\./s);
  expect(text).toContain('The user stopped a call: no new libraries');
  expect(text).toContain('Open tasks:\n  * Refund shipping (in progress)\n-');
  expect(text).toContain('Commits made:\n  * 3333333 Refund lines\n  * Note the rule\n-');
  expect(text).toContain(`Uncommitted in ${shop.cwd} now: ?? shipping.ts\n`);

  rmSync(join(shop.cwd, '.git/index.lock'));
  git(shop.cwd, 'checkout', '-b', 'other');
  expect(await shop.handoff()).toMatch(/Uncommitted: not known, because .* is on branch other now/);
});

test('the last failure is a check that has not passed since, and no refusal or slip', async () => {
  const { one, use, fail, ...shop } = await workingShop();
  await shop.send(
    one.prompt('Add refunds', 't1'),
    fail('Bash', { command: 'npm test -- refunds' }, 'Exit code 1\nTypeError: total is not a function'),
    fail('Bash', { command: 'grep -r total src' }, 'Exit code 1'),
    use('Bash', { command: 'git diff' }),
    fail('Edit', { file_path: 'a.ts' }, 'String to replace not found in file.'),
    fail('Bash', { command: 'npm run build' }, '<tool_use_error>Sibling tool call errored</tool_use_error>'),
    fail('Bash', { command: 'npm run lint' }, `${REFUSAL}later`),
  );
  expect(await shop.handoff()).toMatch(/Last failure.*`npm test -- refunds`\nTypeError: total is not a function/);
  await shop.send(use('Bash', { command: 'npm test 2>&1 | tail' }));
  expect(await shop.handoff()).not.toContain('Last failure');
});

test('a turn that the user took back is in no handoff or briefing', async () => {
  const { one, ...shop } = await workingShop();
  const after = (parent: { uuid: string }, second: number) => ({
    parentUuid: parent.uuid,
    timestamp: `2026-01-05T10:00:0${second}.000Z`,
  });
  const first = one.promptRow('Where are baskets kept?', 't1', { parentUuid: null });
  const answer = one.answerRow('In memory', after(first, 1));
  const undone = one.promptRow('Move the baskets to Redis, and give each one an expiry', 't2', after(answer, 2));
  const retry = one.promptRow('Use Postgres', 't3', after(answer, 4));
  const rows = [first, answer, undone, one.answerRow('They are in Redis', after(undone, 3)), retry];
  const path = inHome('history/one.jsonl');
  writeFile(path, jsonLines(...rows, one.answerRow('They are in Postgres', after(retry, 5))));
  await shop.call('import', { paths: [path], agent: 'claude-code' });
  for (const text of [await shop.handoff(), await shop.told(shop.session('new').start())]) {
    expect(text).toContain('They are in Postgres');
    expect(text).not.toContain('Redis');
  }
});

test("a session whose worktree has gone resumes at the same place in the project's folder", async () => {
  const shop = await startShop();
  git(shop.cwd, 'worktree', 'add', '-b', 'side', inHome('side'));
  for (const root of [shop.cwd, inHome('side')]) mkdirSync(join(root, 'api'));
  await shop.finish('one', 'Add refunds', 'Added', inHome('side/api'));
  const command = async () => (await shop.call('handoff', { session_id: 'one' })).resume_command;
  expect(await command()).toBe(`cd ${inHome('side/api')} && claude --resume one`);
  git(shop.cwd, 'worktree', 'remove', '--force', inHome('side'));
  expect(await command()).toBe(`cd ${join(shop.cwd, 'api')} && claude --resume one`);
});

test('neither a handoff nor a briefing names a file whose edit was taken back', async () => {
  const shop = await startShop();
  const rewound = readFileSync(join(import.meta.dirname, '../fixtures/misread/claude-rewind.jsonl'), 'utf8');
  await shop.call('import', { paths: [writeFile(inHome('past.jsonl'), rewound.replaceAll('/srv/shop', shop.cwd))] });
  const { text } = await shop.call('handoff', { project: shop.cwd });
  for (const told of [text, await shop.told(shop.session('new').start())]) {
    expect(told).toContain('The footer is fixed');
    expect(told).not.toMatch(/memcached/i);
  }
});
