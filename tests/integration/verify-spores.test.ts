import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { projectWithModel } from '../support/code-tasks.ts';
import { column } from '../support/home.ts';
import { callAs } from '../support/memory-calls.ts';
import { call, inTurns, phase, writeTask } from '../support/tasks.ts';
import { caughtUp } from '../support/watch.ts';

const rounding = (how: string) => `export function roundPrice(amount: number) {\n  return Math.${how}(amount);\n}\n`;
const RULE = 'roundPrice rounds to the nearest yen';

async function shopWithSpore({ agent = true } = {}) {
  const shop = await projectWithModel({ 'price.ts': rounding('round'), 'README.md': '# Shop\n' });
  const { id } = await callAs(shop.daemon, { cwd: shop.root, agent })('remember', { text: RULE, file: ['price.ts'] });
  return {
    ...shop,
    id,
    spore: () => shop.call('spore', { id }),
    verify: (verdict: string, text?: string) =>
      shop.run('verify-spores', () => ({ calls: [['spore_verify', { verdict, text }]] })),
  };
}

test('only a spore whose code has changed is asked about, and confirming makes it fresh @slow', async () => {
  const shop = await shopWithSpore();
  expect((await shop.verify('retire')).requests).toEqual([]);
  shop.write({ 'price.ts': rounding('fround') });
  const { status, requests } = await shop.verify('confirm');
  expect(status).toBe('completed');
  expect(requests[0].raw).toContain('roundPrice in price.ts has changed');
  expect(await shop.spore()).toMatchObject({ status: 'active', freshness: 'fresh' });
});

test("a rewrite is the task's own spore, anchored to today's code, and the old one is history @slow", async () => {
  const shop = await shopWithSpore();
  shop.write({ 'price.ts': rounding('floor') });
  await shop.verify('rewrite', 'roundPrice rounds down');
  const [now] = (await shop.call('spores', {})).spores;
  expect(now).toMatchObject({ content: 'roundPrice rounds down', author: 'task', freshness: 'fresh' });
  expect(await shop.spore()).toMatchObject({ content: RULE, status: 'superseded', superseded_by: now.id });
});

test("a teammate's spore is not retired for code that this checkout may lack @slow", async () => {
  const shop = await shopWithSpore();
  const grove = new Sqlite(join(shop.daemon.paths.groves, 'default/hypha.db'));
  grove.exec("UPDATE spores SET teammate = 'Ann'").close();
  shop.remove('price.ts');
  shop.commit();
  expect((await shop.verify('retire')).requests).toEqual([]);
  expect(await shop.spore()).toMatchObject({ status: 'active', freshness: 'gone' });
});

test('a spore whose code has gone can be retired @slow', async () => {
  const shop = await shopWithSpore();
  shop.remove('price.ts');
  shop.commit();
  await shop.verify('retire');
  expect(await shop.spore()).toMatchObject({ content: RULE, status: 'superseded', superseded_by: null });
});

test.each(['confirm', 'rewrite', 'retire'])(
  'an item that fails after the verdict %s changes nothing @slow',
  async (verdict) => {
    const shop = await shopWithSpore();
    shop.write({ 'price.ts': rounding('floor') });
    const fetchConfig = { tool: 'spores_to_verify', itemField: 'spores' };
    writeTask({ name: 'judge', phases: [phase('judge', { mode: 'map', fetchConfig, tools: ['spore_verify'] })] });
    shop.model.answer = inTurns(call('spore_verify', { id: shop.id, verdict, text: 'Down' }), { status: 400 });
    const { status, requests } = await shop.run('judge', () => ({}));
    expect(requests[1].messages.at(-1)).toMatchObject({ results: [{ failed: false }] });
    expect(status).toBe('failed');
    expect((await shop.call('spores', {})).spores).toMatchObject([{ content: RULE, freshness: 'needs_check' }]);
    expect(column('SELECT count(*) FROM spore_verdicts')).toEqual([0]);
  },
);

test('unsure is not paid for twice, until the code changes again @slow', async () => {
  const shop = await shopWithSpore();
  shop.write({ 'price.ts': rounding('floor') });
  await shop.verify('unsure');
  expect((await shop.verify('confirm')).requests).toEqual([]);
  shop.write({ 'price.ts': rounding('ceil') });
  await shop.verify('confirm');
  expect((await shop.spore()).freshness).toBe('fresh');
});

test.each(['written', 'pinned'])('a task only proposes to rewrite or retire what the user has %s', async (how) => {
  const shop = await shopWithSpore({ agent: how === 'pinned' });
  const { id } = shop;
  await shop.call('spore_edit', { id, pinned: how === 'pinned' });
  shop.commit({ 'price.ts': rounding('floor') });
  expect(
    await shop.use(
      ['spore_verify', { id, verdict: 'rewrite', text: 'Down' }],
      ['spore_verify', { id, verdict: 'retire' }],
    ),
  ).toMatchObject(Array(2).fill({ outcome: 'left_to_user' }));
  expect(await shop.spore()).toMatchObject({ status: 'active', content: RULE });

  const { proposals } = await shop.call('spore_proposals', {});
  expect(proposals).toMatchObject([{ action: 'supersede', content: 'Down', author: 'task' }, { action: 'retire' }]);
  await shop.call('spore_accept', { id: proposals[1].id });
  expect(await shop.spore()).toMatchObject({ status: 'superseded', superseded_by: null });
  expect((await shop.call('spore_proposals', {})).proposals).toEqual([]);
});

type Shop = Awaited<ReturnType<typeof shopWithSpore>>;

test.each<[string, (shop: Shop) => unknown]>([
  ['another worktree', ({ addWorktree }) => addWorktree('side')],
  ['another branch', ({ git }) => git('switch', '-qc', 'experiment')],
])('nothing retires or rewrites a spore that is protected: %s', async (cause, protect) => {
  const shop = await shopWithSpore();
  await protect(shop);
  shop.commit({ 'price.ts': rounding('floor') });
  const { id } = shop;
  expect(
    await shop.use(
      ['spore_verify', { id, verdict: 'retire' }],
      ['spore_verify', { id, verdict: 'rewrite', text: 'No' }],
    ),
  ).toEqual(Array(2).fill({ error: expect.stringContaining(cause) }));
  expect((await shop.spore()).status).toBe('active');
});

test('a spore about uncommitted work in another worktree is left alone, even once that work has changed @slow', async () => {
  const shop = await shopWithSpore();
  const side = shop.addWorktree('side');
  side.write({ 'tax.ts': 'export function taxOf(net: number) {\n  return net * 0.1;\n}\n' });
  await shop.call('watch_start', { project: side.root, manual: true });
  await caughtUp(shop.daemon);
  const { id } = await callAs(shop.daemon, { cwd: side.root })('remember', { text: 'taxOf is flat', file: ['tax.ts'] });
  side.write({ 'tax.ts': 'export function taxOf(net: number) {\n  return net * 0.2;\n}\n' });
  expect((await shop.verify('retire')).requests).toEqual([]);
  expect(await shop.call('spore', { id })).toMatchObject({ status: 'active', freshness: 'gone', fresh_in: [] });
});
