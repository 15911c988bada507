import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createStorageLock } from '../../src-main/daemon/projects/storage-lock.ts';

test('work done alone waits for the storing under way and goes before later storing, even if either fails', async () => {
  const lock = createStorageLock();
  const order: string[] = [];
  const page = Promise.withResolvers<void>();
  const all = Promise.allSettled([
    lock.storing(() => page.promise.finally(() => order.push('first page'))),
    lock.alone(() => {
      order.push('alone');
      throw new Error('failed');
    }),
    lock.storing(async () => order.push('second page')),
  ]);
  await nextTurn();
  expect(order).toEqual([]);
  page.reject(new Error('failed'));
  await all;
  expect(order).toEqual(['first page', 'alone', 'second page']);
});
