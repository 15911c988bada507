import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Locator, type Page } from '@playwright/test';
import { test as desktop } from '../support/desktop.ts';
import { audit, listPages, smallestWindow, tabAround, tabTo, visit } from '../support/desktop-audit.ts';
import { fillHome, leaveTranscript } from '../support/desktop-history.ts';
import { serveModel } from '../support/model-server.ts';

const PAGES = listPages();

const test = desktop.extend<{ full: { window: Page; ids: Awaited<ReturnType<typeof fillHome>> } }>({
  async full({ user }, use) {
    const model = await serveModel({ answer: () => ({ text: 'OK' }) });
    const window = await smallestWindow(await user.launch('--route=/logs'));
    await use({ window, ids: await fillHome(user, model) });
    model.close();
  },
});
// Each test goes through dozens of views, which takes minutes on a loaded machine.
test.slow();

const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true }).first();

async function check(window: Page, name: string) {
  await audit(window, name);
  await tabAround(window, name);
}

/** Checks a page on each of its tabs, which are changed with the arrow keys, and leaves it on the first. */
async function checkPage(window: Page, route: string, state: string) {
  await visit(window, route);
  await check(window, `${state} ${route}`);
  const tabs = await window.getByRole('tab').all();
  for (const [index, tab] of tabs.entries()) {
    await expect(tab).toHaveAttribute('aria-selected', 'true');
    if (index > 0) await check(window, `${state} ${route} ${await tab.innerText()}`);
    await tab.press('ArrowRight');
  }
}

/** Opens a dialog from the keyboard, with a button or an item of its menu. It must hold the focus, and give it back. */
async function checkDialog(window: Page, name: string | RegExp, item?: string) {
  const title = `dialog ${name} ${item ?? ''}`;
  const opener = button(window, name);
  const dialog = window.getByRole('dialog').filter({ hasNot: window.getByRole('menu') });
  await opener.press('Enter');
  if (item) await window.getByRole('menuitem', { name: item }).press('Enter');
  await expect(dialog).toBeVisible();
  await audit(window, title);
  const stops = await tabAround(window, title);
  expect
    .soft(
      stops.filter(({ inDialog }) => !inDialog),
      `${title} holds the focus`,
    )
    .toEqual([]);
  // The first Escape may go to a list that is open inside it.
  await expect(async () => {
    await window.keyboard.press('Escape');
    await expect(dialog).toBeHidden({ timeout: 500 });
  }).toPass();
  await expect.soft(opener, `${title} gives the focus back`).toBeFocused();
}

test('an empty home: every page, then the first run from the keyboard @slow', async ({ user }) => {
  const window = await smallestWindow(await user.launch());
  await expect(window.getByText('No coding agent found')).toBeVisible();
  for (const link of await window.getByRole('navigation').getByRole('link').all()) {
    await expect.soft(link).toBeInViewport({ ratio: 1 });
  }
  for (const { path } of PAGES) await checkPage(window, path, 'empty');
  for (const route of ['/nowhere', '/sessions/unknown', '/doctor/all']) await checkPage(window, route, 'empty');

  leaveTranscript(user, 'yesterday', 'blog');
  await visit(window, '/');
  for (const action of ['Connect Claude Code', 'Continue', 'Import', 'Go to Overview']) {
    await expect(button(window, action)).toBeEnabled();
    await audit(window, `first run before ${action}`);
    await tabTo(button(window, action), 'Enter');
  }
  await expect(window.getByRole('link', { name: /The date picker/ })).toBeVisible();
});

test('an empty home, with the first run skipped', async ({ user }) => {
  const window = await smallestWindow(await user.launch());
  await tabTo(button(window, 'Skip for now'), 'Enter');
  await expect(window.getByRole('heading', { name: 'Overview' })).toBeFocused();
  await check(window, 'empty overview');
});

test('a full home: every page, tab and detail page @slow', async ({ full: { window, ids } }) => {
  const details = {
    '/sessions': ['session-1', 'imported'],
    '/memory': [ids.spore],
    '/code': [`${ids.project}/billing%252Ftotal.ts`],
    '/tasks': ['task/vault-evolve', `run/${ids.run}`],
    '/alerts': [ids.alert],
    '/doctor': ['session/session-1', 'session/not-imported'],
    '/logs': ['session-1'],
    '/settings': ['general'],
  };
  expect(Object.keys(details)).toEqual(PAGES.filter(({ detail }) => detail).map(({ path }) => path));

  for (const { path } of PAGES) {
    await checkPage(window, path, 'full');
    for (const id of details[path] ?? []) {
      await visit(window, `${path}/${id}`);
      await check(window, `full ${path}/${id}`);
    }
  }

  await visit(window, '/sessions/session-1');
  await button(window, /^Edit/).press('Enter');
  await check(window, 'full open tool call');
  await visit(window, '/search');
  await window.getByRole('combobox', { name: 'Search' }).fill('cart');
  await expect(window.getByRole('option').first()).toBeVisible();
  await check(window, 'full search results');
  await visit(window, '/code');
  await window.getByRole('main').getByText('shop', { exact: true }).click();
  await expect(window.getByRole('region', { name: 'Map', exact: true })).toBeVisible();
  await checkPage(window, '/code', 'full project');
});

test('every dialog holds the focus and gives it back @slow', async ({ user, full: { window } }) => {
  const [skill] = (await user.call('skills', { all: true })).skills;
  await user.call('skill_approve', { id: skill.id });
  await user.call('sync_add', { target: mkdtempSync(join(user.home, 'shared-')) });
  const menu = (name: string, ...items: string[]) => items.map((item) => [name, item]);
  const dialogs = {
    '/sessions/imported': [['Hand off'], ['Delete this session'], ['Attachment'], [/^Switch project/]],
    '/memory': [
      ['New spore'],
      ...menu('Actions for this spore', 'Edit…', 'Supersede…', 'Keep on this machine…', 'Forget…'),
    ],
    '/projects': [
      ['New grove…'],
      ['Add folder…'],
      ...menu('Actions for blog', 'Move to a grove…', 'Merge into…', 'Delete…'),
      ...menu('Actions for grove clients', 'Rename…', 'Remove…'),
    ],
    '/agents': [['Disconnect Claude Code'], ['Connect Codex']],
    '/settings/models': [
      ['Add provider…'],
      ['Choose: Model for tasks'],
      ['Limit default'],
      ...menu('More for mock', 'Edit…', 'Remove…'),
    ],
    '/settings/sync': [
      ['Set up or join…'],
      ...menu(
        'Actions for Grove default',
        'Show the key…',
        'Change what it sends…',
        'Enter a new key…',
        'Change the key…',
        'Stop syncing…',
      ),
    ],
    '/settings/backups': [[/^Restore the backup/]],
    '/tasks': [['Dry run'], ...menu('More actions', 'New task…', 'Distil history…')],
  };
  for (const [route, openers] of Object.entries(dialogs)) {
    await visit(window, route);
    for (const [name, item] of openers) await checkDialog(window, name, item as string);
  }

  await window.getByRole('tab', { name: 'Skills' }).click();
  for (const name of ['Review…', `Remove ${skill.name}`]) await checkDialog(window, name);
  await visit(window, '/memory');
  await window.getByRole('tab', { name: 'Rules' }).click();
  for (const name of ['New rule', 'Remove this rule']) await checkDialog(window, name);
  await visit(window, '/code');
  await window.getByRole('main').getByText('shop', { exact: true }).click();
  const ofTheMap = menu('Actions for the map', 'Export…', 'Import…', 'Propose again…');
  const ofABlock = menu('Actions for this block', 'Record a receipt…', 'Remove…');
  for (const [name, item] of [['Add block'], ['Edit'], ...ofTheMap, ...ofABlock]) await checkDialog(window, name, item);
});

test('every page is reached, and its main action done, with the keyboard alone @slow', async ({
  user,
  full: { window },
}) => {
  const { keyboard } = window;
  const main = window.getByRole('main');
  const title = window.getByRole('heading', { level: 1 });
  const press = (name: string | RegExp) => tabTo(button(window, name), 'Enter');
  const follow = (name: string | RegExp) => tabTo(main.getByRole('link', { name }).first(), 'Enter');
  const actions = {
    async Overview() {
      await press('Pause capture');
      await press(/^Resume/);
      await expect(button(window, 'Pause capture')).toBeVisible();
    },
    async Search() {
      await keyboard.type('quantity tests');
      await keyboard.press('Enter');
      await expect(title).toContainText('The cart total');
    },
    async Sessions() {
      await follow(/The cart total/);
      await press(/npm test/);
      await expect(main).toContainText('Expected 30, received 10');
    },
    async Memory() {
      await press(/^Switch project/);
      await keyboard.type('shop');
      await expect(window.getByRole('option', { name: /^blog/ })).toBeHidden();
      await keyboard.press('Enter');
      await expect(button(window, 'Switch project: shop')).toBeFocused();
      await press('New spore');
      await keyboard.type('Refunds take three days');
      await press('Remember');
      await expect(main.getByRole('article').filter({ hasText: 'Refunds take three days' })).toBeVisible();
    },
    async Code() {
      await press('Ratify');
      await expect(main).toContainText('Ratified');
    },
    async Tasks() {
      await tabTo(button(main.getByRole('article', { name: 'draft-skills' }), 'Dry run'), 'Enter');
      await expect(main.getByRole('region', { name: 'Outcome' })).toContainText('Completed');
    },
    async Projects() {
      await press('New grove…');
      await keyboard.type('writing\n');
      await expect(main.getByRole('region', { name: 'Grove writing' })).toBeVisible();
    },
    async 'Import history'() {
      await press('Import history');
      await press('Import');
      await expect(main.getByRole('region', { name: 'Import result' })).toContainText('Added 1 session');
    },
    async Agents() {
      await press('Disconnect Claude Code');
      await press('Disconnect');
      await expect(main.getByRole('region', { name: 'Claude Code' })).toContainText('Not connected');
      await expect(window.getByRole('dialog')).toBeHidden();
    },
    async Alerts() {
      await press('Acknowledge all');
      await expect(main.getByRole('article', { name: 'A task has a mistake' })).toBeHidden();
    },
    async Doctor() {
      await press('Check capture');
      await expect(main.getByRole('list', { name: 'Layers' })).toBeVisible();
    },
    async Logs() {
      await expect(main.getByRole('log')).toBeVisible();
      await tabTo(main.getByLabel('Session id'));
      await keyboard.type('no-such-session');
      await expect(main).toContainText('No lines match');
    },
    async Settings() {
      await tabTo(main.getByRole('tab', { name: 'General' }), 'End');
      await press('Back up now');
      await expect
        .poll(async () => (await user.call('backups', {})).backups.filter(({ kind }) => kind === 'manual'))
        .toHaveLength(2);
    },
  };
  expect(Object.keys(actions)).toEqual(PAGES.map(({ label }) => label));

  for (const { label, unlisted } of PAGES) {
    await test.step(label, async () => {
      if (!unlisted) {
        await tabTo(window.getByRole('navigation').getByRole('link', { name: label }), 'Enter');
        await expect(title).toHaveText(label);
      }
      await actions[label]();
    });
  }
});
