import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { readDaemonFile, writeDaemonFile } from '../../src-main/base/daemon-file.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { diagnose } from '../../src-main/daemon/diagnose/doctor.ts';
import { CHECKOUT, scratchConnector } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, git, hookToken, inHome, jsonLines, makeRepository, runHook, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha, serveHypha } from '../support/process.ts';
import { approveCodexHooks } from '../support/rig/codex-trust.ts';
import { needs } from '../support/systems.ts';
import { FIXTURES, recordedHooks } from '../support/transcripts.ts';

const paths = () => resolvePaths(process.env);
const launcher = () => join(paths().launchers, 'hook');
const settings = () => inHome('.claude/settings.json');
const doctor = (symptom = {}, env = {}) =>
  diagnose({ paths: paths(), env: { ...process.env, ...env }, install: CHECKOUT, clock: systemClock }, symptom);

function editJson(file, edit) {
  const value = JSON.parse(readFileSync(file, 'utf8'));
  edit(value);
  writeFile(file, JSON.stringify(value));
}

/** Also holds each failure to the rules for all: six layers, none after it, and a command that runs and hides the token. */
async function verdict(symptom = {}, env = {}) {
  const { layers, first_failure } = await doctor(symptom, env);
  expect(layers).toHaveLength(6);
  const index = layers.findIndex(({ id }) => id === first_failure);
  if (index < 0) return null;
  const { id, cause, evidence, command, fix } = layers[index];
  expect(layers.slice(index + 1).filter(({ status }) => status !== 'not_reached')).toEqual([]);
  expect([evidence[0], command, fix], `${cause}: ${evidence}`).toEqual(Array(3).fill(expect.stringMatching(/\S/)));
  expect(spawnSync('sh', ['-n', '-c', command]).status).toBe(0);
  if (existsSync(paths().hookToken) && hookToken()) expect(command).not.toContain(hookToken());
  return `${id}: ${cause}`;
}

/** A session on disk that began after every connection so far. */
const onDisk = (id, options = {}) =>
  pastSession(id, ['Add a cart'], {
    cwd: inHome('shop'),
    day: new Date(Date.now() + 1000).toISOString(),
    ...options,
  }).write();

async function connected() {
  mkdirSync(inHome('shop'));
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['claude-code'] });
  return daemon;
}

async function captured() {
  const daemon = await connected();
  const session = onDisk('s1');
  await daemon.send(session.start(), session.prompt('Add a cart', 's1-t0'), session.stop('Done: Add a cart', 's1-t0'));
  await daemon.eventually(() => column('SELECT count(*) FROM activities')).toEqual([1]);
  await daemon.eventually(() => daemon.log('processor.transcript')).not.toEqual([]);
  return { daemon, session };
}

/** Quicker than `captured`, and enough for the top two layers: nothing is mined. */
async function begun() {
  mkdirSync(inHome('shop'));
  const daemon = await startTestDaemon();
  scratchConnector().connect();
  const session = claudeSession('s1', { cwd: inHome('shop') });
  await daemon.send(session.prompt('Add a cart', 's1-t0'));
  return { daemon, session };
}

async function listen(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { server, port: (server.address() as { port: number }).port };
}

const pointAt = (port) => writeDaemonFile(paths(), { ...readDaemonFile(paths()), port });
const snapshot = () =>
  execFileSync('sh', ['-c', 'find . | sort; find . -type f ! -name "*-shm" -exec cksum {} + | sort'], {
    cwd: inHome(),
  }).toString();

beforeEach(() => needs('POSIX file modes'));

describe('a session that was captured, and then a fault', () => {
  const faults = {
    'hook: settings_missing': () => rmSync(settings()),
    'hook: hooks_removed': () => writeFile(settings(), '{}'),
    'hook: settings_unreadable': () => chmodSync(settings(), 0),
    'hook: hooks_disabled': () => editJson(settings(), (value) => Object.assign(value, { disableAllHooks: true })),
    'hook: hooks_incomplete': () => editJson(settings(), (value) => delete value.hooks.Stop),
    'hook: hooks_disabled_here': () =>
      writeFile(inHome('shop/.claude/settings.local.json'), '{"disableAllHooks":true}'),
    'hook: not_connected': ({ daemon }) => daemon.call('disconnect', { agents: ['claude-code'] }),
    'hook: launcher_missing': () => rmSync(launcher()),
    'hook: launcher_not_executable': () => chmodSync(launcher(), 0o600),
    'hook: launcher_damaged': () => writeFile(launcher(), ''),
    'hook: pin_dead': () => writeFile(paths().runtimePin, `${inHome('gone/node')}\n`),
    'hook: capture_paused': ({ daemon }) => daemon.call('pause', {}),
    'hook: project_excluded': () => writeFile(paths().config, `[[projects.rules]]\npath = "~/shop"\nexclude = true\n`),
    'hook: capture_disabled': ({ session }) => runHook(session.prompt('Quiet'), { env: { HYPHA_DISABLE: '1' } }),
    'delivery: token_rejected': () => writeFile(paths().hookToken, 'a-wrong-token\n'),
    'delivery: token_missing': () => rmSync(paths().hookToken),
    'delivery: spool_not_writable': () => chmodSync(paths().spool, 0o500),
    'delivery: buffer_not_growing': () => chmodSync(join(paths().buffers, 's1.jsonl'), 0o400),
    'delivery: port_taken': async () => pointAt((await listen((_, response) => response.end('Welcome'))).port),
    'delivery: stale_port': async () => {
      const { server, port } = await listen(() => {});
      await once(server.close(), 'close');
      pointAt(port);
    },
    // The daemon's clock stands still, so its sweep never comes.
    'delivery: spool_waiting': ({ session }) =>
      writeFile(join(paths().spool, 'a1.claude-code.UserPromptSubmit.-.json'), JSON.stringify(session.prompt('More'))),
  };

  test.each(Object.keys(faults))('%s', async (expected) => {
    await faults[expected](await begun());
    expect(await verdict({ session: 's1' })).toBe(expected);
  });

  test('of two faults, the upper is reported, and then the lower', async () => {
    await begun();
    chmodSync(launcher(), 0o600);
    writeFile(paths().hookToken, 'a-wrong-token\n');
    expect(await verdict()).toBe('hook: launcher_not_executable');
    chmodSync(launcher(), 0o700);
    expect(await verdict()).toBe('delivery: token_rejected');
  });

  test('a PATH without curl is named', async () => {
    await begun();
    mkdirSync(inHome('bin'));
    symlinkSync('/bin/cat', inHome('bin/cat'));
    expect(await verdict({}, { PATH: inHome('bin') })).toBe('delivery: no_curl');
  });

  test('a fallback whose event was delivered is no failure', async () => {
    await captured();
    writeFile(paths().hookLog, `${new Date().toISOString()} claude-code Stop a1.claude-code.Stop.-.json HTTP 401\n`);
    expect(await verdict()).toBeNull();
  });

  test('diagnosing changes no file, whether the daemon runs or not', async () => {
    // The watcher's first scan would write meanwhile.
    writeFile(paths().config, '[watcher]\nautomatic = false\n');
    const { daemon } = await captured();
    for (const expected of [null, 'delivery: daemon_down']) {
      const [before, logged] = [snapshot(), daemon.log('')];
      expect(await verdict()).toBe(expected);
      expect(daemon.log('')).toEqual(logged);
      expect(snapshot()).toBe(before);
      await daemon.close();
    }
  });
});

describe('a session that no hook told of', () => {
  test('fails at the hook, also once it is recovered, and is listed first until then', async () => {
    const { daemon } = await captured();
    onDisk('s2');
    const listed = async () =>
      (await daemon.call('doctor_sessions', {})).sessions.map(({ id, capture }) => `${id} ${capture}`);
    expect(await listed()).toEqual(['s2 never', 's1 captured']);
    expect(await verdict({ session: 's2' })).toBe('hook: hook_not_fired');
    await daemon.eventually(listed, 2000).toContain('s2 recovered');
    expect(await verdict({ session: 's2' })).toBe('hook: hook_not_fired');
  });

  test('started before the agent was connected, if it was imported from then', async () => {
    const session = onDisk('s1', { day: '2025-03-01' });
    const daemon = await connected();
    await daemon.call('import', { paths: [session.file] });
    await daemon.eventually(() => column('SELECT source FROM sessions')).toEqual(['imported']);
    expect(await verdict({ session: 's1' })).toBe('hook: started_before_connected');
  });

  test('used another settings folder', async () => {
    await connected();
    onDisk('s1', { home: '.claude-work' });
    expect(await verdict({ agent: 'claude-code' })).toBe('hook: other_config_folder');
  });

  test("ran in a worktree, which does not see the project's own settings", async () => {
    await connected();
    git(makeRepository(inHome('shop')), 'worktree', 'add', inHome('shop-fix'));
    cpSync(settings(), inHome('shop/.claude/settings.local.json'));
    writeFile(settings(), '{}');
    onDisk('s1', { cwd: inHome('shop-fix') });
    expect(await verdict({ project: inHome('shop') })).toBe('hook: folder_does_not_see_hooks');
  });

  test("has the hook's own error", async () => {
    await connected();
    onDisk('s1');
    writeFile(paths().hookLog, `${new Date().toISOString()} unknown unknown a1.json HTTP 400\n`);
    expect(await verdict()).toBe('hook: hook_error');
  });

  test('is not trusted by Codex, and the doctor approves nothing', async () => {
    const daemon = await startTestDaemon();
    await daemon.call('connect', { agents: ['claude-code', 'codex'] });
    cpSync(join(FIXTURES, 'recordings/codex/home'), inHome(), { recursive: true });
    const config = readFileSync(inHome('.codex/config.toml'), 'utf8');
    const { agent, layers } = await doctor();
    expect(agent).toBe('codex');
    expect(layers[0]).toMatchObject({
      cause: 'hook_not_trusted',
      remedy: null,
      fix: expect.stringContaining('approve'),
    });
    expect(readFileSync(inHome('.codex/config.toml'), 'utf8')).toBe(config);
  });

  test('ran in a folder that Gemini CLI does not trust', async () => {
    scratchConnector().connect({ agents: ['gemini-cli'] });
    cpSync(join(FIXTURES, 'recordings/gemini-cli/home'), inHome(), { recursive: true });
    expect(await verdict()).toBe('hook: hook_not_trusted');
    writeFile(inHome('.gemini/trustedFolders.json'), '{"/home/dev/shop":"TRUST_FOLDER"}');
    expect(await verdict()).toMatch(/started_before_connected|hook_not_fired/);
  });

  test('had its hooks stop halfway', async () => {
    const { daemon, session } = await captured();
    const timestamp = new Date(Date.now() + 300_000).toISOString();
    writeFile(session.file, jsonLines(...session.rows, session.promptRow('More', 't9', { timestamp })));
    await daemon.eventually(() => column('SELECT count(*) FROM prompt_batches'), 2000).toEqual([2]);
    expect(await verdict()).toBe('hook: hook_stopped');
  });
});

describe('with no session', () => {
  test('nothing connected fails, and leaves no home behind', async () => {
    const before = snapshot();
    expect(await verdict()).toBe('hook: not_connected');
    expect(snapshot()).toBe(before);
  });

  test('a connected agent is no failure, but an unknown id is', async () => {
    await connected();
    expect(await verdict()).toBeNull();
    expect(await verdict({ session: "../it's" })).toBe('hook: session_not_found');
    expect(await verdict({ session: 'nope', agent: 'claude-code' })).toBe('hook: agent_not_running');
  });
});

describe('hypha doctor', () => {
  test('tells a frozen daemon from a killed one, and takes the spool as proof that the hook fired @slow', async () => {
    scratchConnector().connect();
    const { child, finished } = await serveHypha();
    child.kill('SIGSTOP');
    await runHook(pastSession('s1', []).prompt('Hello'));
    expect(await verdict({ session: 's1' })).toBe('delivery: daemon_hung');
    child.kill('SIGKILL');
    await finished;
    const { code, stdout } = await runHypha(['doctor', '--session', 's1']);
    expect(code).toBe(1);
    expect(stdout).toMatch(/hook +ok.*\ndelivery +FAILED[\s\S]*daemon_down[\s\S]*Events waiting in .*: 1/);
  });

  test('--fix rewrites the launchers with no daemon', async () => {
    scratchConnector().connect();
    rmSync(launcher());
    const { stdout } = await runHypha(['doctor', '--fix', '--json'], { cwd: inHome() });
    expect(JSON.parse(stdout)).toMatchObject({ applied: ['rewrite_launchers'], first_failure: 'delivery' });
    expect(existsSync(launcher())).toBe(true);
  });

  test('--fix has the daemon replay the spool, and says what came back @slow', async () => {
    const session = onDisk('s1');
    await connected();
    writeFile(
      join(paths().spool, 'a1.claude-code.UserPromptSubmit.-.json'),
      JSON.stringify(session.prompt('Add a cart', 's1-t0')),
    );
    const { stdout } = await runHypha(['doctor', '--fix', '--session', 's1']);
    expect(stdout).toMatch(/Done: Replay the spool[\s\S]*Recovered 1 prompt/);
  });
});

test.each(['claude-code', 'codex', 'gemini-cli', 'copilot-cli', 'qwen-code', 'opencode', 'kilo'] as const)(
  'a healthy session of %s has no failure',
  async (agent) => {
    const recording = join(FIXTURES, 'recordings', agent);
    const daemon = await startTestDaemon();
    await daemon.call('connect', { agents: [agent] });
    if (agent === 'codex') approveCodexHooks(inHome());
    if (existsSync(join(recording, 'home'))) cpSync(join(recording, 'home'), inHome(), { recursive: true });
    const { sessionId } = JSON.parse(readFileSync(join(recording, 'expected.json'), 'utf8'));
    // OpenCode's plugin names its database. The recording has the session's export in its place.
    const exported = join(recording, 'export', `${sessionId}.json`);
    const named = existsSync(exported) ? { database: exported } : {};
    for (const { event, payload } of recordedHooks(recording)) {
      await daemon.clock.advance(1);
      const response = await daemon.post(
        JSON.stringify({ ...payload, ...named }).replaceAll('/home/dev/.', `${inHome()}/.`),
        {
          agent,
          event,
        },
      );
      expect(response.status).toBe(200);
    }
    const failures = async () =>
      (await daemon.call('doctor', { session: sessionId })).layers.filter(({ status }) => status === 'fail');
    await daemon.eventually(failures, 1000).toEqual([]);
    expect(await doctor({ agent })).toMatchObject({ session_id: sessionId, first_failure: null });
  },
);
