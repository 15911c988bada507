import { chmodSync, existsSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { findProgram, pathFolders } from '../../src-main/base/programs.ts';
import { type Call, projectWithModel } from '../support/code-tasks.ts';
import { inHome, writeFile } from '../support/home.ts';
import { scratchRepository } from '../support/repository.ts';
import { needs } from '../support/systems.ts';
import { caughtUp } from '../support/watch.ts';

const PRICE = 'export function roundPrice(amount: number) {\n  return Math.round(amount);\n}\n';
const FILES = { 'src/price.ts': PRICE, 'README.md': '# Shop\n' };
const TOKEN = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const KEPT_OUT = 'marmalade';

function bash(line: string): Call {
  const [program, ...args] = line.split(' ');
  return ['bash', { program, args }];
}

function writeProgram(path: string, body: string) {
  needs('a POSIX shell');
  writeFile(path, `#!/bin/sh\n${body}\n`);
  chmodSync(path, 0o755);
}

async function shopWithSecrets() {
  const shop = await projectWithModel({
    ...FILES,
    '.gitignore': 'local.txt\n',
    '.env': `FLAVOUR=${KEPT_OUT}\n`,
    'hr/pay.txt': KEPT_OUT,
    'local.txt': KEPT_OUT,
  });
  writeFile(inHome('outside/notes.txt'), KEPT_OUT);
  symlinkSync(inHome('outside/notes.txt'), shop.path('link.txt'));
  symlinkSync(inHome('outside'), shop.path('linked'));
  shop.commit({ '.env': `FLAVOUR=${KEPT_OUT}s\n`, 'README.md': '# The shop\n' }, 'Name the shop');
  await shop.call('settings_set', { key: 'projects.rules', value: [{ path: shop.path('hr'), exclude: true }] });
  return shop;
}

describe('bash', () => {
  test('runs the reading programs, and no shell @slow', async () => {
    const shop = await projectWithModel(FILES);
    shop.commit({ 'src/price.ts': PRICE.replace('Math.round', 'Math.floor') }, 'Round down');
    const expected = {
      'cat README.md': '# Shop\n',
      'head -1 src/price.ts': 'export function',
      'tail -n 2 src/price.ts': '  return Math.floor(amount);\n}\n',
      'wc -l src': '3 src/price.ts',
      'ls src': 'src/price.ts',
      'find . -name *.md': 'README.md\n',
      'grep -rn floor .': 'src/price.ts:2:',
      'git log --oneline -1': 'Round down',
      'git log -p -n 3 -- src/price.ts': '-  return Math.round',
      'git show HEAD': '+  return Math.floor',
      'git diff HEAD~1': '+  return Math.floor',
      'git blame -L 2,2 src/price.ts': 'Math.floor',
      'git grep -n floor': 'src/price.ts:2:',
      'git ls-files': 'README.md\nsrc/price.ts\n',
    };
    expect(await shop.use(...Object.keys(expected).map(bash))).toEqual(
      Object.values(expected).map((text) => ({
        exit_code: 0,
        output: expect.stringContaining(text),
        truncated: false,
      })),
    );
    const [literal] = await shop.use(['bash', { program: 'grep', args: ['$(touch made); x > made', 'README.md'] }]);
    expect(literal).toMatchObject({ exit_code: 1, output: '' });
    expect(existsSync(shop.path('made'))).toBe(false);
  });

  test('refuses other programs, other places, and options that reach them @slow', async () => {
    const shop = await shopWithSecrets();
    const refusals = {
      'sh -c ls': 'may not be run',
      '/bin/cat README.md': 'may not be run',
      'cat ../outside/notes.txt': 'outside the project',
      [`cat ${inHome('outside/notes.txt')}`]: 'outside the project',
      'cat link.txt': 'symlink',
      'ls linked': 'symlink',
      'cat .git/config': 'belongs to git',
      'cat .env': 'may hold secrets',
      'cat hr/pay.txt': 'excluded',
      'cat local.txt': 'ignored',
      'grep -f local.txt README.md': 'may not be given -f',
      'find . -delete': 'may not be given -delete',
      'git -C .. log': 'may not be given -C',
      'git log --output=made': 'may not be given --output',
      'git show HEAD:.env': 'not a commit',
      [`git show ${shop.git('rev-parse', 'HEAD:.env')}`]: 'git failed',
      'git blame .env': 'may hold secrets',
    };
    expect(await shop.use(...Object.keys(refusals).map(bash))).toEqual(
      Object.values(refusals).map((cause) => ({ error: expect.stringContaining(cause) })),
    );
    expect(shop.git('status', '--porcelain')).toBe('');
  });

  test('leaves secret, excluded, ignored and linked files out of whatever covers the project @slow', async () => {
    const shop = await shopWithSecrets();
    const wide = [
      'cat .',
      'grep -ri -e shop -e marm',
      'ls -a',
      'git grep -i -e shop -e marm',
      'git log -p',
      'git show',
    ];
    for (const { output } of await shop.use(...[...wide, 'git diff HEAD~1', 'git log --stat'].map(bash))) {
      expect(output).toMatch(/README|The shop/);
      expect(output).not.toMatch(/marmalade|\.env|\bhr\b/);
    }
  });

  test('redacts and bounds what is printed', async () => {
    const shop = await projectWithModel({ 'a.txt': `use ${TOKEN}\n`, 'long.txt': 'word '.repeat(40_000) });
    const [secret, long] = await shop.use(bash('grep -n use a.txt'), bash('cat long.txt'));
    expect(secret.output).toBe('a.txt:1:use [redacted]\n');
    expect([long.output.length, long.truncated]).toEqual([16_000, true]);
  });

  test("git reads a repository of another owner just when the user's settings call it safe", async () => {
    const git = findProgram('git', pathFolders(process.env));
    const shop = await projectWithModel(FILES, { env: { PATH: [inHome('bin'), process.env.PATH].join(delimiter) } });
    writeProgram(inHome('bin/git'), `GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '${git}' "$@"`);
    expect(await shop.use(bash('git log --oneline'))).toMatchObject([{ error: expect.stringContaining('dubious') }]);
    writeFile(inHome('.gitconfig'), `[safe]\ndirectory = ${shop.root}\n[log]\ndecorate = full\n`);
    expect(await shop.use(bash('git log --oneline'))).toMatchObject([
      { output: expect.stringMatching(/^\w+ Start\n$/) },
    ]);
  });

  async function shopWithProgram(body: string) {
    writeProgram(inHome('bin/mine'), body);
    writeProgram(inHome('shop/bin/mine'), 'echo from the repository');
    const PATH = [inHome('shop/bin'), inHome('bin'), process.env.PATH].join(delimiter);
    return projectWithModel(FILES, { harness: 'allowed_programs = ["mine"]', env: { PATH, MY_KEY: KEPT_OUT } });
  }

  test("the user's own program gets files, and neither options nor the daemon's environment", async () => {
    const shop = await shopWithProgram('echo "$@ [$MY_KEY$HOME]"');
    expect(await shop.use(bash('mine src'), bash('mine -o x src'), bash('cat README.md'))).toMatchObject([
      { output: 'src/price.ts []\n' },
      { error: expect.stringContaining('may not be given -o') },
      { error: expect.stringContaining('Allowed: mine') },
    ]);
  });

  test.each(['cancel', 'deadline'])('a %s ends the program and its children', async (cause) => {
    const shop = await shopWithProgram(`sleep 60 &\necho $$ $! > ${inHome('pids')}\nwait`);
    const running = shop.run('any-tool', () => ({ calls: [bash('mine src')] }));
    const pids = () => (existsSync(inHome('pids')) ? (readFileSync(inHome('pids'), 'utf8').match(/\d+/g) ?? []) : []);
    await expect.poll(pids).toHaveLength(2);
    if (cause === 'deadline') await shop.daemon.clock.advance(30_000);
    else await shop.call('runs_cancel', { id: (await shop.call('runs', { task: 'any-tool' })).runs[0].id });
    const late = { results: [{ failed: true, text: expect.stringContaining('did not finish in 30 s') }] };
    expect(await running).toMatchObject(cause === 'cancel' ? { status: 'cancelled' } : late);
    await expect.poll(() => pids().map(Number).filter(isProcessAlive)).toEqual([]);
  });
});

describe('the canopy, for a task', () => {
  test('a file is read in parts, redacted as a whole', async () => {
    const shop = await projectWithModel({ ...FILES, 'a.txt': `one\n<private>\n${KEPT_OUT}\n</private>\n${TOKEN}\n` });
    expect(
      await shop.use(
        ['canopy_read_file', { file: 'src/price.ts', from_line: 2, lines: 1 }],
        ['canopy_read_file', { file: 'a.txt', from_line: 3 }],
        ['canopy_read_file', { file: 'src' }],
      ),
    ).toMatchObject([
      { text: '  return Math.round(amount);', total_lines: 3, next_line: 3 },
      { text: '[redacted]' },
      { error: expect.stringContaining('is a folder') },
    ]);
  });

  test('hidden files are neither listed nor read, and take no place in a page', async () => {
    const shop = await shopWithSecrets();
    const [page, ...refused] = await shop.use(
      ['canopy_get_entries', { limit: 2 }],
      ['file_outline', { file: '.env' }],
      ['canopy_read_file', { file: 'link.txt' }],
    );
    expect(page.entries).toMatchObject([{ path: '.gitignore' }, { path: 'README.md' }]);
    expect(refused.map(({ error }) => error)).toEqual([
      expect.stringContaining('may hold secrets'),
      expect.stringContaining('symlink'),
    ]);
  });
});

test('a task reads neither a project nested in its own, nor another worktree @slow', async () => {
  const shop = await projectWithModel(FILES);
  const plan = `import '../src/price.ts'; // ${KEPT_OUT}\n`;
  const client = scratchRepository({ [`${KEPT_OUT}.ts`]: plan }, 'client');
  renameSync(client.root, shop.path('client'));
  await shop.call('projects_add', { path: shop.path('client') });
  const { root: worktree } = shop.addWorktree('side');
  await caughtUp(shop.daemon);
  expect((await shop.call('file_importers', { file: 'src/price.ts' })).total).toBe(1);

  const answers = await shop.use(
    bash('cat client'),
    ['canopy_get_entries', { worktree }],
    bash('grep -n price'),
    bash('ls'),
    ['canopy_get_entries', {}],
    ['file_importers', { file: 'src/price.ts' }],
  );
  expect(answers.map(({ error }) => error)).toEqual([
    expect.stringContaining('another project'),
    ...Array(5).fill(undefined),
  ]);
  expect(answers[1]).toEqual(answers[4]);
  expect(JSON.stringify(answers[1])).not.toContain(worktree);
  expect(JSON.stringify(answers)).not.toContain(KEPT_OUT);
});

test('a spore about an excluded file reaches no task', async () => {
  const shop = await projectWithModel({ ...FILES, 'hr/pay.txt': 'Pay' });
  await shop.call('remember', { text: `Pay is rounded in ${KEPT_OUT}`, file: ['hr/pay.txt'] });
  await shop.call('remember', { text: 'Prices are rounded', file: ['src/price.ts'] });
  await shop.call('settings_set', { key: 'projects.rules', value: [{ path: shop.path('hr'), exclude: true }] });
  const [{ spores }, { hits }] = await shop.use(['vault_spores', {}], ['vault_search_fts', { query: 'rounded' }]);
  expect(spores).toMatchObject([{ content: 'Prices are rounded' }]);
  expect(hits).toMatchObject([{ text: 'Prices are rounded' }]);
});

test('a call that would mislead the model is answered with what to do', async () => {
  const shop = await projectWithModel(FILES);
  const answers = await shop.use(['bash', { program: 'git log' }], bash('find . -type d'), [
    'vault_create_spore',
    { text: 'Fact' },
  ]);
  expect(answers.map(({ error }) => error)).toEqual(
    ['item of args', 'Use ls', 'turn_ids or on files'].map((words) => expect.stringContaining(words)),
  );
});

describe('canopy-describe', () => {
  const describing = (opening: string) => ({
    calls: [['canopy_describe', { description: opening.includes('price.ts') ? 'Rounds\nprices' : 'Greets' }] as Call],
  });

  test('describes each text file once, and again when it changes @slow', async () => {
    const shop = await projectWithModel({ ...FILES, '.env': 'A=1', 'empty.txt': '', 'logo.png': Buffer.from([0, 1]) });
    const described = async () =>
      (await shop.call('canopy_get_entries', {})).entries.flatMap(({ path, description }) =>
        description ? `${path}: ${description}` : [],
      );
    await shop.run('canopy-describe', describing, { dry_run: true });
    expect(await described()).toEqual([]);
    expect((await shop.run('canopy-describe', describing)).status).toBe('completed');
    expect(await described()).toEqual(['README.md: Greets', 'src/price.ts: Rounds prices']);
    expect((await shop.run('canopy-describe', describing)).requests).toEqual([]);

    const { root: worktree } = shop.addWorktree('side');
    await shop.call('watch_start', { project: worktree, manual: true });
    shop.write({ 'src/price.ts': `${PRICE}export const tax = 2;\n` });
    await caughtUp(shop.daemon);
    expect(await described()).toEqual(['README.md: Greets']);
    expect((await shop.call('file_outline', { file: 'README.md', worktree })).description).toBe('Greets');
    expect((await shop.run('canopy-describe', describing)).writes).toMatchObject([{ input: { file: 'src/price.ts' } }]);
  });

  test('a description of other content than the indexed one is not stored @slow', async () => {
    const shop = await projectWithModel(FILES);
    const [result] = await shop.use(['canopy_describe', { file: 'README.md', content_hash: 'old', description: 'A' }]);
    expect(result.error).toContain('has changed');
    expect((await shop.call('file_outline', { file: 'README.md' })).description).toBeNull();
  });
});
