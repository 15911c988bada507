import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { autostartFile, loginItemName } from '../../src-main/base/login-item.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { connectable } from '../../src-main/daemon/agents/connector.ts';
import { keepCopies } from '../../src-main/daemon/harness/skills/copies.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { setAutostart } from '../../src-main/shell/autostart.ts';
import { scratchConnector } from '../support/connector.ts';
import { filesHolding, inHome, runHook, spooled, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { hyphaJson, runHypha, serveHypha } from '../support/process.ts';
import { needs } from '../support/systems.ts';

const OWN_SETTINGS = '{\n\t"model": "opus",\n\t"hooks": { "Stop": [{ "hooks": [{ "command": "say done" }] }] }\n}\n';
const paths = () => resolvePaths(process.env);
const skill = (name: string) => inHome('.claude/skills', name, 'SKILL.md');

/** Every file under the scratch HOME, with its content. */
function files({ butHyphas = false } = {}) {
  const names = readdirSync(inHome(), { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(inHome(name)).isFile())
    .filter((name) => !(butHyphas && name.startsWith('.hypha/')));
  return Object.fromEntries(names.map((name) => [name, readFileSync(inHome(name), 'latin1')]));
}

/** Returns the user's files as they were before. */
function install() {
  writeFile(inHome('.claude/settings.json'), OWN_SETTINGS);
  writeFile(inHome('.claude.json'), '{ "mcpServers": { "mine": { "command": "mine" } } }\n');
  writeFile(inHome('.codex/config.toml'), '# Mine\r\nmodel = "o3"\r\n');
  writeFile(inHome('work-claude/settings.json'), OWN_SETTINGS);
  writeFile(skill('mine'), 'My own');
  const start = { command: 'hypha', args: ['--hidden'] };
  setAutostart(autostartFile(process.env, loginItemName('/another/home')), start);
  const before = files();

  const { connect } = scratchConnector();
  connect({ agents: connectable() });
  connect({ env: { CLAUDE_CONFIG_DIR: inHome('work-claude') } });
  keepCopies(paths(), [{ path: skill('shop-deploy'), text: 'Deploy' }]);
  setAutostart(autostartFile(process.env, loginItemName(undefined)), start);
  return before;
}

test("with no daemon, it leaves the user's files as they were before Hypha, and keeps the data @slow", async () => {
  const before = install();
  writeFile(paths().config, '[desktop]\nstart_at_login = true\n');
  const { code, stdout } = await runHypha(['uninstall', '--yes']);
  expect(code).toBe(0);
  expect(files({ butHyphas: true })).toEqual(before);
  expect(existsSync(paths().config)).toBe(true);
  for (const part of ['Codex', inHome('work-claude/settings.json'), '1 installed skill', 'login item', '--delete-data'])
    expect(stdout).toContain(part);
  expect(await hyphaJson(['uninstall'])).toMatchObject({ steps: [], failures: [] });
});

test('a dry run changes nothing, and nor does a run that cannot ask @slow', async () => {
  install();
  const installed = files();
  const { steps } = await hyphaJson(['uninstall', '--dry-run', '--delete-data']);
  expect(steps.map(({ kind }) => kind)).toEqual([...connectable().map(() => 'agent'), 'skill', 'login_item', 'data']);
  expect(await runHypha(['uninstall', '--delete-data'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Add --yes'),
  });
  expect(files()).toEqual(installed);
});

test('it stops a running Hypha, and the history stays @slow', async () => {
  const served = await serveHypha();
  await runHook(claudeSession('s1').prompt('Keep this'));
  await expect.poll(storedPrompts).toEqual(['Keep this']);
  await hyphaJson(['uninstall', '--yes']);
  expect((await served.finished).code).toBe(0);
  expect(storedPrompts()).toEqual(['Keep this']);
});

test('--delete-data takes the whole of a home in use, even the launcher that runs it @slow', async () => {
  needs('a POSIX shell');
  const before = install();
  writeFile(paths().config, '[power]\nidle_after_minutes = 1\n');
  await serveHypha();
  await runHook(claudeSession('s1').prompt('Lose this'));
  await createLocalClient(paths()).call('backup', {});
  await hyphaJson(['uninstall', '--yes', '--delete-data'], { command: [join(paths().launchers, 'hypha')] });
  expect(files()).toEqual(before);
  expect(existsSync(paths().home)).toBe(false);
});

test("what is the user's stays, and is named", async () => {
  install();
  const theirs = [
    writeFile(join(paths().home, 'notes.md'), 'Mine'),
    writeFile(join(paths().home, 'config.toml.old'), '# Mine'),
    writeFile(skill('shop-deploy'), 'Deploy, my way'),
    writeFile(inHome('.config/systemd/user/hypha.service'), '[Service]'),
    inHome('disk'),
  ];
  const elsewhere = writeFile(inHome('disk/photo.jpg'), 'Mine');
  symlinkSync(inHome('disk'), paths().backups);
  const { left } = await hyphaJson(['uninstall', '--yes', '--delete-data']);
  expect(readdirSync(paths().home).sort()).toEqual(['config.toml.old', 'notes.md']);
  expect([...theirs, elsewhere].filter((path) => !existsSync(path))).toEqual([]);
  for (const path of theirs) expect(left.join('\n')).toContain(path);
});

test('a broken settings file is named, stops nothing else, and holds back the deletion @slow', async () => {
  const before = install();
  const settings = inHome('.gemini/settings.json');
  const connected = readFileSync(settings, 'utf8');
  writeFile(settings, `${connected}}`);
  const { code, stdout, stderr } = await runHypha(['uninstall', '--yes', '--delete-data']);
  expect(code).toBe(1);
  expect(stderr).toContain(settings);
  expect(stdout).toContain('No data was deleted');
  expect(files({ butHyphas: true })).toEqual({ ...before, '.gemini/settings.json': `${connected}}` });

  writeFile(settings, connected);
  await hyphaJson(['uninstall', '--yes', '--delete-data']);
  expect(files()).toEqual(before);
});

test.each([
  ['the wrong folder', 'shop', 'does not look like a Hypha home'],
  ["the user's own home", '', 'holds your own files'],
])('with HYPHA_HOME at %s, nothing is deleted', async (_, folder, reason) => {
  writeFile(inHome(folder, 'backups/taxes.pdf'), 'Mine');
  writeFile(inHome('hook-token'), 'token');
  const before = files();
  const { code, stderr } = await runHypha(['uninstall', '--yes', '--delete-data'], {
    env: { HYPHA_HOME: inHome(folder) },
  });
  expect(code).toBe(1);
  expect(stderr).toContain(reason);
  expect(files()).toEqual(before);
});

test('where Hypha never ran, it makes no home', async () => {
  mkdirSync(inHome('.claude'));
  expect(await hyphaJson(['uninstall', '--delete-data'])).toMatchObject({ steps: [], failures: [] });
  expect(readdirSync(inHome())).toEqual(['.claude']);
});

test.for(['sound', 'lost'])('nothing raw stays in the spool, with a state.db that is %s', async (state) => {
  needs('POSIX signals');
  const served = await serveHypha();
  served.child.kill('SIGTERM');
  await served.finished;
  if (state === 'lost') rmSync(paths().stateDb);
  await runHook(claudeSession('off').prompt('Quince', 't1'), { env: { HYPHA_DISABLE: '1' } });
  expect(filesHolding('Quince')).toEqual([]);
  await runHook(claudeSession('s1').prompt('Keep <private>Quince</private>', 't2'));
  writeFile(join(paths().spool, '.half.tmp'), 'Quince');

  const { left } = await hyphaJson(['uninstall', '--yes']);
  await runHook(claudeSession('s1').prompt('Quince, from a session that is still open', 't3'));
  expect(filesHolding('Quince')).toEqual([]);
  expect(left.join()).toContain('half written (1)');
  if (state === 'lost') {
    expect(left.join()).toContain('could not be stored (2)');
    await serveHypha();
    await hyphaJson(['confirm']);
  }
  await expect.poll(storedPrompts).toEqual(['Keep [private]']);
  await expect.poll(spooled).toEqual([]);
});
