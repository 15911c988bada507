import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { timelineEntries } from '../../../src-renderer/features/sessions/timeline-entries.ts';

const at = (second) => new Date(second * 1000).toISOString();
const batch = (id, second, response = null) => ({ id, started_at: at(second), response });
const call = (id, second, prompt_batch_id) => ({ id, started_at: at(second), prompt_batch_id });
const keys = (batches, calls) => timelineEntries(batches, calls).map((entry) => entry.key);

test('each prompt is followed by its calls, then its answer', () => {
  const calls = [call(1, 11, 1), call(2, 21, 2), call(3, 22, 1)];
  expect(keys([batch(1, 10, 'Done.'), batch(2, 20)], calls)).toEqual([
    'prompt-1',
    'call-1',
    'call-3',
    'answer-1',
    'prompt-2',
    'call-2',
  ]);
});

test('a remark follows its call, or goes where its time puts it', () => {
  const remark = (id, second, prompt_batch_id, activity_id = null) => ({
    id,
    at: at(second),
    prompt_batch_id,
    activity_id,
  });
  const remarks = [remark(1, 5, null), remark(2, 11, 1, 1), remark(3, 12, 1), remark(4, 21, 2)];
  const entries = timelineEntries([batch(1, 10), batch(2, 20)], [call(1, 11, 1), call(2, 13, 1)], remarks);
  expect(entries.map(({ key }) => key).join(' ')).toBe(
    'remark-1 prompt-1 call-1 remark-2 remark-3 call-2 prompt-2 remark-4',
  );
});

test('calls with no prompt appear where their time puts them', () => {
  const calls = [call(1, 5, null), call(2, 6, null), call(3, 15, null)];
  expect(keys([batch(1, 10)], calls)).toEqual([
    'unprompted-1',
    'call-1',
    'call-2',
    'prompt-1',
    'unprompted-3',
    'call-3',
  ]);
});

test('every call appears exactly once, whatever its time and prompt', async () => {
  const property = fc.property(
    fc.array(fc.nat(50)),
    fc.array(fc.tuple(fc.nat(50), fc.option(fc.nat(12)))),
    (starts, rows) => {
      const calls = rows.map(([second, batchId], id) => call(id, second, batchId));
      const shown = keys(
        starts.map((second, id) => batch(id, second)),
        calls,
      );
      expect(shown.filter((key) => key.startsWith('call-')).sort()).toEqual(calls.map(({ id }) => `call-${id}`).sort());
    },
  );
  await fc.assert(property, { seed: 1 });
});
