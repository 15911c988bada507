import { readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { MemorySource } from '../../src-shared/memory-sources.ts';
import { restoreStopped } from '../support/backups.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { machine } from '../support/exchange.ts';
import { column, filesHolding, inHome, makeRepository, writeFile } from '../support/home.ts';
import { startShop } from '../support/injection.ts';
import { writeClaudeMem, writeClaudeMemory, writeDatabase } from '../support/memory-stores.ts';

const REFUNDS = 'Refunds round toward the customer, because the ledger rejects fractional cents.';
const ASKING = 'Why do refunds round toward the customer, and does the ledger reject fractional cents?';

const topic = (text: string, type = 'project', modified = '2024-03-04T05:06:07.000Z') =>
  `---\ntype: ${type}\nmodified: ${modified}\n---\n${text}\n`;

async function startImporting() {
  const shop = await startShop();
  let sessions = 0;
  return {
    ...shop,
    take: async (source: MemorySource = 'claude-code', place: string[] = []) =>
      (await shop.call('memories_import', { sources: [source], place })).sources[0],
    write: (files: Record<string, string>, root = shop.cwd) => writeClaudeMemory(root, files),
    spores: async (filter = {}) => (await shop.call('spores', { all: true, ...filter })).spores,
    texts: async (filter = {}) =>
      (await shop.call('spores', { all: true, ...filter })).spores.map(({ content }) => content).sort(),
    /** All that a new session hears at its start, with a prompt, and on reading a file. */
    async heardBy(agent: string, folder = shop.cwd) {
      const [asking, reading] = [1, 2].map(() => shop.session(`listener-${++sessions}`, folder));
      const read = { tool_name: 'Read', tool_use_id: 'r', tool_input: { file_path: join(folder, 'refund.ts') } };
      await shop.call('recall', { prompt: 'ready', project: shop.cwd });
      return {
        briefing: await shop.told(shop.session(`listener-${++sessions}`, folder).start(), { agent }),
        prompt: await shop.told(asking.prompt(ASKING, 't1'), { agent }),
        file: await shop.told(reading.hook('PostToolUse', { ...read, tool_response: {} }), { agent }),
      };
    },
  };
}

test('memories become spores with their source and date, only when chosen, and only once', async () => {
  const shop = await startImporting();
  const files = { 'refunds.md': topic(REFUNDS), 'me.md': topic('I read diffs side by side.', 'user') };
  const folder = shop.write(files);

  const [preview] = (await shop.call('memories_preview', {})).sources;
  expect(preview).toMatchObject({ source: 'claude-code', added: 2, personal: 1, followable: true, followed: false });
  expect(await shop.spores()).toEqual([]);

  expect(await shop.take()).toEqual({ ...preview, followed: true });
  expect(await shop.spores({ personal: true })).toMatchObject([{ content: 'I read diffs side by side.' }]);
  const spores = await shop.spores();
  expect(spores.find(({ personal }) => !personal)).toMatchObject({
    content: REFUNDS,
    project_name: 'shop',
    author: 'imported',
    imported: { source: 'claude-code', path: join(folder, 'refunds.md'), line: 5, routine: false },
    created_at: '2024-03-04T05:06:07.000Z',
  });

  expect(await shop.take()).toMatchObject({ added: 0, changed: 0, known: 2 });
  expect(await shop.spores()).toEqual(spores);
  expect(readFileSync(join(folder, 'refunds.md'), 'utf8')).toBe(files['refunds.md']);
});

test('a spore is anchored to the paths, file names and symbols that its text names @slow', async () => {
  const shop = await startImporting();
  writeFile(join(shop.cwd, 'src/cart.ts'), 'export function cartTotal() { return 1; }\nexport function other() {}\n');
  writeFile(join(shop.cwd, 'src/tax/rates.ts'), 'export const rates = [1];\nexport function test() {}\n');
  shop.write({
    'a.md': topic('Rounding is in src/cart.ts:12.'),
    'b.md': topic('Never cache `cartTotal`.'),
    'c.md': topic('Regenerate rates.ts each January.'),
    'd.md': topic('Run `test` first, e.g. as /etc/hosts.conf and ../other/file.ts say.'),
  });
  await shop.take();
  const anchors = Object.fromEntries((await shop.spores()).map((spore) => [spore.content.slice(0, 3), spore.anchors]));
  expect(anchors).toEqual({
    Rou: [{ path: 'src/cart.ts', symbol: null, freshness: 'fresh' }],
    Nev: [{ path: 'src/cart.ts', symbol: 'cartTotal', freshness: 'fresh' }],
    Reg: [{ path: 'src/tax/rates.ts', symbol: null, freshness: 'fresh' }],
    Run: [],
  });
});

test('an agent is not told what it loads itself, and the others are @slow', async () => {
  const shop = await startImporting();
  writeFile(join(shop.cwd, 'refund.ts'), 'export const mode = 1;\n');
  shop.write({ 'refunds.md': topic(`${REFUNDS} See refund.ts.`) });
  await shop.take();
  const told = expect.stringContaining(REFUNDS);
  expect(JSON.stringify(await shop.heardBy('claude-code'))).not.toContain(REFUNDS);
  expect(await shop.heardBy('codex')).toMatchObject({ briefing: told, prompt: told });

  const [{ id }] = await shop.spores();
  await shop.call('spore_edit', { id, text: `${REFUNDS} Always.` });
  expect(await shop.heardBy('claude-code')).toEqual({ briefing: told, prompt: told, file: told });
});

test("a personal memory from one project's store is told to its own agent in the other projects @slow", async () => {
  const shop = await startImporting();
  shop.write({ 'me.md': topic('I read diffs side by side.', 'user') });
  await shop.take();
  expect((await shop.heardBy('claude-code')).briefing ?? '').not.toContain('side by side');
  expect((await shop.heardBy('claude-code', makeRepository(inHome('blog')))).briefing).toContain('side by side');
});

test("an agent's store is followed through edits, additions and removals, until the user stops that @slow", async () => {
  const shop = await startImporting();
  const folder = shop.write({ 'a.md': topic('Ship on Mondays.'), 'keep.md': topic('Keep this.') });
  await shop.take();
  const { id } = (await shop.spores()).find(({ content }) => content === 'Ship on Mondays.') ?? { id: 0 };

  shop.write({ 'a.md': topic('Ship on Tuesdays.'), 'b.md': topic('Tag each release.') });
  await shop.eventually(shop.texts).toEqual(['Keep this.', 'Ship on Tuesdays.', 'Tag each release.']);
  expect((await shop.call('spore_history', { id })).revisions).toMatchObject([{ content: 'Ship on Mondays.' }]);

  rmSync(join(folder, 'a.md'));
  await shop.eventually(async () => (await shop.call('spore', { id })).status).toBe('retired');
  shop.write({ 'renamed.md': topic('Ship on Tuesdays.') });
  await shop
    .eventually(() => shop.call('spore', { id }))
    .toMatchObject({ status: 'active', imported: { path: join(folder, 'renamed.md') } });

  await shop.close();
  shop.write({ 'c.md': topic('Written while Hypha was off.') });
  const next = await startTestDaemon();
  await next.eventually(async () => (await next.call('spores', { all: true })).total).toBe(4);
  expect(await next.call('memories_unfollow', { sources: ['claude-code'] })).toEqual({ unfollowed: ['claude-code'] });
  expect((await next.call('memories_preview', {})).sources).toMatchObject([{ followed: false, known: 4 }]);
});

test("a forgotten memory never comes back, and a change to one of the user's is only proposed @slow", async () => {
  const shop = await startImporting();
  shop.write({ 'a.md': topic('Ship on Mondays.'), 'b.md': topic('Tag each release.') });
  await shop.take();
  const [shipping, tagging] = (await shop.spores()).sort((a, b) => a.content.localeCompare(b.content));
  await shop.call('forget', { id: shipping.id });
  await shop.call('spore_edit', { id: tagging.id, text: 'Tag and sign each release.' });

  shop.write({ 'a.md': topic('Ship on Fridays.'), 'copy.md': topic('Ship on Mondays.'), 'b.md': topic('Tag none.') });
  expect(await shop.take()).toMatchObject({ added: 0, withheld: 2 });
  expect(await shop.texts()).toEqual(['Tag and sign each release.']);
  expect((await shop.call('spore_proposals', { all: true })).proposals).toMatchObject([{ content: 'Tag none.' }]);
  expect(filesHolding('Ship on')).toEqual([]);
});

test('a memory that the user has superseded stays history when its program rewords it @slow', async () => {
  const shop = await startImporting();
  shop.write({ 'a.md': topic('Ship on Mondays.') });
  await shop.take();
  const [{ id }] = await shop.spores();
  await shop.call('supersede', { id, text: 'Ship when it is ready.' });
  shop.write({ 'a.md': topic('Ship on Mondays only.') });
  await shop.take();
  expect(await shop.texts()).toEqual(['Ship when it is ready.']);
});

test('a deleted project does not come back with its memories @slow', async () => {
  const shop = await startImporting();
  shop.write({ 'a.md': topic('Ship on Mondays.') });
  await shop.take();
  const [{ project_id }] = await shop.spores();
  await shop.call('projects_delete', { project: project_id });
  shop.write({ 'b.md': topic('Never imported, and as old.') });
  expect(await shop.take()).toMatchObject({ added: 0, withheld: 2 });
  expect(await shop.spores()).toEqual([]);
});

test('exclusions, pauses and redaction hold as for any capture @slow', async () => {
  const shop = await startImporting();
  const secret = makeRepository(inHome('client'));
  await shop.call('settings_set', { key: 'projects.rules', value: [{ path: secret, exclude: true }] });
  shop.write({ 'a.md': topic('The merger is in May.'), 'b.md': topic('I advise on the merger.', 'user') }, secret);
  const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  const folder = shop.write({ 'ci.md': topic(`CI signs in with ${token}. <private>Ask Mallory.</private>`) });

  await shop.call('pause', {});
  const index = join(folder, 'MEMORY.md');
  const writeIndex = async (text: string) => {
    await shop.clock.advance(1);
    utimesSync(writeFile(index, text), new Date(), new Date(shop.clock.now()));
  };
  await writeIndex('- The layoffs are in June.\n');
  expect(await shop.take()).toMatchObject({ added: 1, withheld: 3 });
  await shop.clock.advance(5);
  await shop.call('resume', {});
  await writeIndex('- The layoffs are in June.\n- Tag each release.\n');
  await shop.take();

  expect(await shop.texts()).toEqual(['CI signs in with [redacted]. [private]', 'Tag each release.']);
  for (const text of ['merger', 'layoffs', 'Mallory', token]) expect(filesHolding(text)).toEqual([]);
});

test('nothing becomes personal from a grove that is kept apart @slow', async () => {
  const shop = await startImporting();
  await shop.call('groves_personal', { name: 'default', state: 'off' });
  shop.write({ 'me.md': topic('I read diffs side by side.', 'user') });
  expect(await shop.take()).toMatchObject({ personal: 0, projects: [{ name: 'shop', memories: 1 }] });
});

test('a name is placed by its sessions, or else by the user @slow', async () => {
  const shop = await startImporting();
  const blog = makeRepository(inHome('blog'));
  await shop.send(shop.session('writing', blog).start());
  writeClaudeMem(
    [
      { type: 'decision', title: 'By its session', memory_session_id: 'm1' },
      { type: 'decision', title: 'By its namesake' },
      { type: 'decision', title: 'By the user', project: 'blog' },
    ],
    { sdk_sessions: [{ memory_session_id: 'm1', content_session_id: 'first' }] },
  );
  const unplaced = [{ name: 'blog', memories: 1, suggestion: blog }];
  expect(await shop.take('claude-mem')).toMatchObject({ added: 2, unplaced, followed: false });
  await expect(shop.take('claude-mem', [`blgo=${blog}`])).rejects.toThrow('names a project "blgo"');
  await expect(shop.take('claude-mem', [`blog=${inHome('nowhere')}`])).rejects.toThrow('neither a folder nor');
  await expect(shop.take('engram')).rejects.toThrow('No memories of engram');

  expect(await shop.take('claude-mem', [`blog=${blog}`])).toMatchObject({ added: 1, known: 2, unplaced: [] });
  expect(Object.fromEntries((await shop.spores()).map((spore) => [spore.content, spore.project_name]))).toEqual({
    'By its session': 'shop',
    'By its namesake': 'shop',
    'By the user': 'blog',
  });
});

test('a store that can no longer be read gets a message, and costs no spore @slow', async () => {
  const shop = await startImporting();
  writeClaudeMem([{ type: 'decision', title: REFUNDS }]);
  await shop.take('claude-mem', [`shop=${shop.cwd}`]);
  writeClaudeMem([], { observations: [{ uuid: 'a', body: 'Another shape' }] });
  expect(await shop.take('claude-mem')).toMatchObject({
    retired: 0,
    problems: [{ message: expect.stringContaining('version') }],
  });

  const folder = shop.write({ 'a.md': topic('Ship on Mondays.') });
  await shop.take();
  writeFile(join(folder, 'a.md'), Buffer.from([0xc3, 0x28, 0xff, 0]));
  await shop.eventually(shop.alerts).toMatchObject([{ kind: 'memories_unreadable' }]);
  expect(await shop.texts()).toEqual([REFUNDS, 'Ship on Mondays.']);
});

test('routine observations are found by search, after other matches, and are not told until pinned @slow', async () => {
  const shop = await startImporting();
  writeFile(join(shop.cwd, 'refund.ts'), 'export const mode = 1;\n');
  const files_read = JSON.stringify([join(shop.cwd, 'refund.ts'), '/etc/hosts', 'a\0b/c.ts', `${'x'.repeat(400)}/y`]);
  writeClaudeMem(Array.from({ length: 300 }, (_, index) => ({ title: `${REFUNDS} (note${index})`, files_read })));
  const kept = await shop.remember('The ledger is append-only, so correct it with a second entry and never in place.');
  expect(await shop.take('claude-mem', [`shop=${shop.cwd}`])).toMatchObject({ added: 300, routine: 300 });

  expect(JSON.stringify(await shop.heardBy('claude-code'))).not.toContain('(note');
  expect(await shop.texts()).toEqual([kept.content]);
  expect((await shop.call('spores', { all: true, routine: true })).total).toBe(300);
  const search = async (query: string) => (await shop.call('search', { query, project: shop.cwd })).hits;
  expect((await search('ledger')).find(({ session_id }) => !session_id)?.id).toBe(kept.id);
  const [{ id, ...hit }] = await search('note77');
  expect(hit).toMatchObject({ kind: 'observation', file_path: 'refund.ts' });

  await shop.call('spore_edit', { id, pinned: true });
  await shop.call('spore_edit', { id, pinned: false });
  expect((await shop.heardBy('claude-code')).prompt).toContain('(note77)');
  expect((await search('note77'))[0]).toMatchObject({ id, kind: 'spore' });
});

test('imported memories leave room for earlier sessions and your own spores, and fill what is left @slow', async () => {
  const shop = await startImporting();
  writeClaudeMem([1, 2, 3, 4].map((index) => ({ type: 'decision', title: `${REFUNDS} (note${index})` })));
  await shop.take('claude-mem', [`shop=${shop.cwd}`]);
  const recall = async () => (await shop.call('recall', { prompt: ASKING, project: shop.cwd })).notes;
  const imported = { text: expect.stringContaining('(note') };
  expect(await recall()).toMatchObject([imported, imported, imported]);

  await shop.finish('earlier', ASKING, 'The ledger rejects fractional cents, so I made refunds round up in refund.ts.');
  expect(await recall()).toMatchObject([imported, imported, { session_id: 'earlier' }]);
  const own = await shop.remember('The ledger rejects fractional cents, so refunds of tax are rounded line by line.');
  expect(await recall()).toMatchObject([imported, { spore_id: own.id }, { session_id: 'earlier' }]);
});

test("Codex's memories are placed by their folder, followed, and told to the other agents @slow", async () => {
  const shop = await startImporting();
  const write = (bullets: string) =>
    writeFile(
      inHome('.codex', 'memories', 'MEMORY.md'),
      `# Task Group: Refunds\n\napplies_to: cwd=${shop.cwd}; reuse_rule=always\n\n## Task 1: Rounding\n\n- a.md (updated_at=2024-02-01T10:00:00Z)\n\n## Reusable knowledge\n\n${bullets}`,
    );
  const path = write(`- ${REFUNDS} [Task 1]\n- Ship on Mondays.\n`);
  expect(await shop.take('codex')).toMatchObject({ added: 2, followed: true });
  expect(await shop.take('codex')).toMatchObject({ added: 0, known: 2 });
  expect((await shop.spores()).find(({ content }) => content === REFUNDS)).toMatchObject({
    project_name: 'shop',
    created_at: '2024-02-01T10:00:00.000Z',
    imported: { source: 'codex', path, line: 11 },
  });
  expect(JSON.stringify(await shop.heardBy('codex'))).not.toContain(REFUNDS);
  expect((await shop.heardBy('claude-code')).prompt).toContain(REFUNDS);

  write(`- Ship on Tuesdays.\n- ${REFUNDS} [Task 1]\n`);
  await shop.eventually(shop.texts).toEqual([REFUNDS, 'Ship on Tuesdays.']);
});

test("Gemini CLI's memories are personal or a project's, and are followed @slow", async () => {
  const shop = await startImporting();
  const write = (bullets: string) =>
    writeFile(inHome('.gemini', 'GEMINI.md'), `Be brief.\n\n## Gemini Added Memories\n${bullets}`);
  write('- I use fish.\n');
  writeFile(inHome('.gemini', 'tmp', 'shop', '.project_root'), shop.cwd);
  writeFile(inHome('.gemini', 'tmp', 'shop', 'memory', 'MEMORY.md'), `- ${REFUNDS}\n`);
  expect(await shop.take('gemini-cli')).toMatchObject({ added: 2, personal: 1, projects: [{ name: 'shop' }] });
  expect(await shop.take('gemini-cli')).toMatchObject({ added: 0, known: 2 });
  expect((await shop.heardBy('claude-code')).briefing).toContain('I use fish.');

  write('- I use zsh.\n');
  await shop.eventually(() => shop.texts({ personal: true })).toEqual(['I use zsh.']);
});

test("engram's observations are anchored, and a later import brings its edits and deletions @slow", async () => {
  const shop = await startImporting();
  writeFile(join(shop.cwd, 'refund.ts'), 'export const mode = 1;\n');
  const row = { session_id: 's', project: 'shop', type: 'decision', created_at: '2024-02-01 10:00:00' };
  const write = (title: string, deleted_at: string | null) =>
    writeDatabase(inHome('.engram', 'engram.db'), {
      sessions: [{ id: 's', project: 'shop', directory: shop.cwd }],
      observations: [
        { ...row, id: 1, title, content: '**Where**: refund.ts' },
        { ...row, id: 2, title: 'Tabs', scope: 'personal', deleted_at },
      ],
    });
  write('Round up', null);
  expect(await shop.take('engram')).toMatchObject({ added: 2, personal: 1, followed: false });
  expect(await shop.take('engram')).toMatchObject({ added: 0, known: 2 });

  write('Round down', '2024-03-01 10:00:00');
  expect(await shop.take('engram')).toMatchObject({ added: 0, changed: 1, retired: 1 });
  expect(await shop.spores()).toMatchObject([
    { content: 'Round down\n**Where**: refund.ts', project_name: 'shop', anchors: [{ path: 'refund.ts' }] },
  ]);
});

test('an export carries where a spore came from, and its agent on the other machine is told it @slow', async () => {
  const shop = await startImporting();
  shop.write({ 'refunds.md': topic(REFUNDS) });
  await shop.take();
  const [{ imported }] = await shop.spores();
  const { text } = await shop.call('export', { all: true });
  const other = await machine('other');
  await other.import(text);
  expect((await other.call('spores', { all: true })).spores).toMatchObject([{ author: 'imported', imported }]);
  await other.send(shop.session('there').start());
  expect(JSON.stringify(await other.call('injections', { session_id: 'there' }))).toContain(REFUNDS);
});

test('a restore undoes neither forgetting nor unfollowing, and keeps who loads a spore @slow', async () => {
  const shop = await startImporting();
  shop.write({ 'a.md': topic('Ship on Mondays.') });
  await shop.take();
  const { path } = await shop.call('backup', {});
  shop.write({ 'b.md': topic('Tag each release.'), 'c.md': topic(REFUNDS) });
  await shop.take();
  for (const { id, content } of await shop.spores()) if (content.startsWith('Tag')) await shop.call('forget', { id });
  await shop.call('memories_unfollow', { sources: ['claude-code'] });
  await shop.close();

  await restoreStopped(path);
  shop.write({ 'b.md': topic('Tag every release.') });
  const next = await startTestDaemon();
  const { sources } = await next.call('memories_preview', {});
  expect(sources).toMatchObject([{ followed: false, added: 0, known: 2, withheld: 1 }]);
  expect(column('SELECT loaded_by FROM spores')).toEqual(['claude-code', 'claude-code']);
});

test('a name can be placed as personal, and a personal memory follows its edits and its removal @slow', async () => {
  const shop = await startImporting();
  writeClaudeMem([{ type: 'decision', title: 'Tabs, not spaces', project: 'dotfiles' }]);
  expect(await shop.take('claude-mem', ['dotfiles=personal'])).toMatchObject({ added: 1, personal: 1, unplaced: [] });

  const folder = shop.write({ 'me.md': topic('I know Go.', 'user') });
  await shop.take();
  shop.write({ 'me.md': topic('I know Go and Rust.', 'user') });
  await shop.take();
  expect(await shop.texts({ personal: true })).toEqual(['I know Go and Rust.', 'Tabs, not spaces']);

  rmSync(join(folder, 'me.md'));
  await shop.take();
  expect(await shop.texts({ personal: true, status: 'retired' })).toEqual(['I know Go and Rust.']);
});
