import { expect, test } from 'vitest';
import { linkedMachines, type SyncMachine, settle, sharedFolder, syncMachine } from '../support/sync.ts';

const pair = async (...args: [choices?: Parameters<typeof linkedMachines>[1]]) =>
  (await linkedMachines(['a', 'b'], ...args)).machines as [SyncMachine, SyncMachine];

test('the past leaves as the preview said, and a wider choice sends the rest', async () => {
  const [a, b, folder] = [await syncMachine('a'), await syncMachine('b'), sharedFolder()];
  await a.work('s1', a.root, 'One');
  await a.remember('Shared');
  await a.remember('Private', { stay: true });
  a.sql(`UPDATE spores SET author = 'hypha', judged = 1 WHERE id = ${(await a.remember('A fix')).id}`);
  a.sql(`UPDATE spores SET author = 'imported' WHERE id = ${(await a.remember('Imported')).id}`);
  expect(a.sql('SELECT * FROM sync_outgoing')).toEqual([]);
  expect(await a.call('sync_preview', {})).toMatchObject({
    leaving: { spores: 1, sessions: 0 },
    staying: { marked: 1, fixes: 1, imported: 1, sessions: 1 },
  });

  await b.link(folder, { key: await a.link(folder) });
  await settle(a, b);
  expect(b.memories()).toEqual(['Shared']);
  expect(b.sql('SELECT id FROM sessions')).toEqual([]);

  await a.link(folder, { share: 'sessions', imported: true });
  await settle(a, b);
  expect(b.memories()).toEqual(['Imported', 'Shared']);
  expect(b.column('SELECT response FROM prompt_batches')).toEqual(['Done: One']);
});

test('a live session arrives turn by turn, and its reader sends nothing back @slow', async () => {
  const [a, b] = await pair({ share: 'sessions' });
  await settle(a, b);
  const sentByB = () => b.column('SELECT number FROM sync_position');
  const before = sentByB();
  for (const prompt of ['One', 'Two']) {
    await a.work('s1', a.root, prompt);
    await settle(a, b);
  }
  const calls = `SELECT user_prompt, response, call_key FROM prompt_batches
    JOIN activities ON prompt_batch_id = prompt_batches.id ORDER BY prompt_number`;
  expect(b.sql(calls)).toHaveLength(2);
  expect(b.sql(calls)).toEqual(a.sql(calls));
  expect(sentByB()).toEqual(before);
});

test('an edit wins over one that it follows, though that one has a later time @slow', async () => {
  const [a, b] = await pair();
  const { id } = await a.remember('First');
  await a.call('spore_edit', { id, text: 'Second' });
  a.sql("UPDATE spores SET text_stamp = '0009000000000000-a'");
  await settle(a, b);
  await b.call('spore_edit', { id: b.idOf('Second'), text: 'Third' });
  await settle(a, b);
  expect([a.memories(), b.memories()]).toEqual([['Third'], ['Third']]);
});

test('an excluded project stays until it is included again @slow', async () => {
  const [a, b, folder] = [await syncMachine('a'), await syncMachine('b'), sharedFolder()];
  await a.work('s1', a.root, 'One');
  await a.remember('Kept');
  await a.call('projects_exclude', { project: a.root });
  await b.link(folder, { key: await a.link(folder, { share: 'sessions' }) });
  await settle(a, b);
  expect([b.memories(), b.sql('SELECT id FROM sessions')]).toEqual([[], []]);

  await a.call('projects_include', { project: a.root });
  await settle(a, b);
  expect([b.memories(), b.column('SELECT call_key FROM activities')]).toEqual([['Kept'], ['call-s1-One']]);
});

test('changes are noted after a restart, and not after the link is removed @slow', async () => {
  const [first, b] = await pair();
  await first.close();
  const a = await syncMachine('a');
  await a.remember('After the restart');
  await settle(a, b);
  expect(b.memories()).toEqual(['After the restart']);

  await a.call('sync_remove', {});
  await a.remember('Alone');
  expect(a.sql('SELECT * FROM sync_outgoing')).toEqual([]);
});

test('a rule travels, and so do its removal and the forgetting of a spore @slow', async () => {
  const [a, b] = await pair();
  const spore = await a.remember('Wrong');
  await a.call('rules_add', { project: a.root, text: 'Never push to main' });
  await settle(a, b);
  const held = () => b.column("SELECT content FROM spores WHERE status IN ('active', 'enforced') ORDER BY content");
  expect(held()).toEqual(['Never push to main', 'Wrong']);

  await a.call('forget', { id: spore.id });
  await a.call('rules_remove', { id: a.idOf('Never push to main') });
  await settle(a, b);
  expect(held()).toEqual([]);
});
