// Reads a postgres:// URL. No error here quotes it, because it may hold a password.

import { isIPv4 } from 'node:net';
import { userInfo } from 'node:os';
import { isAbsolute } from 'node:path';
import { HyphaError } from '../../../../../src-shared/errors.ts';

/** `url` holds no password, so it may be stored, shown and logged. */
export interface Login {
  url: string;
  password: string | null;
}

/** What is checked of the server's certificate: its signer and its host name, only its signer, or nothing. */
type Verification = 'full' | 'signer' | 'none';

export interface Address {
  /** A host name, or the folder of a Unix socket. */
  host: string;
  port: number;
  user: string;
  database: string;
  /** Null for a connection without TLS. */
  tls: { verify: Verification; rootFile?: string; certificateFile?: string; keyFile?: string } | null;
}

const DEFAULT_PORT = 5432;
const FILE_PARAMETERS = ['sslrootcert', 'sslcert', 'sslkey'];
const PARAMETERS = ['host', 'port', 'user', 'password', 'sslmode', ...FILE_PARAMETERS];

// Hosting services put `require` in the URLs that they hand out, so it is not the user's wish to skip the check.
const SSL_MODES = new Map<string, Verification | null>([
  ['verify-full', 'full'],
  ['require', 'full'],
  ['verify-ca', 'signer'],
  ['no-verify', 'none'],
  ['disable', null],
]);

export const isPostgresUrl = (target: string): boolean => /^postgres(ql)?:\/\//i.test(target);

const invalid = (problem: string): HyphaError => new HyphaError('invalid_input', `The PostgreSQL URL ${problem}.`);

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  // An @ after the host means that an unescaped password was taken for the port and the path.
  const afterHost =
    url && [url.pathname, ...[...url.searchParams].filter(([name]) => !PARAMETERS.includes(name))].join();
  if (url && !url.hash && !afterHost?.includes('@')) return url;
  throw invalid(
    'cannot be read. Its form is postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # or % in the password percent-encoded',
  );
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw invalid('has a % that starts no escape. Write it as %25');
  }
}

function isThisMachine(host: string): boolean {
  return isAbsolute(host) || host === '::1' || /^localhost$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

function tlsOf(host: string, parameters: URLSearchParams): Address['tls'] {
  const files = FILE_PARAMETERS.map((name) => parameters.get(name) ?? undefined);
  const relative = files.findIndex((file) => file !== undefined && !isAbsolute(file));
  if (relative >= 0) throw invalid(`needs a full path in ${FILE_PARAMETERS[relative]}`);

  const mode = parameters.get('sslmode') ?? (isThisMachine(host) && !files.some(Boolean) ? 'disable' : 'verify-full');
  const verify = SSL_MODES.get(mode);
  if (verify === undefined) throw invalid(`has an sslmode other than ${[...SSL_MODES.keys()].join(', ')}`);
  const [rootFile, certificateFile, keyFile] = files;
  // Anyone can get a public authority's signature for a host of their own.
  if (verify === 'signer' && !rootFile) throw invalid('needs sslrootcert=FILE with sslmode=verify-ca');
  return verify && { verify, rootFile, certificateFile, keyFile };
}

/** The URL is all that counts: the daemon's environment is not the user's shell, so no PG variable fills a gap. */
export function parseAddress(text: string): Address {
  const { hostname, port: urlPort, username, pathname, searchParams: parameters } = parseUrl(text);
  const unknown = [...parameters.keys()].find((name) => !PARAMETERS.includes(name));
  if (unknown !== undefined) throw invalid(`has the parameter "${unknown}". Hypha takes only ${PARAMETERS.join(', ')}`);

  const host = parameters.get('host') || decode(hostname).replace(/^\[(.*)\]$/, '$1');
  if (!host) throw invalid('names no host');
  const port = Number(parameters.get('port') || urlPort || DEFAULT_PORT);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) throw invalid('needs a port from 1 to 65535');
  const user = parameters.get('user') || decode(username) || userInfo().username;
  return { host, port, user, database: decode(pathname.slice(1)) || user, tls: tlsOf(host, parameters) };
}

/** Checks a URL as the user gave it, and takes its password out. */
export function splitPassword(text: string): Login {
  parseAddress(text);
  const url = parseUrl(text);
  const password = url.searchParams.get('password') || decode(url.password) || null;
  url.password = '';
  if (url.searchParams.has('password')) url.searchParams.delete('password');
  return { url: url.href, password };
}

/** The URL by which another role reaches the same database. */
export function urlFor(role: string, own: string): string {
  const url = parseUrl(own);
  for (const personal of ['user', 'sslcert', 'sslkey']) url.searchParams.delete(personal);
  url.pathname = `/${encodeURIComponent(parseAddress(own).database)}`;
  if (url.host) url.username = encodeURIComponent(role);
  else url.searchParams.set('user', role);
  return url.href;
}
