import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from 'pg';
import { listFolder } from '../../src-main/base/files.ts';
import { findProgram, pathFolders } from '../../src-main/base/programs.ts';

const run = promisify(execFile);
const HOST = '127.0.0.1';
const NOBODY = 65534;
// Debian keeps the server's programs off the PATH.
const DEBIAN = '/usr/lib/postgresql';

function program(name: string): string {
  const versions = listFolder(DEBIAN).sort((a, b) => Number(b) - Number(a));
  const found = findProgram(name, [...versions.map((v) => join(DEBIAN, v, 'bin')), ...pathFolders(process.env)]);
  if (!found) throw new Error(`${name} is not installed. Debian's package is postgresql.`);
  return found;
}

/** PostgreSQL refuses to run as root. A root that is only mapped into a namespace has no other user to become. */
function unprivileged(): { lead: string[]; user: { uid?: number; gid?: number } } {
  if (process.getuid?.() !== 0) return { lead: [], user: {} };
  if (!/^\s*0\s+\d+\s+1\s*$/.test(readFileSync('/proc/self/uid_map', 'utf8')))
    return { lead: [], user: { uid: NOBODY, gid: NOBODY } };
  return { lead: [program('unshare'), `--map-user=${NOBODY}`, `--map-group=${NOBODY}`], user: {} };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Runs SQL as the URL's role, and gives the rows. */
export async function sql(url: string, text: string, values?: unknown[]) {
  const client = new Client({ connectionString: url, ssl: false });
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/**
 * A real server of its own on a free loopback port, with no Unix socket. Every role needs its password. It takes a
 * second or two, so start one for a file, give each test a `database()`, and `stop()` it at the end. Linux only.
 */
export async function startPostgres({ tls = false, settings = {} as Record<string, string> } = {}) {
  const { lead, user } = unprivileged();
  const folder = mkdtempSync(join(tmpdir(), 'hypha-postgres-'));
  const [data, passwordFile, certificate, key] = ['data', 'password', 'cert.pem', 'key.pem'].map((name) =>
    join(folder, name),
  );
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  const command = (name: string, args: string[]): [string, string[]] => {
    const [first, ...rest] = [...lead, program(name), ...args];
    return [first, rest];
  };

  const secret = randomBytes(12).toString('hex');
  const passwordOf = (role: string) => `${secret}-${role}`;
  writeFileSync(passwordFile, passwordOf('postgres'));
  chmodSync(passwordFile, 0o644);
  const setUp = ['-D', data, '-U', 'postgres', '-E', 'UTF8', '-A', 'scram-sha-256', '--no-sync'];
  await run(...command('initdb', [...setUp, '--pwfile', passwordFile]), options);
  if (tls) {
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=db.test -addext subjectAltName=IP:127.0.0.1';
    await run('openssl', [...request.split(' '), '-keyout', key, '-out', certificate]);
    if (user.uid) chownSync(key, NOBODY, NOBODY);
  }

  const port = await freePort();
  const flags = Object.entries({
    port,
    listen_addresses: HOST,
    unix_socket_directories: '',
    // Only the machine's crash needs fsync, and tests kill no more than the server.
    fsync: 'off',
    // These files go with the folder, while a killed server would leave its own in /dev/shm.
    dynamic_shared_memory_type: 'mmap',
    ...(tls && { ssl: 'on', ssl_cert_file: certificate, ssl_key_file: key }),
    ...settings,
  }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);

  let running: { child: ChildProcess; closed: Promise<unknown> } | undefined;
  let log = '';
  const quit = () => void running?.child.kill('SIGQUIT');
  process.on('exit', quit);

  /** Starts it again after `kill`, with the same port and data. */
  async function start() {
    const child = spawn(...command('postgres', ['-D', data, ...flags]), {
      ...options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const closed = once(child, 'close');
    running = { child, closed };
    const from = log.length;
    await new Promise<void>((resolve, reject) => {
      child.stderr.on('data', (chunk) => {
        log += chunk;
        if (log.includes('ready to accept connections', from)) resolve();
      });
      closed.then(() => reject(new Error(`PostgreSQL ended:\n${log}`)), reject);
    });
  }

  /** SIGKILL to the server and to each of its processes, each of which has a process group of its own. */
  async function kill() {
    if (!running) return;
    const { child, closed } = running;
    running = undefined;
    child.kill('SIGSTOP');
    const children = execFileSync('pgrep', ['-P', String(child.pid)], { encoding: 'utf8' });
    for (const pid of children.trim().split('\n')) process.kill(Number(pid), 'SIGKILL');
    child.kill('SIGKILL');
    await closed;
  }

  async function stop() {
    process.off('exit', quit);
    quit();
    await running?.closed;
    rmSync(folder, { recursive: true, force: true });
  }

  const urlOf = (role: string, database: string) =>
    `postgres://${role}:${passwordOf(role)}@${HOST}:${port}/${database}`;
  const roles = new Set(['postgres']);
  let databases = 0;

  async function ensureRole(role: string) {
    if (roles.has(role)) return;
    roles.add(role);
    await sql(urlOf('postgres', 'postgres'), `CREATE ROLE "${role}" LOGIN PASSWORD '${passwordOf(role)}'`);
  }

  /** An empty database. Its owner is an ordinary role, and sets up the first grove. */
  async function database(owner = 'owner') {
    const name = `team_${++databases}`;
    await ensureRole(owner);
    await sql(urlOf('postgres', 'postgres'), `CREATE DATABASE ${name} OWNER "${owner}"`);
    const superuserUrl = urlOf('postgres', name);
    return {
      name,
      /** The owner's, with its password. */
      url: urlOf(owner, name),
      superuserUrl,
      /** Makes an ordinary role if there is none, and gives its URL. It is a member of no grove. */
      async urlFor(role: string) {
        await ensureRole(role);
        return urlOf(role, name);
      },
      /** Everything in it, as pg_dump's SQL. Bytes are in hex. */
      dump: async () => (await run(program('pg_dump'), [superuserUrl], { env: {}, maxBuffer: 2 ** 29 })).stdout,
    };
  }

  await start().catch((error) => stop().then(() => Promise.reject(error)));
  return { port, certificate, key, database, kill, start, stop, log: () => log };
}
