// Erasure carries out other machines' deletions in the linked grove, and removes deleted text from the target.

import { createPurgeFilter } from '../../privacy/purge-filter.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import { type GrovePurge, purgesOf } from '../../store/privacy/purges.ts';
import * as rows from '../../store/sync/erasures.ts';
import type { ExchangeContext } from '../context.ts';
import type { Link, Sender } from '../link/link.ts';
import type { Body, Outbound } from '../records/body.ts';
import type { Keyring } from '../records/keyring.ts';
import { placeOf, type SealedRecord } from '../records/record.ts';
import type { Target } from '../targets/target.ts';
import { withoutDroppedTexts } from './dropped-texts.ts';
import { withoutPurged } from './purged-content.ts';
import { namesUnshared } from './unshared.ts';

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
  /** A body that has arrived, without the strings that were purged from this grove. */
  clean(stream: string, number: number, body: Body<'content'>): Body<'content'>;
  /** The same for records that are about to leave. If one held such a string, the grove is purged again. */
  cleanOutgoing(records: Outbound[]): Promise<Outbound[]>;
  /** The purges that this machine has announced, for when those records may be lost. */
  announced(): Outbound[];
  /** Call it once all that waits has been sent. */
  sweep(target: Target, ownStreams: string[], send: Send): Promise<void>;
}

const NAMES_PER_REQUEST = 1000;
const SEARCH_BYTES = 1024 * 1024;

export function createErasure(context: ExchangeContext, link: Link, keyring: Keyring, deleting: Deleting): Erasure {
  const { state } = context.store;
  const markDue = (names: string[]): void => rows.markErasures(state, link.id, names, 'due');
  const purges = (): GrovePurge[] => purgesOf(state, link.grove);
  let hasDeleted = false;

  function covers(stream: string, { subject, number, body }: SealedRecord): boolean {
    const names = [placeOf(stream, number), ...(subject ? [subject] : [])];
    const named = names.filter((name) => rows.isNamed(state, link.id, name));
    if (body) markDue(named);
    return named.length > 0;
  }

  /** Gives a body without the grove's purged strings, or null if it holds none. */
  function cleaner(): (body: Body) => Body<'content'> | null {
    const strings = purges().flatMap((purge) => purge.strings);
    if (strings.length === 0) return () => null;
    const filter = createPurgeFilter(strings);
    return (body) => (body.type === 'content' ? withoutPurged(body, filter) : null);
  }

  async function announce({ id, strings }: GrovePurge, send: Send): Promise<void> {
    await send([{ body: { type: 'purge', strings } }]);
    rows.markPurgeSent(state, link.grove, id);
  }

  /** Sends each record that holds a purged string or a dropped text again without it, and names the original for erasure. */
  async function search(target: Target, ownStreams: string[], send: Send): Promise<void> {
    const all = purges();
    if (all.length === 0) return;
    const isFolder = (await target.member()) === null;
    // Guesses can be tested against the hashes, so a team is given them only for a string that has reached it.
    const untold = new Set(all.filter(({ status }) => status === 'unsent'));
    for (const purge of isFolder ? untold : []) await announce(purge, send);
    if (isFolder) untold.clear();
    const clean = cleaner();
    const searchesAll = !isFolder && all.some(({ status }) => status !== 'received');

    async function replace(stream: string, record: SealedRecord): Promise<void> {
      const opened = keyring.open(stream, record);
      if (!opened.ok || opened.body.type !== 'content' || covers(stream, record)) return;
      const masked = clean(opened.body);
      const cleaned = withoutDroppedTexts(context, link.grove, masked ?? opened.body) ?? masked;
      if (!cleaned) return;
      for (const purge of untold) {
        if (!withoutPurged(opened.body, createPurgeFilter(purge.strings))) continue;
        await announce(purge, send);
        untold.delete(purge);
      }
      const erasure: Outbound = { body: { type: 'erasure', stream, number: record.number } };
      if (cleaned === 'obsolete') return send([erasure]);
      await send([
        { body: ownStreams.includes(stream) ? cleaned : { ...cleaned, relayed: true }, subject: record.subject },
        erasure,
      ]);
    }

    for (const { stream, number: head } of await target.heads()) {
      const isOwn = ownStreams.includes(stream);
      if (!isOwn && !searchesAll) continue;
      let hasGap = false;
      for (let searched = rows.searchedTo(state, link.grove, stream); searched < head; ) {
        const page = await target.read(stream, searched + 1, SEARCH_BYTES);
        if (page.length === 0) break;
        for (const record of page) {
          await replace(stream, record);
          // The reader does not come back for this machine's own records, so the search must.
          hasGap ||= isOwn && record.number > searched + 1;
          searched = Math.max(searched + 1, record.number);
          await letHooksThrough();
        }
        // A purge that was made meanwhile starts the search again.
        if (purges().length !== all.length) return search(target, ownStreams, send);
        if (!hasGap) rows.markSearched(state, link.grove, stream, searched);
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
      if (body.type === 'purge' || !namesUnshared(context, link, body, sender)) {
        await deleting.takeDeletion(link, body, sender);
        hasDeleted = true;
      }
      if (body.type === 'tombstone') markDue([keyring.subjectOf(body.kind, body.id)]);
    },
    noteSending(stream, records) {
      markDue(records.flatMap(({ erases }) => erases ?? []));
      for (const record of records) covers(stream, record);
    },
    clean(stream, number, body) {
      const cleaned = cleaner()(body);
      // A record that had to wait, as for a key, could not be opened when the search passed it.
      if (cleaned && rows.searchedTo(state, link.grove, stream) >= number)
        rows.markSearched(state, link.grove, stream, number - 1);
      return cleaned ?? body;
    },
    async cleanOutgoing(records) {
      const clean = cleaner();
      const cleaned = records.map((record) => {
        const body = clean(record.body);
        return body ? { ...record, body } : record;
      });
      if (cleaned.some((record, index) => record !== records[index])) {
        await deleting.purgeAgain(link.grove);
        hasDeleted = true;
      }
      return cleaned;
    },
    announced: () =>
      purges().flatMap(({ status, strings }): Outbound[] =>
        status === 'sent' ? [{ body: { type: 'purge', strings } }] : [],
      ),
    async sweep(target, ownStreams, send) {
      await finishDeletions();
      await search(target, ownStreams, send);
      for (;;) {
        const names = rows.dueErasures(state, link.id, NAMES_PER_REQUEST);
        if (names.length === 0) return;
        await target.erase(names, ownStreams);
        rows.markErasures(state, link.id, names, 'done');
      }
    },
  };
}
