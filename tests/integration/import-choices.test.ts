import { describe, expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { filesHolding, git, inHome, jsonLines, makeRepository, storedPrompts, writeFile } from '../support/home.ts';
import { hyphaJson, serveHypha } from '../support/process.ts';

const counts = async (daemon) =>
  Object.fromEntries((await daemon.call('projects', {})).projects.map((p) => [p.root, p.session_count]));
const found = async (daemon, key) =>
  Object.fromEntries((await daemon.call('import_preview', {})).projects.map((p) => [p.name, p[key]]));

function codexSession(id, cwd, remote) {
  const timestamp = '2025-01-01T00:00:00.000Z';
  const rows = [
    { timestamp, type: 'session_meta', payload: { id, timestamp, cwd, git: { repository_url: remote } } },
    { timestamp, type: 'event_msg', payload: { type: 'user_message', message: id } },
  ];
  writeFile(inHome('.codex', 'sessions', `rollout-${id}.jsonl`), jsonLines(...rows));
}

describe('a folder that has gone', () => {
  /** The worktrees' sessions are older than the repository's own. */
  function writeHistory() {
    const shop = inHome('shop');
    makeRepository(shop);
    git(shop, 'remote', 'add', 'origin', 'git@example.com:acme/shop.git');
    codexSession('by-remote', '/gone/fix', 'https://example.com/acme/shop');
    codexSession('other', '/gone/shop', 'https://example.com/other/shop');
    pastSession('layout', ['by-layout'], { cwd: '/gone/conductor/workspaces/shop/oslo', day: '2024-01-01' }).write();
    pastSession('main', ['main'], { cwd: shop }).write();
    return shop;
  }

  test('joins the repository with its recorded remote or its name, also in the first import', async () => {
    const shop = writeHistory();
    const daemon = await startTestDaemon();
    const { projects } = await daemon.call('import_preview', {});
    const expected = { [shop]: 3, '/gone/shop': 1 };
    expect(Object.fromEntries(projects.map((p) => [p.root, p.sessions]))).toEqual(expected);
    await daemon.call('import', {});
    expect(await counts(daemon)).toEqual(expected);

    codexSession('later', '/gone/later', 'ssh://git@example.com/acme/shop.git');
    await daemon.call('import', { paths: ['~/.codex/sessions/rollout-later.jsonl'] });
    expect(await counts(daemon)).toEqual({ ...expected, [shop]: 4 });
  });

  test('is left out with its repository', async () => {
    writeHistory();
    await (await startTestDaemon()).call('import', { leave_out: ['~/shop'] });
    expect(storedPrompts()).toEqual(['other']);
  });

  test('is excluded with its repository', async () => {
    writeHistory();
    const daemon = await startTestDaemon();
    await daemon.call('projects_exclude', { project: '~/shop' });
    await daemon.call('import', {});
    expect(storedPrompts()).toEqual(['other']);
  });
});

describe('leaving projects out', () => {
  function writeHistory() {
    for (const cwd of ['/w/shop', '/w/own/diary', '/w/own/letters']) {
      const name = cwd.split('/').at(-1) as string;
      pastSession(name, [name], { cwd }).write();
    }
    return startTestDaemon();
  }

  test('a mistyped folder stops the import', async () => {
    const daemon = await writeHistory();
    await expect(daemon.call('import', { leave_out: ['/w/own/dairy'] })).rejects.toThrow('/w/own/dairy');
    expect(await counts(daemon)).toEqual({});
  });

  test('a folder covers the projects below it, and the preview says which were left out', async () => {
    const daemon = await writeHistory();
    await daemon.call('import', { leave_out: ['/w/own'] });
    expect(storedPrompts()).toEqual(['shop']);
    expect(await found(daemon, 'left_out')).toEqual({ shop: false, diary: true, letters: true });
  });

  test('an excluded subfolder does not hide the rest of its project', async () => {
    makeRepository(inHome('shop'));
    writeFile(inHome('shop', 'payroll', 'notes'), '');
    pastSession('a', ['Pay'], { cwd: inHome('shop', 'payroll'), day: '2024-01-01' }).write();
    pastSession('b', ['Shop'], { cwd: inHome('shop') }).write();
    const daemon = await startTestDaemon();
    await daemon.call('projects_exclude', { project: '~/shop/payroll' });
    expect((await daemon.call('import_preview', {})).projects).toMatchObject([{ excluded: false, new_sessions: 1 }]);
  });

  test('a mistyped rule stops the import', async () => {
    writeFile(inHome('.hypha', 'config.toml'), '[[projects.rules]]\npath = "/w/own"\nexlude = true\n');
    const daemon = await writeHistory();
    await expect(daemon.call('import', {})).rejects.toThrow('line 3');
    expect(await counts(daemon)).toEqual({});
  });

  test('a cancelled import keeps its choice until it is given another, even an empty one', async () => {
    const daemon = await writeHistory();
    async function cancelled() {
      await daemon.call('import', { leave_out: ['/w/own'], wait: false });
      return (await daemon.call('import_cancel', {})).state;
    }
    expect(await cancelled()).toBe('cancelled');
    await daemon.call('import', {});
    expect(storedPrompts()).toEqual(['shop']);
    await expect.poll(cancelled).toBe('cancelled');
    await daemon.call('import', { leave_out: [] });
    expect(storedPrompts()).toEqual(['diary', 'letters', 'shop']);
  });
});

test('`hypha import` brings back no deleted session or project, nor their copies in forks @slow', async () => {
  const secret = pastSession('secret', ['Zanzibar']).write();
  const diary = inHome('diary');
  makeRepository(diary);
  pastSession('kept', ['Kept']).write();
  pastSession('diary', ['Quokka'], { cwd: diary }).write();
  await serveHypha();
  await hyphaJson(['import']);
  expect(storedPrompts()).toEqual(['Quokka', 'Kept', 'Zanzibar']);
  expect(await hyphaJson(['projects', 'add', '~/diary'])).toMatchObject({ root: diary, session_count: 1 });

  await hyphaJson(['sessions', 'delete', 'secret', '--yes']);
  await hyphaJson(['projects', 'delete', '~/diary', '--yes']);
  pastSession('fork', ['Own'], { day: '2025-04-01' }).write(secret.rows);
  expect(await hyphaJson(['import', '~/.claude'])).toMatchObject({ withheld: 2, added: { sessions: 1, prompts: 1 } });
  expect(storedPrompts()).toEqual(['Own', 'Kept']);
  expect([...filesHolding('Zanzibar'), ...filesHolding('Quokka')]).toEqual([]);
  expect((await hyphaJson(['projects'])).projects).toMatchObject([{ root: '/w/shop' }]);
});
