import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFile } from '../support/home.ts';
import { startShop } from '../support/injection.ts';
import { callAs } from '../support/memory-calls.ts';
import { runHypha } from '../support/process.ts';

async function start() {
  const shop = await startShop();
  const session = shop.session('a');
  for (const file of ['src/billing/tax.ts', 'src/billing/cart.ts', 'lib/tax.ts', 'src/billing-old/syntax.ts']) {
    const file_path = join(shop.cwd, file);
    writeFile(file_path, '');
    const edit = {
      prompt_id: file,
      tool_use_id: file,
      tool_name: 'Edit',
      tool_input: { file_path },
      tool_response: {},
    };
    await shop.send(session.prompt(`change ${file}`, file), session.hook('PostToolUse', edit));
  }
  const history = (file, folder = '') => callAs(shop, { cwd: join(shop.cwd, folder) })('file_history', { file });
  const files = async (file, folder = '') => (await history(file, folder)).turns.flatMap((turn) => turn.files);
  return { ...shop, history, files };
}

test('a history is of a path, a name or a folder', async () => {
  const { files, history, remember } = await start();
  expect(await files('tax.ts')).toEqual(['lib/tax.ts', 'src/billing/tax.ts']);
  expect(await files('tax.ts', 'lib')).toEqual(['lib/tax.ts']);
  expect(await files('billing/tax.ts')).toEqual(['src/billing/tax.ts']);
  const billing = ['src/billing/cart.ts', 'src/billing/tax.ts'];
  for (const folder of ['src/billing', 'src/billing/', 'billing']) expect(await files(folder)).toEqual(billing);
  expect(await files('.', 'src/billing')).toEqual(billing);
  expect(await files('.')).toHaveLength(4);

  const { id } = await remember('Totals are in cents', { file: ['src/billing/cart.ts'] });
  for (const file of ['cart.ts', 'src']) expect((await history(file)).spores).toMatchObject([{ id }]);
  expect((await history('lib')).spores).toEqual([]);
});

test('an unknown path is told apart from a file that nobody changed', async () => {
  const { history, cwd } = await start();
  expect(await history('README.md')).toEqual({ turns: [], spores: [], more: false, notice: null });
  expect(await history('ax.ts')).toMatchObject({ turns: [], notice: 'Hypha knows no such path in shop: "ax.ts".' });
  expect((await runHypha(['history', 'src/nope', '--project', cwd])).stdout).toContain('knows no such path');
});
