import { execFile } from 'node:child_process';
import { appendFileSync, existsSync, linkSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { writeFileAtomic } from '../../src-main/base/files.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { removeVersion, versionOf } from '../../src-main/base/intents/files.ts';
import { readIntent } from '../../src-main/base/intents/format.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { refreshLaunchers } from '../../src-main/daemon/agents/refresh-launchers.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { POWER_STATES } from '../../src-shared/power.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { FAULTY_HYPHA, inject } from '../support/faulty/inject.ts';
import { writeFile } from '../support/home.ts';
import { CLI_ENTRY, hyphaJson, readLog, runHypha, serveHypha, waitForDaemon } from '../support/process.ts';

const home = () => resolvePaths(process.env);
const request = (extra = '') => `requested_at = ${new Date().toISOString()}\n${extra}`;
const call = (name, input = {}) => createLocalClient(home()).call(name, input);
const openAlerts = async () => (await call('alerts')).alerts.filter((alert) => !alert.resolved_at);
const gone = (file) => expect.poll(() => existsSync(file)).toBe(false);

describe('intent files', () => {
  test('two processes write different intents at once, and both survive @slow', async () => {
    const module = (name) => JSON.stringify(pathToFileURL(join(import.meta.dirname, '../../src-main/base', name)));
    const write = (kind) => {
      const script = `const { raiseIntent } = await import(${module('intents/format.ts')});
        const paths = (await import(${module('paths.ts')})).resolvePaths(process.env);
        for (let n = 1; n <= 50; n++) raiseIntent({ paths, clock: Date }, '${kind}', { reason: 'no. ' + n, target_version: '9.0.0' });`;
      return promisify(execFile)(process.execPath, ['--input-type=module', '-e', script]);
    };
    await Promise.all([write('restart'), write('update')]);
    expect((await hyphaJson(['intents'])).intents).toMatchObject([
      { kind: 'restart', reason: 'no. 50', state: 'pending' },
      { kind: 'update', reason: 'no. 50', target_version: '9.0.0' },
    ]);
    await hyphaJson(['intents', 'cancel', 'update']);
    expect(readdirSync(home().home)).toEqual(['intent.restart.toml']);
    expect((await runHypha(['intents', 'cancel', 'update'])).stderr).toContain('No update intent is pending');
  });

  test('clearing an intent spares one written meanwhile, even with the same text', () => {
    const file = writeFile(home().intents.restart, request());
    const first = versionOf(file).stamp;
    writeFileAtomic(file, readFileSync(file));
    expect([removeVersion(file, first), existsSync(file)]).toEqual([false, true]);
    expect(removeVersion(file, versionOf(file).stamp)).toBe(true);
    expect(readdirSync(home().home)).toEqual([]);
  });

  test.each([
    ['a TOML date', 'requested_at = 2026-01-31T10:00:00+01:00'],
    ['an ISO string', 'requested_at = "2026-01-31T09:00:00Z"'],
    ['a BOM, CRLF and comments', '\uFEFF# mine\r\nrequested_at = 2026-01-31 09:00:00Z # now\r\nby = "cron"\r\n'],
    ['UTF-16', Buffer.from('\uFEFFrequested_at = 2026-01-31T09:00:00Z\r\n', 'utf16le')],
  ])('%s is understood', (_, text) => {
    writeFile(home().intents.restart, text);
    expect(readIntent(home(), 'restart').content.requested_at).toBe('2026-01-31T09:00:00.000Z');
  });

  test.each([
    ['', 'requested_at must be a date'],
    ['requested_at = 09:00:00\ntarget_version = "1.0.0"', 'requested_at must be a date'],
    [request('target_version = "newest"'), 'target_version must be a version'],
    [request('target_version = "1.'), 'line 2 is not valid TOML'],
  ])('the mistake in %j is named', (text, problem) => {
    writeFile(home().intents.update, text);
    expect(readIntent(home(), 'update').problem).toContain(problem);
  });

  test('skipIntent writes the launchers and raises nothing', () => {
    const context = { paths: home(), env: process.env, install: describeInstall(CLI_ENTRY), clock: systemClock };
    refreshLaunchers(context, { skipIntent: true });
    expect(readdirSync(home().launchers)).toContain('hook');
    expect(readdirSync(home().home).filter((name) => name.startsWith('intent'))).toEqual([]);
  });

  test('the self-reconcile job asks for a launcher that has gone', async () => {
    const { paths, clock, call } = await startTestDaemon();
    rmSync(paths.launchers, { recursive: true });
    await clock.advance(60_000);
    expect((await call('intents', {})).intents).toMatchObject([{ kind: 'refresh-launchers' }]);
    expect(existsSync(paths.launchers)).toBe(false);
  });
});

describe('restart', () => {
  test.each(POWER_STATES)('works in %s, by API and by file @slow', async (state) => {
    const thresholds = ['idle', 'sleep', 'deep_sleep'].map(
      (name, step) => `${name}_after_minutes = ${step < POWER_STATES.indexOf(state) ? 0.002 : 60}`,
    );
    writeFile(home().config, `[power]\n${thresholds.join('\n')}\n`);
    const reachState = () => expect.poll(async () => (await waitForDaemon()).power_state).toBe(state);
    const first = await serveHypha();

    await reachState();
    await call('restart');
    const second = await waitForDaemon({ not: first.pid });

    await reachState();
    writeFile(home().intents.restart, request());
    const third = await waitForDaemon({ not: second.pid });
    await gone(home().intents.restart);
    expect((await call('status')).pid).toBe(third.pid);
    expect(await openAlerts()).toEqual([]);
  });

  test('with no Hypha running, the CLI says so and writes nothing', async () => {
    expect(await runHypha(['restart'])).toMatchObject({ code: 1, stderr: expect.stringContaining('not running') });
    expect(existsSync(home().intents.restart)).toBe(false);
  });

  test('the CLI falls back to the file when the daemon hangs, and says so @slow', async () => {
    const first = await serveHypha({ command: FAULTY_HYPHA, args: ['--supervised'] });
    // Asleep, so that the watchdog does not get there first.
    await inject(home().home, 'hang-asleep');
    const restarted = hyphaJson(['restart']);
    expect((await first.finished).code).toBe(75);
    expect(existsSync(home().intents.restart)).toBe(true);
    const second = await serveHypha();
    expect(await restarted).toEqual({ previous_pid: first.pid, pid: second.pid, path: 'intent_file' });
    await gone(home().intents.restart);
  });

  test('an intent from before the process started is already satisfied', async () => {
    writeFile(home().intents.restart, 'requested_at = 2999-01-01T00:00:00Z');
    const { pid } = await serveHypha();
    await gone(home().intents.restart);
    expect((await call('status')).pid).toBe(pid);
  });

  test('an intent written while its predecessor is carried out gets its own restart @slow', async () => {
    const first = await serveHypha();
    const restarts = () => readLog(home().daemonLog).filter(({ kind }) => kind === 'host.restart');
    writeFile(home().intents.restart, request('reason = "one"'));
    await first.finished;
    writeFileAtomic(home().intents.restart, request('reason = "two"'));
    await gone(home().intents.restart);
    expect(restarts().map(({ message }) => message)).toEqual(['one', 'two']);
  });

  test('the same file put in place again, with its old time, is a new request @slow', async () => {
    const template = writeFile(join(home().home, 'template.toml'), request());
    linkSync(template, home().intents.restart);
    const first = await serveHypha();
    await gone(home().intents.restart);
    linkSync(template, home().intents.restart);
    await gone(home().intents.restart);
    expect((await call('status')).pid).not.toBe(first.pid);
  });
});

describe('the reconciler', () => {
  test('sets a malformed intent aside, and waits for one that is half written @slow', async () => {
    const { paths } = await serveHypha();
    rmSync(paths.launchers, { recursive: true });
    writeFile(paths.intents.update, 'update please');
    await gone(paths.intents.update);
    await expect.poll(openAlerts).toMatchObject([{ kind: 'intent_malformed' }]);
    expect(readFileSync((await openAlerts())[0].file_path, 'utf8')).toBe('update please');

    writeFile(paths.intents['refresh-launchers'], 'requested_at = "2026-');
    expect((await call('intents')).intents).toEqual([]);
    appendFileSync(paths.intents['refresh-launchers'], '01-31T09:00:00Z"');
    await gone(paths.intents['refresh-launchers']);
    expect(readdirSync(paths.launchers)).toContain('hook');
    expect(readdirSync(paths.malformedIntents)).toHaveLength(1);
  });

  test('a failed action keeps its intent and raises an alert @slow', async () => {
    const { paths } = await serveHypha();
    rmSync(paths.launchers, { recursive: true });
    writeFile(paths.launchers, 'a file in the way');
    writeFile(paths.intents['refresh-launchers'], request());
    await expect.poll(openAlerts).toMatchObject([{ kind: 'intent_failed' }]);
    expect((await call('intents')).intents).toMatchObject([{ kind: 'refresh-launchers' }]);
    await call('intents_cancel', { kind: 'refresh-launchers' });
    await expect.poll(openAlerts).toEqual([]);
  });

  test('a finished attempt does not count against the same file put in place again @slow', async () => {
    const { paths } = await serveHypha();
    const template = writeFile(join(paths.home, 'template.toml'), request());
    for (let round = 0; round < 4; round++) {
      linkSync(template, paths.intents['refresh-launchers']);
      await gone(paths.intents['refresh-launchers']);
    }
    expect(await openAlerts()).toEqual([]);
  });

  test('an intent that keeps coming back raises an alert and halts @slow', async () => {
    const { paths } = await serveHypha();
    const file = paths.intents['refresh-launchers'];
    for (let round = 0; round < 8; round++) {
      writeFileAtomic(file, request());
      await gone(file);
    }
    expect(await openAlerts()).toEqual([]);
    writeFileAtomic(file, request());
    await expect.poll(openAlerts).toMatchObject([{ kind: 'intent_looping' }]);
    expect((await call('intents')).intents).toMatchObject([{ state: 'halted' }]);
  });

  test('an update that a checkout cannot do halts until dismissed, even if a kill left it half cleared @slow', async () => {
    const file = writeFile(home().intents.update, request('target_version = "99.0.0"'));
    renameSync(file, `${file}.taken`);
    await serveHypha();
    await expect.poll(openAlerts).toMatchObject([{ kind: 'update_failed' }]);
    expect(JSON.parse(readFileSync(home().updateError, 'utf8'))).toMatchObject({ stage: 'unsupported' });
    expect(await runHypha(['update', 'retry'])).toMatchObject({ code: 1, stderr: expect.stringContaining('git') });
    expect(existsSync(file)).toBe(true);
    await hyphaJson(['update', 'dismiss']);
    expect([existsSync(file), existsSync(home().updateError)]).toEqual([false, false]);
    expect(await runHypha(['update'])).toMatchObject({ code: 1, stderr: expect.stringContaining('git') });
  });
});
