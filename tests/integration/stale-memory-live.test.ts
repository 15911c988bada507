import { expect, test } from 'vitest';
import { runHook } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { hyphaJson, serveHypha } from '../support/process.ts';
import { scratchRepository } from '../support/repository.ts';

const convert = (unit: number) => `def convert(amount, rate):\n    return round(amount * rate / ${unit})\n`;

test('a first memory gets its folder watched, and goes stale by file events alone @slow', async () => {
  const { root: cwd, write, remove } = scratchRepository({ 'price.py': convert(100), 'README.md': 'A shop' });
  await serveHypha();
  await hyphaJson(['remember', 'convert rounds to whole cents', '--file', 'price.py'], { cwd });
  const freshness = async () => (await hyphaJson(['spores'], { cwd })).spores[0].freshness;

  write({ 'price.py': convert(10) });
  await expect.poll(freshness).toBe('needs_check');
  expect(await runHook(claudeSession('one', { cwd }).start())).toContain('convert in price.py has changed');
  remove('price.py');
  await expect.poll(freshness).toBe('gone');
});
