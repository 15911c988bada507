import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Health } from '../../src-shared/operations/lifecycle.ts';
import { SECOND } from '../base/clock.ts';

// An import reads every export, and reading `WebSocket` loads all of `fetch`: 9 MB, and as long as Node's own start.
const { request } = process.getBuiltinModule('node:http');

// Longer than the largest event or a busy database blocks the daemon for.
const ANSWER_DEADLINE = 8 * SECOND;

interface LoopbackRequest {
  port: number;
  path: string;
  post?: { token: string; body: unknown };
  signal?: AbortSignal;
}

/** A request without `fetch`, whose machinery would stay in the memory of `serve` for good. */
export async function requestJson<Answer>({ port, path, post, signal }: LoopbackRequest): Promise<Answer> {
  const deadline = AbortSignal.timeout(ANSWER_DEADLINE);
  const sent = request({
    host: '127.0.0.1',
    port,
    path,
    method: post ? 'POST' : 'GET',
    headers: post && { authorization: `Bearer ${post.token}`, 'content-type': 'application/json' },
    agent: false,
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  }).end(post && JSON.stringify(post.body));
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const answer = await json(response);
  if (response.statusCode !== 200) throw new Error(`${path} answered with HTTP ${response.statusCode}`);
  return answer as Answer;
}

/** `silent`: the connection was taken but not answered, as a frozen daemon's is. */
export function probeHealth(port: number, signal?: AbortSignal): Promise<Health | 'silent' | 'absent'> {
  return requestJson<Health>({ port, path: '/health', signal }).catch((error: Error) =>
    error.name === 'AbortError' ? 'silent' : 'absent',
  );
}
