import { execFileSync } from 'node:child_process';
import { appendFileSync, closeSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR, MINUTE, SECOND, toIso } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, inHome, jsonLines, storedPrompts, writeFile } from '../support/home.ts';
import { needs } from '../support/systems.ts';

async function connected(agent: 'claude-code' | 'codex' = 'claude-code') {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: [agent] });
  await daemon.clock.advance(MINUTE);
  const now = () => toIso(daemon.clock.now());
  return {
    ...daemon,
    now,
    attention: async () => (await daemon.call('status', {})).attention,
    /** Writes a turn to the transcript, and waits until it has been mined. */
    async type(session, prompt: string, fields = {}) {
      mkdirSync(join(session.file, '..'), { recursive: true });
      appendFileSync(session.file, jsonLines(session.promptRow(prompt, prompt, { timestamp: now(), ...fields })));
      const mined = () => column('SELECT user_prompt FROM prompt_batches WHERE transcript_key IS NOT NULL');
      await daemon.eventually(mined, 500).toContain(prompt);
    },
  };
}

const HEALTHY = { count: 0, severity: null };

test('a rollout that grows while its hooks are untrusted names the hook layer, from deep sleep @slow', async () => {
  const daemon = await connected('codex');
  await daemon.clock.advance(3 * HOUR);
  expect([await daemon.powerState(), daemon.clock.pendingTimers]).toEqual(['deep_sleep', 0]);
  expect(await daemon.attention()).toEqual(HEALTHY);

  const [timestamp, wroteAt] = [daemon.now(), daemon.clock.now()];
  writeFile(
    inHome('.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-c1.jsonl'),
    jsonLines(
      { timestamp, type: 'session_meta', payload: { id: 'c1', cwd: '/w/shop', timestamp } },
      { timestamp, type: 'event_msg', payload: { type: 'user_message', message: 'Fix the cart' } },
    ),
  );
  await daemon.eventually(daemon.attention, SECOND).toEqual({ count: 1, severity: 'error' });
  const [alert] = await daemon.alerts();
  expect(alert).toMatchObject({ kind: 'capture_stalled', session_id: 'c1' });
  expect(alert.message).toMatch(/hook layer.*Codex/);
  expect(alert.suggested_action).toContain('hypha doctor --session c1');
  expect(Date.parse(alert.updated_at) - wroteAt).toBeLessThan(2 * MINUTE);

  await daemon.post({ session_id: 'c2', cwd: '/w/shop', hook_event_name: 'SessionStart' }, { agent: 'codex' });
  expect(await daemon.attention()).toEqual(HEALTHY);
});

test('silent sessions share one alert, which a session that was healthy all along does not resolve @slow', async () => {
  const daemon = await connected();
  const [healthy, first, second] = ['s0', 's1', 's2'].map((id) => pastSession(id, []));
  await daemon.send(healthy.start(), first.prompt('One', 'One'), first.stop('Done', 'One'));
  await daemon.clock.advance(SECOND);
  await daemon.type(first, 'Two');
  await daemon.type(second, 'Three');
  await daemon.clock.advance(MINUTE);
  await daemon.send(healthy.tool('call'));
  expect(await daemon.alerts()).toMatchObject([{ kind: 'capture_stalled', count: 2 }]);
  await daemon.send(first.prompt('Four', 'Four'));
  expect(await daemon.alerts()).toEqual([]);
});

test('a hook that could neither spool nor post names the delivery layer, until the agent is disconnected @slow', async () => {
  const daemon = await connected();
  writeFile(daemon.paths.hookLog, `${daemon.now()} claude-code UserPromptSubmit x.json spool not writable, HTTP 401\n`);
  await daemon.type(pastSession('s1', []), 'One');
  await daemon.clock.advance(MINUTE);
  expect(await daemon.alerts()).toMatchObject([{ message: expect.stringMatching(/delivery layer.*HTTP 401/) }]);
  await daemon.call('disconnect', { agents: ['claude-code'] });
  expect(await daemon.alerts()).toEqual([]);
});

test('stays quiet for a long tool call, a prompt typed meanwhile, old history, a disabled session and a pause @slow', async () => {
  const daemon = await connected();
  const [busy, disabled] = [pastSession('s1', []), pastSession('s2', [])];
  await daemon.send(busy.prompt('One', 'One'));
  await daemon.type(busy, 'One');
  await daemon.clock.advance(MINUTE);
  appendFileSync(busy.file, jsonLines(busy.callRow('c1', 'sleep 600'), { type: 'summary' }, busy.queuedRow('Also')));
  await daemon.post(disabled.start(), { flags: 'd' });
  writeFile(disabled.file, jsonLines(disabled.promptRow('Hidden', 't', { timestamp: daemon.now() })));
  pastSession('s3', ['Old']).write();
  await daemon.eventually(storedPrompts, SECOND).toEqual(['One', 'Also', 'Old']);
  await daemon.clock.advance(MINUTE);
  await daemon.type(pastSession('s4', []), 'Just before the pause');
  await daemon.call('pause', {});
  await daemon.clock.advance(MINUTE);
  expect(daemon.log('alerts.raised')).toEqual([]);
});

test('events that are accepted and not stored turn the status from healthy, and name the layer', async () => {
  const daemon = await connected();
  const session = pastSession('s1', []);
  await daemon.send(session.start());
  const grove = new Sqlite(join(daemon.paths.groves, 'default/hypha.db'));
  onTestFinished(() => void grove.close());
  // Not a lock, which has an alert of its own.
  grove.exec("CREATE TRIGGER refuse BEFORE INSERT ON prompt_batches BEGIN SELECT RAISE(ABORT, 'refused'); END");
  await daemon.post(session.prompt('One', 't1'));
  expect(await daemon.attention()).toEqual({ count: 1, severity: 'error' });
  expect(await daemon.alerts()).toMatchObject([
    { session_id: 's1', message: expect.stringContaining('database layer') },
  ]);
  grove.exec('DROP TRIGGER refuse');
  await daemon.eventually(daemon.attention).toEqual(HEALTHY);

  mkdirSync(join(daemon.paths.buffers, 's2.jsonl'));
  await daemon.post(pastSession('s2', []).start());
  expect(await daemon.alerts()).toMatchObject([
    { session_id: 's2', message: expect.stringContaining('delivery layer') },
  ]);
  rmSync(join(daemon.paths.buffers, 's2.jsonl'), { recursive: true });
});

test('a miner that hangs names the transcript layer, until it moves again', async () => {
  needs('named pipes');
  const daemon = await startTestDaemon();
  const rows = jsonLines({ type: 'user', id: 'm1', content: [{ text: 'One' }] });
  const transcript_path = writeFile(inHome('elsewhere/tmp/shop/chats/session-1.jsonl'), rows);
  // The parser reads this file. Opening a pipe blocks until it has a writer, as a file on a dead network share does.
  const pipe = inHome('elsewhere/tmp/shop/.project_root');
  execFileSync('mkfifo', [pipe]);
  const start = { session_id: 's1', cwd: '/w/shop', transcript_path, hook_event_name: 'SessionStart' };
  await daemon.post(start, { agent: 'gemini-cli' });
  try {
    await daemon.clock.advance(2 * MINUTE);
    expect(await daemon.alerts()).toMatchObject([
      { session_id: 's1', message: expect.stringContaining('transcript layer') },
    ]);
  } finally {
    const writer = openSync(pipe, 'r+');
    renameSync(writeFile(inHome('sound'), '/w/shop'), pipe);
    closeSync(writer);
  }
  await daemon.eventually(daemon.alerts).toEqual([]);
});
