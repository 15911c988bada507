import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type Client, STREAM_ROUTE } from '../../src-shared/client.ts';
import { HyphaError } from '../../src-shared/errors.ts';
import { createFrameReader, type PushedEvent } from '../../src-shared/events.ts';
import { loopbackOrigin, readDaemonFile } from '../base/daemon-file.ts';
import type { Paths } from '../base/paths.ts';
import { createLocalClient } from '../host/local-client.ts';

// Importing node:http would read all its exports, and one of them loads `fetch`.
const http = process.getBuiltinModule('node:http');

/**
 * The local client, fit to stay all day, and so without Node's `fetch`. That never leaves memory, wakes the process
 * twice a second while a response is open, and drops one that has been quiet for five minutes.
 */
export function createTrayClient(paths: Paths): Client {
  const { call } = createLocalClient(paths);

  async function* events(signal: AbortSignal): AsyncIterable<PushedEvent> {
    // When no daemon can be reached, this call's error says why.
    await call('status', {}, { background: true, signal });
    const daemon = readDaemonFile(paths);
    if (!daemon) return;
    const headers = { authorization: `Bearer ${daemon.auth_token}` };
    const request = http.get(loopbackOrigin(daemon.port) + STREAM_ROUTE, { headers, signal, agent: false });
    try {
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      if (response.statusCode !== 200) {
        throw new HyphaError('unavailable', `Hypha refused its event stream (HTTP ${response.statusCode}).`);
      }
      request.on('error', (error) => response.destroy(error));
      const eventsIn = createFrameReader();
      for await (const chunk of response.setEncoding('utf8')) yield* eventsIn(chunk);
    } finally {
      request.destroy();
    }
  }

  return { call, events };
}
