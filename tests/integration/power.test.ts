import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src-main/base/clock.ts';
import { createPower } from '../../src-main/daemon/runtime/power/power.ts';
import { createScheduler } from '../../src-main/daemon/runtime/power/scheduler.ts';
import { settingsSchema } from '../../src-shared/settings.ts';
import { FakeClock } from '../support/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { inHome, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';

const s = claudeSession('s1');

test('the daemon sinks through its states while /health and an open window watch, and then holds no timer', async () => {
  const daemon = await startTestDaemon();
  const states = [];
  for (const minutes of [4, 1, 24, 1, 59, 1]) {
    await daemon.clock.advance(minutes * MINUTE);
    await daemon.call('sessions', {}, { background: true });
    await daemon.call('status', {});
    states.push(await daemon.powerState());
  }
  expect(states).toEqual(['active', 'idle', 'idle', 'sleep', 'sleep', 'deep_sleep']);
  expect(daemon.clock.pendingTimers).toBe(0);
});

test.each([
  ['a hook', (daemon) => daemon.post(s.start())],
  ["a user's action", (daemon) => daemon.call('sessions', {})],
  [
    'a file in the spool',
    (daemon) => writeFile(join(daemon.paths.spool, 'a.claude-code.SessionStart.-.json'), JSON.stringify(s.start())),
  ],
])('%s wakes it from deep sleep', async (_name, act) => {
  const daemon = await startTestDaemon();
  await daemon.clock.advance(2 * HOUR);
  expect(await daemon.powerState()).toBe('deep_sleep');
  await act(daemon);
  await expect.poll(daemon.powerState).toBe('active');
});

test('a suspended machine runs nothing, and resumes in the state that its time away has earned', async () => {
  const daemon = await startTestDaemon();
  daemon.suspend();
  expect(daemon.clock.pendingTimers).toBe(0);
  daemon.clock.jump(40 * MINUTE);
  daemon.resume();
  expect(await daemon.powerState()).toBe('sleep');
  await daemon.send(s.prompt('Morning', 't1'));
  expect([await daemon.powerState(), storedPrompts()]).toEqual(['active', ['Morning']]);
});

test('saved thresholds apply at once, and a mistake keeps them in force with an alert', async () => {
  const daemon = await startTestDaemon();
  await daemon.clock.advance(2 * MINUTE);
  const config = writeFile(inHome('.hypha', 'config.toml'), '[power]\nidle_after_minutes = 1\n');
  await expect.poll(daemon.powerState).toBe('idle');

  writeFile(config, '[power]\nidle_after_minuts = 9\n');
  await expect
    .poll(daemon.alerts)
    .toMatchObject([{ kind: 'config_invalid', message: expect.stringMatching(/idle_after_minuts/) }]);
  expect(await daemon.powerState()).toBe('idle');

  writeFile(config, '[power]\nidle_after_minutes = 9\n');
  await expect.poll(daemon.alerts).toEqual([]);
  expect(await daemon.powerState()).toBe('active');
});

test('jobs run in the states they declare: each minute, every 5 in sleep, never in deep sleep', async () => {
  const clock = new FakeClock();
  const start = clock.now();
  const raised = [];
  const scheduler = createScheduler({ raise: (alert) => raised.push(alert.key), resolve() {} });
  const runs = { active: [], idle: [], sleep: [] };
  scheduler.add({ name: 'broken', runIn: ['active'], run: () => Promise.reject(new Error('no')) });
  for (const state of Object.keys(runs)) {
    scheduler.add({ name: state, runIn: [state], run: () => void runs[state].push((clock.now() - start) / MINUTE) });
  }
  createPower({ clock, thresholds: () => settingsSchema.parse({}).power, onChange() {}, onTick: scheduler.tick });
  await clock.advance(5 * HOUR);

  const every = (step, from, count) => Array.from({ length: count }, (_, index) => from + index * step);
  expect(runs).toEqual({ active: every(1, 1, 4), idle: every(1, 5, 25), sleep: every(5, 30, 12) });
  expect(raised).toEqual(Array(4).fill('broken'));
});
