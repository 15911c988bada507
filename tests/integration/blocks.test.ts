import { describe, expect, test } from 'vitest';
import { mappedShop, SHOP, SHOP_MAP } from '../support/blocks.ts';
import { column, inHome, writeFile } from '../support/home.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { runHypha, serveHypha } from '../support/process.ts';
import { scratchRepository } from '../support/repository.ts';
import { watchedProject } from '../support/watch.ts';

describe('the map', () => {
  test('a scan proposes a candidate from folders and imports, and leaves the rest visible', async () => {
    const shop = await mappedShop(null, { ...SHOP, 'src/[id] (new)/page.ts': '' });
    expect(await shop.read()).toMatchObject({ state: 'none', store_version: 0, unmapped: { total: 6 } });

    const map = await shop.change('blocks_scan');
    expect(map).toMatchObject({ state: 'candidate', store_version: 1, unmapped: { files: ['README.md'] } });
    expect(map.blocks.map(({ name, files_by_role }) => [name, files_by_role])).toEqual([
      ['src/[id] (new)', { source: 1 }],
      ['src/api', { source: 1 }],
      ['src/db', { source: 2, test: 1 }],
    ]);
    expect(map.links).toEqual([{ from: 'src/api', to: 'src/db', weight: 2 }]);
  });

  test('a scan waits for the whole of the first index', async () => {
    const { daemon } = await mappedShop(null, {});
    const { root: project } = scratchRepository(SHOP, 'bank');
    await daemon.call('watch_start', { project, manual: true });
    await daemon.call('watch_tick', { project, max_files: 1 });
    await expect(daemon.call('blocks_scan', { project, store_version: 0 })).rejects.toThrow('not fully indexed');
  });

  test("neither a scan nor an import replaces the user's work unasked", async () => {
    const shop = await mappedShop(null);
    await shop.change('blocks_scan');
    await shop.change('blocks_scan');
    await shop.change('blocks_edit', { name: 'src/api', purpose: 'Takes orders' });
    await expect(shop.change('blocks_scan')).rejects.toThrow('has been edited');
    await shop.change('blocks_ratify');
    await expect(shop.change('blocks_import', { map: SHOP_MAP })).rejects.toThrow('is ratified');
    expect((await shop.read()).blocks[0].purpose).toBe('Takes orders');
    expect(await shop.change('blocks_scan', { replace: true })).toMatchObject({ state: 'candidate' });
  });

  test('only a change of membership raises the boundary, and a rename keeps the receipts', async () => {
    const shop = await mappedShop();
    await shop.change('blocks_receipt', { name: 'db', check: 'tests' });
    const renamed = await shop.change('blocks_edit', { name: 'db', rename: 'data', purpose: 'Rows' });
    expect(renamed.blocks[1]).toMatchObject({ name: 'data', boundary_version: 1, freshness: 'fresh' });

    const narrowed = await shop.change('blocks_edit', {
      name: 'data',
      member: ['src/db/', '!**/pool.ts', 'docs=*.md'],
    });
    expect(narrowed.blocks[1]).toMatchObject({
      boundary_version: 2,
      files_by_role: { source: 1, docs: 1 },
      receipts: [{ status: 'stale', stale_because: 'boundary' }],
    });
    expect(narrowed.unmapped.files).toEqual(['src/db/pool.ts', 'tests/save.test.ts']);

    await expect(shop.change('blocks_edit', { name: 'data', rename: 'api' })).rejects.toThrow('two blocks are named');
    await expect(shop.change('blocks_edit', { name: 'data', member: ['tset=x'] })).rejects.toThrow('not a role');
    expect((await shop.change('blocks_remove', { name: 'data' })).blocks).toHaveLength(1);
    expect(column('SELECT count(*) FROM block_receipts')).toEqual([0]);
  });

  test('trap 16: of writers with one version exactly one wins, and no accepted write is lost @slow', async () => {
    const shop = await mappedShop();
    const names = Array.from({ length: 12 }, (_, index) => `block ${index}`);
    const add = (name: string, input = {}) => shop.change('blocks_edit', { name, member: [`${name}/**`], ...input });
    const race = await Promise.allSettled(names.map((name) => add(`${name} raced`, { store_version: 1 })));
    expect(race.flatMap((result) => (result.status === 'rejected' ? result.reason.message : []))).toEqual(
      Array(11).fill(expect.stringContaining('at store_version 2, not 1')),
    );

    const persist = (name: string): Promise<unknown> =>
      add(name).catch((error) => (error.code === 'conflict' ? persist(name) : Promise.reject(error)));
    await Promise.all(names.map(persist));
    const map = await shop.read();
    expect(map.blocks.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
    expect(map.store_version).toBe(14);
  });

  test('a lease turns another holder away until it expires, and stops no write', async () => {
    const shop = await mappedShop();
    await shop.change('blocks_lease', { holder: 'ann', seconds: 10 });
    await expect(shop.change('blocks_lease', { holder: 'bob' })).rejects.toThrow('"ann" holds the lease');
    const release = (holder: string) => shop.daemon.call('blocks_release', { project: shop.root, holder });
    await expect(release('bob')).rejects.toThrow('"ann" holds the lease');
    expect(await shop.change('blocks_edit', { name: 'api', purpose: 'HTTP' })).toMatchObject({
      lease: { holder: 'ann' },
    });

    await shop.daemon.clock.advance(10_000);
    expect(await shop.change('blocks_reconcile')).toMatchObject({ lease: null });
    expect(column('SELECT lease_holder FROM block_maps')).toEqual([null]);
    await shop.change('blocks_lease', { holder: 'bob' });
    expect(await release('bob')).toMatchObject({ lease: null });
  });

  test("an agent reads its own project's map, and no other @slow", async () => {
    const shop = await mappedShop();
    const bank = await watchedProject(shop.daemon, {}, 'bank');
    const { use, refusal } = await mcpOverHttp(shop.daemon.origin, { project: shop.root });
    expect(await use('read_blocks', {})).toMatchObject({ links: [{ from: 'api', to: 'db', weight: 2 }] });
    expect(await refusal('read_blocks', { project: bank.root })).toContain("outside this agent's project");
  });

  test('it moves with its project, one map survives a merge whole, and a delete leaves nothing @slow', async () => {
    const shop = await mappedShop();
    await shop.change('blocks_receipt', { name: 'db', check: 'tests' });
    const bank = await watchedProject(shop.daemon, { 'vault/open.ts': '' }, 'bank');
    await shop.daemon.call('blocks_scan', { project: bank.root, store_version: 0 });
    const before = await shop.read();

    await shop.daemon.call('projects_merge', { projects: [bank.id], into: shop.id });
    await shop.daemon.call('groves_create', { name: 'work' });
    await shop.daemon.call('projects_move', { project: shop.id, grove: 'work' });
    expect((await shop.read()).blocks).toEqual(before.blocks);
    expect(column('SELECT name FROM blocks')).toEqual([]);

    await shop.daemon.call('projects_delete', { project: shop.id });
    expect(column('SELECT name FROM blocks UNION SELECT check_name FROM block_receipts', 'work')).toEqual([]);
  });
});

describe('export and import', () => {
  test('a file comes back the same, however an editor saved it', async () => {
    const shop = await mappedShop();
    await shop.change('blocks_edit', { name: 'api', purpose: 'Café orders' });
    const exported = () => shop.daemon.call('blocks_export', { project: shop.root });
    const original = await exported();
    const text = `\uFEFF// The shop\n${JSON.stringify(original, null, 2)}`.replaceAll('\n', '\r\n');
    for (const encoding of ['utf8', 'utf16le'] as const) {
      await shop.change('blocks_remove', { name: 'api' });
      writeFile(inHome('map.json'), Buffer.from(text, encoding));
      await shop.change('blocks_import', { file: inHome('map.json'), replace: true });
      expect(await exported()).toEqual(original);
    }
  });

  test('a bad file is refused with its cause, and changes nothing', async () => {
    const shop = await mappedShop();
    const withGlob = (glob: string) => JSON.stringify({ blocks: [{ name: 'a', members: [{ glob }] }] });
    for (const [content, cause] of [
      ['{\n"blocks": [\n{"name" "a"}]}', 'line 3: this is not valid JSON'],
      ['', 'not valid JSON'],
      ['{"blocks": [{"name": "a", "members": [{"glob": "x", "role": "tset"}]}]}', 'blocks[0].members[0].role'],
      ['{"blocks": [], "blokcs": []}', '"blokcs"'],
      [Buffer.from('{"blocks": [{"name": "é"}]}', 'latin1'), 'Save the file as UTF-8'],
      [withGlob('src\\api\\**'), 'forward slashes'],
      [withGlob('../other/**'), 'inside the project'],
      [withGlob('/src/**'), 'relative'],
    ] as const) {
      writeFile(inHome('map.json'), content);
      await expect(shop.change('blocks_import', { file: inHome('map.json'), replace: true })).rejects.toThrow(cause);
    }
    expect((await shop.read()).store_version).toBe(1);
  });

  test('from the command line @slow', async () => {
    const { root: cwd } = scratchRepository(SHOP);
    await serveHypha();
    const hypha = async (...args: string[]) => (await runHypha(args, { cwd })).stdout;
    await hypha('watch', 'start', '--manual');
    await hypha('watch', 'tick');
    await hypha('blocks', 'edit', 'db', '--member', 'src/db', '--require', 'tests=npm test');
    const late = await runHypha(['blocks', 'ratify', '--store-version', '0'], { cwd });
    expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining('at store_version 1, not 0') });
    writeFile(inHome('map.json'), (await hypha('blocks', 'export')).replace('"db"', '"data"'));
    await hypha('blocks', 'import', '../map.json', '--replace', '--store-version', '1');
    expect(await hypha('blocks')).toMatch(
      /store version 2[\s\S]*data: 2 files, unverified[\s\S]*tests is missing; earned by `npm test`[\s\S]*README\.md/,
    );
  });
});
