import { expect, test } from 'vitest';
import { mappedShop, SHOP } from '../support/blocks.ts';
import { claudeSession } from '../support/payloads.ts';
import { caughtUp } from '../support/watch.ts';

type Shop = Awaited<ReturnType<typeof mappedShop>>;

/** Brings the daemon's time up to that of the files, which is real. */
const catchUpClock = ({ daemon: { clock } }: Shop) => clock.jump(Math.max(0, Date.now() - clock.now()));

/** Captures a passing run, and returns once any later write has a later time. */
async function run(shop: Shop, command: string, cwd = shop.root) {
  catchUpClock(shop);
  await shop.daemon.send(claudeSession(`in-${cwd.length}`, { cwd }).tool(crypto.randomUUID(), { command }));
  const at = shop.daemon.clock.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(at + 20);
}

const freshness = (shop: Shop, project?: string) => async () => (await shop.db(project)).freshness;

test('trap 18: a receipt goes stale when the same files are rewritten, and fresh when they are restored @slow', async () => {
  const shop = await mappedShop();
  expect(await shop.db()).toMatchObject({ freshness: 'unverified', receipts: [{ status: 'missing' }] });
  await shop.change('blocks_receipt', { name: 'db', check: 'tests', evidence: 'Ran them' });
  await shop.edit({ 'src/api/orders.ts': 'export {};' });
  expect(await shop.db()).toMatchObject({ freshness: 'fresh', receipts: [{ source: 'user', evidence: 'Ran them' }] });

  await shop.edit({ 'src/db/pool.ts': 'export const pool = 2;\n' });
  expect(await shop.db()).toMatchObject({ boundary_version: 1, receipts: [{ stale_because: 'content' }] });
  await shop.edit(SHOP);
  expect((await shop.db()).freshness).toBe('fresh');
});

test('a receipt by hand is refused while the index is behind the disk', async () => {
  const shop = await mappedShop();
  shop.write({ 'src/db/pool.ts': 'export const pool = 2;\n' });
  await expect(shop.change('blocks_receipt', { name: 'db', check: 'tests' })).rejects.toThrow('src/db/pool.ts');
});

test('a captured run earns the receipt, for the content of its own worktree, and moves no version @slow', async () => {
  const shop = await mappedShop();
  const side = shop.addWorktree('side');
  side.write({ 'src/db/pool.ts': 'export const pool = 2;\n' });
  await run(shop, 'ls', side.root);
  await shop.daemon.call('watch_tick', { project: side.root });
  await run(shop, `cd ${side.root} && npm test -- --run 2>&1`, side.root);

  await shop.daemon.eventually(freshness(shop, side.root)).toBe('fresh');
  expect(await shop.read()).toMatchObject({ store_version: 1 });
  expect(await shop.db()).toMatchObject({ receipts: [{ source: 'captured', stale_because: 'content' }] });

  await shop.change('blocks_edit', { name: 'db', require: ['tests=make check'] });
  expect(await freshness(shop, side.root)()).toBe('unverified');
});

test('a run that failed, or whose success says nothing, earns none', async () => {
  const shop = await mappedShop();
  await shop.change('blocks_edit', { name: 'db', require: ['tests=npm test*', 'last=true'] });
  const session = claudeSession('s', { cwd: shop.root });
  const call = (event: string, id: string, input = {}, fields = {}) =>
    session.hook(event, {
      tool_use_id: id,
      tool_name: 'Bash',
      tool_input: { command: 'npm test', ...input },
      ...fields,
    });
  catchUpClock(shop);
  await shop.daemon.send(
    call('PostToolUseFailure', 'failed', {}, { error: 'Exit code 1' }),
    call('PostToolUse', 'behind', { run_in_background: true }, { tool_response: { stdout: '' } }),
  );
  for (const command of ['npm test | tail', 'npm test || true', 'echo npm test', 'cd /tmp && npm test', 'true']) {
    await run(shop, command);
  }
  await shop.daemon
    .eventually(async () => (await shop.db()).receipts.map(({ status }) => status))
    .toEqual(['missing', 'fresh']);
});

test.for([
  ['edited', (shop: Shop) => shop.write({ 'src/db/pool.ts': 'broken' })],
  ['deleted', (shop: Shop) => shop.remove('src/db/pool.ts')],
  ['moved in', (shop: Shop) => shop.rename('src/api/orders.ts', 'src/db/orders.ts')],
] as const)('a file that is %s after the run is not vouched for', async ([, change]) => {
  const shop = await mappedShop();
  await run(shop, 'npm test');
  change(shop);
  catchUpClock(shop);
  await caughtUp(shop.daemon);
  await shop.daemon.eventually(() => shop.daemon.log('blocks.no_receipt')).toHaveLength(1);
  expect(await freshness(shop)()).toBe('unverified');
});

test('a run that beats the index is bound to the content that it ran on @slow', async () => {
  const shop = await mappedShop();
  shop.write({ 'src/db/pool.ts': 'export const pool = 2;\n' });
  await run(shop, 'npm test');
  await shop.daemon.clock.advance(1000);
  await caughtUp(shop.daemon);
  await shop.daemon.eventually(freshness(shop)).toBe('fresh');
  await shop.edit(SHOP);
  expect(await freshness(shop)()).toBe('stale');
});

test('a reconcile that finds a new file keeps only the receipts that were earned with it', async () => {
  const shop = await mappedShop();
  await shop.change('blocks_receipt', { name: 'db', check: 'lint' });
  await shop.edit({ 'src/db/new.ts': '' });
  await shop.change('blocks_receipt', { name: 'db', check: 'tests' });
  await shop.change('blocks_reconcile');
  expect(await shop.db()).toMatchObject({
    boundary_version: 2,
    receipts: [
      { check: 'tests', status: 'fresh' },
      { check: 'lint', stale_because: 'boundary' },
    ],
  });
});
