import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { table } from '../../src-main/cli/format/layout.ts';
import { createProgram } from '../../src-main/cli/program.ts';
import { createCliContext } from '../../src-main/host/cli-host.ts';
import { OPERATIONS } from '../../src-shared/operations/index.ts';
import { claudeSession } from '../support/payloads.ts';
import { CLI_ENTRY, hyphaJson, runHypha, serveHypha, spawnHypha } from '../support/process.ts';
import { needs } from '../support/systems.ts';

function folder(name: string) {
  const path = join(process.env.HOME as string, name);
  mkdirSync(path, { recursive: true });
  return path;
}

async function capture({ origin, token }, id: string, cwd: string, prompt: string) {
  const response = await fetch(`${origin}/events?agent=claude-code`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(claudeSession(id, { cwd }).prompt(prompt)),
  });
  expect(response.status).toBe(200);
}

test('prints its version', async () => {
  expect((await runHypha(['--version'])).stdout).toBe(`${describeInstall(CLI_ENTRY).version}\n`);
});

test('every command has help, and --json', () => {
  const { env } = process;
  const program = createProgram(createCliContext({ env, install: describeInstall(CLI_ENTRY), clock: systemClock }));
  for (const { cli, summary } of Object.values(OPERATIONS)) {
    if (!cli) continue;
    const command = cli.command.reduce((parent, word) => parent.commands.find((c) => c.name() === word), program);
    const help = command.helpInformation().replace(/\s+/g, ' ');
    for (const part of [summary, '--json', '--help']) expect(help).toContain(part);
  }
});

test('the help lists every command under a heading, with what it does, and starts with connect', () => {
  const { env } = process;
  const program = createProgram(createCliContext({ env, install: describeInstall(CLI_ENTRY), clock: systemClock }));
  const unexplained = program.commands.filter((command) => !command.helpGroup() || !command.description());
  expect(unexplained.map((command) => command.name())).toEqual([]);
  expect(program.helpInformation()).toMatch(/--help .*\n\nGetting started:\n {2}connect /);
});

test('columns line up under accents and wide characters', () => {
  const names = ['cafe\u0301', '日本', 'shop'];
  expect(table(names.map((name) => [name, 1]))).toBe(names.map((name) => `${name}  1`).join('\n'));
});

test.each([
  [['status', '--json'], 'Hypha is not running'],
  [['restart'], 'Hypha is not running'],
  [['alerts', 'ack'], 'ids'],
  [['sessions', '--limit', 'many'], '--limit: expected number'],
  [['serve', '--supervized'], '--supervised'],
  [['stauts'], 'status'],
  [['sessions', 'list'], 'Add --help'],
])('%j fails with a plain message and no output', async (args, message) => {
  const outcome = await runHypha(args);
  expect(outcome).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  expect(outcome.stderr).not.toMatch(/^\s+at /m);
});

test('lists the sessions of the current folder, or of a relative one @slow', async () => {
  const daemon = await serveHypha();
  await capture(daemon, 'in-api', folder('api'), 'one');
  await capture(daemon, 'in-web', folder('wéb'), 'two');
  const ids = async (...args: string[]) =>
    (await hyphaJson(['sessions', ...args], { cwd: folder('wéb') })).sessions.map(({ id }) => id);
  expect(await ids()).toEqual(['in-web']);
  expect(await ids('--project', '../api')).toEqual(['in-api']);
});

test('captured text cannot drive the terminal, and --json keeps it whole @slow', async () => {
  const prompt = 'red\u001b[31m \u001b]0;title\u0007 \u009b2J over\rwrite \u202eend';
  await capture(await serveHypha(), 's1', folder('api'), prompt);
  const show = ['sessions', 'show', 's1'];
  for (const args of [['sessions', '--all'], show, [...show, '--json']]) {
    const { stdout } = await runHypha(args);
    expect(stdout).toContain('red');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect((await hyphaJson(show)).batches[0].user_prompt).toBe(prompt);
});

test('says what happened in plain words @slow', async () => {
  await capture(await serveHypha(), 's1', folder('api'), 'hello');
  const said = async (...args: string[]) => (await runHypha(args)).stdout;
  expect(await said('status')).toMatch(/Last captured +.* from Claude Code/);
  expect(await said('projects')).toMatch(/^api +1 /m);
  expect(await said('alerts')).toBe('No alerts.\n');
  expect(await said('settings', 'set', 'power.idle_after_minutes', '7')).toContain('power.idle_after_minutes = 7');
  expect(await said('pause')).toContain('hypha resume');
  expect(await said('status')).toMatch(/Capture +Paused/);
});

test('tells a new user what is left to do, and what did not take @slow', async () => {
  await serveHypha();
  const cwd = folder('api');
  const said = async (...args: string[]) => (await runHypha(args, { cwd })).stdout;
  expect(await said('status')).toContain('hypha connect');
  await said('connect', 'codex', '--yes');
  expect(await said('agents')).toMatch(/codex +needs approval.*approve Hypha's hooks/s);
  writeFileSync(join(cwd, 'cart.js'), 'export const cents = 1;\n');
  expect(await said('remember', 'Prices are whole', '--file', 'cart.js', '--file', 'crat.js')).toMatch(
    /Anchored to cart\.js\.\nNot anchored to crat\.js: missing/,
  );
  expect(await said('search', 'zebra', '--limit', '1', 'prices')).toContain('Prices are whole');
});

test('a reader that leaves early is no failure @slow', async () => {
  await serveHypha();
  const { child, finished } = spawnHypha(['status']);
  child.stdout?.destroy();
  expect(await finished).toMatchObject({ code: 0, stderr: '' });
});

test('a frozen daemon is reported, not waited for @slow', async () => {
  needs('POSIX signals');
  const { child, pid } = await serveHypha();
  child.kill('SIGSTOP');
  expect(await runHypha(['status'])).toMatchObject({ code: 1, stderr: expect.stringContaining('does not answer') });
  child.kill('SIGCONT');
  expect(await hyphaJson(['status'])).toMatchObject({ pid, attention: { count: 0 } });
});

test('open hands its link to a browser when there is a display @slow', async () => {
  needs('a Linux desktop');
  const { origin } = await serveHypha();
  const bin = folder('bin');
  writeFileSync(join(bin, 'xdg-open'), '#!/bin/sh\necho "$1" >> "$HOME/opened"\n', { mode: 0o755 });
  expect((await runHypha(['open'], { env: { PATH: bin } })).stdout).toContain(origin);
  const { stdout } = await runHypha(['open'], { env: { PATH: bin, DISPLAY: ':99' } });
  await expect.poll(() => readTextIfExists(join(bin, '../opened'))).toBe(`${stdout.match(/http\S+/)}\n`);
});

describe('connect', () => {
  const settingsFile = (name = '.claude') => join(folder(name), 'settings.json');

  test.each([false, true])(
    'shows its changes, and disconnect undoes them (daemon running: %s) @slow',
    async (running) => {
      if (running) await serveHypha();
      const file = settingsFile('work-claude');
      const original = '{\n  "theme": "dark"\n}\n';
      writeFileSync(file, original);
      const options = { env: { CLAUDE_CONFIG_DIR: folder('work-claude') } };

      const { stdout } = await runHypha(['connect', '--yes'], options);
      expect(stdout).toMatch(
        /^Claude Code: Changes \S+settings\.json; creates \S+\n.*--diff.*Claude Code is connected/s,
      );
      expect(stdout).not.toContain('UserPromptSubmit');
      expect(readFileSync(file, 'utf8')).toContain('UserPromptSubmit');
      expect(await runHypha(['connect'], options)).toMatchObject({ code: 0 });
      expect(await hyphaJson(['disconnect', 'claude-code', '--yes'], options)).toMatchObject({ dry_run: false });
      expect(readFileSync(file, 'utf8')).toBe(original);
    },
  );

  test.each(['--diff', '--dry-run'])('shows the lines that change with %s @slow', async (flag) => {
    settingsFile();
    expect((await runHypha(['connect', '--yes', flag])).stdout).toMatch(
      /create .*settings\.json.*\+.*UserPromptSubmit/s,
    );
  });

  test('changes nothing on a dry run, or with nobody to ask @slow', async () => {
    const file = settingsFile();
    expect((await hyphaJson(['connect', '--dry-run'])).agents[0].changes[0].path).toBe(file);
    expect(await runHypha(['connect'])).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
    expect(existsSync(file)).toBe(false);
  });

  test.each([
    ['y\n', true],
    ['\n', false],
    ['\u0004', false],
  ])('in a terminal, the answer %j connects: %s', async (answer, connects) => {
    needs("util-linux's script");
    const file = settingsFile();
    const command = ['script', '--quiet', '--return', '--command', '"$NODE" "$ENTRY" connect', '/dev/null'];
    const { child, output, finished } = spawnHypha([], { command, env: { NODE: process.execPath, ENTRY: CLI_ENTRY } });
    await expect.poll(() => output.stdout).toContain('[y/N]');
    child.stdin?.write(answer);
    expect((await finished).code).toBe(connects ? 0 : 1);
    expect(existsSync(file)).toBe(connects);
  });
});
