import { readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { auditWorktree } from '../../src-main/daemon/memory/audit/check.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { inHome, writeFile } from '../support/home.ts';
import { writeClaudeMem, writeClaudeMemory, writeDatabase } from '../support/memory-stores.ts';
import { runHypha } from '../support/process.ts';
import { scratchFolder, scratchRepository } from '../support/repository.ts';

const fn = (name: string, body = 'items.length') => `export function ${name}(items) {\n  return ${body};\n}\n`;
const scripts = (all: Record<string, string>) => JSON.stringify({ scripts: all }, null, 2);

const audit = (root: string) => auditWorktree({ root, env: { ...process.env }, memories: [], learned: null });
async function found(root: string) {
  const { findings } = await audit(root);
  return findings.map(
    ({ file, line, kind, name, status, became }) => `${file}:${line} ${kind} ${name} ${became ?? status}`,
  );
}

/** A repository that has lost `src/tax.ts`, with `taxRate` in it, and the script `seed`. */
function afterRemovals(files: Record<string, string>) {
  const shop = scratchRepository({
    'src/tax.ts': fn('taxRate'),
    'src/cart.ts': fn('cartTotal', 'sum(items)'),
    'package.json': scripts({ seed: 'node seed.js', install: 'node-gyp', test: 'vitest' }),
  });
  shop.remove('src/tax.ts');
  shop.commit({ 'package.json': scripts({ test: 'vitest' }), ...files }, 'Drop tax');
  return shop;
}

test('hypha audit names the line, what is gone and what it became, in a repository with no session, and changes nothing @slow', async () => {
  const text = '# Shop\n\nTotals are in `src/cart.ts`.\nRates come from `taxRate()`.\nRun `npm test`.\n';
  const shop = afterRemovals({ 'CLAUDE.md': text });
  shop.rename('src/cart.ts', 'src/basket.ts');
  const sha = shop.commit();
  const memory = writeClaudeMemory(shop.root, { 'seeding.md': '---\ntype: project\n---\n\nFirst `npm run seed`.\n' });
  const index = statSync(shop.path('.git/index')).mtimeMs;
  const daemon = await startTestDaemon();

  const { stdout } = await runHypha(['audit', '--project', shop.root]);
  expect(stdout).toContain(`CLAUDE.md:3: the file src/cart.ts is now src/basket.ts (${sha.slice(0, 10)})`);
  expect(stdout).toContain('> Totals are in `src/cart.ts`.');
  expect(stdout).toContain('CLAUDE.md:4: the symbol taxRate was removed');
  expect(stdout).toContain(`${memory}/seeding.md:5: the script seed was removed`);
  expect(stdout).toContain('Checked 1 instruction file and 1 memory. 3 findings.');
  expect(readFileSync(shop.path('CLAUDE.md'), 'utf8')).toBe(text);
  expect(statSync(shop.path('.git/index')).mtimeMs).toBe(index);
  expect((await daemon.client.call('projects', {})).projects).toEqual([]);
});

test('examples, outside paths, accounts of a change and what still exists are no findings @slow', async () => {
  const lines = [
    'Name a module for its noun, e.g. `src/tax.ts`.',
    'Helpers such as `taxRate()` are pure.',
    '`src/tax.ts` was removed, and we no longer run `npm run seed`.',
    "Don't use `taxRate`.",
    'Rates belong in the database, **NOT** inside `src/tax.ts`, and never in `src/rates.ts`.',
    'See ~/notes/src/tax.ts, /etc/src/tax.ts, ../other/src/tax.ts and https://example.com/src/tax.ts.',
    'Read [src/tax.ts](https://example.com/tax).',
    'Create `src/coupon.ts` for coupons. Tests go in `src/foo.test.ts`, `src/<name>.ts` or `src/**/tax.ts`.',
    'Builds land in `dist/main.js`. `cart.ts` has `cartTotal()`, which calls `useEffect()`. Import `src/cart.js`.',
    'Run `pnpm install`, `npm run test` and `npm run <script>`, and just seed the rest and/or make sure.',
    '<!-- src/tax.ts -->',
    '<claude-mem-context>\nEdited `src/tax.ts`\n</claude-mem-context>',
    '<private>\n`src/tax.ts`\n</private>',
    '```ts\nimport { taxRate } from "src/tax.ts";\n```',
    'For example:\n- `src/tax.ts`',
    '## Examples\n### A commit\nChange `src/tax.ts`.',
    '## Layout\nWrap secrets in `<private>`.\nRates are in `src/tax.ts`.',
  ];
  const text = lines.join('\n');
  const shop = afterRemovals({ 'AGENTS.md': text, '.gitignore': 'dist\n' });
  expect(await found(shop.root)).toEqual([`AGENTS.md:${text.split('\n').length} file src/tax.ts removed`]);
});

test('renames are followed to the present name, for files, folders, symbols and scripts @slow', async () => {
  const python = (name: string) => `def ${name}(order):\n    return order.total\n`;
  const shop = scratchRepository({
    'lib/pay/card.ts': fn('chargeCard', 'charge(items)'),
    'src/cart.ts': fn('cartTotal'),
    'src/ship.py': python('ship_order'),
    'src/mail.ts': fn('sendMail', 'post(items)'),
    'package.json': scripts({ 'db:seed': 'node seed.js' }),
    Makefile: '.PHONY: deploy\ndeploy: build\n\t./ship.sh\n',
    'AGENTS.md':
      '`lib/pay/`\n`cartTotal`\n`ship_order()`\n`sendMail`\n```sh\npnpm db:seed\nmake deploy\n```\n`card.ts`\n`cartTotal` → `orderTotal`\n',
  });
  shop.rename('lib/pay', 'lib/billing');
  shop.commit({ 'src/cart.ts': fn('basketTotal'), 'src/ship.py': python('dispatch') });
  shop.rename('lib/billing/card.ts', 'lib/billing/visa.ts');
  shop.commit({
    'src/cart.ts': `// Once cartTotal.\n${fn('orderTotal')}`,
    'src/mail.ts': 'export function parseDate(text) {\n  return new Date(text);\n}\n',
    'package.json': scripts({ 'db:fill': 'node seed.js' }),
    Makefile: '.PHONY: deploy\nrelease: build\n\t./ship.sh\n',
  });
  expect(await found(shop.root)).toEqual([
    'AGENTS.md:1 folder lib/pay/ lib/billing/',
    'AGENTS.md:2 symbol cartTotal orderTotal',
    'AGENTS.md:3 symbol ship_order dispatch',
    'AGENTS.md:4 symbol sendMail removed',
    'AGENTS.md:6 script db:seed db:fill',
    'AGENTS.md:7 script deploy release',
    'AGENTS.md:9 file card.ts lib/billing/visa.ts',
  ]);
});

test('what MDX renders or configuration names is in use, but not what they only tell of @slow', async () => {
  const shop = scratchRepository({ 'src/parts.tsx': fn('PriceTag') + fn('OldBanner') + fn('SideBar') });
  shop.remove('src/parts.tsx');
  shop.commit({
    'docs/prices.mdx': 'OldBanner was `<OldBanner>`.\n```jsx\n<OldBanner />\n```\n<PriceTag value="1" />\n',
    'site.json': JSON.stringify({ note: 'Keep the "OldBanner" short.', build: 'render SideBar .' }),
    'CLAUDE.md': 'Pages have `PriceTag`, `SideBar` and `OldBanner`.\n',
  });
  expect(await found(shop.root)).toEqual(['CLAUDE.md:1 symbol OldBanner removed']);
});

test("a word of another task's command does not keep a mise task alive, but a key or an alias does @slow", async () => {
  const task = (name: string, command: string) => `[tasks.${name}]\nrun = "${command}"\n`;
  const shop = scratchRepository({
    'mise.toml': ['test', 'lint', 'fmt', '"test:all"'].map((name, index) => task(name, `step${index}`)).join(''),
    'AGENTS.md': 'mise run test\nmise run lint\nmise run fmt\nmise run test:all\n',
  });
  shop.commit({ 'mise.toml': `[tasks]\nlint = "vet"\n${task('"test:all"', 'go test')}alias = ["all", "fmt"]\n` });
  expect(await found(shop.root)).toEqual(['AGENTS.md:1 script test removed']);
});

test('changes that are not committed count', async () => {
  const shop = scratchRepository({
    'src/a.ts': fn('firstOne', '1'),
    'src/b.ts': fn('secondOne', '2'),
    'src/c.ts': fn('thirdOne', '3'),
    'CLAUDE.md': '`src/a.ts`\n`src/b.ts`\n`thirdOne`\n',
  });
  shop.git('mv', 'src/a.ts', 'src/staged.ts');
  shop.rename('src/b.ts', 'src/unstaged.ts');
  shop.write({ 'src/c.ts': fn('lastOne', '3') });
  expect(await found(shop.root)).toEqual([
    'CLAUDE.md:1 file src/a.ts src/staged.ts',
    'CLAUDE.md:2 file src/b.ts src/unstaged.ts',
    'CLAUDE.md:3 symbol thirdOne lastOne',
  ]);
});

test('includes, links, ignored and nested instruction files are each read once, and nothing outside is', async () => {
  const stale = 'See `src/tax.ts`.\n';
  writeFile(inHome('outside.md'), stale);
  const shop = afterRemovals({
    'AGENTS.md': `@docs/style.md @../outside.md\n${stale}`,
    'docs/style.md': `@../AGENTS.md\n${stale}`,
    'docs/unrelated.md': stale,
    'src/GEMINI.md': 'See `./tax.ts`.\n',
    '.cursor/rules/tax.mdc': stale,
    '.gitignore': 'CLAUDE.local.md\n.claude\n',
    'CLAUDE.local.md': stale,
    '.claude/rules/tax.md': stale,
    '.claude/worktrees/other/CLAUDE.md': stale,
  });
  symlinkSync('AGENTS.md', shop.path('CLAUDE.md'));
  expect((await audit(shop.root)).findings.map(({ file }) => file)).toEqual([
    '.claude/rules/tax.md',
    '.cursor/rules/tax.mdc',
    'AGENTS.md',
    'CLAUDE.local.md',
    'docs/style.md',
    'src/GEMINI.md',
  ]);
});

test('without git, it finds what the layout shows to be missing, and says what it cannot know', async () => {
  const { root } = scratchFolder({
    'src/cart.ts': fn('cartTotal'),
    'package.json': scripts({ test: 'vitest' }),
    'CLAUDE.md': 'Rates are in `src/tax.ts`.\nRun `npm run seed`.\nSee [the guide](docs/guide.md).\n`other/tax.ts`\n',
  });
  expect(await found(root)).toEqual([
    'CLAUDE.md:1 file src/tax.ts missing',
    'CLAUDE.md:2 script seed missing',
    'CLAUDE.md:3 file docs/guide.md missing',
  ]);
  expect((await audit(root)).notices).toEqual([expect.stringContaining('it has no git history')]);
});

test('a database is checked, secrets are not quoted, and what cannot be read or placed is told @slow', async () => {
  const secret = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  const shop = afterRemovals({ 'CLAUDE.md': `\`src/tax.ts\` needs ${secret}\n` });
  const decision = { type: 'decision', created_at: '2026-01-01T00:00:00Z', title: 'Rates' };
  const database = writeClaudeMem([
    { ...decision, narrative: 'Round in `taxRate()`.' },
    { ...decision, narrative: 'Round in `src/tax.ts`.', project: 'elsewhere' },
    { ...decision, narrative: 'Read `src/tax.ts`.', type: 'discovery' },
  ]);
  writeDatabase(inHome('.engram', 'engram.db'), { other: [{ id: 1 }] });
  const { client } = await startTestDaemon();
  const { findings, notices } = await client.call('audit', { project: shop.root });
  expect(findings).toMatchObject([
    { file: database, line: null, name: 'taxRate', was_in: 'src/tax.ts', commit: { subject: 'Drop tax' } },
    { file: 'CLAUDE.md', text: '`src/tax.ts` needs [redacted]' },
  ]);
  expect(notices).toEqual([
    expect.stringContaining('cannot tell the project of 1 of the memories'),
    expect.stringContaining('engram.db was not checked'),
  ]);

  shop.commit({ 'src/tax.ts': fn('taxRate') });
  expect((await client.call('audit', { project: shop.root })).findings).toEqual([]);
});

test('an excluded folder stays out @slow', async () => {
  const shop = afterRemovals({ 'CLAUDE.md': '`src/tax.ts`\n', 'secret/CLAUDE.md': '`src/tax.ts`\n' });
  const { client } = await startTestDaemon();
  await client.call('settings_set', { key: 'projects.rules', value: [{ path: shop.path('secret'), exclude: true }] });
  expect(await client.call('audit', { project: shop.root })).toMatchObject({
    findings: [{ file: 'CLAUDE.md' }],
    checked: { files: 1 },
  });
  await client.call('settings_set', { key: 'projects.rules', value: [{ path: shop.root, exclude: true }] });
  await expect(client.call('audit', { project: shop.root })).rejects.toThrow('excluded');
});

test('a clone that lacks the contents of old files is checked as far as it can be, and that is said @slow', async () => {
  const shop = afterRemovals({ 'CLAUDE.md': '`src/tax.ts` has `taxRate`.\n' });
  const blob = shop.git('rev-parse', 'HEAD~:src/tax.ts');
  rmSync(shop.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
  const { findings, notices } = await audit(shop.root);
  expect(findings).toMatchObject([{ name: 'src/tax.ts', status: 'removed' }]);
  expect(notices.join()).toContain('some of its history cannot be read');
});

test('a memory that the user has forgotten is not quoted @slow', async () => {
  const shop = afterRemovals({});
  writeClaudeMemory(shop.root, { 'rates.md': 'Rates are in `src/tax.ts`.\n' });
  const { client } = await startTestDaemon();
  const { id: project } = await client.call('projects_add', { path: shop.root });
  expect((await client.call('audit', { all: true })).findings).toMatchObject([{ project_id: project, line: 1 }]);
  await runHypha(['remember', 'Rates are in `src/tax.ts`.', '--project', project]);
  const [spore] = (await client.call('spores', { project })).spores;
  await runHypha(['forget', String(spore?.id)]);
  expect(await client.call('audit', { all: true })).toMatchObject({ findings: [], checked: { memories: 0 } });
});
