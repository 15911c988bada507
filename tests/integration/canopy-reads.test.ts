import { expect, test } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { claudeSession } from '../support/payloads.ts';
import { scratchRepository } from '../support/repository.ts';
import { caughtUp, watchedProject } from '../support/watch.ts';

const FILES = {
  'src/cart.ts': "import { rate } from './tax.js';\nimport 'zod';\nexport class Cart {\n  total() {}\n}\n",
  'src/tax.ts': 'export const rate = 2;\n',
  'src_old/Tax.py': 'RATE = 2\n',
  'logo.png': Buffer.from([137, 0, 1]),
};

async function shop() {
  const daemon = await startTestDaemon();
  return { daemon, repository: await watchedProject(daemon, FILES) };
}

test('entries are listed by path, filtered and paged', async () => {
  const { daemon, repository } = await shop();
  const list = (filter: object) => daemon.call('canopy_get_entries', { project: repository.root, ...filter });
  const paths = async (filter: object) => (await list(filter)).entries.map(({ path }) => path);

  expect(await list({ limit: 2 })).toMatchObject({
    total: 4,
    notice: null,
    entries: [
      { path: 'logo.png', unparsed: 'binary', size: 3 },
      { path: 'src/cart.ts', language: 'typescript', symbol_count: 2 },
    ],
  });
  expect(await paths({ prefix: 'src/', offset: 1 })).toEqual(['src/tax.ts']);
  expect(await paths({ contains: 'TAX' })).toEqual(['src/tax.ts', 'src_old/Tax.py']);
  expect(await paths({ language: 'Python' })).toEqual(['src_old/Tax.py']);
  expect(await paths({ path: ['src/tax.ts', 'gone.ts'] })).toEqual(['src/tax.ts']);
});

test("an agent gets a file's outline and importers, by a path from its folder or from the root @slow", async () => {
  const { daemon, repository } = await shop();
  const { use } = await mcpOverHttp(daemon.origin, { project: repository.path('src') });
  expect(await use('file_outline', { file: 'cart.ts' })).toEqual({
    path: 'src/cart.ts',
    language: 'typescript',
    symbols: ['3-5 class Cart', '4-4 method Cart.total'],
    imports: ['src/tax.ts', 'zod'],
  });

  repository.write(Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`use${n}.js`, "require('./src/tax')"])));
  await caughtUp(daemon);
  const first = await use('file_importers', { file: 'src/tax.ts' });
  const second = await use('file_importers', { file: 'src/tax.ts', offset: first.next_offset });
  expect([first.importers[0], first.total, second.importers]).toEqual(['src/cart.ts', 21, ['use9.js']]);
});

test('each agent is answered from its own worktree @slow', async () => {
  const { daemon, repository } = await shop();
  const branch = repository.addWorktree('vat');
  branch.commit({ 'src/tax.ts': 'export function vat() {}\n' });
  await daemon.call('watch_start', { project: branch.root, manual: true });
  await daemon.send(claudeSession('on-branch', { cwd: branch.root }).prompt('Add VAT', 't1'));
  await caughtUp(daemon);

  const symbolsFor = async (folder: string, meta?: Record<string, string>, file = 'src/tax.ts') =>
    (await (await mcpOverHttp(daemon.origin, { project: folder })).use('file_outline', { file }, meta)).symbols;
  expect(await symbolsFor(repository.root)).toEqual(['1-1 constant rate']);
  expect(await symbolsFor(branch.root)).toEqual(['1-1 function vat']);
  expect(await symbolsFor(repository.root, { sessionId: 'on-branch' })).toEqual(['1-1 function vat']);
  expect(await symbolsFor(repository.root, undefined, branch.path('src/tax.ts'))).toEqual(['1-1 function vat']);
});

test('what cannot be answered says why, and an answer that may be stale says so', async () => {
  const { daemon, repository } = await shop();
  const other = scratchRepository({ 'secret.ts': 'const key = 1;' }, 'bank');
  await daemon.call('watch_start', { project: other.root, manual: true });
  await daemon.call('watch_stop', { project: other.root });
  await expect(daemon.call('canopy_get_entries', { project: other.root })).rejects.toThrow('is not watched');

  const { use, refusal } = await mcpOverHttp(daemon.origin, { project: repository.root });
  expect(await refusal('file_outline', { file: 'src/none.ts' })).toContain('"src/none.ts" is not in the index');
  expect(await refusal('file_outline', { file: other.path('secret.ts') })).toContain('not a file inside the project');
  expect(await refusal('file_outline', { file: 'secret.ts', worktree: other.root })).toContain('not a worktree of');
  expect(await refusal('file_outline', { file: 'secret.ts', project: other.root })).toContain("outside this agent's");

  repository.write({ 'a.ts': '', 'b.ts': '' });
  await daemon.call('watch_tick', { project: repository.root, max_files: 1 });
  expect((await use('file_importers', { file: 'src/tax.ts' })).notice).toContain('waiting to be indexed: 1');
  await daemon.call('watch_stop', { project: repository.root });
  expect((await use('file_outline', { file: 'src/tax.ts' })).notice).toContain('stopped');
});

test("the window gets a file's importers, sessions and spores at once", async () => {
  const { daemon, repository } = await shop();
  const session = claudeSession('s1', { cwd: repository.root });
  const edit = (id: string) =>
    session.hook('PostToolUse', {
      tool_use_id: id,
      tool_name: 'Edit',
      tool_input: { file_path: repository.path('src/tax.ts') },
      tool_response: {},
    });
  await daemon.send(session.prompt('Raise the rate', 't1'), edit('e1'), session.prompt('Again', 't2'), edit('e2'));
  const about = { project: repository.root, file: 'src/tax.ts' };
  const spore = await daemon.call('remember', { ...about, file: [about.file], text: 'It is a percentage' });

  expect(await daemon.call('canopy_file', about)).toMatchObject({
    symbols: [{ name: 'rate', line: 1 }],
    importers: ['src/cart.ts'],
    sessions: [{ id: 's1', agent: 'claude-code' }],
    spores: [{ id: spore.id, freshness: 'fresh' }],
  });
});

test('a malformed manifest is marked, casts doubt on the files below it, and at the root is an alert if it lasts @slow', async () => {
  const { daemon, repository } = await shop();
  const project = repository.id;
  const noticeOf = async (file: string) => (await daemon.call('file_importers', { project, file })).notice;
  const malformed = { 'src/package.json': '{ "name": ', 'a/Cargo.toml': '[package', 'a/go.mod': 'modul shop' };
  repository.write({
    ...malformed,
    'tsconfig.json': '// Ours\n{ "compilerOptions": {}, }',
    'Cargo.toml': '[workspace]',
    'go.mod': '// Not a module',
  });
  await caughtUp(daemon);
  const { entries } = await daemon.call('canopy_get_entries', { project });
  const marked = entries.filter(({ unparsed }) => unparsed === 'malformed').map(({ path }) => path);
  expect(marked).toEqual(Object.keys(malformed).sort());
  expect(await noticeOf('src/tax.ts')).toContain('src/package.json has a syntax error');
  expect(await noticeOf('src_old/Tax.py')).toBeNull();

  async function alertsAfter(minutes: number) {
    await daemon.clock.advance(minutes * MINUTE);
    await caughtUp(daemon);
    return daemon.alerts();
  }
  repository.write({ 'tsconfig.json': '{ broken' });
  expect(await alertsAfter(5)).toEqual([]);
  expect(await alertsAfter(5)).toMatchObject([
    { kind: 'manifest_malformed', message: expect.stringContaining('in tsconfig.json of') },
  ]);
  repository.write({ 'tsconfig.json': '{}' });
  expect(await alertsAfter(0)).toEqual([]);
});
