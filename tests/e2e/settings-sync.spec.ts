import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';
import { audit, smallestWindow, visit } from '../support/desktop-audit.ts';

test('sync is set up in one dialog, joined in it from a second home, watched and stopped @slow', async ({
  user,
  otherUser,
}) => {
  const folder = join(user.home, 'shared');
  mkdirSync(folder);
  const window = await smallestWindow(await user.launch('--route=/settings/sync'));
  const dialog = window.getByRole('dialog');
  for (const text of ['Prices are in cents', 'My staging login is the shared one']) {
    await user.call('remember', { text, project: user.project });
  }

  await window.getByRole('button', { name: 'Set up or join…' }).click();
  await dialog.getByLabel('Folder or server').fill(folder);
  await expect(dialog).toContainText('Leaves this machine: 2 spores, from shop');
  await dialog.getByText('Choose spores that stay').click();
  await dialog.getByRole('checkbox', { name: /My staging login/ }).click();
  await expect(dialog).toContainText('Leaves this machine: 1 spore, from shop');
  await expect(dialog).toContainText('Stays: 1 spore marked to stay');
  await dialog.getByText('This machine’s name').click();
  await dialog.getByLabel('Machine name').fill('desktop');
  await audit(window, 'setting sync up');
  await dialog.getByRole('button', { name: 'Start syncing' }).click();
  const key = await dialog.locator('pre').innerText();
  expect(await user.call('sync_key', {})).toEqual({ key });
  await audit(window, 'the key');
  await dialog.getByRole('button', { name: 'Close' }).click();
  await user.call('sync_now', {});

  const other = await smallestWindow(await otherUser.launch('--route=/settings/sync'));
  await other.getByRole('button', { name: 'Set up or join…' }).click();
  await other.getByLabel('Folder or server').fill(folder);
  await other.getByLabel('Key', { exact: true }).fill(key.slice(0, -4));
  await other.getByRole('button', { name: 'Join', exact: true }).click();
  await expect(other.getByRole('dialog').getByRole('alert')).toContainText('key');
  await other.getByLabel('Key', { exact: true }).fill(key);
  await other.getByRole('button', { name: 'Join', exact: true }).click();
  const card = other.getByRole('region', { name: 'Grove default' });
  await expect(card).toContainText(/desktopLast heard .+Nothing waiting/);
  await expect(card).toContainText('Up to date');
  await audit(other, 'two machines');
  expect(otherUser.query('SELECT content FROM spores')).toEqual([{ content: 'Prices are in cents' }]);

  await visit(window, '/memory');
  const marked = window.getByRole('article').filter({ hasText: 'My staging login' });
  await expect(marked).toContainText('Stays here');
  await marked.getByRole('button', { name: 'Actions for this spore' }).click();
  await window.getByRole('menuitem', { name: 'Let it sync…' }).click();
  await window.getByRole('button', { name: 'Let it sync' }).click();
  await expect.poll(() => otherUser.query('SELECT 1 FROM spores')).toHaveLength(2);

  renameSync(folder, `${folder}-unmounted`);
  await card.getByRole('button', { name: 'Sync now' }).click();
  await expect(card.getByRole('alert')).toContainText(folder);
  await expect(card).toContainText('Not syncing');
  renameSync(`${folder}-unmounted`, folder);
  await otherUser.call('sync_now', {});
  await expect(card.getByRole('alert')).toBeHidden();

  await card.getByRole('button', { name: 'Actions for Grove default' }).click();
  await other.getByRole('menuitem', { name: 'Stop syncing…' }).click();
  await other.getByRole('button', { name: 'Stop syncing' }).click();
  await expect(other.getByText('Nothing syncs yet')).toBeVisible();
});
