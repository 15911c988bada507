import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';

test('the first run connects only the agents that are ticked, and shows a diff on request @slow', async ({ user }) => {
  for (const folder of ['.claude', '.gemini', '.qwen', '.cursor']) mkdirSync(join(user.home, folder));
  writeFileSync(join(user.home, '.qwen/settings.json'), '{}');
  writeFileSync(join(user.home, '.gemini/settings.json'), '{"unfinished');
  const window = await (await user.launch()).firstWindow();
  const row = (name: string) => window.getByRole('region', { name, exact: true });

  await expect(row('Qwen Code')).toContainText('Changes ~/.qwen/settings.json');
  await expect(row('Qwen Code')).not.toContainText('UserPromptSubmit');
  await window.getByRole('button', { name: 'Show diff for Qwen Code' }).click();
  await expect(row('Qwen Code').getByRole('insertion').first()).toBeVisible();
  await expect(row('Gemini CLI').getByRole('checkbox')).toBeDisabled();
  await expect(row('Gemini CLI').getByRole('alert')).toContainText('settings.json');

  for (const name of ['Claude Code', 'Cursor', 'Qwen Code']) await row(name).getByRole('checkbox').uncheck();
  // To the daemon an empty list means every agent.
  await expect(window.getByRole('button', { name: 'Connect', exact: true })).toBeDisabled();
  await row('Qwen Code').getByRole('checkbox').check();
  await window.getByRole('button', { name: 'Connect Qwen Code' }).click();

  await expect(window.getByRole('heading', { name: 'Connected to Qwen Code' })).toBeVisible();
  const { agents } = await user.call('agents', {});
  expect(agents.filter(({ connected }) => connected).map(({ agent }) => agent)).toEqual(['qwen-code']);
  expect(readdirSync(join(user.home, '.claude'))).toEqual([]);
});
