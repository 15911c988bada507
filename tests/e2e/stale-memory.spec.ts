import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';

test('the Memory page shows a spore going stale, and confirms it @slow', async ({ user }) => {
  const write = (code) => writeFileSync(join(user.project, 'price.ts'), code);
  const remember = (text) => user.call('remember', { text, file: ['price.ts'], project: user.project });
  const TAX = 'export function taxRate() { return 0.2; }\n';
  write(`${TAX}export function roundPrice(n) { return Math.round(n); }\nexport function oldTotal() { return []; }\n`);
  const window = await (await user.launch('--route=/memory')).firstWindow();
  await expect(window.getByText('No spores yet')).toBeVisible();
  await remember('`taxRate` is the same in every country');
  await remember('`oldTotal` is only for the legacy export');
  await remember('`roundPrice` rounds half up, to match the bank');
  await user.call('watch_start', { project: user.project });

  write(`${TAX}export function roundPrice(n) { return Math.floor(n); }\n`);
  const card = (word) => window.getByRole('article').filter({ hasText: word });
  await expect(card('oldTotal')).toContainText('Code is gone');
  await expect(card('roundPrice')).toContainText('roundPrice in price.ts has changed');

  await card('roundPrice').getByRole('button', { name: 'Still true' }).click();
  await expect(card('roundPrice')).not.toContainText('Needs a check');
  await window.getByRole('button', { name: 'Freshness' }).click();
  await window.getByRole('option', { name: 'Code is gone' }).click();
  await expect(window.getByRole('article')).toHaveText([/oldTotal/]);
});
