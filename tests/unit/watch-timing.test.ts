import { expect, test } from 'vitest';
import { tellListeners } from '../../src-main/daemon/watcher/service/after-tick.ts';
import { createBursts } from '../../src-main/daemon/watcher/service/burst.ts';
import { createTicker, demand } from '../../src-main/daemon/watcher/service/ticker.ts';
import { FakeClock } from '../support/clock.ts';

function gather() {
  const clock = new FakeClock();
  const start = clock.now();
  const closed = [];
  const close = (wanted) => closed.push({ after: clock.now() - start, ...wanted });
  return { clock, closed, bursts: createBursts(clock, { open() {}, event() {}, close }) };
}

test('continuous events close a burst after 5 s, newest first', async () => {
  const { clock, closed, bursts } = gather();
  for (let event = 0; event < 14; event++) {
    bursts.hint(`f${event % 3}`);
    await clock.advance(400);
  }
  await clock.advance(1000);
  expect(closed).toMatchObject([
    { after: 5000, hints: ['f0', 'f2', 'f1'] },
    { after: 5700, hints: ['f1'] },
  ]);
  expect(bursts.counts()).toEqual({ seen: 14, coalesced: 12, dropped: 0 });
});

test('more events than a burst holds are counted, and cost a sweep', async () => {
  const { clock, closed, bursts } = gather();
  for (let event = 0; event < 20_005; event++) bursts.hint(`f${event}`);
  await clock.advance(500);
  expect([closed[0].trigger, closed[0].detect, bursts.counts().dropped]).toEqual(['overflow', 'sweep', 5]);
});

test('triggers during a tick earn one rerun, which does the work of all', async () => {
  const gate = Promise.withResolvers<void>();
  const ticks = [];
  const tick = async (wanted) => {
    ticks.push(wanted);
    await gate.promise;
    return { backlog: 0 } as never;
  };
  const ticker = createTicker(tick, () => true);
  ticker.request(demand('start', 'sweep'));
  await expect.poll(() => ticks.length).toBe(1);
  ticker.request({ ...demand('events', 'hints'), hints: ['a'] });
  ticker.request(demand('poll', 'full'));
  ticker.request({ ...demand('events', 'hints'), hints: ['b'] });
  gate.resolve();
  await expect.poll(ticker.inFlight).toBe(false);
  expect(ticks.slice(1)).toEqual([{ trigger: 'poll', detect: 'full', hints: ['b', 'a'] }]);
});

test('a listener that fails is an alert, and the next is still told', async () => {
  const [raised, told] = [[], []];
  const context = { alerts: { raise: (alert) => raised.push(alert.message) } } as never;
  const listeners = [() => Promise.reject(new Error('no anchors')), () => void told.push('blocks')];
  await tellListeners(context, listeners, { tree: { projectId: 'p', worktree: '/w' } } as never);
  expect([raised, told]).toEqual([[expect.stringContaining('no anchors')], ['blocks']]);
});
