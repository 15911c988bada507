import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column } from '../support/home.ts';
import { commitOften, SHOP, watchedShop } from '../support/insights.ts';
import { claudeSession } from '../support/payloads.ts';
import { caughtUp } from '../support/watch.ts';

const COMPANION = 'untouched_test_companion';
const CO_CHANGE = 'co_change_prediction';
const DRIFT = 'graph_vs_disk_drift';

test('an untouched test is one alert, which a second edit and a restart keep and an edit of the test resolves @slow', async () => {
  const { daemon, shop, edit } = await watchedShop();
  expect(await daemon.alerts()).toEqual([]);
  const raised = await edit({ 'src/cart.ts': 'export const total = 2;\n' });
  expect(raised).toMatchObject([
    { kind: COMPANION, file_path: shop.path('src/cart.ts'), evidence: ['src/cart.test.ts is named after it'] },
  ]);
  expect(await edit({ 'src/cart.ts': 'export const total = 3;\n' })).toEqual(raised);
  expect((await daemon.call('status', {})).attention).toEqual({ count: 0, severity: null });

  await daemon.close();
  const next = await startTestDaemon();
  await caughtUp(next);
  expect(await next.alerts()).toEqual(raised);
  shop.write({ 'src/cart.test.ts': '// more\n' });
  await caughtUp(next);
  expect(await next.alerts()).toEqual([]);
});

test('a test that only imports the file counts, and restoring the file resolves the alert', async () => {
  const { shop, after, edit } = await watchedShop();
  expect(await edit({ 'src/tax.ts': '// 2\n' })).toMatchObject([{ evidence: ['tests/checkout.test.ts imports it'] }]);
  expect(await after(() => shop.git('restore', '.'))).toEqual([]);
});

test('tests are found by the naming rules of each language', async () => {
  const expected = {
    'pkg/queue.go': 'pkg/queue_test.go',
    'app/billing/vat.py': 'tests/billing/test_vat.py',
    'core/src/main/java/shop/Till.java': 'core/src/test/java/shop/TillTest.java',
    'web/src/Button.tsx': 'web/src/__tests__/Button.tsx',
    'crate/src/lexer.rs': 'crate/tests/lexer.rs',
  };
  const paths = [...Object.entries(expected).flat(), 'src/deep/index.ts', 'tests/index.test.ts'];
  const { daemon, shop } = await watchedShop(Object.fromEntries(paths.map((path) => [path, '\n'])));
  const testsOf = async (file: string) => (await daemon.call('file_risks', { project: shop.id, file })).tests;
  for (const [file, path] of Object.entries(expected))
    expect(await testsOf(file)).toEqual([{ path, found_by: 'name' }]);
  expect(await testsOf('src/deep/index.ts')).toEqual([]);
  await expect(testsOf('nothing.ts')).rejects.toThrow('is not in the index');
});

test('a burst is judged whole, and a test committed with earlier work covers no later edit @slow', async () => {
  const { daemon, shop, after, edit } = await watchedShop();
  shop.write({ 'src/cart.test.ts': '// 2\n', 'src/cart.ts': '// 2\n' });
  for (const _slice of [1, 2]) await daemon.call('watch_tick', { project: shop.root, max_files: 1 });
  await after(() => shop.commit());
  expect((await daemon.call('alerts', { include_acked: true })).alerts).toEqual([]);
  expect(await edit({ 'src/cart.ts': '// 3\n' }, COMPANION)).toHaveLength(1);
  expect(await edit({ 'src/cart.ts': '// 2\n' }, COMPANION)).toEqual([]);
  expect(await edit({ 'src/cart.ts': '// 4\n' }, COMPANION)).toHaveLength(1);
});

test('co-change needs five joint commits and nine in ten, and follows a rewritten history @slow', async () => {
  const { daemon, shop, after, edit } = await watchedShop();
  const partners = async () => (await daemon.call('file_risks', { project: shop.id, file: 'model.py' })).changes_with;
  await after(() => commitOften(shop, ['model.py', 'schema.sql'], 3));
  expect(await partners()).toEqual([]);
  await after(() => commitOften(shop, ['model.py', 'schema.sql'], 1, { message: 'More' }));
  expect(await partners()).toEqual([{ path: 'schema.sql', support: 5, confidence: 1 }]);

  const raised = await edit({ 'model.py': '# alone\n' }, CO_CHANGE);
  expect(raised).toMatchObject([{ confidence: 1, evidence: ['schema.sql was in 5 of its commits (100%)'] }]);
  expect(await after(() => shop.commit(), CO_CHANGE)).toEqual(raised);
  expect(await partners()).toEqual([]);
  expect(await edit({ 'schema.sql': '-- too\n' }, CO_CHANGE)).toEqual([]);
  await after(() => shop.git('reset', '--hard', 'HEAD~1'));
  expect(await partners()).toHaveLength(1);
});

test('trust drops after several fixes, and recovers with time @slow', async () => {
  const { daemon, shop, after } = await watchedShop();
  const fix = (times: number, message: string) => () => commitOften(shop, ['model.py'], times, { message, daysAgo: 0 });
  expect(await after(fix(2, 'fix: crash'), 'trust_drop')).toEqual([]);
  const [alert] = await after(fix(1, 'Fixed the rounding bug'), 'trust_drop');
  expect(alert.evidence).toEqual(Array(3).fill(expect.stringContaining('fix commit')));
  expect(alert.confidence).toBe(0.6);

  daemon.clock.jump(60 * DAY);
  const later = await daemon.call('file_risks', { project: shop.id, file: 'model.py' });
  expect(later).toMatchObject({ defects: 3, low_trust: false, trust: expect.closeTo(0.625, 1) });
  await daemon.eventually(() => daemon.alerts(), MINUTE).toEqual([]);
});

test('captured failures that an edit put right are defects of the file', async () => {
  const { daemon, shop, edit } = await watchedShop();
  for (const id of ['a', 'b', 'c']) {
    const { prompt, hook, tool } = claudeSession(id, { cwd: shop.root });
    const command = 'pytest';
    const tool_input = { file_path: shop.path('model.py'), old_string: '0', new_string: id };
    await daemon.send(
      prompt('Mend it'),
      hook('PostToolUseFailure', { tool_name: 'Bash', tool_input: { command }, error: 'Exit code 1\nKeyError: price' }),
      hook('PostToolUse', { tool_name: 'Edit', tool_input, tool_response: {} }),
      tool('pass', { command }),
    );
  }
  await daemon.eventually(() => column('SELECT count(*) FROM spores')).toEqual([3]);
  const [alert] = await edit({ 'model.py': '# again\n' }, 'trust_drop');
  expect(alert.evidence).toEqual(Array(3).fill(expect.stringContaining('a command failed')));
});

test('a file is a tremor when its change speeds up, not when it is always busy @slow', async () => {
  const { daemon, shop, after } = await watchedShop();
  const alerts = await after(() => {
    commitOften(shop, ['schema.sql'], 9, { daysAgo: 20 });
    commitOften(shop, ['schema.sql', 'model.py'], 5, { daysAgo: 1 });
  }, 'tremor_hotspot');
  expect(alerts).toMatchObject([{ file_path: shop.path('model.py') }]);
  expect((await daemon.call('hot_spots', { project: shop.id })).hot_spots).toMatchObject([
    { path: 'schema.sql', recent_changes: 6, earlier_changes: 9, speeding_up: false },
    { path: 'model.py', recent_changes: 6, earlier_changes: 0, speeding_up: true },
  ]);
});

test('a vanished file is drift until it returns or its removal is committed; a renamed one is not @slow', async () => {
  const { shop, after, edit } = await watchedShop();
  expect(await after(() => shop.rename('schema.sql', 'db/schema.sql'))).toEqual([]);
  expect(await after(() => shop.remove('model.py'))).toMatchObject([{ kind: DRIFT, file_path: shop.path('model.py') }]);
  expect(await edit({ 'model.py': SHOP['model.py'] })).toEqual([]);
  await edit({ 'new.py': '# new\n' });
  expect(await after(() => shop.remove('new.py'), DRIFT)).toHaveLength(1);
  expect(await after(() => shop.commit())).toEqual([]);
});

test('a rename that is undone, or followed by an edit, is no drift @slow', async () => {
  const { shop, after, edit } = await watchedShop();
  await after(() => shop.rename('model.py', 'models.py'));
  expect(await after(() => shop.rename('models.py', 'model.py'))).toEqual([]);
  await after(() => shop.rename('schema.sql', 'db.sql'));
  expect(await edit({ 'db.sql': '-- Moved\n' })).toEqual([]);
  expect(await after(() => shop.remove('db.sql'))).toMatchObject([{ kind: DRIFT, file_path: shop.path('db.sql') }]);
});

test('a file that becomes ignored has not vanished', async () => {
  const { edit } = await watchedShop();
  await edit({ 'notes.txt': 'Mine\n' });
  expect(await edit({ '.gitignore': 'notes.txt\n' })).toEqual([]);
});

test('alerts go when their project is excluded @slow', async () => {
  const { daemon, shop, edit } = await watchedShop();
  expect(await edit({ 'src/cart.ts': '// 2\n' })).toHaveLength(1);
  await daemon.call('settings_set', { key: 'projects.rules', value: [{ path: shop.root, exclude: true }] });
  await daemon.eventually(() => daemon.alerts(), MINUTE).toEqual([]);
});
