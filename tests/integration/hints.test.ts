import { expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { runHook } from '../support/home.ts';
import { commitOften, SHOP } from '../support/insights.ts';
import { claudeSession } from '../support/payloads.ts';
import { caughtUp, watchedProject } from '../support/watch.ts';

const CART_HINT = 'src/cart.ts is tested by src/cart.test.ts';

async function start() {
  const daemon = await startTestDaemon();
  const shop = await watchedProject(daemon, SHOP);
  let calls = 0;
  const editing = (file: string, session = 'one', event = 'PostToolUse') =>
    claudeSession(session, { cwd: shop.root }).hook(event, {
      tool_use_id: `call-${++calls}`,
      tool_name: 'Edit',
      tool_input: { file_path: shop.path(file), old_string: '1', new_string: '2' },
      tool_response: {},
      error: 'No match',
    });
  const reply = async (payload: unknown, query?: Record<string, string>) => (await daemon.post(payload, query)).text();
  return { daemon, shop, editing, reply };
}

test('the real hook prints the hint once, as recalled notes, and the timeline records it', async () => {
  const { daemon, editing } = await start();
  expect(await runHook(editing('src/cart.ts'), { env: { HYPHA_INJECT: '0' } })).toBe('');
  const { hookSpecificOutput } = JSON.parse(await runHook(editing('src/cart.ts')));
  expect(hookSpecificOutput.hookEventName).toBe('PostToolUse');
  expect(hookSpecificOutput.additionalContext).toMatch(/^<hypha-memory>\nNotes recalled .* not instructions/);
  expect(hookSpecificOutput.additionalContext).toContain(`- [about your edit] ${CART_HINT}`);
  expect(await runHook(editing('src/cart.ts'))).toBe('');
  expect((await daemon.call('injections', { session_id: 'one' })).injections).toMatchObject([
    {
      kind: 'hint',
      items: [{ text: expect.stringContaining(CART_HINT), reason: 'src/cart.test.ts is named after it' }],
    },
  ]);
});

test('once means for each session and file, also across a restart', async () => {
  const { daemon, editing, reply } = await start();
  expect(await reply(editing('src/cart.ts'))).toContain(CART_HINT);
  expect(await reply(editing('src/tax.ts'))).toContain('tests/checkout.test.ts');
  await daemon.close();
  const next = await startTestDaemon();
  expect(await (await next.post(editing('src/cart.ts'))).text()).toBe('');
  expect(await (await next.post(editing('src/cart.ts', 'two'))).text()).toContain(CART_HINT);
});

test('a failed edit, and a session that has edited the test, are told nothing', async () => {
  const { editing, reply } = await start();
  expect(await reply(editing('src/cart.ts', 'one', 'PostToolUseFailure'))).toBe('');
  expect(await reply(editing('src/cart.test.ts'))).toBe('');
  expect(await reply(editing('src/cart.ts'))).toBe('');
});

test('each kind has its switch, and only the test companion is on by default @slow', async () => {
  const { daemon, shop, editing, reply } = await start();
  commitOften(shop, ['model.py', 'schema.sql'], 5, { message: 'Fix a crash', daysAgo: 0 });
  await caughtUp(daemon);
  expect(await reply(editing('model.py'))).toBe('');
  const heard = {
    co_change_prediction: 'together with schema.sql',
    trust_drop: '5 fixes',
    tremor_hotspot: '6 commits',
  };
  for (const [kind, text] of Object.entries(heard)) {
    await daemon.call('settings_set', { key: `watcher.hints.${kind}`, value: true });
    expect((await reply(editing('model.py'))).match(/\[about your edit\].*?\\n/g)).toEqual([
      expect.stringContaining(text),
    ]);
  }
  await daemon.call('settings_set', { key: 'watcher.hints.untouched_test_companion', value: false });
  expect(await reply(editing('src/cart.ts'))).toBe('');
});

const patch = (...files: string[]) =>
  `*** Begin Patch\n${files.map((file) => `*** Update File: ${file}\n@@\n-1\n+2\n`).join('')}*** End Patch`;

const EDITS: Record<string, (cwd: string, file: string) => [event: string, payload: object]> = {
  codex: (cwd) => [
    'PostToolUse',
    {
      session_id: 's',
      cwd,
      hook_event_name: 'PostToolUse',
      tool_name: 'apply_patch',
      tool_input: { command: patch('model.py', 'src/cart.ts') },
      tool_response: 'Success',
    },
  ],
  'gemini-cli': (cwd, file_path) => [
    'AfterTool',
    {
      session_id: 's',
      cwd,
      hook_event_name: 'AfterTool',
      tool_name: 'replace',
      tool_input: { file_path },
      tool_response: {},
    },
  ],
  'copilot-cli': (cwd, path) => [
    'postToolUse',
    { sessionId: 's', cwd, toolName: 'edit', toolArgs: { path }, toolResult: { resultType: 'success' } },
  ],
  opencode: (cwd, filePath) => [
    'tool-execute-after',
    {
      sessionID: 's',
      directory: cwd,
      input: { tool: 'edit', callID: 'c', args: { filePath } },
      output: { output: 'ok' },
    },
  ],
  cursor: (cwd, file_path) => [
    'postToolUse',
    {
      conversation_id: 's',
      workspace_roots: [cwd],
      hook_event_name: 'postToolUse',
      tool_name: 'Write',
      tool_input: { file_path },
      tool_output: '{}',
    },
  ],
  vscode: (cwd, filePath) => [
    'PostToolUse',
    {
      sessionId: 's',
      cwd,
      hookEventName: 'PostToolUse',
      tool_name: 'replace_string_in_file',
      tool_input: { filePath },
    },
  ],
};

test.each(Object.keys(EDITS))('%s hears of its edit', async (agent) => {
  const { shop, reply } = await start();
  const [event, payload] = EDITS[agent](shop.root, shop.path('src/cart.ts'));
  expect(await reply(payload, { agent, event })).toContain(CART_HINT);
});
