import { once } from 'node:events';
import type { Agent, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { errorMessage } from '../../src-shared/errors.ts';
import { amountOf, LIMITS } from '../../src-shared/limits.ts';
import { isOwnNetwork } from '../../src-shared/providers.ts';
import { SECOND } from './clock.ts';
import { errorCode, orNothing, readTextIfExists } from './files.ts';
import type { Environment } from './paths.ts';

export interface HttpRequest {
  url: string;
  headers: Record<string, string>;
  /** Sent as JSON. Without it the request is a GET. */
  body?: object;
  signal: AbortSignal;
  /** Names the proxies and the extra certificates (default: the process's own). */
  env?: Environment;
}

export interface HttpAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

// How long an unused connection is kept, and how long a proxy may take to open a tunnel.
const IDLE_MS = 15 * SECOND;

// Pools of connections, made on first use because the certificates take time and memory to load.
const pools = new WeakMap<Environment, Map<string, Promise<Agent>>>();

/** Text that was cut in the middle of an emoji is refused by some providers. */
const wellFormed = (_: string, value: unknown): unknown => (typeof value === 'string' ? value.toWellFormed() : value);

async function readText(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    text += chunk;
    if (text.length > LIMITS.providerAnswer.most)
      throw new Error(`its answer has no end within ${amountOf(LIMITS.providerAnswer)}`);
  }
  return text;
}

/** curl and git take `proxy:8080` for `http://proxy:8080`, and Node would go round it without a word. */
function proxySettings(env: Environment): Environment {
  const withScheme = (address?: string): string | undefined =>
    address && !address.includes('://') ? `http://${address}` : address;
  return {
    http_proxy: withScheme(env.http_proxy || env.HTTP_PROXY),
    https_proxy: withScheme(env.https_proxy || env.HTTPS_PROXY),
    no_proxy: env.no_proxy || env.NO_PROXY,
  };
}

/** On a thread of their own, because reading them takes some 200 ms, for which hooks would wait. */
async function readTrustedCertificates(): Promise<string[]> {
  const { Worker } = await import('node:worker_threads');
  const source = `
    const { getCACertificates } = require('node:tls');
    require('node:worker_threads').parentPort.postMessage(['default', 'system'].flatMap(getCACertificates));`;
  const [certificates] = await once(new Worker(source, { eval: true, execArgv: [] }), 'message');
  return certificates;
}

/** The authorities that Node, the system and NODE_EXTRA_CA_CERTS trust. */
export async function trustedAuthorities(env: Environment): Promise<string[]> {
  // Most are in both lists, with and without a last line break.
  const authorities = new Set((await readTrustedCertificates()).map((certificate) => certificate.trim()));
  // Read here because a packaged Electron app may ignore the variable. Node itself warns of a file that it cannot read.
  const extra = orNothing(() => readTextIfExists(env.NODE_EXTRA_CA_CERTS ?? ''));
  if (extra) authorities.add(extra);
  return [...authorities];
}

async function createPool(secure: boolean, env: Environment, direct: boolean): Promise<Agent> {
  const options = { keepAlive: true, timeout: IDLE_MS, proxyEnv: direct ? undefined : proxySettings(env) };
  if (!secure) return new (await import('node:http')).Agent(options);
  const [https, tls, ca] = await Promise.all([import('node:https'), import('node:tls'), trustedAuthorities(env)]);
  return new https.Agent({ ...options, secureContext: tls.createSecureContext({ ca }) });
}

function poolFor(secure: boolean, env: Environment, direct: boolean): Promise<Agent> {
  const ofEnv = pools.get(env) ?? new Map<string, Promise<Agent>>();
  const key = `${secure} ${direct}`;
  const pool = ofEnv.get(key) ?? createPool(secure, env, direct);
  pools.set(env, ofEnv.set(key, pool));
  // The request reports the failure, and the next one tries again.
  pool.catch(() => ofEnv.delete(key));
  return pool;
}

/** Why a request failed, without the password that a proxy's address may hold. */
export function networkCause(error: unknown): string {
  return (errorMessage(error) || String(errorCode(error))).replace(/(?<=\/\/)\S*@/g, '');
}

/**
 * One request, by way of HTTP(S)_PROXY and NO_PROXY, trusting the system's certificates as well as Node's. It is not
 * `fetch`, which gives up on a slow local model after five minutes, and follows a redirect with the text and the key
 * to a host that the user never named.
 */
export async function openRequest(request: HttpRequest): Promise<IncomingMessage> {
  const { url, headers, body, signal, env = process.env } = request;
  const address = new URL(url);
  const secure = address.protocol === 'https:';
  const client = await (secure ? import('node:https') : import('node:http'));
  // The user is told that what goes to such an address stays on their own hardware, so no proxy may see it.
  const agent = await poolFor(secure, env, isOwnNetwork(address));
  const options = body ? { method: 'POST', headers: { ...headers, 'content-type': 'application/json' } } : { headers };
  signal.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<IncomingMessage>();
  // A request that still waits for a proxy's tunnel does not report its own abort.
  const abort = (): void => reject(signal.reason);
  signal.addEventListener('abort', abort);
  try {
    client
      .request(address, { ...options, agent, signal }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body, wellFormed));
    return await promise;
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

/** A request and its whole answer. */
export async function callProvider(request: HttpRequest): Promise<HttpAnswer> {
  try {
    const response = await openRequest(request);
    return { status: response.statusCode ?? 0, headers: response.headers, text: await readText(response) };
  } catch (error) {
    request.signal.throwIfAborted();
    throw new Error(`it does not answer (${networkCause(error)})`);
  }
}
