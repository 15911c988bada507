import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';
import { writeDatabase } from '../support/memory-stores.ts';
import { claudeSession } from '../support/payloads.ts';

/** Leaves a repository and one Claude Code transcript of it in the user's home. */
function leaveHistory(home, name, prompt) {
  const cwd = join(home, name);
  execFileSync('git', ['init', '-q', cwd]);
  const session = claudeSession(crypto.randomUUID(), { cwd });
  const rows = [session.promptRow(prompt, 'turn-1'), session.answerRow('Done.')];
  const timestamp = new Date(Date.now() - 86_400_000).toISOString();
  const folder = join(home, '.claude/projects', cwd.replace(/\W/g, '-'));
  mkdirSync(folder, { recursive: true });
  const lines = rows.map((row) => `${JSON.stringify({ ...row, timestamp })}\n`);
  writeFileSync(join(folder, `${session.id}.jsonl`), lines.join(''));
}

test('history is imported on first run, and its projects can be switched, moved and deleted @slow', async ({
  user,
}) => {
  leaveHistory(user.home, 'shop', 'Fix the cart');
  leaveHistory(user.home, 'blog', 'Draft the post');
  leaveHistory(user.home, 'diary', 'Keep this private');
  const window = await (await user.launch()).firstWindow();
  const button = (name) => window.getByRole('button', { name, exact: true });
  const goTo = (name) => window.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click();
  const sessions = window.getByRole('region', { name: 'Sessions' }).getByRole('link');
  const stored = async () =>
    (await user.call('projects', {})).projects.map((one) => `${one.grove}/${one.name}: ${one.session_count}`).sort();

  await test.step('the first run imports all but the project that is left out', async () => {
    await button('Connect Claude Code').click();
    await button('Continue').click();
    await window.getByRole('checkbox', { name: 'Import diary' }).uncheck();
    await expect(window.getByText('2 sessions in 2 projects')).toBeVisible();
    await button('Import').click();
    await expect(window.getByRole('region', { name: 'Import result' })).toContainText('Added 2 sessions, 2 prompts');
    await button('Go to Overview').click();
    expect(await stored()).toEqual(['default/blog: 1', 'default/shop: 1']);
  });

  await test.step('the switcher scopes Sessions, and is remembered', async () => {
    await goTo('Sessions');
    await expect(sessions).toContainText(['Imported', 'Imported']);
    await button('Switch project: All projects').click();
    await window.getByRole('textbox', { name: 'Find a project' }).fill('blog');
    await window.getByRole('option', { name: /^blog/ }).click();
    await expect(sessions).toHaveText([/Draft the post/]);
    await window.reload();
    await expect(button('Switch project: blog')).toBeVisible();
    await expect(sessions).toHaveText([/Draft the post/]);
  });

  await test.step('a project moves to a new grove with its sessions', async () => {
    await goTo('Projects');
    await button('New grove…').click();
    await window.getByRole('textbox', { name: 'Name' }).fill('writing');
    await window.keyboard.press('Enter');
    await button('Actions for blog').click();
    await window.getByRole('menuitem', { name: 'Move to a grove…' }).click();
    await window.getByRole('radio', { name: 'writing' }).check();
    await button('Move').click();
    await expect(window.getByRole('region', { name: 'Grove writing' })).toContainText('blog');
    expect(await stored()).toEqual(['default/shop: 1', 'writing/blog: 1']);
  });

  await test.step('deleting the chosen project puts the window back on all projects', async () => {
    await button('Actions for blog').click();
    await window.getByRole('menuitem', { name: 'Delete…' }).click();
    await expect(window.getByRole('dialog', { name: 'Delete blog?' })).toContainText('1 session');
    await user.call('backup', {});
    await window.getByRole('checkbox', { name: 'Also remove from backups' }).check();
    await button('Delete').click();
    await expect(window.getByRole('dialog')).toBeHidden({ timeout: 30_000 });
    const [backup] = (await user.call('backups', {})).backups;
    expect(readFileSync(join(backup.path, 'groves/writing/hypha.db')).includes('Draft the post')).toBe(false);
    await expect(button('Switch project: All projects')).toBeVisible();
    await goTo('Sessions');
    await expect(sessions).toHaveText([/Fix the cart/]);
    expect(await stored()).toEqual(['default/shop: 1']);
  });
});

test('the first run imports the memories that are ticked, and asks where a name belongs @slow', async ({ user }) => {
  leaveHistory(user.home, 'shop', 'Fix the cart');
  const memory = join(user.home, '.claude/projects', user.project.replace(/\W/g, '-'), 'memory');
  mkdirSync(memory);
  writeFileSync(join(memory, 'ports.md'), 'Port 4000 is taken.');
  writeDatabase(join(user.home, '.claude-mem/claude-mem.db'), {
    observations: [{ id: 1, type: 'decision', project: 'storefront', title: 'Prices are whole cents.' }],
  });
  writeDatabase(join(user.home, '.engram/engram.db'), {
    observations: [{ id: 1, scope: 'personal', title: 'Tabs', content: 'Not wanted here.' }],
  });
  const window = await (await user.launch()).firstWindow();
  const button = (name) => window.getByRole('button', { name, exact: true });

  await button('Skip for now').click();
  await button('Import').click();
  await button('Continue').click();
  await window.getByRole('checkbox', { name: 'Import the memories of engram' }).uncheck();
  await window.getByRole('button', { name: 'The project of storefront' }).click();
  await window.getByRole('option', { name: 'shop' }).click();
  await expect(window.getByText('2 memories to import')).toBeVisible();
  await button('Import memories').click();

  await expect(button('Stop following Claude Code')).toBeVisible();
  await expect(window.getByRole('status').filter({ hasText: 'Imported' })).toHaveText('Imported 2 memories.');
  expect(user.query('SELECT content FROM spores ORDER BY content')).toEqual([
    { content: 'Port 4000 is taken.' },
    { content: 'Prices are whole cents.' },
  ]);
  await button('Go to Overview').click();
  await expect(window.getByRole('heading', { name: 'Overview' })).toBeVisible();
});
