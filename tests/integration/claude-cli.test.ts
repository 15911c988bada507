import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { FAULTY_HYPHA, inject } from '../support/faulty/inject.ts';
import { pastSession } from '../support/history.ts';
import { column, filesHolding, inHome, jsonLines, makeRepository, writeFile } from '../support/home.ts';
import { callsResult, HANG, mockClaude } from '../support/mock-claude.ts';
import { claudeSession } from '../support/payloads.ts';
import { serveHypha, waitForDaemon } from '../support/process.ts';

const PHASES = 'phases: [{ name: only, systemPrompt: Take note., tools: [], turnBudget: 2 }]\n';
const TASK = `name: note\nisDefault: true\ntriggers: { requireSettledSessions: true }\n${PHASES}`;
const BUILT_INS_OFF = '[harness.tasks]\ntitle-summary = false\nvault-evolve = false\ncanopy-describe = false\n';

test.each([
  ['with the off-switch', ''],
  ['without the off-switch', 'unset HYPHA_DISABLE'],
])(
  'a client that fires its hooks %s and writes a transcript is called once, and not captured @slow',
  async (_, prelude) => {
    const paths = resolvePaths(process.env);
    const phantom = pastSession('phantom', ['the distiller prompt'], { cwd: paths.modelWorkspace });
    const hook = (payload) =>
      `echo '${JSON.stringify(payload)}' | '${paths.launchers}/hook' claude-code ${payload.hook_event_name} >/dev/null`;
    const transcript = writeFile(inHome('transcript'), jsonLines(...phantom.rows));
    const client = mockClaude(
      [
        prelude,
        `mkdir -p '${dirname(phantom.file)}'; cp '${transcript}' '${phantom.file}'`,
        ...[phantom.start(), phantom.prompt('the distiller prompt'), phantom.stop('Done'), phantom.end()].map(hook),
      ].join('\n'),
    );
    client.print(callsResult({ name: 'finish', input: {} }));
    writeFile(paths.config, client.config() + BUILT_INS_OFF);
    writeFile(join(paths.home, 'tasks/note.yaml'), TASK);
    const daemon = await startTestDaemon();
    await daemon.call('connect', { agents: ['claude-code'] });

    const real = claudeSession('real', { cwd: makeRepository(inHome('shop')) });
    await daemon.send(real.start(), real.prompt('Fix the cart'), real.stop('Fixed'), real.end());
    await daemon.eventually(() => client.launches(), MINUTE).toHaveLength(1);
    const runs = async () => (await daemon.call('runs', { all: true, task: 'note' })).runs;
    await expect.poll(runs).toMatchObject([{ status: 'completed' }]);

    expect(existsSync(phantom.file)).toBe(true);
    expect(client.last().env).toContain('HYPHA_DISABLE=1');
    await daemon.call('import', {});
    await daemon.clock.advance(20 * MINUTE);
    expect(column('SELECT id FROM sessions')).toEqual(['real']);
    expect(column('SELECT name FROM projects')).toEqual(['shop']);
    expect(filesHolding('the distiller prompt')).toEqual([]);
    expect(await runs()).toHaveLength(1);
    expect(client.launches()).toHaveLength(1);
    expect(await daemon.alerts()).toEqual([]);
    await expect(daemon.call('watch_start', { project: paths.modelWorkspace })).rejects.toThrow();
  },
);

test('an error never quotes the key', async () => {
  const { command } = mockClaude('echo "refused $ANTHROPIC_API_KEY" >&2; exit 1');
  const { call } = await startTestDaemon();
  await call('providers_save', { name: 'cli', type: 'claude-cli', command, api_key: 'dummy-key' });
  await expect(call('providers_test', { name: 'cli', model: 'sonnet' })).rejects.toThrow('code 1): refused [key].');
});

test('cancelling a run ends the client', async () => {
  const client = mockClaude(HANG);
  const paths = resolvePaths(process.env);
  writeFile(paths.config, client.config() + BUILT_INS_OFF);
  writeFile(join(paths.home, 'tasks/note.yaml'), `name: note\n${PHASES}`);
  const { call } = await startTestDaemon();
  const project = makeRepository(inHome('shop'));
  await call('watch_start', { project, manual: true });
  const { id } = await call('tasks_run', { name: 'note', project, wait: false });
  await expect.poll(() => client.alive()).toHaveLength(3);
  expect(await call('runs_cancel', { id })).toMatchObject({ status: 'cancelled' });
  await expect.poll(() => client.alive()).toEqual([]);
});

test('a crash, a restart and a kill during a model call leave no child behind @slow', async () => {
  const client = mockClaude(HANG);
  const paths = resolvePaths(process.env);
  writeFile(paths.config, client.config());
  const { call } = createLocalClient(paths);
  const serve = () => serveHypha({ command: FAULTY_HYPHA });
  await serve();

  const crash = () => inject(paths.home, 'crash');
  async function restart(pid: number) {
    await call('restart', {});
    await waitForDaemon({ not: pid });
  }
  async function kill(pid: number) {
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => client.alive()).toEqual([]);
    await serve();
  }

  for (const end of [crash, restart, kill]) {
    const { pid } = await waitForDaemon();
    const asking = call('providers_test', { name: 'cli' }).catch(() => {});
    await expect.poll(() => client.alive()).toHaveLength(3);
    await end(pid);
    await asking;
    await expect.poll(() => client.alive(), { message: end.name }).toEqual([]);
  }
  expect(client.hung()).toHaveLength(3);
});
