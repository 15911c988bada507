import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { connectable } from '../../src-main/daemon/agents/connector.ts';
import { REFUSED_BY_RULE } from '../../src-main/daemon/agents/outcomes.ts';
import { createClient } from '../../src-shared/client.ts';
import { scratchConnector } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { machine } from '../support/exchange.ts';
import { filesHolding, git, inHome, makeRepository, runHook, spooled } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { serveHypha } from '../support/process.ts';
import { needs } from '../support/systems.ts';

const [NO_PUSH, DRAFTS] = ['Never push.', 'Open pull requests as drafts.'];
const SECRET = 'zebra-crossing-payload';

async function setUp() {
  const project = makeRepository(inHome('shop'));
  const daemon = await startTestDaemon();
  const addRule = (text: string, trigger: object) => daemon.call('rules_add', { text, project, ...trigger });
  await addRule(NO_PUSH, { command: 'git push*', block: true });
  await addRule(DRAFTS, { command: 'gh pr create*' });
  const session = claudeSession('one', { cwd: project });
  const coming = (command: string, fields: object = {}) =>
    session.hook('PreToolUse', { tool_name: 'Bash', tool_input: { command }, ...fields });
  const check = async (payload: unknown, query = {}) => (await daemon.post(payload, query, '/rules/check')).text();
  const shown = async () =>
    (await daemon.call('injections', { session_id: 'one' })).injections.filter(({ kind }) => kind === 'rule');
  return { daemon, project, session, addRule, coming, check, shown };
}

test('a block refuses every time, a reminder comes once until a compaction, and both are recorded', async () => {
  const { daemon, project, session, coming, check, shown } = await setUp();
  await daemon.send(session.start(), session.prompt('Ship it', 'p1'));
  expect(await check(coming(`echo "git push" ${SECRET}`))).toBe('');
  for (const command of ['npm test && CI=1 git push origin', `gh pr create; git push ${SECRET}`]) {
    const refusal = await check(coming(command));
    expect(refusal).toContain(NO_PUSH);
    expect(refusal).not.toContain(DRAFTS);
  }

  const reminds = async (fields = {}) => (await check(coming('gh pr create', fields))).includes(DRAFTS);
  const inSubagent = { agent_id: 'helper' };
  expect([await reminds(), await reminds(), await reminds(inSubagent)]).toEqual([true, false, true]);
  await daemon.send(session.hook('SessionStart', { source: 'compact' }));
  expect([await reminds(), await reminds()]).toEqual([true, false]);

  // Three reminders, and the briefing after the compaction.
  expect((await shown()).map(({ items }) => items[0].text)).toEqual([NO_PUSH, NO_PUSH, ...Array(4).fill(DRAFTS)]);
  const { rules } = await daemon.call('rules', { project });
  expect(rules.map((rule) => rule.last_fired_at)).toEqual([expect.any(String), expect.any(String)]);
  expect(filesHolding(SECRET)).toEqual([]);
});

describe('each agent @slow', () => {
  const context = (hookEventName: string) => ({
    hookSpecificOutput: { hookEventName, additionalContext: expect.stringContaining(DRAFTS) },
  });
  const reason = expect.stringMatching(new RegExp(`^${REFUSED_BY_RULE}.*${NO_PUSH}`, 's'));
  const denial = { permissionDecision: 'deny', permissionDecisionReason: reason };
  const likeClaude = {
    events: ['PreToolUse'],
    payload: (event, cwd, command) => ({
      hook_event_name: event,
      session_id: 's',
      cwd,
      tool_name: 'Bash',
      tool_input: { command },
    }),
    refusal: { hookSpecificOutput: { hookEventName: 'PreToolUse', ...denial } },
    reminder: context('PreToolUse'),
  };
  const CLIENTS = {
    'claude-code': likeClaude,
    codex: likeClaude,
    vscode: {
      ...likeClaude,
      compaction: 'PreCompact',
      payload: (event, cwd, command) => ({
        hookEventName: event,
        sessionId: 's',
        cwd,
        tool_name: 'run_in_terminal',
        tool_input: { command },
      }),
    },
    'gemini-cli': {
      events: ['BeforeTool', 'AfterTool'],
      payload: (...args) => ({ ...likeClaude.payload(args[0], args[1], args[2]), tool_name: 'run_shell_command' }),
      refusal: { decision: 'deny', reason },
      reminder: context('AfterTool'),
    },
    'copilot-cli': {
      events: ['preToolUse'],
      compaction: 'preCompact',
      payload: (_, cwd, command) => ({
        sessionId: 's',
        timestamp: 1,
        cwd,
        toolName: 'bash',
        toolArgs: JSON.stringify({ command }),
      }),
      refusal: denial,
      reminder: { additionalContext: expect.stringContaining(DRAFTS) },
    },
    cursor: {
      events: ['preToolUse', 'postToolUse'],
      compaction: 'preCompact',
      payload: (event, cwd, command) => ({
        hook_event_name: event,
        conversation_id: 's',
        workspace_roots: [cwd],
        tool_name: 'Shell',
        tool_input: { command },
      }),
      refusal: { permission: 'deny', user_message: reason, agent_message: reason },
      reminder: { additional_context: expect.stringContaining(DRAFTS) },
    },
    opencode: {
      events: ['tool-execute-before', 'tool-execute-after'],
      compaction: 'session-compacted',
      payload: (event, directory, command) => ({
        event,
        sessionID: 's',
        directory,
        input: { tool: 'bash', callID: 'c', args: { command } },
      }),
      refusal: { refusal: reason },
      reminder: { additionalContext: expect.stringContaining(DRAFTS) },
    },
    pi: {
      events: ['tool_call'],
      payload: (event, cwd, command) => ({ event, session_id: 's', cwd, toolName: 'bash', input: { command } }),
      refusal: { refusal: reason },
      reminder: { additionalContext: expect.stringContaining(DRAFTS) },
    },
  };
  const STATES = ['capturing', 'paused', 'HYPHA_INJECT=0', 'HYPHA_DISABLE=1'];
  const cases = Object.keys(CLIENTS).flatMap((agent) => STATES.map((state) => [agent, state]));

  test.each(cases)('%s is refused and reminded from its first call on, with %s', async (agent, state) => {
    const { daemon, project } = await setUp();
    const { events, payload, refusal, reminder, compaction } = CLIENTS[agent];
    if (state === 'paused') await daemon.call('pause', {});
    const env = Object.fromEntries(state.includes('=') ? [state.split('=')] : []);
    const hook = async (event: string, command: string) =>
      JSON.parse((await runHook(payload(event, project, command), { agent, event, env })) || 'null');
    async function repliesToCall() {
      const replies = [];
      for (const event of events) replies.push(await hook(event, 'gh pr create'));
      return replies.filter(Boolean);
    }

    expect(await hook(events[0], `git push ${SECRET}`)).toEqual(refusal);
    expect(await repliesToCall()).toEqual([reminder]);
    expect(await repliesToCall()).toEqual([]);
    if (compaction) {
      expect(await hook(compaction, '')).toBeNull();
      const again = await repliesToCall();
      expect(again).toEqual([reminder]);
      expect(JSON.stringify(again).split(DRAFTS)).toHaveLength(2);
    }
    expect(filesHolding(SECRET)).toEqual([]);
    expect(existsSync(daemon.paths.uncheckedCalls)).toBe(false);
  });

  test.each(Object.keys(CLIENTS))("%s does not take a rule's refusal for the user's correction", (agent) => {
    const prefix = agent === 'vscode' ? 'Tool execution denied: ' : 'PreToolUse:Bash hook error: ';
    const output = `${prefix}${REFUSED_BY_RULE}\nAs the user said:\nnever push`;
    expect(AGENTS[agent].outcomeOf({ name: 'Bash', input: {}, output, success: false })).toEqual({ refused: true });
  });
});

test('a file is judged by the worktree that holds it, and a command by where the session began @slow', async () => {
  const { project, session, addRule, coming, check } = await setUp();
  await addRule('Leave released migrations alone.', { file: 'db/migrations/**', block: true });
  const [worktree, other] = [inHome('shop-fix'), makeRepository(inHome('blog'))];
  git(project, 'worktree', 'add', '-b', 'fix', worktree);
  mkdirSync(join(worktree, 'db'));
  const refuses = async (cwd: string, file_path: string) =>
    (await check(session.hook('PreToolUse', { cwd, tool_name: 'Write', tool_input: { file_path } }))) !== '';

  expect(await refuses(join(worktree, 'db'), 'migrations/1.sql')).toBe(true);
  expect(await refuses(project, join(worktree, 'db/migrations/new/1.sql'))).toBe(true);
  expect(await refuses(other, join(project, 'src/../db/migrations/1.sql'))).toBe(true);
  expect(await refuses(project, join(other, 'db/migrations/1.sql'))).toBe(false);
  expect(await refuses(project, 'db/schema.sql')).toBe(false);

  expect(await check(coming('git push', { cwd: join(worktree, 'db') }))).toContain(NO_PUSH);
  expect(await check(coming('git push', { cwd: inHome() }))).toContain(NO_PUSH);
  expect(await check(coming('git push', { cwd: other, session_id: 'two' }))).toBe('');
});

test('the timeline shows nothing of a paused or disabled moment @slow', async () => {
  const { daemon, session, coming, check, shown } = await setUp();
  await daemon.send(session.prompt('Ship it', 'p1'));
  expect(await check(coming('git push'), { flags: 'd' })).toContain(NO_PUSH);
  await daemon.call('pause', {});
  expect(await check(coming('git push'))).toContain(NO_PUSH);
  expect(await shown()).toEqual([]);
});

test("a disabled session is briefed on its project's rules, though its folder is not written @slow", async () => {
  const project = makeRepository(inHome('sh"öp 100%'));
  const daemon = await startTestDaemon();
  await daemon.call('rules_add', { text: DRAFTS, project });
  const [env, cwd] = [{ HYPHA_DISABLE: '1' }, join(project, SECRET)];
  mkdirSync(cwd);
  expect(await runHook(claudeSession('one', { cwd }).start(), { env })).toContain(DRAFTS);
  const cursorStart = { hook_event_name: 'sessionStart', conversation_id: 'two', workspace_roots: [cwd, '/other'] };
  expect(await runHook(cursorStart, { agent: 'cursor', env })).toContain(DRAFTS);
  await daemon.close();
  expect(filesHolding(SECRET)).toEqual([]);
});

test('a payload that cannot be read gets an error that names the cause @slow', async () => {
  const { check, coming } = await setUp();
  expect(await check(`{"command": "${SECRET}`)).toMatch(/not valid JSON/);
  expect(await check({})).toMatch(/no .."?session_id/);
  expect(await check(coming('ls'), { agent: 'emacs' })).toMatch(/agent must be one of/);
  expect(await check(coming('ls', { tool_input: null }))).toBe('');
});

test('the marker follows the rules, and without it the hook leaves no trace @slow', async () => {
  const { daemon, project, coming } = await setUp();
  const { ruleTriggers, uncheckedCalls, hookLog } = daemon.paths;
  await daemon.close();
  rmSync(ruleTriggers);
  const again = await startTestDaemon();
  expect(existsSync(ruleTriggers)).toBe(true);
  for (const { id } of (await again.call('rules', { project })).rules) await again.call('rules_remove', { id });
  expect(existsSync(ruleTriggers)).toBe(false);

  await again.close();
  expect(await runHook(coming('git push'.repeat(100_000)))).toBe('');
  expect([spooled(), existsSync(uncheckedCalls), existsSync(hookLog)]).toEqual([[], false, false]);
});

test('an import that brings a trigger sets the marker @slow', async () => {
  const [here, there] = [await machine('a'), await machine('b')];
  await here.call('rules_add', { text: NO_PUSH, command: 'git push*', personal: true });
  expect(existsSync(there.paths.ruleTriggers)).toBe(false);
  await there.import(await here.export());
  expect(existsSync(there.paths.ruleTriggers)).toBe(true);
});

test('with the daemon down a call goes ahead, and an alert later says so @slow', async () => {
  const { daemon, coming } = await setUp();
  await daemon.close();
  for (const env of [{}, { HYPHA_DISABLE: '1' }]) expect(await runHook(coming(`git push ${SECRET}`), { env })).toBe('');
  expect([spooled(), filesHolding(SECRET)]).toEqual([[], []]);

  const again = await startTestDaemon();
  expect((await again.alerts()).filter(({ kind }) => kind === 'rules_unchecked')).toMatchObject([
    {
      message: expect.stringMatching(/^2 tool calls/),
      evidence: [expect.stringMatching(/^Claude Code: 2 .*no daemon/)],
    },
  ]);
  expect(existsSync(daemon.paths.uncheckedCalls)).toBe(false);
});

test('a reminder that a frozen daemon had ready too late is given at the next call @slow', async () => {
  needs('POSIX signals');
  const project = makeRepository(inHome('shop'));
  const hypha = await serveHypha();
  const { call } = createClient(() => hypha);
  await call('rules_add', { text: DRAFTS, command: 'gh pr create*', project });
  const session = claudeSession('one', { cwd: project });
  const payload = session.hook('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'gh pr create' } });
  hypha.child.kill('SIGSTOP');
  const late = await runHook(payload).finally(() => hypha.child.kill('SIGCONT'));
  expect(late).toBe('');
  expect(readFileSync(hypha.paths.uncheckedCalls, 'utf8')).toMatch(/^\S+ claude-code timed out\n$/);
  await expect.poll(() => runHook(payload)).toContain(DRAFTS);
});

test.each(connectable())('%s, connected without the hook, is not broken and gets it by connecting again', (agent) => {
  const { connect, status } = scratchConnector();
  const files = connect({ agents: [agent] }).changes.map(({ path }) => path);
  expect(status(agent).needs_reconnect).toBe(false);
  for (const path of files.filter((file) => readFileSync(file, 'utf8').includes('launchers/hook'))) {
    const text = readFileSync(path, 'utf8');
    const without = (key: string, value: unknown) =>
      /^(pre(ToolUse|Compact)|BeforeTool)$/i.test(key) ? undefined : value;
    writeFileSync(
      path,
      path.endsWith('.js')
        ? text.replace(/.*(tool\.execute\.before|'PreToolUse'|'tool_call').*/, '')
        : JSON.stringify(JSON.parse(text), without),
    );
  }
  expect(status(agent)).toMatchObject({ connected: true, problem: null, needs_reconnect: true });
  connect({ agents: [agent] });
  expect(status(agent)).toMatchObject({ connected: true, problem: null, needs_reconnect: false });
});
