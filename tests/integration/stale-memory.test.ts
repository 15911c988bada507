import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { openStore } from '../../src-main/daemon/store/store.ts';
import { anchorsOf } from '../../src-main/daemon/store/watcher/anchors.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { callAs } from '../support/memory-calls.ts';
import { claudeSession } from '../support/payloads.ts';
import { unpackHome } from '../support/releases/releases.ts';
import { scratchRepository } from '../support/repository.ts';
import { caughtUp, watchedProject } from '../support/watch.ts';

const ROUND = `export function roundPrice(amount: number, currency: string) {
  const digits = currency === 'JPY' ? 0 : 2;
  const factor = 10 ** digits;
  return Math.round(amount * factor) / factor;
}
`;
const CART = `export class Cart {
  total() { return this.items.reduce((sum, item) => sum + item.price, 0); }
  clear() { this.items = []; }
}
`;
const FLOORED = ROUND.replace('Math.round', 'Math.floor');
const GUIDE = Array.from({ length: 30 }, (_, step) => `Step ${step}: deploy service${step} to region${step}\n`).join(
  '',
);
const RULE = 'roundPrice keeps yen invoices free of decimals';
const QUESTION = 'Why does roundPrice leave decimals out of yen invoices?';
const CHANGED = 'roundPrice in src/price.ts has changed';

async function shopWith(files: Record<string, string> = {}) {
  const daemon = await startTestDaemon();
  const repository = await watchedProject(daemon, { 'src/price.ts': ROUND + CART, 'deploy.md': GUIDE, ...files });
  const from = (cwd = repository.root, agent = false) => callAs(daemon, { cwd, agent });
  async function told(payload: unknown) {
    await daemon.clock.advance(1);
    const text = await (await daemon.post(payload)).text();
    return text && JSON.parse(text).hookSpecificOutput.additionalContext;
  }
  return {
    ...repository,
    daemon,
    from,
    told,
    session: (id: string, cwd = repository.root) => claudeSession(id, { cwd }),
    remember: (text = RULE, more = {}) => from()('remember', { text, file: ['src/price.ts'], ...more }),
    /** The spore once the watcher has seen everything. */
    async read({ id }: { id: number }, cwd?: string) {
      await caughtUp(daemon);
      return from(cwd)('spore', { id });
    },
  };
}

describe('a spore about a symbol', () => {
  test('stays fresh through edits elsewhere, a reformat, renames and a move, and still notices a change @slow', async () => {
    const shop = await shopWith();
    const spore = await shop.remember();
    const isFreshAs = async (symbol: string, path: string) =>
      expect(await shop.read(spore)).toMatchObject({ freshness: 'fresh', anchors: [{ symbol, path }] });
    shop.write({ 'src/price.ts': CART.replace('[]', 'new Set()') + ROUND.replaceAll('\n  ', '\n\n\t') });
    await isFreshAs('roundPrice', 'src/price.ts');
    shop.write({ 'src/price.ts': ROUND.replace('roundPrice', 'toMinor') });
    await isFreshAs('toMinor', 'src/price.ts');
    shop.rename('src/price.ts', 'lib/money.ts');
    await isFreshAs('toMinor', 'lib/money.ts');
    shop.write({ 'lib/money.ts': CART, 'lib/units.ts': ROUND.replace('roundPrice', 'inUnits') });
    await isFreshAs('inUnits', 'lib/units.ts');
    expect((await shop.from()('spores', { file: 'lib/units.ts' })).total).toBe(1);

    shop.write({ 'lib/units.ts': FLOORED.replace('roundPrice', 'inUnits') });
    expect((await shop.read(spore)).warning).toBe('inUnits in lib/units.ts has changed');
    expect(await shop.from()('spore_confirm', { id: spore.id })).toMatchObject({
      freshness: 'fresh',
      files: ['lib/units.ts'],
      anchors: [{ symbol: 'inUnits' }],
    });
  });

  test('needs a check when it is renamed and changed at once, and is gone though a twin remains @slow', async () => {
    const twin = ROUND.replace('roundPrice', 'roundTax');
    const shop = await shopWith({ 'src/tax.ts': twin + twin.replace('roundTax', 'roundFee'), 'src/old.ts': twin });
    const [price, tax] = [await shop.remember(), await shop.remember('roundTax is per line', { file: ['src/tax.ts'] })];
    shop.write({ 'src/price.ts': FLOORED.replace('roundPrice', 'floorPrice') });
    expect((await shop.read(price)).warning).toBe('floorPrice in src/price.ts has changed');
    shop.remove('src/price.ts');
    await caughtUp(shop.daemon);
    shop.write({ 'src/tax.ts': twin.replace('roundTax', 'roundFee') });
    expect(await shop.read(tax)).toMatchObject({ freshness: 'gone', warning: 'roundTax in src/tax.ts is gone' });
  });

  test('is anchored to what its text names as code, or to the symbols given @slow', async () => {
    const shop = await shopWith();
    const symbols = async (text: string, more = {}) => (await shop.remember(text, more)).anchors.map((a) => a.symbol);
    expect(await symbols('roundPrice makes the total clear')).toEqual(['roundPrice']);
    expect(await symbols('Cart.total ignores shipping')).toEqual(['Cart.total']);
    expect(await symbols('Nothing here is cached')).toEqual([null]);
    expect(await symbols('Call it after roundPrice', { symbol: ['Cart#clear'], file: [] })).toEqual(['Cart.clear']);
    await expect(symbols('A typo', { symbol: ['totl'] })).rejects.toThrow('no symbol "totl" in src/price.ts');
    expect((await shop.from()('spores', {})).total).toBe(4);
  });

  test('is made fresh by an edit or a confirmation, but not by a pin @slow', async () => {
    const shop = await shopWith();
    const [edited, confirmed] = [await shop.remember(), await shop.remember('roundPrice knows JPY')];
    shop.write({ 'src/price.ts': FLOORED });
    await caughtUp(shop.daemon);
    await shop.from()('spore_edit', { id: edited.id, pinned: true });
    expect((await shop.from()('spores', { freshness: 'needs_check' })).total).toBe(2);
    await shop.from()('spore_edit', { id: edited.id, text: 'roundPrice rounds down' });
    await shop.from(shop.root, true)('spore_confirm', { id: confirmed.id });
    expect((await shop.from()('spores', { freshness: 'fresh' })).total).toBe(2);

    shop.write({ 'src/price.ts': ROUND });
    expect((await shop.read(edited)).freshness).toBe('needs_check');
    expect((await shop.read(confirmed)).freshness).toBe('fresh');
  });
});

describe('a deleted function is not taken for a look-alike', () => {
  const TWIN = ROUND.replace('roundPrice', 'roundTax');

  test.for([
    ['with another name', TWIN],
    ['with its name', FLOORED],
  ])('%s, in a file that is edited too @slow', async ([, other]) => {
    const shop = await shopWith({ 'src/tax.ts': other });
    const spore = await shop.remember();
    shop.write({ 'src/price.ts': CART, 'src/tax.ts': `${other}export const rate = 1;\n` });
    expect((await shop.read(spore)).freshness).toBe('gone');
  });

  test('that has joined its file since @slow', async () => {
    const shop = await shopWith();
    const spore = await shop.remember();
    shop.write({ 'src/price.ts': ROUND + TWIN });
    await caughtUp(shop.daemon);
    shop.write({ 'src/price.ts': TWIN });
    expect((await shop.read(spore)).freshness).toBe('gone');
  });

  test('that was not yet indexed when the spore was written @slow', async () => {
    const daemon = await startTestDaemon();
    const { root, remove } = scratchRepository({ 'a.ts': ROUND, 'copy.ts': ROUND });
    await daemon.call('watch_start', { project: root, manual: true });
    const { id } = await daemon.call('remember', { project: root, text: RULE, file: [`${root}/a.ts`] });
    await caughtUp(daemon);
    remove('a.ts');
    await caughtUp(daemon);
    expect((await daemon.call('spore', { id })).freshness).toBe('gone');
  });
});

test('a spore that names no symbol needs a check once most of its file has changed @slow', async () => {
  const shop = await shopWith();
  const spore = await shop.remember('Nothing here is cached');
  shop.write({ 'src/price.ts': `${FLOORED}${CART.replace('clear', 'empty')}export const a = 1, b = 2, c = 3;` });
  expect((await shop.read(spore)).freshness).toBe('fresh');
  shop.write({ 'src/price.ts': FLOORED + CART.replace('[]', 'new Set()') });
  expect(await shop.read(spore)).toMatchObject({
    freshness: 'needs_check',
    warning: 'most of src/price.ts has changed',
  });
  await shop.from()('spore_confirm', { id: spore.id });
  shop.write({ 'src/price.ts': ROUND + CART });
  expect((await shop.read(spore)).freshness).toBe('fresh');
});

test('a spore about a file follows it through edits and renames, in either order, until it is deleted @slow', async () => {
  const shop = await shopWith();
  const spore = await shop.remember('Deploy in this order', { file: ['deploy.md'] });
  const rewritten = GUIDE.replaceAll('region1', 'zone1');
  shop.write({ 'deploy.md': rewritten });
  expect((await shop.read(spore)).freshness).toBe('fresh');
  shop.remove('deploy.md');
  await caughtUp(shop.daemon);
  shop.write({ 'docs/release.md': `# Release\n${rewritten}` });
  expect((await shop.read(spore)).anchors).toEqual([{ path: 'docs/release.md', symbol: null, freshness: 'fresh' }]);
  shop.write({ 'ops.md': `# Operations\n${rewritten}` });
  await caughtUp(shop.daemon);
  shop.remove('docs');
  expect((await shop.read(spore)).anchors).toMatchObject([{ path: 'ops.md', freshness: 'fresh' }]);
  shop.remove('ops.md');
  shop.write({ 'other.md': 'Something else entirely, with words enough to be told apart\n' });
  expect(await shop.read(spore)).toMatchObject({ freshness: 'gone', status: 'active' });
});

test.each([
  ['cart.rb', (name: string) => `def ${name}_total(${name})\n  ${name}.sum { |line| line.${name}_price }\nend\n`],
  ['Cart.cs', (name: string) => `public int ${name}Total(Order ${name}) {\n  return ${name}.Sum(${name}Price);\n}\n`],
  ['deploy.yaml', (name: string) => `${name}:\n  image: ${name}\n  port: ${name}_port\n`],
])('a spore about %s, which has no parser, goes stale only when most of it is rewritten', async (path, part) => {
  const fileOf = (names: string) => names.split(' ').map(part).join('');
  const original = fileOf('apple pear plum fig lime');
  const shop = await shopWith({ [path]: original });
  const spore = await shop.remember('Keep the order', { file: [path] });
  async function freshnessOf(text: string) {
    shop.write({ [path]: text });
    return (await shop.read(spore)).freshness;
  }
  expect(await freshnessOf(original.replaceAll('\n  ', '\r\n\t'))).toBe('fresh');
  expect(await freshnessOf(original + GUIDE)).toBe('fresh');
  expect(await freshnessOf(fileOf('oak pear plum fig lime'))).toBe('fresh');
  expect(await freshnessOf(fileOf('oak elm plum fig lime'))).toBe('fresh');
  expect(await freshnessOf(fileOf('oak elm ash yew lime'))).toBe('needs_check');
  expect((await shop.read(spore)).warning).toBe(`most of ${path} has changed`);
  expect((await shop.from()('spore_confirm', { id: spore.id })).freshness).toBe('fresh');
});

test('what 0.1.0 anchored gains the sketch by which a rewrite is told', async () => {
  const { paths, clock } = await unpackHome('0.1.0');
  const store = openStore(paths, clock);
  const anchors = store.withGrove('default', (grove) =>
    grove.all<{ id: number }>('SELECT id FROM spores').flatMap(({ id }) => anchorsOf(grove, id)),
  );
  store.close();
  expect(anchors[0].sketch).not.toEqual([]);
  expect(anchors.map(({ sketch }) => sketch)).toEqual(anchors.map(({ places }) => places[0].likeness.sketch));
});

describe('what the index has not seen', () => {
  test('a spore written straight after an edit is about the new code @slow', async () => {
    const shop = await shopWith();
    shop.write({ 'src/price.ts': FLOORED, 'src/cart.ts': CART });
    const spore = await shop.remember('roundPrice and Cart.total floor', { file: ['src/price.ts', 'src/cart.ts'] });
    expect(spore.freshness).toBe('fresh');
    expect((await shop.read(spore)).freshness).toBe('fresh');
    shop.write({ 'src/price.ts': ROUND });
    expect((await shop.read(spore)).warning).toBe(CHANGED);
  });

  test('is told with a warning, in a new worktree too, unless its file is as it was', async () => {
    const shop = await shopWith();
    await shop.remember();
    const [same, other] = [shop.addWorktree('same'), shop.addWorktree('other')];
    other.write({ 'src/price.ts': CART });
    shop.write({ 'src/price.ts': FLOORED });
    const doubt = 'Needs a check (roundPrice in src/price.ts may have changed)';
    expect(await shop.told(shop.session('here').start())).toContain(doubt);
    expect(await shop.told(shop.session('other', other.root).start())).toContain(doubt);
    expect(await shop.told(shop.session('same', same.root).start())).toContain(`] ${RULE}`);
  });

  test('before the first scan nothing is gone, and a change from before it is found', async () => {
    const daemon = await startTestDaemon();
    const { root, write, remove } = scratchRepository({ 'a.ts': ROUND, 'b.ts': CART, 'c.ts': '' });
    await daemon.call('watch_start', { project: root, manual: true });
    await daemon.call('watch_stop', { project: root });
    const call = callAs(daemon, { cwd: root });
    write({ 'd.ts': FLOORED });
    await call('remember', { text: RULE, file: ['d.ts'] });
    const freshness = async () => (await call('spores', {})).spores[0].freshness;
    write({ 'd.ts': `\n${FLOORED.replace('JPY', 'KRW')}` });
    remove('a.ts');
    expect(await freshness()).toBe('unknown');
    await daemon.call('watch_start', { project: root, manual: true });
    await caughtUp(daemon);
    expect(await freshness()).toBe('needs_check');
  });

  test('with a backlog a missing file is unknown, and an ignored or imaginary one always is @slow', async () => {
    const shop = await shopWith({ '.gitignore': '.env\n', '.env': 'PORT=1', 'a.txt': 'a', 'b.txt': 'b' });
    const spore = await shop.remember();
    const loose = await shop.remember('The port is set here', { file: ['.env', 'never.ts'] });
    shop.remove('src', '.env', 'a.txt', 'b.txt');
    const seen: string[] = [];
    for (let backlog = 1; backlog > 0; ) {
      ({ backlog } = await shop.daemon.call('watch_tick', { project: shop.root, max_files: 1 }));
      seen.push((await shop.from()('spore', { id: spore.id })).freshness);
    }
    expect(seen.indexOf('gone')).toBe(2);
    expect(await shop.read(loose)).toMatchObject({ freshness: 'unknown', anchors: [] });
  });
});

describe('agents', () => {
  test('are warned of a change and spared what is gone, until the branch is switched back @slow', async () => {
    const shop = await shopWith();
    await shop.remember();
    async function everywhere(id: string) {
      await caughtUp(shop.daemon);
      const agent = shop.from(shop.root, true);
      return {
        briefing: await shop.told(shop.session(id).start()),
        prompt: await shop.told(shop.session(`${id}-asks`).prompt(QUESTION, 't1')),
        hits: (await agent('search', { query: 'yen', kind: 'spore' })).hits,
        history: (await agent('file_history', { file: 'src/price.ts' })).spores,
      };
    }
    const heard = (text: string, warning: string | null) => {
      const note = expect.stringContaining(`] ${text}`);
      return { briefing: note, prompt: note, hits: [{ warning }], history: [{ warning }] };
    };
    shop.git('switch', '-qc', 'floor');
    shop.commit({ 'src/price.ts': FLOORED });
    expect(await everywhere('one')).toMatchObject(heard(`Needs a check (${CHANGED}): ${RULE}`, CHANGED));
    shop.commit({ 'src/price.ts': CART });
    // The briefing still names the live session that asked before.
    const briefing = expect.not.stringContaining(RULE);
    expect(await everywhere('two')).toEqual({ briefing, prompt: '', hits: [], history: [] });
    shop.git('switch', '-q', 'main');
    expect(await everywhere('three')).toMatchObject(heard(RULE, null));
  });

  test('in two worktrees each hear what holds in their own @slow', async () => {
    const shop = await shopWith();
    const spore = await shop.remember();
    const other = shop.addWorktree('other');
    other.commit({ 'src/price.ts': CART });
    await shop.daemon.call('watch_start', { project: other.root, manual: true });
    expect(await shop.read(spore, other.root)).toMatchObject({ freshness: 'gone', fresh_in: [shop.root] });
    expect(await shop.told(shop.session('there', other.root).start())).toBe('');
    expect(await shop.told(shop.session('here').start())).toContain(`] ${RULE}`);
  });

  test('are still told a pin whose code is gone, with a warning', async () => {
    const shop = await shopWith();
    await shop.daemon.call('spore_edit', { id: (await shop.remember()).id, pinned: true });
    shop.remove('src');
    await caughtUp(shop.daemon);
    expect(await shop.told(shop.session('one').start())).toMatch(/pinned.*Needs a check \(.* is gone/);
  });

  test('lose no place in a briefing or a page to what is withheld @slow', async () => {
    const shop = await shopWith();
    await shop.remember('Yen invoices are printed twice', { file: [] });
    for (let index = 0; index < 6; index++) await shop.remember(`Yen invoices, yen invoices, rule ${index}`);
    shop.remove('src');
    await caughtUp(shop.daemon);
    expect(await shop.told(shop.session('one').start())).toContain('printed twice');
    const page = await shop.from()('search', { query: 'yen invoices', limit: 1 });
    expect(page).toMatchObject({ hits: [{ text: 'Yen invoices are printed twice' }], more: false });
  });

  test('get an earlier fix with a warning, and not once its code is gone @slow', async () => {
    const shop = await shopWith();
    const error = "Exit code 1\nTypeError: roundPrice received undefined (reading 'currency')";
    const command = { command: 'npm test' };
    const fail = (id: string) =>
      shop.session(id).hook('PostToolUseFailure', { tool_use_id: id, tool_name: 'Bash', tool_input: command, error });
    const tool_input = { file_path: shop.path('src/price.ts'), old_string: 'a', new_string: 'b' };
    const first = shop.session('first');
    const edit = first.hook('PostToolUse', { tool_use_id: 'e', tool_name: 'Edit', tool_input, tool_response: {} });
    // A fix is stored with its anchors or not at all.
    const grove = new Sqlite(join(shop.daemon.paths.groves, 'default', 'hypha.db'));
    grove.exec("CREATE TRIGGER broken BEFORE INSERT ON spore_anchors BEGIN SELECT raise(ABORT, 'no room'); END");
    await shop.daemon.send(first.prompt('Fix it', 't1'), fail('first'), edit, first.tool('p', command));
    await shop.daemon.eventually(() => shop.daemon.log('memory.fixes_failed')).not.toEqual([]);
    grove.exec('DROP TRIGGER broken').close();
    await shop.daemon.send(first.stop('Done', 't1'));
    await shop.daemon
      .eventually(async () => (await shop.from()('spores', { status: 'dormant', freshness: 'fresh' })).total)
      .toBe(1);

    shop.write({ 'src/price.ts': FLOORED });
    await caughtUp(shop.daemon);
    expect(await shop.told(fail('second'))).toContain(`Needs a check (${CHANGED})`);
    shop.remove('src');
    await caughtUp(shop.daemon);
    expect(await shop.told(fail('third'))).toBe('');
  });
});
