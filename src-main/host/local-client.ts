import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { type Client, createClient, type Endpoint, type Send } from '../../src-shared/client.ts';
import { HyphaError } from '../../src-shared/errors.ts';
import { loopbackOrigin, readDaemonFile } from '../base/daemon-file.ts';
import type { Paths } from '../base/paths.ts';
import { isLockHeld } from './instance-lock.ts';

// Importing node:http would read all its exports, and one of them loads `fetch`.
const http = process.getBuiltinModule('node:http');

/** `fetch` gives up after five minutes, and would call a large backup, restore or purge failed while it goes on. */
const sendCall: Send = (url, { body, ...options }) =>
  new Promise((resolve, reject) => {
    const answer = (response: IncomingMessage): void => {
      const status = response.statusCode ?? 0;
      resolve({ url, status, ok: status >= 200 && status < 300, json: () => json(response) });
    };
    http
      .request(url, { ...options, agent: false }, answer)
      .on('error', reject)
      .end(body);
  });

/** A client of this home's daemon. `cwd` is the default project, and what relative paths start from. */
export function createLocalClient(paths: Paths, cwd?: string): Client {
  const client = createClient((): Endpoint => {
    const daemon = readDaemonFile(paths);
    if (daemon) return { origin: loopbackOrigin(daemon.port), token: daemon.auth_token, cwd };
    const message = `Hypha is starting, or has lost ${paths.daemonFile}. Try again in a moment.`;
    throw new HyphaError('unavailable', message);
  }, sendCall);

  /** A stale daemon.json leads to a closed port or to a stranger. Only the lock tells that from a daemon in trouble. */
  function explain(error: unknown): never {
    const unreached = error instanceof HyphaError && (error.code === 'unavailable' || error.code === 'unauthorized');
    if (!unreached || isLockHeld(paths.instanceLock)) throw error;
    const message = 'Hypha is not running. Open the app, or run `hypha serve`.';
    throw new HyphaError('unavailable', message, { cause: error });
  }

  return {
    call: (name, input, options) => client.call(name, input, options).catch(explain),
    async *events(signal) {
      try {
        yield* client.events(signal);
      } catch (error) {
        explain(error);
      }
    },
  };
}
