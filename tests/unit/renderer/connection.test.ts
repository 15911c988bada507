import { expect, test, vi } from 'vitest';
import { connectDaemon, type TransportListener } from '../../../src-renderer/app/daemon/connection.ts';

test('a deletion empties the cache and makes every query stale, which another change does not', () => {
  const listeners: TransportListener[] = [];
  const daemon = connectDaemon({
    call: vi.fn(),
    listen(listener) {
      listeners.push(listener);
      return () => {};
    },
  });
  const onStale = vi.fn();
  daemon.onStale(['memory'], onStale);
  daemon.cacheResult('spores', ['The walrus sleeps']);

  listeners[0].event({ type: 'changed', topics: ['sessions'] });
  expect([daemon.cachedResult('spores'), onStale.mock.calls.length]).toEqual([['The walrus sleeps'], 0]);
  listeners[0].event({ type: 'changed', topics: ['sessions', 'deletions'] });
  expect([daemon.cachedResult('spores'), onStale.mock.calls.length]).toEqual([undefined, 1]);
});
