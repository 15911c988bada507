import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MINUTE, toIso } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { createRemoteReader, findCheckout } from '../../src-main/daemon/projects/checkout.ts';
import { compileRules } from '../../src-main/daemon/projects/rules.ts';
import { startTestDaemon } from '../support/daemon.ts';
import {
  column,
  filesHolding,
  git,
  inHome,
  jsonLines,
  makeRepository,
  storedPrompts,
  writeFile,
} from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';

const promptIn = (cwd, id, text = id) => claudeSession(id, { cwd }).prompt(text, randomUUID());
const counts = async (daemon) =>
  Object.fromEntries((await daemon.call('projects', {})).projects.map((p) => [p.root, p.session_count]));
const configure = (toml) => writeFile(resolvePaths(process.env).config, toml);

describe('which project a folder is in', () => {
  test('subfolders and worktrees share a project, and namesakes do not', async () => {
    const [api, other] = [makeRepository(inHome('a/api')), makeRepository(inHome('b/api'))];
    mkdirSync(join(api, 'web'));
    git(api, 'worktree', 'add', inHome('tree'));
    const daemon = await startTestDaemon();
    await daemon.send(...[api, join(api, 'web'), inHome('tree'), other].map((cwd, n) => promptIn(cwd, `s${n}`)));
    expect(await counts(daemon)).toEqual({ [api]: 3, [other]: 1 });
  });

  test("the remote is origin's first URL, or else the first remote's, and follows a change", () => {
    const folder = makeRepository(inHome('shop'));
    const remoteOf = createRemoteReader();
    const after = (...command) => {
      git(folder, ...command);
      return remoteOf(findCheckout(folder));
    };
    expect(after('config', 'branch.v1.2.url', 'other')).toBe(null);
    expect(after('remote', 'add', 'ann.fork', 'https://example.com/ann/shop')).toBe('example.com/ann/shop');
    expect(after('remote', 'add', 'origin', '/srv/c#/shop.git')).toBe('/srv/c#/shop');
    expect(after('remote', 'set-url', '--add', 'origin', 'https://example.com/mirror')).toBe('/srv/c#/shop');
  });

  test.each(['[remote "origin"] # ours\n\t', '  [remote "origin"]\n', '[remote "origin"] '])(
    'the remote is found in a config edited by hand: %j',
    async (header) => {
      const folder = makeRepository(inHome('shop'));
      await writeFile(join(folder, '.git/config'), `[core]\n\tbare = false\n${header}url = https://example.com/shop\n`);
      expect(createRemoteReader()(findCheckout(folder))).toBe('example.com/shop');
    },
  );

  test('a renamed repository keeps its id, and a new one in its old place gets another', async () => {
    const [before, after] = [makeRepository(inHome('shop')), inHome('store')];
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(before, 's1'));
    const [{ id }] = (await daemon.call('projects', {})).projects;
    renameSync(before, after);
    await daemon.send(promptIn(after, 's2'), promptIn(join(before, 'src'), 's3'));
    expect((await daemon.call('projects', {})).projects).toMatchObject([{ id, name: 'store', exists: true }]);
    await daemon.send(promptIn(makeRepository(before), 's4'));
    expect(await counts(daemon)).toEqual({ [after]: 3, [before]: 1 });
  });

  test('a clone takes over from one that has gone, but not from one that is there', async () => {
    const clone = (name, remote) => {
      git(makeRepository(inHome(name)), 'remote', 'add', 'origin', remote);
      return inHome(name);
    };
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(clone('one', 'git@example.com:ann/shop.git'), 's1'));
    rmSync(inHome('one'), { recursive: true });
    await daemon.send(promptIn(clone('two', 'https://example.com/ann/shop'), 's2'));
    await daemon.send(promptIn(clone('three', 'https://example.com/ann/shop'), 's3'));
    expect(await counts(daemon)).toEqual({ [inHome('two')]: 2, [inHome('three')]: 1 });
  });

  test('worktrees that are gone are placed by layout or record, never in a repository at home', async () => {
    makeRepository(inHome());
    const shop = makeRepository(inHome('w/shop'));
    git(shop, 'worktree', 'add', inHome('w/fix'));
    rmSync(inHome('w/fix'), { recursive: true });
    const gone = [
      'w/fix/src',
      'w/shop/.claude/worktrees/x',
      'w/shop/.worktrees/x/src',
      '.codex/worktrees/ab12/shop',
      '.cursor/worktrees/shop/x',
      'conductor/workspaces/shop/oslo',
      'w/unrelated',
    ];
    const daemon = await startTestDaemon();
    await daemon.send(...gone.map((path, n) => promptIn(inHome(path), `s${n}`)));
    expect(await counts(daemon)).toEqual({ [shop]: 6, [inHome('w/unrelated')]: 1 });
  });

  test('a merge crosses groves and is remembered @slow', async () => {
    const [shop, a, b] = [makeRepository(inHome('shop')), inHome('gone/a'), makeRepository(inHome('b'))];
    const daemon = await startTestDaemon();
    await daemon.call('groves_create', { name: 'work' });
    await daemon.call('projects_add', { path: shop, grove: 'work' });
    await daemon.send(promptIn(a, 's1'), promptIn(b, 's2'));
    await daemon.call('projects_merge', { projects: [a, b], into: shop });
    await daemon.send(promptIn(a, 's1', 'more'), promptIn(join(a, 'src'), 's3'), promptIn(b, 's4'));
    expect(await counts(daemon)).toEqual({ [shop]: 4 });
    expect(column('SELECT count(*) FROM prompt_batches', 'work')).toEqual([5]);
    expect(column('SELECT id FROM projects')).toEqual([]);
  });

  test('each project has its own power state', async () => {
    const daemon = await startTestDaemon();
    await daemon.send(promptIn('/w/old', 's1'));
    await daemon.clock.advance(31 * MINUTE);
    await daemon.send(promptIn('/w/new', 's2'));
    expect((await daemon.call('projects', {})).projects.map((p) => p.power_state)).toEqual(['active', 'sleep']);
  });
});

describe('path rules', () => {
  test.each([
    ['/w/api', '/w/api/src', true],
    ['/w/api/', '/w/api', true],
    ['/w/api', '/w/api-v2', false],
    ['~/clients/*', '/home/ann/clients/.hidden/src', true],
    ['~/clients/*', '/home/ann/clients', false],
    ['**/secret', '/w/a/secret/b', true],
    ['**/secret', '/w/secrets', false],
    ['/w/[old] (1)', '/w/[old] (1)', true],
    ['/', '/w', true],
  ])('%s covering %s is %s', (path, folder, covered) => {
    const rules = compileRules({ opt_in: false, rules: [{ path, exclude: true }] }, '/home/ann');
    expect(rules.excludes([folder])).toBe(covered);
  });

  test('an exclusion covers subfolders, links, worktrees, open sessions and damaged events', async () => {
    const shop = makeRepository(inHome('shop'));
    git(shop, 'worktree', 'add', inHome('tree'));
    symlinkSync(shop, inHome('link'));
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(shop, 's1', 'before'));
    expect(await daemon.call('projects_exclude', { project: inHome('tree') })).toEqual({ path: shop, excluded: true });
    const folders = [join(shop, 'src'), inHome('link'), inHome('tree')];
    await daemon.send(
      promptIn('/elsewhere', 's1', 'zebra'),
      ...folders.map((cwd, n) => promptIn(cwd, `n${n}`, 'zebra')),
    );
    await daemon.post(JSON.stringify(promptIn(shop, 'torn', 'zebra')).slice(0, -2));
    await daemon.send(promptIn(`${shop}-v2`, 's2', 'neighbour'));
    expect(storedPrompts()).toEqual(['before', 'neighbour']);
    expect(filesHolding('zebra')).toEqual([]);
  });

  test('lifting an exclusion does not bring back what it kept out', async () => {
    const [cwd, transcript] = [makeRepository(inHome('shop')), inHome('s.jsonl')];
    const session = claudeSession('s', { cwd, transcript });
    const daemon = await startTestDaemon();
    await daemon.call('projects_exclude', { project: cwd });
    await daemon.send(session.prompt('zebra', 't1'));
    const rows = [
      session.promptRow('zebra', 't1'),
      session.answerRow('zebra again'),
      session.promptRow('zebra, with no hook', 't2', { timestamp: toIso(daemon.clock.now()) }),
    ];
    await daemon.clock.advance(1000);
    await daemon.call('projects_include', { project: cwd });
    writeFile(transcript, jsonLines(...rows, session.promptRow('open', 't3'), session.answerRow('mined')));
    await daemon.send(session.prompt('open', 't3'));
    await daemon.eventually(() => column('SELECT response FROM prompt_batches')).toEqual(['mined']);
    expect(filesHolding('zebra')).toEqual([]);
  });

  test('opt-in captures listed paths only, and a later rule for a grove lifts no exclusion', async () => {
    configure(
      `[projects]\nopt_in = true\nrules = [{ path = "~/w/hr", exclude = true }, { path = "~/w", grove = "work" }]\n`,
    );
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(inHome('w/shop'), 'in'), promptIn(inHome('w/hr'), 'hr'), promptIn(inHome('x'), 'out'));
    expect(await counts(daemon)).toEqual({ [inHome('w/shop')]: 1 });
    await daemon.call('projects_include', { project: inHome('x') });
    await daemon.send(promptIn(inHome('x'), 'listed'));
    expect(storedPrompts()).toEqual(['listed']);
  });

  test("a rule's grove is created when needed, and follows a rename", async () => {
    const file = configure('# Mine\n[[projects.rules]]\npath = "~/w"\ngrove = "work"\n');
    const daemon = await startTestDaemon();
    await daemon.send(promptIn(inHome('w/a'), 's1'));
    await daemon.call('groves_rename', { name: 'work', to: 'job' });
    await daemon.send(promptIn(inHome('w/a'), 's1', 'more'), promptIn(inHome('w/b'), 's2'));
    expect(column('SELECT user_prompt FROM prompt_batches', 'job')).toEqual(['s1', 'more', 's2']);
    expect(readFileSync(file, 'utf8')).toBe('# Mine\n[[projects.rules]]\npath = "~/w"\ngrove = "job"\n');
  });

  test('a session that names its folder late follows the rule, with its first rows', async () => {
    configure('[[projects.rules]]\npath = "/w"\ngrove = "work"\n');
    const daemon = await startTestDaemon();
    await daemon.send({ ...promptIn('/w/a', 's', 'first'), cwd: undefined }, promptIn('/w/a', 's', 'second'));
    await daemon
      .eventually(() => column('SELECT user_prompt FROM prompt_batches', 'work'), MINUTE)
      .toEqual(['first', 'second']);
  });
});
