import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, toIso } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { distiller, hourly, pass, runs, startWithTask, work } from '../support/triggers.ts';

const YEAR = 365 * DAY;

test.for([
  ['forward', 5 * HOUR],
  ['back', -5 * HOUR],
] as const)('a jump %s is one alert, which passes, and the daemon keeps its pace', async ([way, ms]) => {
  const daemon = await startTestDaemon();
  await daemon.send(claudeSession('s1').prompt('Before', 't1'));
  daemon.clock.setBy(ms);
  await daemon.clock.advance(MINUTE);
  expect(await daemon.alerts()).toMatchObject([
    { kind: 'clock_jumped', count: 1, message: expect.stringContaining(`jumped ${way}`) },
  ]);
  expect(await daemon.powerState()).toBe('active');

  await daemon.eventually(daemon.alerts, 10 * MINUTE).toEqual([]);
  await daemon.eventually(() => column('SELECT status FROM sessions'), 10 * MINUTE).toEqual(['completed']);
});

test('a suspend is no jump, whether or not the system announces it', async () => {
  const daemon = await startTestDaemon();
  daemon.clock.jump(9 * HOUR);
  await daemon.send(claudeSession('s1').prompt('Morning', 't1'));
  daemon.suspend();
  daemon.clock.jump(9 * HOUR);
  daemon.resume();
  expect((await daemon.call('alerts', { include_acked: true })).alerts).toEqual([]);
});

test('sessions from just before a jump back still settle, and older ones keep their time', async () => {
  const { daemon, clock } = await startWithTask(distiller());
  await work(daemon, 'old');
  await daemon.send(claudeSession('old').end());
  await pass(daemon, 7);
  expect(runs()).toHaveLength(1);
  const timeOfOld = () => column("SELECT last_event_at FROM sessions WHERE id = 'old'");
  const before = timeOfOld();
  clock.jump(2 * HOUR);

  await work(daemon, 'open');
  await work(daemon, 'ended');
  await daemon.send(claudeSession('ended').end());
  clock.setBy(-YEAR);
  await pass(daemon, 8);
  // The task takes one turn in each run.
  await expect.poll(runs).toHaveLength(3);
  const quietSince = toIso(clock.now() - 5 * MINUTE);
  expect(column(`SELECT id FROM sessions WHERE last_event_at < '${quietSince}' ORDER BY id`)).toEqual([
    'ended',
    'open',
  ]);
  expect(timeOfOld()).toEqual(before);
});

test.for([YEAR, -YEAR])('a schedule runs once at its next time after a jump of %i ms', async (ms) => {
  const { daemon, clock } = await startWithTask(hourly());
  await work(daemon, 'first');
  await pass(daemon, 1);
  clock.setBy(ms + 45 * MINUTE);
  await work(daemon, 'second');
  await pass(daemon, 3);
  const caughtUp = runs().length;
  expect(caughtUp).toBe(ms > 0 ? 1 : 0);
  await pass(daemon, 3);
  expect(runs()).toHaveLength(caughtUp + 1);
});

test('nothing is pruned or rotated while the clock is in doubt, even after a restart @slow', async () => {
  const first = await startTestDaemon();
  const { clock } = first;
  await first.call('settings_set', { key: 'backups.keep_daily', value: 1 });
  await first.call('settings_set', { key: 'backups.keep_weekly', value: 0 });
  const backups = async (daemon) => (await daemon.call('backups', {})).backups.map(({ path }) => path);
  clock.jump(2 * DAY);
  await first.send(claudeSession('s1').prompt('Before', 't1'));
  await first.eventually(() => first.log('backups.made'), 5000).toHaveLength(1);
  const [oldest] = await backups(first);

  clock.setBy(YEAR);
  await first.send(claudeSession('s1').prompt('After', 't2'));
  await first.eventually(() => first.log('backups.made'), 5000).toHaveLength(2);
  await first.close();

  const second = await startTestDaemon({ clock });
  await expect(second.call('prune', {})).rejects.toThrow(/clock has jumped/);
  await second.call('backup', {});
  expect(await backups(second)).toContain(oldest);

  clock.jump(DAY);
  await second.call('backup', {});
  expect(await backups(second)).not.toContain(oldest);
  expect(await second.alerts()).toEqual([]);
});

test('the alert resolves as soon as the clock is put right', async () => {
  const daemon = await startTestDaemon();
  daemon.clock.setBy(-YEAR);
  await daemon.eventually(daemon.alerts, MINUTE).toHaveLength(1);
  daemon.clock.setBy(YEAR);
  await daemon.clock.advance(MINUTE);
  expect(await daemon.alerts()).toEqual([]);
});
