import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { connectable } from '../../src-main/daemon/agents/connector.ts';
import type { AgentName } from '../../src-shared/agents.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, makeRepository, spooled, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { needs } from '../support/systems.ts';

async function connected(agent: AgentName = 'claude-code') {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: [agent] });
  const project = makeRepository(inHome('shop'));
  return { ...daemon, probe: () => daemon.call('doctor_test', { agent, project }) };
}

async function expectNoTrace(daemon) {
  const state = new Sqlite(daemon.paths.stateDb, { readonly: true });
  expect(state.serialize().includes('hypha-test-event')).toBe(false);
  state.close();
  expect([column('SELECT id FROM sessions'), column('SELECT id FROM projects')]).toEqual([[], []]);
  expect([readdirSync(daemon.paths.buffers), spooled(), await daemon.alerts()]).toEqual([[], [], []]);
  expect((await daemon.call('projects', {})).projects).toEqual([]);
  expect((await daemon.call('status', {})).last_capture).toBeNull();
}

beforeEach(() => needs('POSIX file modes'));

test.each(connectable())('a test event from %s passes every layer and leaves nothing', async (agent) => {
  const daemon = await connected(agent);
  const probe = await daemon.probe();
  expect(probe.layers.filter(({ status }) => status !== 'pass')).toEqual([]);
  expect(probe.command).toContain(join(daemon.paths.launchers, 'hook'));
  await expect.poll(() => daemon.log('mcp.call')).toMatchObject([{ agent }]);
  expect(await daemon.call('doctor_test_status', {})).toEqual({ ...probe, running: false });
  await expectNoTrace(daemon);
});

test.each([
  ['hook', 'no trace', ({ paths }) => chmodSync(join(paths.launchers, 'hook'), 0o600)],
  ['hook', 'hypha connect', () => writeFile(inHome('.claude/settings.json'), '{}')],
  ['hook', 'paused', ({ call }) => call('pause', {})],
  ['delivery', 'HTTP 401', ({ paths }) => writeFileSync(paths.hookToken, 'wrong')],
  ['mcp', 'is missing', ({ paths }) => writeFileSync(paths.runtimePin, inHome('gone'))],
])('stops at %s and says "%s"', async (layer, cause, breakIt) => {
  const daemon = await connected();
  await breakIt(daemon);
  const { first_failure, layers } = await daemon.probe();
  expect(first_failure).toBe(layer);
  expect(layers.find(({ id }) => id === layer)?.summary).toContain(cause);
  await expectNoTrace(daemon);
});

test('stops at a locked database', async () => {
  const daemon = await connected();
  await daemon.call('status', {});
  const lock = new Sqlite(join(daemon.paths.groves, 'default/hypha.db'));
  onTestFinished(() => void lock.close());
  lock.exec('BEGIN IMMEDIATE');
  const { layers } = await daemon.probe();
  expect(layers.map(({ status }) => status).join()).toBe('pass,pass,pass,fail,not_reached,not_reached');
});

test("runs the user's own edit of the command, and gives up on one that hangs", async () => {
  const daemon = await connected();
  const settings = inHome('.claude/settings.json');
  writeFileSync(settings, readFileSync(settings, 'utf8').replaceAll('"command": "', '"command": "exec sleep 30; '));
  const probing = daemon.probe();
  await expect.poll(() => daemon.call('doctor_test_status', {})).toMatchObject({ running: true });
  await expect(daemon.probe()).rejects.toThrow('already under way');
  await daemon.clock.advance(20_000);
  expect((await probing).layers[0]).toMatchObject({ status: 'fail', summary: expect.stringContaining('15 s') });
});

test('a marker that waited in the spool through a restart is dropped', async () => {
  const { paths, close } = await connected();
  await close();
  const marker = claudeSession('hypha-test-event-late').prompt('A test event from Hypha');
  writeFile(join(paths.spool, 'x.claude-code.UserPromptSubmit.-.json'), JSON.stringify(marker));
  const daemon = await startTestDaemon();
  await expect.poll(spooled).toEqual([]);
  await expectNoTrace(daemon);
});
