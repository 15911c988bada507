import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';

test('a request on a kept connection is answered after the daemon has stalled @slow', async () => {
  const { origin } = await startTestDaemon();
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const first = get(`${origin}/health`, { agent });
  (await once(first, 'response'))[0].resume();
  const [socket] = await once(agent, 'free');
  // A client in another process would not stall along with the daemon.
  socket.setTimeout(0);

  const second = await new Promise((resolve, reject) =>
    setImmediate(() => {
      const request = get(`${origin}/health`, { agent }, resolve).on('error', reject);
      // Longer than Node keeps an idle connection by default.
      request.on('finish', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6500));
    }),
  );
  expect(second).toMatchObject({ statusCode: 200, req: { reusedSocket: true } });
});
