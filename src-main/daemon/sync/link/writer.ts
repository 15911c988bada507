// Writes this machine's stream, and leaves it for a new one when the target's copy is not what was written.

import { createHash, randomBytes } from 'node:crypto';
import { MINUTE } from '../../../base/clock.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import {
  listStreams,
  markRead,
  markResent,
  noteHead,
  type Position,
  positionOf,
  updatePosition,
} from '../../store/sync/streams.ts';
import type { Outbound } from '../records/body.ts';
import { parseKey } from '../records/key.ts';
import { createKeyring, type Keyring } from '../records/keyring.ts';
import { machineOf, type SealedRecord } from '../records/record.ts';
import { personOf } from './machine.ts';
import { type OpenLink, PAGE_BYTES, type Round } from './open-link.ts';

export interface Writer {
  /** Settles which stream this machine writes, and returns it. It comes first in every round. */
  claim(round: Round): Promise<string>;
  /** Sends all that waits. */
  send(round: Round, stream: string): Promise<void>;
  /** Sends these at once, all or none. */
  append(round: Round, stream: string, records: Outbound[]): Promise<void>;
  /** Has the past sent again, in place of whatever has been lost from this machine's streams. */
  resend(): void;
  /** Has the next round check the stream's last record, and not only its number. */
  distrust(): void;
}

// Each mark is a file that a folder's service must copy, so a machine with nothing to say makes few.
const HEARD_EVERY = 10 * MINUTE;

// A page at this pace goes through a year's history in a day.
const CHECKED_EVERY = 10 * MINUTE;

const NO_STREAM = {
  stream: null,
  number: 0,
  header: null,
  unsure_number: null,
  unsure_header: null,
  greeting: null,
  checked_to: 0,
};

/** For each stream, a number. */
type Places = Record<string, number>;

export function createWriter(open: OpenLink, onSent: (records: number) => void): Writer {
  const { context, link, machine, keyring, outgoing, inGrove } = open;
  const { clock, log } = context;
  const position = (): Position => inGrove((grove) => positionOf(grove, link.id));
  const update = (changes: Partial<Position>): void => inGrove((grove) => updatePosition(grove, changes));
  const acknowledge = (number: number, header: Buffer | null): void =>
    update({ number, header, unsure_number: null, unsure_header: null });
  let isTrusted = false;
  let heardAt: number | undefined;
  let checkedAt = clock.uptime();

  async function holds({ target }: Round, stream: string, number: number, header: Buffer | null): Promise<boolean> {
    if (!header) return true;
    const [record] = await target.read(stream, number, 1);
    return record?.number === number && record.header.equals(header);
  }

  /** A folder can lose any file. Each look takes the next page of the stream, so it costs the same however long that is. */
  async function findsGap({ target, member, isAsked }: Round, stream: string): Promise<boolean> {
    const { number, checked_to } = position();
    const isFolder = member === null;
    if (!isFolder || number === 0 || !(isAsked || clock.uptime() - checkedAt >= CHECKED_EVERY)) return false;
    const from = checked_to + 1;
    const page = await target.read(stream, from, PAGE_BYTES);
    checkedAt = clock.uptime();
    const last = from + page.length - 1;
    if (page.at(-1)?.number !== last) return true;
    update({ checked_to: last < number ? last : 0 });
    return false;
  }

  /** `ahead` has all that was written and more, as after a restore. `lost` lacks some of it. */
  async function compare(round: Round, stream: string): Promise<'same' | 'ahead' | 'lost'> {
    const head = round.heads.find((each) => each.stream === stream);
    const last = head?.number ?? 0;
    const { unsure_number, unsure_header } = position();
    if (last === unsure_number && (await holds(round, stream, last, unsure_header))) acknowledge(last, unsure_header);
    const { number, header } = position();
    if (head?.isForked || last < number) return 'lost';
    if ((!isTrusted || last > number) && !(await holds(round, stream, number, header))) return 'lost';
    if (await findsGap(round, stream)) return 'lost';
    return last === number ? 'same' : 'ahead';
  }

  function sendPastFor(places: Places): void {
    inGrove((grove) =>
      grove.transaction(() => {
        outgoing.sendPast();
        update({
          greeting: null,
          resending: JSON.stringify({ ...JSON.parse(position().resending ?? '{}'), ...places }),
        });
        for (const [stream, number] of Object.entries(places)) markResent(grove, stream, number);
      }),
    );
  }

  /** Once all of the past has left, tells the others which records they need not miss. */
  async function finishResending(round: Round, own: string): Promise<void> {
    const { resending } = position();
    if (resending === null || outgoing.count() > 0) return;
    const notices = Object.entries<number>(JSON.parse(resending)).map(
      ([stream, number]): Outbound => ({ body: { type: 'resent', stream, number } }),
    );
    await append(round, own, [...open.erasure.announced(), ...notices]);
    if (position().resending === resending) update({ resending: null });
  }

  function begin(): string {
    const stream = `${machine.id}-${randomBytes(6).toString('hex')}`;
    update({ ...NO_STREAM, stream });
    return stream;
  }

  async function claim(round: Round): Promise<string> {
    const { stream } = position();
    if (stream === null) {
      outgoing.sendPast();
      return begin();
    }
    const copy = await compare(round, stream);
    isTrusted = true;
    const head = round.heads.find((each) => each.stream === stream);
    const isOurs = machineOf(stream) === machine.id && (!head || head.member === round.member);
    if (copy === 'same' && isOurs) return stream;

    log.warn('sync.stream_left', { grove: link.grove, stream, copy, is_ours: isOurs });
    const { number } = position();
    return inGrove((grove) =>
      grove.transaction(() => {
        if (head) noteHead(grove, head);
        if (copy === 'lost') sendPastFor({ [stream]: number });
        else markRead(grove, stream, number);
        return begin();
      }),
    );
  }

  async function append(round: Round, stream: string, records: (Outbound & { under?: Keyring })[]): Promise<void> {
    const { number } = position();
    const sealed: SealedRecord[] = [];
    for (const { under = keyring, ...outbound } of records) {
      sealed.push(under.seal(stream, number + sealed.length + 1, outbound));
      await letHooksThrough();
    }
    const last = sealed.at(-1);
    if (!last) return;
    round.signal.throwIfAborted();
    open.erasure.noteSending(stream, sealed);
    update({ unsure_number: last.number, unsure_header: last.header });
    await round.target.append(stream, sealed);
    acknowledge(last.number, last.header);
    heardAt = clock.uptime();
    onSent(sealed.length);
  }

  /** Tells the others this machine's names and key, at the start of a stream and whenever they change. */
  async function greet(round: Round, stream: string): Promise<void> {
    const names = { name: machine.name, person: personOf(machine, round.member) };
    const greeting = createHash('sha256')
      .update(JSON.stringify([names, keyring.keyId]))
      .digest('hex');
    if (position().greeting === greeting) return;
    const key = parseKey(open.secrets.key);
    const earlier = keyring.secrets().filter((secret) => secret !== key.secret);
    const notices = earlier.map((secret) => ({
      under: createKeyring({ ...key, secret }),
      body: { type: 'key_changed', key: keyring.keyId } as const,
    }));
    const keys: Outbound[] = earlier.length > 0 ? [{ body: { type: 'keys', secrets: earlier } }] : [];
    await append(round, stream, [...notices, ...keys, { body: { type: 'machine', ...names } }]);
    update({ greeting });
  }

  async function send(round: Round, stream: string): Promise<void> {
    await greet(round, stream);
    for (;;) {
      round.signal.throwIfAborted();
      const page = outgoing.next(PAGE_BYTES);
      if (!page) break;
      if (page.records.length > 0) await append(round, stream, await open.erasure.cleanOutgoing(page.records));
      page.done();
      await letHooksThrough();
    }
    await finishResending(round, stream);
    if (heardAt !== undefined && clock.uptime() - heardAt < HEARD_EVERY) return;
    await round.target.append(stream, []);
    heardAt = clock.uptime();
  }

  return {
    claim,
    append,
    send,
    resend() {
      const { stream, number } = position();
      const earlier = inGrove(listStreams).filter((row) => machineOf(row.stream) === machine.id);
      sendPastFor({
        ...Object.fromEntries(earlier.map((row) => [row.stream, row.head])),
        ...(stream && { [stream]: number }),
      });
    },
    distrust() {
      isTrusted = false;
    },
  };
}
