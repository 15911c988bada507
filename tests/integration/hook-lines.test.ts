import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { quotedForPowerShell } from '../../src-main/base/shell-quote.ts';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { connectable } from '../../src-main/daemon/agents/connector.ts';
import { CHECKOUT, put, scratchConnector } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, makeRepository, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { NO_PWSH, PWSH, PWSH_ENV, runInPowerShell, runWithInput } from '../support/powershell.ts';
import { hyphaJson, runHypha } from '../support/process.ts';
import { approveCodexHooks } from '../support/rig/codex-trust.ts';
import { needs } from '../support/systems.ts';

const WINDOWS = { ...CHECKOUT, platform: 'win32' } as const;
const SILENT = { code: 0, stdout: '', stderr: '' };
const TEXT = "Où est le café d'José? 日本語 $HOME";
const WITH_LINES = connectable().filter((agent) => !AGENTS[agent].live?.sample.launcherIn);
const oddHome = () => inHome("José O'Neil’s $home [1]", '.hypha');

/** The hook files that connecting wrote. */
const hookFiles = ({ changes }): string[] =>
  changes.map(({ path }) => path).filter((path) => readFileSync(path, 'utf8').includes('launchers/hook'));

/** Each event's hook, out of its group. */
function hooksIn(file: string): Record<string, Record<string, string>> {
  const events = Object.entries<{ hooks?: object[] }[]>(JSON.parse(readFileSync(file, 'utf8')).hooks);
  return Object.fromEntries(events.map(([event, [item]]) => [event, item.hooks?.[0] ?? item]));
}

/** Leaves the settings as 0.1.0 wrote them, on every system. */
function connectAsFirstRelease(agent): string {
  const [file] = hookFiles(scratchConnector().connect({ agents: [agent] }));
  const older = (key: string, value: unknown) => {
    if (/^(pre(ToolUse|Compact)|BeforeTool|SubagentStart)$/i.test(key)) return undefined;
    return typeof value === 'string' ? value.replace(/^\{ (.*); \}$/, '$1') : value;
  };
  writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file, 'utf8')), older, 2));
  return file;
}

describe('connecting again', () => {
  test.each(WITH_LINES)('on Windows is due for %s, and replaces every POSIX line', (agent) => {
    const { connect, disconnect, status } = scratchConnector({ install: WINDOWS });
    const [file] = hookFiles(connect({ agents: [agent] }));
    const fresh = hooksIn(file);
    disconnect({ agents: [agent] });

    for (const connectOld of [connectAsFirstRelease, () => scratchConnector().connect({ agents: [agent] })]) {
      connectOld(agent);
      expect(status(agent)).toMatchObject({ connected: true, outdated: expect.stringContaining('Windows') });
      expect(connect({ agents: [agent] }).changes[0].diff).toMatch(/^-.*\|\| true.*^\+.*hook\.ps1/ms);
      expect(hooksIn(file)).toEqual(fresh);
      expect(status(agent)).toMatchObject({ problem: null, outdated: null, needs_reconnect: false });
      expect(connect({ agents: [agent] }).changes).toEqual([]);
      disconnect({ agents: [agent] });
      expect(status(agent).connected).toBe(false);
    }
  });

  test.each(WITH_LINES)("elsewhere, 0.1.0's connection of %s is not broken, and due only under Cursor", (agent) => {
    const { connect, status } = scratchConnector();
    const file = connectAsFirstRelease(agent);
    expect(status(agent)).toMatchObject({ problem: null, outdated: agent === 'cursor' ? expect.any(String) : null });
    mkdirSync(inHome('.cursor'), { recursive: true });
    const isRunByCursor = agent === 'cursor' || agent === 'claude-code';
    expect(status(agent).outdated).toEqual(isRunByCursor ? expect.stringContaining("Cursor's CLI") : null);

    const before = hooksIn(file);
    connect({ agents: [agent] });
    expect(status(agent)).toMatchObject({ problem: null, outdated: null });
    if (!isRunByCursor) expect(hooksIn(file)).toMatchObject(before);
  });

  test("keeps a hook's place and timeout, its neighbours, and a line that the user has edited", () => {
    const file = connectAsFirstRelease('claude-code');
    const { hooks } = JSON.parse(readFileSync(file, 'utf8'));
    const [stop, end] = [hooks.Stop[0].hooks[0], hooks.SessionEnd[0].hooks[0]];
    const theirs = { type: 'command', command: 'say done' };
    hooks.Stop = [{ hooks: [{ ...stop, timeout: 30 }, theirs] }, { hooks: [theirs] }];
    end.command = `HYPHA_INJECT=0 ${end.command}`;
    writeFileSync(file, JSON.stringify({ hooks }));

    scratchConnector().connect();
    const renewed = { ...stop, command: `{ ${stop.command}; }`, timeout: 30 };
    expect(JSON.parse(readFileSync(file, 'utf8')).hooks).toMatchObject({
      Stop: [{ hooks: [renewed, theirs] }, { hooks: [theirs] }],
      SessionEnd: [{ hooks: [end] }],
    });
  });

  test("keeps Codex's approval, except on Windows, where it says to approve the new lines", () => {
    const agents = ['codex'];
    scratchConnector().connect({ agents });
    approveCodexHooks(inHome());
    expect(scratchConnector().connect({ agents })).toMatchObject({ changes: [], notes: [] });
    const { connect, status } = scratchConnector({ install: WINDOWS });
    expect(connect({ agents }).notes.join()).toContain('Hooks need review');
    expect(status('codex').needs_approval).toContain('Hooks need review');
  });

  test.each([
    ['codex', WINDOWS],
    ['cursor', CHECKOUT],
  ])('is what the test event asks of an old line of %s', async (agent, install) => {
    connectAsFirstRelease(agent);
    const daemon = await startTestDaemon({ install });
    const { layers } = await daemon.call('doctor_test', { agent, project: makeRepository(inHome('shop')) });
    expect(layers[0]).toMatchObject({ status: 'fail', summary: expect.stringContaining(`hypha connect ${agent}`) });
    expect(await daemon.alerts()).toEqual([]);
  });

  test('is what `hypha agents` asks for @slow', async () => {
    connectAsFirstRelease('cursor');
    await startTestDaemon();
    expect((await runHypha(['agents'])).stdout).toContain("when Cursor's CLI runs them. Run `hypha connect cursor`.");
  });

  test("is the doctor's remedy on Windows", async () => {
    connectAsFirstRelease('claude-code');
    const daemon = await startTestDaemon({ install: WINDOWS });
    expect(JSON.stringify(await daemon.call('doctor', { agent: 'claude-code' }))).toMatch(
      /hooks_incomplete.*reconnect/,
    );
  });
});

test.each(['cursor', 'claude-code'])("the line of %s takes the here-document of Cursor's CLI", async (agent) => {
  needs('a POSIX shell');
  const { connect, paths } = scratchConnector({ env: { HYPHA_HOME: oddHome() } });
  const [{ command }] = Object.values(hooksIn(hookFiles(connect({ agents: [agent] }))[0]));
  const payload = `${JSON.stringify({ prompt: TEXT })}\n`;
  for (const shell of [['sh'], ['bash', '--norc']]) {
    const script = `${command} <<'CURSOR_HOOK_EOF'\n${payload}CURSOR_HOOK_EOF`;
    expect(await runWithInput([...shell, '-c', script], '', { PATH: '/usr/bin:/bin' })).toEqual(SILENT);
  }
  expect(readdirSync(paths.spool).map((name) => readFileSync(join(paths.spool, name), 'utf8'))).toEqual([
    payload,
    payload,
  ]);
});

test.each(WITH_LINES)('a Windows line of %s blocks nothing if it is given to Git Bash', async (agent) => {
  needs('a POSIX shell');
  const { connect } = scratchConnector({ install: WINDOWS, env: { HYPHA_HOME: oddHome() } });
  const [{ powershell, command = powershell }] = Object.values(hooksIn(hookFiles(connect({ agents: [agent] }))[0]));
  for (const script of [command, `${command} <<'EOF'\n{"prompt":"it's ("}\nEOF`]) {
    const result = await runWithInput(['bash', '--norc', '-c', script], '{}', { PATH: '/usr/bin:/bin' });
    expect(result).toMatchObject({ code: 0, stdout: '' });
  }
});

test('on Windows, a hook that posts a second after it has spooled is still given memory', async () => {
  const daemon = await startTestDaemon({ install: WINDOWS });
  const cwd = makeRepository(inHome('shop'));
  await daemon.send(claudeSession('first', { cwd }).start());
  await daemon.call('remember', { text: 'Invoice totals are rounded to whole cents.', project: cwd });
  const payload = claudeSession('one', { cwd }).prompt('Why are invoice totals rounded to whole cents?', 'p1');
  const id = 'x.claude-code.UserPromptSubmit.-.json';
  const spooledAt = new Date(daemon.clock.now() - 1000);
  utimesSync(writeFile(join(daemon.paths.spool, id), JSON.stringify(payload)), spooledAt, spooledAt);
  expect(await (await daemon.post(payload, { id })).text()).toContain('whole cents');
});

describe('Windows lines under PowerShell 7 @slow', () => {
  beforeEach(({ skip }) => skip(!PWSH, NO_PWSH));

  /** The file is read as Windows PowerShell reads one with no byte order mark. */
  function pipedByCursor(line: string, json: string) {
    const file = quotedForPowerShell(writeFile(inHome('payload.json'), json));
    return runInPowerShell(`Get-Content -LiteralPath ${file} -Encoding Latin1 -Raw | & { $input | ${line} }`, '');
  }

  /** What each agent makes of a hook's line on Windows. */
  const RUNNERS = {
    'claude-code': ({ command, shell }, json) => {
      expect(shell).toBe('powershell');
      return runInPowerShell(`${command}\n; if (-not $?) { if ($LASTEXITCODE -eq 2) { exit 2 } }`, json);
    },
    codex: ({ command }, json) => runInPowerShell(command, json),
    'gemini-cli': ({ command }, json) =>
      runInPowerShell(`${command}; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }`, json),
    'copilot-cli': ({ powershell }, json) => runInPowerShell(powershell, json),
    'qwen-code': ({ command, shell }, json) => {
      expect(shell).toBe('powershell');
      return runInPowerShell(command, json);
    },
    cursor: ({ command }, json) => pipedByCursor(command, json),
    vscode: ({ command, powershell = command }, json) => runInPowerShell(powershell, json),
  };

  /** A daemon that takes itself to be on Windows, where both PowerShells are this one. */
  async function connected(agent) {
    const windows = inHome('Windows');
    const folder = join(windows, 'System32/WindowsPowerShell/v1.0');
    for (const name of ['powershell.exe', 'pwsh.exe']) {
      put(join(folder, name), `#!/bin/sh\necho ${name} >>"$HOME/shells"\nexec '${PWSH}' "$@"\n`, 0o700);
    }
    const env = { HYPHA_HOME: oddHome(), SystemRoot: windows, PATH: `${folder}:${process.env.PATH}`, ...PWSH_ENV };
    process.env.HYPHA_HOME = env.HYPHA_HOME;
    const daemon = await startTestDaemon({ install: WINDOWS, env });
    const [file] = hookFiles((await daemon.call('connect', { agents: [agent] })).agents[0]);
    // A loaded machine may miss the real deadline.
    const script = join(daemon.paths.launchers, 'hook.ps1');
    writeFileSync(script, readFileSync(script, 'utf8').replace(/^\$deadline = .*/m, '$deadline = 60'));
    return { daemon, file, script, project: makeRepository(inHome('shop')) };
  }

  test.each(WITH_LINES)('every line of %s delivers its payload byte for byte', async (agent) => {
    const { connect, paths } = scratchConnector({ install: WINDOWS, env: { HYPHA_HOME: oddHome() } });
    const hooks = Object.entries(hooksIn(hookFiles(connect({ agents: [agent] }))[0]));
    writeFile(paths.ruleTriggers, '');
    const json = JSON.stringify({ prompt: TEXT });
    for (const [event, hook] of hooks) {
      expect(await RUNNERS[agent](hook, json)).toEqual(SILENT);
      const names = readdirSync(paths.spool).filter((name) => name.endsWith(`.${agent}.${event}.-.json`));
      const isForRules = /^(pre(ToolUse|Compact)|BeforeTool)$/i.test(event);
      expect(names.map((name) => readFileSync(join(paths.spool, name), 'utf8'))).toEqual(isForRules ? [] : [json]);
    }
    expect(readFileSync(paths.uncheckedCalls, 'utf8')).toMatch(new RegExp(`^\\S+ ${agent} no daemon\n$`));
    rmSync(paths.launchers, { recursive: true });
    expect(await RUNNERS[agent](hooks[0][1], json)).toEqual(SILENT);
  });

  const CALLS = {
    'claude-code': { session_id: 's', tool_name: 'PowerShell' },
    codex: { session_id: 's', tool_name: 'Bash' },
    'gemini-cli': { session_id: 's', tool_name: 'run_shell_command' },
    'copilot-cli': { sessionId: 's', toolName: 'powershell', toolArgs: '{"command":"git push"}' },
    'qwen-code': { session_id: 's', tool_name: 'run_shell_command' },
    cursor: { conversation_id: 's', tool_name: 'Shell' },
    vscode: { sessionId: 's', tool_name: 'run_in_terminal' },
  };

  test.each(WITH_LINES)('with a real daemon, %s is captured, told its rules, blocked and tested', async (agent) => {
    const { daemon, file, project } = await connected(agent);
    const { sample, guard } = AGENTS[agent].live;
    const run = (event, payload) => RUNNERS[agent](hooksIn(file)[event], JSON.stringify(payload));
    await daemon.call('rules_add', { project, text: 'Écris en 日本語.' });
    await daemon.call('rules_add', { project, text: 'Never push.', command: 'git push*', block: true });

    const { stdout } = await run(sample.event, sample.payload({ id: 's', cwd: project, text: TEXT }));
    expect(JSON.stringify(JSON.parse(stdout))).toContain('Écris en 日本語.');
    expect(column('SELECT user_prompt FROM prompt_batches')).toEqual([TEXT]);
    const refusal = await run(guard.event, { cwd: project, tool_input: { command: 'git push' }, ...CALLS[agent] });
    expect(JSON.parse(refusal.stdout)).toEqual(guard.refuse(expect.stringContaining('Never push.')));

    const { layers } = await daemon.call('doctor_test', { agent, project });
    expect(layers.filter(({ status }) => status !== 'pass')).toEqual([]);
    expect(readFileSync(inHome('shells'), 'utf8')).toBe(
      ['vscode', 'qwen-code'].includes(agent) ? 'powershell.exe\n' : 'pwsh.exe\n',
    );
  });

  test.each(['cursor', 'claude-code'])("the line of %s takes each of Cursor's pipes", async (agent) => {
    const { connect, paths } = scratchConnector({ install: WINDOWS, env: { HYPHA_HOME: oddHome() } });
    const [{ command }] = Object.values(hooksIn(hookFiles(connect({ agents: [agent] }))[0]));
    const json = JSON.stringify({ prompt: TEXT });
    expect(await pipedByCursor(command, json)).toEqual(SILENT);
    expect(await runInPowerShell(`@'\n${json}\n'@ | & ${command}`, '')).toEqual(SILENT);
    expect(readdirSync(paths.spool).map((name) => readFileSync(join(paths.spool, name), 'utf8'))).toEqual([json, json]);
  });

  test('after uninstalling, the line of an open session spools nothing', async () => {
    const { connect, paths } = scratchConnector({ install: WINDOWS });
    const { Stop } = hooksIn(hookFiles(connect({ agents: ['codex'] }))[0]);
    await hyphaJson(['uninstall', '--yes']);
    expect(await RUNNERS.codex(Stop, '{}')).toEqual(SILENT);
    expect(readdirSync(paths.spool)).toEqual([]);
  });

  test("the command in the batch file that OpenCode's plugin starts delivers and answers", async () => {
    const { daemon, file, script, project } = await connected('opencode');
    expect(readFileSync(file, 'utf8')).toContain('const DEADLINE_MS = 3000;');
    await daemon.call('rules_add', { project, text: 'Écris en 日本語.' });
    const { event, payload } = AGENTS.opencode.live.sample;
    const batch = readFileSync(join(daemon.paths.launchers, 'hook.cmd'), 'utf8');
    const line = /-Command "(.*)"\r\n/.exec(batch)[1].replace('%1 %2', `opencode ${event}`);
    const json = JSON.stringify(payload({ id: 's', cwd: project, text: TEXT }));
    const { stdout } = await runInPowerShell(line, json, { HYPHA_HOOK: script });
    expect(JSON.parse(stdout).additionalContext).toContain('Écris en 日本語.');
    expect(column('SELECT user_prompt FROM prompt_batches')).toEqual([TEXT]);
  });
});
