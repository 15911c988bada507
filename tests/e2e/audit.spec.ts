import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';
import { audit, smallestWindow } from '../support/desktop-audit.ts';

test('the Memory page lists what an instruction file names and is gone, until the file is mended @slow', async ({
  user,
}) => {
  const write = (file: string, text: string) => writeFileSync(join(user.project, file), text);
  function commit(subject: string) {
    user.git('add', '.');
    user.git('-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', 'commit', '-qm', subject);
  }
  mkdirSync(join(user.project, 'lib'));
  write('lib/tax.ts', 'export const rate = 0.2;\n');
  write('AGENTS.md', '# Shop\nRates are in `lib/tax.ts`. <b>Round down.</b>\n');
  commit('Start');
  user.git('mv', 'lib/tax.ts', 'lib/vat.ts');
  commit('Call it VAT');
  const window = await smallestWindow(await user.launch('--route=/memory'));
  await user.call('projects_add', { path: user.project });

  await window.getByRole('tab', { name: 'Audit' }).click();
  const finding = window.getByRole('article', { name: 'lib/tax.ts' });
  for (const text of ['is now lib/vat.ts', 'AGENTS.md:2', '<b>Round down.</b>', 'Call it VAT'])
    await expect(finding).toContainText(text);
  await audit(window, "the audit's findings");

  write('AGENTS.md', 'Rates are in `lib/vat.ts`.\n');
  await window.getByRole('button', { name: 'Check again' }).click();
  await expect(window.getByRole('region', { name: 'Findings' })).toContainText('No findings');
  await audit(window, 'an audit with no findings');
});
