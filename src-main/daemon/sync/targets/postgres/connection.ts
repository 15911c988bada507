// One connection serves both queries and LISTEN, because connections are what a server runs out of first.

import { readFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import PQueue from 'p-queue';
import { Client, type ClientBase, DatabaseError, escapeIdentifier, type QueryResultRow } from 'pg';
import { errorSentence } from '../../../../../src-shared/errors.ts';
import { backoff } from '../../../../base/backoff.ts';
import { type CancelTimer, type Clock, MINUTE, SECOND } from '../../../../base/clock.ts';
import type { Environment } from '../../../../base/paths.ts';
import { trustedAuthorities } from '../../../../base/provider-http.ts';
import { TargetError } from '../target.ts';
import type { Address } from './address.ts';
import { GIVE_PASSWORD, serverName, toTargetError } from './failures.ts';
import { BUILT_INS_ONLY } from './schema.ts';

export interface ConnectionContext {
  clock: Clock;
  env: Environment;
  /** How long the server may send nothing while an answer is due. */
  silenceMs?: number;
}

/** Connects when needed, runs one thing at a time, and fails only with a `TargetError`. */
export interface Connection {
  /** For what is safe to run twice: a connection that turns out to have died while idle is replaced. */
  query<Row extends QueryResultRow>(sql: string, values?: unknown[]): Promise<Row[]>;
  transaction<Result>(work: (client: ClientBase) => Promise<Result>): Promise<Result>;
  listen(onNews: () => void): () => void;
  close(): Promise<void>;
}

interface Session {
  client: Client;
  socket: Socket;
  isListening: boolean;
}

// It limits silence and not the whole answer, so that a large page gets through a slow line.
const SILENCE_MS = 20 * SECOND;
// Under the few minutes after which routers forget an idle connection.
const KEEP_ALIVE_MS = MINUTE;
// A laptop that is closed in mid-transaction must not keep its locks.
const BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'";

async function tlsOptions({ tls }: Address, env: Environment): Promise<ConnectionOptions | false> {
  if (!tls) return false;
  try {
    const files = [tls.rootFile, tls.certificateFile, tls.keyFile];
    const [root, cert, key] = await Promise.all(files.map((file) => file && readFile(file)));
    const ca = root ?? (tls.verify === 'none' ? undefined : await trustedAuthorities(env));
    return {
      secureContext: createSecureContext({ ca, cert, key }),
      rejectUnauthorized: tls.verify !== 'none',
      ...(tls.verify === 'signer' && { checkServerIdentity: () => undefined }),
    };
  } catch (error) {
    const message = `A certificate or key in the PostgreSQL URL cannot be used: ${errorSentence(error)}`;
    throw new TargetError('untrusted', message, 'Put the file back, or correct the URL.', { cause: error });
  }
}

/** The driver throws from its socket's listener at a message that it does not know, which would end the daemon. */
function containParseErrors(stream: Duplex): void {
  const emit = stream.emit.bind(stream);
  stream.emit = (event: string | symbol, ...args: unknown[]): boolean => {
    try {
      return emit(event, ...args);
    } catch (error) {
      if (event !== 'data') throw error;
      stream.destroy(error as Error);
      return true;
    }
  };
}

/** Whether the server turned down one statement, and the connection goes on. */
const isRejection = (error: unknown): boolean =>
  error instanceof TargetError || (error instanceof DatabaseError && !/^(08|25P03|57P)/.test(error.code ?? ''));

export function createConnection(
  address: Address,
  password: string | null,
  channel: string,
  { clock, env, silenceMs = SILENCE_MS }: ConnectionContext,
): Connection {
  const turns = new PQueue({ concurrency: 1 });
  const listeners = new Set<() => void>();
  let session: Session | null = null;
  let ssl: ConnectionOptions | false | undefined;
  let failures = 0;
  let cancelRetry: CancelTimer | undefined;
  let isClosed = false;

  function announce(): void {
    for (const onNews of listeners) onNews();
  }

  function givePassword(): string {
    if (password) return password;
    throw new TargetError('refused', `${serverName(address)} asks for a password, and none was given.`, GIVE_PASSWORD);
  }

  function drop(ended: Session | null): void {
    if (ended !== session) return;
    session?.socket.destroy();
    session = null;
    cancelRetry?.();
    if (listeners.size > 0) cancelRetry = clock.after(backoff(++failures, SECOND, MINUTE), startListening);
  }

  function createSession(): Session {
    const { host, port, user, database } = address;
    const socket = new Socket();
    const client = new Client({
      host,
      port,
      user,
      database,
      password: givePassword,
      ssl,
      sslnegotiation: 'postgres',
      enableChannelBinding: true,
      application_name: 'hypha',
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
      stream: () => socket,
    });
    const created = { client, socket, isListening: false };
    socket.setTimeout(silenceMs);
    socket.on('timeout', () => socket.destroy(new Error(`no answer within ${silenceMs / SECOND} s`)));
    containParseErrors(socket);
    client.connection.once('sslconnect', () => containParseErrors(client.connection.stream));
    client.on('error', () => drop(created)).on('notification', announce);
    return created;
  }

  async function connected(): Promise<Session> {
    if (session) return session;
    try {
      ssl ??= await tlsOptions(address, env);
      if (isClosed) throw new Error('the connection was closed');
      const created = createSession();
      session = created;
      await created.client.connect();
      await created.client.query(BUILT_INS_ONLY);
      return created;
    } catch (error) {
      // The certificates are read again, in case the user has mended them.
      if (toTargetError(error, address).fault === 'untrusted') ssl = undefined;
      drop(session);
      throw error;
    }
  }

  async function attempt<Result>(work: (client: ClientBase) => Promise<Result>): Promise<Result> {
    const current = await connected();
    current.socket.setTimeout(silenceMs);
    try {
      if (listeners.size > 0 && !current.isListening) {
        await current.client.query(`LISTEN ${escapeIdentifier(channel)}`);
        current.isListening = true;
        failures = 0;
        cancelRetry?.();
        // Whatever was announced before this moment went unheard.
        announce();
      }
      return await work(current.client);
    } catch (error) {
      if (!isRejection(error)) drop(current);
      throw error;
    } finally {
      current.socket.setTimeout(0);
    }
  }

  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return turns.add(work).catch((error) => Promise.reject(toTargetError(error, address)));
  }

  function query<Row extends QueryResultRow>(sql: string, values?: unknown[]): Promise<Row[]> {
    const run = (): Promise<Row[]> => attempt(async (client) => (await client.query<Row>(sql, values)).rows);
    return inTurn(() => {
      const wasConnected = session !== null;
      return run().catch((error) => (wasConnected && !session ? run() : Promise.reject(error)));
    });
  }

  function startListening(): void {
    // A failure sets the next try. The user hears of it from the next query, which meets it too.
    inTurn(async () => listeners.size > 0 && attempt(async () => {})).catch(() => {});
  }

  function hangUp(): void {
    // This sends a goodbye, so that the server logs no lost client. Its answer is not waited for.
    if (session) void session.client.end();
    drop(session);
  }

  return {
    query,
    transaction: (work) =>
      inTurn(() =>
        attempt(async (client) => {
          await client.query(BEGIN);
          try {
            const result = await work(client);
            await client.query('COMMIT');
            return result;
          } catch (error) {
            if (isRejection(error)) await client.query('ROLLBACK').catch(() => drop(session));
            throw error;
          }
        }),
      ),
    listen(onNews) {
      if (!isClosed) listeners.add(onNews);
      startListening();
      return () => {
        listeners.delete(onNews);
        // A machine that has gone to sleep gives its connection back.
        void turns.add(() => listeners.size === 0 && hangUp());
      };
    },
    async close() {
      isClosed = true;
      listeners.clear();
      if (turns.pending > 0) session?.socket.destroy(new Error('the connection was closed'));
      await turns.onIdle();
      hangUp();
    },
  };
}
