import type { Db } from '../../store/db/database.ts';
import type { Synchronous } from '../../store/store.ts';
import type { ExchangeContext } from '../context.ts';
import { createErasure, type Deleting, type Erasure } from '../erasure/erasure.ts';
import { createIncoming, type Incoming } from '../incoming/incoming.ts';
import { createOutgoing, type Outgoing } from '../outgoing/outgoing.ts';
import { parseKey } from '../records/key.ts';
import { createKeyring, type Keyring } from '../records/keyring.ts';
import { openFolder } from '../targets/folder.ts';
import { isPostgresUrl } from '../targets/postgres/address.ts';
import type { StreamHead, Target } from '../targets/target.ts';
import type { Link } from './link.ts';
import type { Machine } from './machine.ts';
import type { Secrets } from './secrets.ts';

export interface LinkContext extends ExchangeContext {
  deleting: Deleting;
}

/** A link with its key and the parts that work on its grove. */
export interface OpenLink {
  context: LinkContext;
  link: Link;
  machine: Machine;
  secrets: Secrets;
  keyring: Keyring;
  outgoing: Outgoing;
  incoming: Incoming;
  erasure: Erasure;
  /** The latest cause of waiting, by stream and reason. It may name a project, so it is not stored. */
  details: Map<string, string>;
  inGrove<Result>(work: (grove: Db) => Synchronous<Result>): Result;
}

/** One visit to the target. */
export interface Round {
  target: Target;
  /** Who this machine is to the target. */
  member: string | null;
  heads: StreamHead[];
  /** The user asked for it, so it takes nothing on trust from earlier rounds. */
  isAsked: boolean;
  /** Aborts when the link is stopped, or the machine suspends. */
  signal: AbortSignal;
}

// Few enough round trips for a year's history, and little memory.
export const PAGE_BYTES = 1024 * 1024;

export function openLink(context: LinkContext, link: Link, machine: Machine, secrets: Secrets): OpenLink {
  const keyring = createKeyring(parseKey(secrets.key), secrets.earlier);
  return {
    context,
    link,
    machine,
    secrets,
    keyring,
    outgoing: createOutgoing(context, link),
    incoming: createIncoming(context, link),
    erasure: createErasure(context, link, keyring, context.deleting),
    details: new Map(),
    inGrove: (work) => context.store.withGrove(link.grove, work),
  };
}

export async function openTarget(context: ExchangeContext, address: string, secrets: Secrets): Promise<Target> {
  const { groveId } = createKeyring(parseKey(secrets.key));
  if (!isPostgresUrl(address)) return openFolder(address, groveId, context.clock);
  const { openPostgres } = await import('../targets/postgres/postgres.ts');
  return openPostgres({ url: address, password: secrets.password ?? null }, groveId, context);
}
