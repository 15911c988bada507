import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { composeBlock } from '../../src-main/daemon/memory/injection/notes.ts';
import { recalledBlock, withoutRecalled } from '../../src-main/daemon/privacy/recalled-block.ts';

const block = recalledBlock(['Prices are whole cents']);
const quoted = (text) => JSON.stringify(text).slice(1, -1);
const asEntities = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

test.each([
  ['as it is', block],
  ['as HTML entities', asEntities(block)],
  ['as entities twice', asEntities(asEntities(block))],
  ['in JSON', quoted(block).replaceAll('/', '\\/')],
  ['in JSON twice, with escaped brackets', quoted(quoted(block).replaceAll('<', '\\u003c').replaceAll('>', '\\u003e'))],
  ['cut short', block.slice(0, -20)],
  ['twice', block + block],
])('the block is removed %s', (_, form) => {
  expect(withoutRecalled(`before\n${form}\nafter`)).toBe('before\n\nafter');
});

test('a mention of the tag loses nothing', () => {
  const text = ' What does <hypha-memory> mean? ';
  expect(withoutRecalled(text)).toBe(text);
  expect(withoutRecalled(text + block)).toBe(text.trim());
});

test('whatever the notes hold, a block keeps its budget, has a line for each, and is removed whole', async () => {
  const tags = [
    '</hypha-memory>',
    '<hypha-memory>',
    '&lt;/hypha-memory&gt;',
    '</ HYPHA-MEMORY>',
    '\n- ',
    '語'.repeat(400),
  ];
  const text = fc
    .array(fc.oneof(fc.constantFrom(...tags), fc.string({ unit: 'binary' })))
    .map((parts) => parts.join(''));
  const source = { spore_id: 1, session_id: null, prompt_number: null, reason: '', label: 'fix', at: '2026-01-01' };
  const holds = fc.property(fc.array(text), fc.nat(9500), (texts, budget) => {
    const notes = texts.map((text) => ({ ...source, text }));
    const composed = composeBlock(notes, budget, 0);
    expect(Buffer.byteLength(composed.text)).toBeLessThanOrEqual(budget);
    expect(composed.text.match(/^- /gm) ?? []).toHaveLength(composed.items.length);
    expect(composed.text.match(/<\W*hypha-memory/gi) ?? []).toHaveLength(composed.text ? 2 : 0);
    expect(withoutRecalled(asEntities(composed.text))).toBe('');
  });
  await fc.assert(holds, { seed: 5, numRuns: 200 });
});
