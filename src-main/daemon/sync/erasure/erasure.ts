// Erasure carries out other machines' deletions in the linked grove, and removes deleted text from the target.

import { createPurgeFilter } from '../../privacy/purge-filter.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import * as rows from '../../store/sync/erasures.ts';
import type { ExchangeContext } from '../context.ts';
import type { Link, Sender } from '../link/link.ts';
import type { Body, Outbound } from '../records/body.ts';
import type { Keyring } from '../records/keyring.ts';
import { placeOf, type SealedRecord } from '../records/record.ts';
import type { Target } from '../targets/target.ts';
import { withoutPurged } from './purged-content.ts';

/** What upkeep does for a link. None of it reaches beyond the link's grove and its copies. */
export interface Deleting {
  /** Does the quick part. The slow part waits for `resume`, so that many deletions share it. */
  takeDeletion(link: Link, deletion: Body<'tombstone' | 'purge'>, sender: Sender): Promise<void>;
  /** Has `resume` purge the grove of its strings once more. */
  purgeAgain(grove: string): Promise<void>;
  resume(): Promise<void>;
}

/** Appends records to this machine's stream, all or none. */
type Send = (records: Outbound[]) => Promise<void>;

export interface Erasure {
  apply(body: Body<'tombstone' | 'erasure' | 'purge'>, sender: Sender): Promise<void>;
  /** Whether a tombstone names the record. If it still has a body, the next sweep erases that. */
  covers(stream: string, sealed: SealedRecord): boolean;
  /** Call it before appending records, so that the next sweep erases what they name. */
  noteSending(stream: string, records: SealedRecord[]): void;
  /** The body without the strings that were purged from this grove. */
  clean(body: Body<'content'>): Body<'content'>;
  /** Call it once all that waits has been sent. */
  sweep(target: Target, ownStreams: string[], send: Send): Promise<void>;
}

const NAMES_PER_REQUEST = 1000;
const SEARCH_BYTES = 1024 * 1024;

export function createErasure(context: ExchangeContext, link: Link, keyring: Keyring, deleting: Deleting): Erasure {
  const { state } = context.store;
  const markDue = (names: string[]): void => rows.markErasures(state, link.id, names, 'due');
  const purges = (): rows.GrovePurge[] => rows.purgesOf(state, link.grove);
  let hasDeleted = false;

  function covers(stream: string, { subject, number, body }: SealedRecord): boolean {
    const names = [placeOf(stream, number), ...(subject ? [subject] : [])];
    const named = names.filter((name) => rows.isNamed(state, link.id, name));
    if (body) markDue(named);
    return named.length > 0;
  }

  async function announce({ id, strings }: rows.GrovePurge, send: Send): Promise<void> {
    await send([{ body: { type: 'purge', strings } }]);
    rows.markPurgeSent(state, link.grove, id);
  }

  /** Sends each record that holds a purged string again without it, and names the original for erasure. */
  async function search(target: Target, ownStreams: string[], send: Send): Promise<void> {
    const all = purges();
    if (all.length === 0) return;
    const isFolder = (await target.member()) === null;
    // Guesses can be tested against the hashes, so a team is given them only for a string that has reached it.
    const untold = new Set(all.filter(({ status }) => status === 'unsent'));
    for (const purge of isFolder ? untold : []) await announce(purge, send);
    if (isFolder) untold.clear();
    const filter = createPurgeFilter(all.flatMap(({ strings }) => strings));
    const searchesAll = !isFolder && all.some(({ status }) => status !== 'received');

    async function replace(stream: string, record: SealedRecord): Promise<boolean> {
      const opened = keyring.open(stream, record);
      if (!opened.ok || opened.body.type !== 'content' || covers(stream, record)) return false;
      const cleaned = withoutPurged(opened.body, filter);
      if (!cleaned) return false;
      for (const purge of untold) {
        if (!withoutPurged(opened.body, createPurgeFilter(purge.strings))) continue;
        await announce(purge, send);
        untold.delete(purge);
      }
      await send([
        { body: ownStreams.includes(stream) ? cleaned : { ...cleaned, relayed: true }, subject: record.subject },
        { body: { type: 'erasure', stream, number: record.number } },
      ]);
      return true;
    }

    for (const { stream, number: head } of await target.heads()) {
      const isOwn = ownStreams.includes(stream);
      if (!isOwn && !searchesAll) continue;
      const start = rows.searchedTo(state, link.grove, stream);
      for (let searched = start; searched < head; ) {
        const page = await target.read(stream, searched + 1, SEARCH_BYTES);
        if (page.length === 0) break;
        for (const record of page) {
          // This machine has stored the string anew since the purge.
          if ((await replace(stream, record)) && isOwn && start > 0) {
            await deleting.purgeAgain(link.grove);
            hasDeleted = true;
          }
          searched = Math.max(searched + 1, record.number);
          await letHooksThrough();
        }
        // A purge that was made meanwhile starts the search again.
        if (purges().length !== all.length) return search(target, ownStreams, send);
        rows.markSearched(state, link.grove, stream, searched);
      }
    }
  }

  async function finishDeletions(): Promise<void> {
    if (!hasDeleted) return;
    hasDeleted = false;
    await deleting.resume();
  }

  return {
    covers,
    async apply(body, sender) {
      if (body.type === 'erasure') return markDue([placeOf(body.stream, body.number)]);
      await deleting.takeDeletion(link, body, sender);
      hasDeleted = true;
      if (body.type === 'tombstone') markDue([keyring.subjectOf(body.kind, body.id)]);
    },
    noteSending(stream, records) {
      markDue(records.flatMap(({ erases }) => erases ?? []));
      for (const record of records) covers(stream, record);
    },
    clean(body) {
      const strings = purges().flatMap((purge) => purge.strings);
      return (strings.length > 0 && withoutPurged(body, createPurgeFilter(strings))) || body;
    },
    async sweep(target, ownStreams, send) {
      await finishDeletions();
      await search(target, ownStreams, send);
      await finishDeletions();
      for (;;) {
        const names = rows.dueErasures(state, link.id, NAMES_PER_REQUEST);
        if (names.length === 0) return;
        await target.erase(names, ownStreams);
        rows.markErasures(state, link.id, names, 'done');
      }
    },
  };
}
