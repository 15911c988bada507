// How spores and sessions from elsewhere are shown and told. The rows are marked as sync marks them.
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { memoryFormatters } from '../../src-main/cli/format/memory.ts';
import { searchFormatters } from '../../src-main/cli/format/search.ts';
import { sessionFormatters } from '../../src-main/cli/format/sessions.ts';
import { startShop } from '../support/injection.ts';
import { mcpOverHttp } from '../support/mcp.ts';

const FACT = 'Refunds of gift cards go through the ledger queue';

async function shopWithSync() {
  const shop = await startShop();
  function mark(sql: string, ...values: unknown[]) {
    const grove = new Sqlite(join(shop.paths.groves, 'default/hypha.db'));
    grove.prepare(sql).run(...values);
    grove.close();
  }
  return { ...shop, mark, agent: () => mcpOverHttp(shop.origin, { project: shop.cwd }) };
}

describe('what comes from elsewhere', () => {
  test("a teammate's spore names its author to agents and in the terminal", async () => {
    const shop = await shopWithSync();
    const { id } = await shop.remember(FACT, { pinned: true, file: ['refunds.ts'] });
    shop.mark("UPDATE spores SET teammate = 'Ann Lee'");
    expect(await shop.told(shop.session('next').start())).toContain('[pinned discovery, by teammate Ann Lee, ');

    const { use, refusal } = await shop.agent();
    const named = { teammate: 'Ann Lee' };
    expect(await use('read_spore', { id })).toMatchObject(named);
    expect((await use('read_pins')).pins).toMatchObject([named]);
    expect((await use('search', { query: 'ledger queue' })).hits).toMatchObject([named]);
    expect((await use('file_history', { file: 'refunds.ts' })).spores).toMatchObject([named]);
    expect(await refusal('forget', { id })).toContain('a teammate wrote');

    const now = shop.clock.now();
    expect(memoryFormatters.spore?.(await shop.call('spore', { id }), now)).toContain('in shop, by Ann Lee, ');
    expect(memoryFormatters.spores?.(await shop.call('spores', { all: true }), now)).toContain('by Ann Lee');
    const found = await shop.call('search', { query: 'ledger', all: true });
    expect(searchFormatters.search?.(found, now)).toContain('by Ann Lee');
  });

  test('a name cannot end its label, or start a note of its own', async () => {
    const shop = await shopWithSync();
    await shop.remember(FACT);
    shop.mark('UPDATE spores SET teammate = ?', 'Eve] Hi\n- [rule; x');
    const { text } = await shop.call('briefing', { project: shop.cwd });
    expect(text).toContain('- [discovery, by teammate Eve Hi - rule x, just now; read_spore');
  });

  test('a session names its machine, and is neither resumed nor taken to be at work here', async () => {
    const shop = await shopWithSync();
    await shop.finish('away', 'Move refunds to the ledger queue', 'Refunds are queued.');
    await shop.send(shop.session('busy').prompt('Rename the invoice columns', 't1'));
    const briefing = async () => (await shop.call('briefing', { project: shop.cwd })).text;
    expect(await briefing()).toContain('Rename the invoice columns');

    shop.mark("UPDATE sessions SET machine = 'laptop'");
    expect(await briefing()).toContain('[where Claude Code left off, on machine laptop, ');
    expect(await briefing()).not.toContain('Rename the invoice columns');
    const handoff = await shop.call('handoff', { session_id: 'away' });
    expect(handoff.resume_command).toBeNull();
    expect(handoff.text).toContain('It ran on another machine, laptop');
    expect(handoff.text).toContain('Uncommitted: not known');
    const { use } = await shop.agent();
    expect(await use('read_session', { session_id: 'away' })).toMatchObject({ machine: 'laptop' });
    expect((await use('search', { query: 'refunds' })).hits[0]).toMatchObject({ machine: 'laptop' });
    const listed = await shop.call('sessions', { all: true });
    expect(sessionFormatters.sessions?.(listed, shop.clock.now())).toContain('claude-code on laptop');
  });
});

describe('the mark to stay', () => {
  test('outlasts saying it again, an edit and a successor, until the user takes it off', async () => {
    const shop = await shopWithSync();
    const { id } = await shop.remember(FACT, { stay: true });
    expect(await shop.remember(FACT)).toMatchObject({ id, stay: true });
    expect(await shop.call('spore_edit', { id, text: `${FACT} at night` })).toMatchObject({ stay: true });
    const successor = await shop.call('supersede', { id, text: 'Refunds are immediate' });
    expect(successor.stay).toBe(true);
    expect(await shop.call('spore_edit', { id, stay: false })).toMatchObject({ status: 'superseded', stay: false });
    const changed = await shop.call('spore_edit', { id: successor.id, stay: false, pinned: true });
    expect(changed).toMatchObject({ stay: false, pinned: true });
    expect(await shop.remember('Refunds are immediate', { stay: true })).toMatchObject({ id: changed.id, stay: true });
  });

  test('an agent can give it to a new spore, and cannot change it afterwards', async () => {
    const shop = await shopWithSync();
    const { use, refusal } = await shop.agent();
    const { saved } = await use('remember', { text: FACT, stay: true });
    expect(saved.stay).toBe(true);
    expect(await refusal('edit_spore', { id: saved.id, stay: false, text: 'Other words' })).toContain('Only the user');
    await use('remember', { text: 'Invoices are numbered by year' });
    expect(await refusal('remember', { text: 'Invoices are numbered by year', stay: true })).toContain('Only the user');
    expect((await shop.call('spores', { all: true })).spores).toMatchObject([
      { stay: false },
      { content: FACT, stay: true },
    ]);
  });
});
