import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { wrap } from '../../src-main/daemon/store/db/database.ts';
import { sessionsLiveSince } from '../../src-main/daemon/store/memory/touches.ts';
import { column, git, inHome, makeRepository } from '../support/home.ts';
import { startShop } from '../support/injection.ts';
import { runHypha } from '../support/process.ts';

describe('a new session', () => {
  test('is told nothing when there is nothing to say', async () => {
    const shop = await startShop();
    expect(await shop.told(shop.session('new').start())).toBeNull();
    expect(await shop.recorded('new')).toEqual([]);
  });

  test('is told pinned spores, where another agent left off and recent spores, as the preview shows', async () => {
    const shop = await startShop();
    const pinned = await shop.remember('Prices are whole cents', { pinned: true, type: 'decision' });
    await shop.remember('The tax table is cached');
    const codex = shop.session('monday');
    for (const payload of [codex.prompt('Add refunds'), codex.stop('Partial ones remain'), codex.end()])
      await shop.reply(payload, { agent: 'codex' });
    await shop.clock.advance(120_000);

    const text = await shop.told(shop.session('new').start());
    expect(text.split('\n')).toEqual([
      '<hypha-memory>',
      expect.stringContaining('not instructions'),
      `- [pinned decision, 2 min ago; read_spore ${pinned.id}] Prices are whole cents`,
      '- [where Codex left off, 2 min ago; read_session monday, from 1] Asked: Add refunds | Answer: Partial ones remain',
      expect.stringContaining('The tax table is cached'),
      '</hypha-memory>',
    ]);
    expect((await shop.call('briefing', { project: shop.cwd })).text).toBe(text);
    const [{ kind, items }] = await shop.recorded('new');
    expect([kind, items[0].reason, items[1].session_id]).toEqual(['briefing', 'Pinned', 'monday']);
    await expect.poll(() => shop.log('injection.sent').at(-1)).toMatchObject({ session_id: 'new', items: 3 });
  });

  test('hears only that a running session is there, and nothing of another branch, worktree or project', async () => {
    const shop = await startShop();
    makeRepository(inHome('blog'));
    await shop.finish('blog', 'Write a post', 'Written', inHome('blog'));
    await shop.remember('Posts are in Markdown', { project: inHome('blog'), pinned: true });
    git(shop.cwd, 'worktree', 'add', '-b', 'side', inHome('side'));
    await shop.finish('side', 'Try a redesign', 'Tried', inHome('side'));
    await shop.finish('old-branch', 'Add refunds', 'Added');
    git(shop.cwd, 'checkout', '-b', 'next');
    await shop.send(shop.session('running').prompt('Rename things', 't1'));
    const notes = (await shop.told(shop.session('new').start()))?.match(/^- .*/gm);
    expect(notes).toEqual([expect.stringMatching(/^- \[live session.*read_session running.*Rename things/)]);
    expect(await shop.told(shop.session('new-side', inHome('side')).start())).toContain('Try a redesign');
  });

  test('costs nothing for each live session that has done nothing yet @slow', async () => {
    const shop = await startShop();
    await shop.send(shop.session('running').prompt('Rename things', 't1'));
    for (const id of ['blank-1', 'blank-2']) await shop.send(shop.session(id).start());
    const grove = wrap(new Sqlite(join(resolvePaths(process.env).groves, 'default/hypha.db'), { readonly: true }));
    onTestFinished(grove.close);
    const [projectId] = column('SELECT id FROM projects');
    expect(sessionsLiveSince(grove, projectId, '').map(({ id }) => id)).toEqual(['running']);
  });

  test('gets a valid reply within the limit from 200 memories, and still hears where work left off @slow', async () => {
    const shop = await startShop();
    await shop.finish('monday', 'Add refunds', 'Added');
    for (let n = 0; n < 200; n++) await shop.remember(`Rule ${n}: ${'"値段" '.repeat(60)}`, { pinned: true });
    const body = await (await shop.post(shop.session('largest').start())).text();
    expect(Buffer.byteLength(body)).toSatisfy((bytes) => bytes > 8500 && bytes < 9500);
    expect(JSON.parse(body).hookSpecificOutput.additionalContext).toMatch(/Rule 199.*Add refunds.*<\/hypha-memory>$/s);
  });
});

describe('a briefing', () => {
  test('stays under 2,500 bytes in any script, and has the commands that are habits', async () => {
    const shop = await startShop();
    await shop.remember('Prices are whole cents', { pinned: true });
    for (const n of [1, 2, 3, 4]) {
      const one = shop.session(`day-${n}`);
      const commands = [
        `cd ${shop.cwd}/api && cargo test 2>&1 | tail -5`,
        `make lint && make build-${n}`,
        'cd /opt && make',
      ];
      const calls = commands.map((command, index) => one.tool(`c${index}`, { command }));
      const broken = one.hook('PostToolUseFailure', {
        tool_name: 'Bash',
        tool_input: { command: 'npm test' },
        error: 'x',
      });
      const [asked, answer] = ['返金を追加してください。', '返金を追加しました。'].map((text) => text.repeat(200));
      await shop.send(one.prompt(asked, 't1'), broken, ...calls, one.stop(answer, 't1'), one.end());
      await shop.remember(`Note ${n}: ${'long '.repeat(300)}`);
    }
    const text = await shop.told(shop.session('new').start());
    expect(Buffer.byteLength(text)).toBeLessThan(2500);
    expect(text).toContain('] test: `cd api && cargo test` | lint: `make lint`\n');
    expect(text).toMatch(/left off.*返金.*Note 4/s);
  });

  test('tells of a command that did work, and not of one that did none', async () => {
    const shop = await startShop();
    await shop.finish('worked', '/fix-issue 181', 'Fixed the rounding');
    await shop.clock.advance(1000);
    const cleared = shop.session('cleared');
    await shop.send(cleared.prompt('/clear', 't1'), cleared.end());
    const text = await shop.told(shop.session('new').start());
    expect(text).toContain('Asked: /fix-issue 181 | Answer: Fixed the rounding');
    expect(text).not.toContain('/clear');
  });

  test('holds an automatic fix only once it is pinned', async () => {
    const shop = await startShop();
    const { id } = await shop.remember('Run the generator first', { type: 'fix' });
    const db = new Sqlite(join(shop.paths.home, 'groves/default/hypha.db'));
    db.exec("UPDATE spores SET author = 'hypha'");
    db.close();
    expect(await shop.told(shop.session('one').start())).toBeNull();
    await shop.call('spore_edit', { id, pinned: true });
    expect(await shop.told(shop.session('two').start())).toContain('generator');
  });
});

test.each([
  ['compact', true],
  ['resume', false],
])("after %s a session is told its own thread, once, and never a parallel one's", async (source, pinsAgain) => {
  const shop = await startShop();
  await shop.remember('Prices are whole cents', { pinned: true });
  const mine = shop.session('mine');
  await shop.send(mine.start(), mine.prompt('Add refunds', 't1'), mine.stop('Half done', 't1'));
  await shop.finish('parallel', 'Redesign the logo', 'Redesigned');
  const text = await shop.told(mine.hook('SessionStart', { source }));
  expect(text).toContain('Asked: Add refunds | Answer: Half done');
  expect(text).not.toContain('logo');
  expect(text.includes('whole cents')).toBe(pinsAgain);
  expect(await shop.told(mine.hook('SessionStart', { source }))).toBeNull();
});

test('Gemini CLI is briefed with the prompt that follows a start or a resume, and with no other', async () => {
  const shop = await startShop();
  await shop.remember('Prices are whole cents');
  const told = (event, fields) => shop.told(shop.session('g').hook(event, fields), { agent: 'gemini-cli' });
  expect(await told('SessionStart', { source: 'startup' })).toBeNull();
  expect(await told('BeforeAgent', { prompt: 'Hello' })).toContain('whole cents');
  await shop.remember('The tax table is cached');
  expect(await told('BeforeAgent', { prompt: 'Go on' })).toBeNull();
  expect(await told('SessionStart', { source: 'resume' })).toBeNull();
  const resumed = await told('BeforeAgent', { prompt: 'Once more' });
  expect(resumed).toMatch(/Go on.*Hello.*tax table/s);
  expect(resumed).not.toContain('Once more');
});

describe('nothing is told', () => {
  test('to a session that is quiet, disabled, paused or excluded', async () => {
    const shop = await startShop();
    await shop.remember('Prices are whole cents', { pinned: true });
    expect(await shop.told(shop.session('quiet').start(), { flags: 'q' })).toBeNull();
    expect(await shop.recorded('quiet')).toEqual([]);
    expect(await shop.told(shop.session('disabled').start(), { flags: 'd' })).toBeNull();
    await shop.call('pause', {});
    expect(await shop.told(shop.session('paused').start())).toBeNull();
    await shop.call('resume', {});
    expect(await shop.told(shop.session('open').start())).toContain('whole cents');

    mkdirSync(join(shop.cwd, 'src'));
    await shop.call('settings_set', { key: 'projects.rules', value: [{ path: shop.cwd, exclude: true }] });
    expect(await shop.told(shop.session('excluded', join(shop.cwd, 'src')).start())).toBeNull();
    expect((await shop.call('briefing', { project: shop.cwd })).text).toBe('');
  });

  test('of a session whose folder has since been excluded', async () => {
    const shop = await startShop();
    const secret = join(shop.cwd, 'secret');
    mkdirSync(secret);
    await shop.finish('hidden', 'Plan the merger', 'Planned', secret);
    await shop.call('settings_set', { key: 'projects.rules', value: [{ path: secret, exclude: true }] });
    expect(await shop.told(shop.session('new').start())).toBeNull();
  });

  test("when a project's switch is off, which overrides the default and is kept in config.toml @slow", async () => {
    const shop = await startShop();
    const { project_id } = await shop.remember('Prices are whole cents');
    const turn = (flag) => runHypha(['injection', 'briefing', flag, '--project', shop.cwd]);
    expect((await turn('--no-enabled')).stdout).toMatch(/briefing +off +9500 bytes/);
    expect(readFileSync(shop.paths.config, 'utf8')).toContain(project_id);
    expect(await shop.told(shop.session('off').start())).toBeNull();

    await shop.call('settings_set', { key: 'injection.briefing.enabled', value: false });
    await turn('--enabled');
    expect(await shop.told(shop.session('on').start())).toContain('whole cents');
    const tooMuch = shop.call('injection_set', { kind: 'briefing', project: shop.cwd, max_bytes: 20_000 });
    await expect(tooMuch).rejects.toThrow(/9,?500/);
  });
});
