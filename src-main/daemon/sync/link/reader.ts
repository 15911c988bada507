// Reads the other streams. A record that cannot be applied is noted and passed over, so that it holds up nothing.

import { errorMessage, errorSentence } from '../../../../src-shared/errors.ts';
import { describePerson } from '../../../../src-shared/sync-summary.ts';
import { toIso } from '../../../base/clock.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import * as rows from '../../store/sync/streams.ts';
import type { Body } from '../records/body.ts';
import { machineOf, type SealedRecord } from '../records/record.ts';
import type { StreamHead } from '../targets/target.ts';
import type { Sender } from './link.ts';
import { namesOf } from './machine.ts';
import { type OpenLink, PAGE_BYTES, type Round } from './open-link.ts';
import { writeSecrets } from './secrets.ts';
import type { Reason } from './waiting.ts';

export interface Reader {
  /** Applies what is new in every stream but `own`, and then what had to wait. */
  receive(round: Round, own: string): Promise<void>;
}

// After fetching what waits, rest this many times as long, so that a large backlog costs little.
const REST_FACTOR = 50;
// About one spore's record. A short run is fetched again without a whole page of what follows it.
const USUAL_RECORD_BYTES = 1024;

export function createReader(open: OpenLink, onReceived: () => void): Reader {
  const { context, link, keyring, incoming, erasure, inGrove } = open;
  const { clock, log, paths } = context;
  let restsUntil = 0;
  /** The reasons to wait that what was just applied may have removed. */
  const lifted = new Set<Reason>();

  function senderOf({ member }: Round, head: StreamHead): Sender {
    const names = namesOf(inGrove((grove) => rows.streamRow(grove, head.stream)) as rows.StreamRow);
    const personName = describePerson({ person: names.personName, member: head.member });
    return { ...names, personName, person: head.member, isOwnPerson: head.member === member };
  }

  function explain({ stream }: StreamHead, reason: Reason, detail: string): Reason {
    open.details.set(`${stream} ${reason}`, detail);
    return reason;
  }

  function learnKeys(secrets: string[]): void {
    const earlier = [...new Set([...keyring.secrets(), ...secrets])];
    writeSecrets(paths, link.id, { ...open.secrets, earlier });
    if (keyring.learn(secrets)) lifted.add('unknown_key').add('key_changed');
  }

  async function applyBody(round: Round, head: StreamHead, number: number, body: Body): Promise<Reason | null> {
    switch (body.type) {
      case 'machine':
        inGrove((grove) => rows.nameStream(grove, head.stream, number, body.name, body.person));
        return null;
      case 'keys':
        learnKeys(body.secrets);
        return null;
      case 'key_changed':
        return keyring.has(body.key) ? null : 'key_changed';
      case 'resent': {
        // Only a stream's own writer can say that it has made good its losses.
        const named = inGrove((grove) => rows.streamRow(grove, body.stream));
        if (named?.member === head.member && machineOf(body.stream) === machineOf(head.stream))
          inGrove((grove) => rows.markResent(grove, body.stream, body.number));
        return null;
      }
      case 'content': {
        const outcome = await incoming.apply(erasure.clean(head.stream, number, body), senderOf(round, head));
        return outcome === 'applied' ? null : explain(head, outcome.reason, outcome.message);
      }
      default:
        await erasure.apply(body, senderOf(round, head));
        lifted.add('erased');
        return null;
    }
  }

  /** Null once the record needs nothing more. */
  async function apply(round: Round, head: StreamHead, record: SealedRecord): Promise<Reason | null> {
    const { stream } = head;
    const opened = keyring.open(stream, record);
    if (!opened.ok) return opened.reason === 'erased' && erasure.covers(stream, record) ? null : opened.reason;
    if (opened.body.type === 'content' && erasure.covers(stream, record)) return null;
    try {
      return await applyBody(round, head, record.number, opened.body);
    } catch (error) {
      round.signal.throwIfAborted();
      log.error('sync.not_applied', { grove: link.grove, stream, number: record.number, message: errorMessage(error) });
      return explain(head, 'failed', `This machine failed to store it: ${errorSentence(error)}`);
    }
  }

  async function read(round: Round, head: StreamHead, from: number, to: number, isNew: boolean): Promise<void> {
    const { stream } = head;
    let next = from;

    function passTo(last: number, reason: Reason | null): void {
      inGrove((grove) =>
        grove.transaction(() => {
          if (reason) rows.startWaiting(grove, { stream, first: next, last, reason, since: toIso(clock.now()) });
          else rows.stopWaiting(grove, stream, next, last);
          if (isNew) rows.markRead(grove, stream, last);
        }),
      );
      next = last + 1;
    }

    while (next <= to) {
      const mostBytes = isNew ? PAGE_BYTES : Math.min(PAGE_BYTES, (to - next) * USUAL_RECORD_BYTES + 1);
      const start = next;
      for (const record of await round.target.read(stream, next, mostBytes)) {
        if (record.number < next || record.number > to) continue;
        round.signal.throwIfAborted();
        context.hold.refuse();
        if (record.number > next) passTo(record.number - 1, 'missing');
        const reason = await apply(round, head, record);
        passTo(record.number, reason);
        if (!reason) onReceived();
        await letHooksThrough();
      }
      if (next === start) passTo(to, 'missing');
    }
  }

  async function readAgain(round: Round, runs: rows.WaitingRun<Reason>[]): Promise<void> {
    for (const { stream, first, last } of runs) {
      const head = round.heads.find((each) => each.stream === stream);
      if (head) await read(round, head, first, last, false);
    }
  }

  return {
    async receive(round, own) {
      const waiting = (): rows.WaitingRun<Reason>[] => inGrove((grove) => rows.listWaiting<Reason>(grove));
      const others = round.heads.filter(({ stream }) => stream !== own);
      const readTo = inGrove((grove) =>
        grove.transaction(() => {
          for (const head of others) rows.noteHead(grove, head);
          return new Map(rows.listStreams(grove).map((row) => [row.stream, row.read_to]));
        }),
      );
      for (const head of others) await read(round, head, (readTo.get(head.stream) ?? 0) + 1, head.number, true);

      const started = clock.uptime();
      if (round.isAsked || started >= restsUntil) {
        lifted.clear();
        await readAgain(round, waiting());
        restsUntil = clock.uptime() + (clock.uptime() - started) * REST_FACTOR;
      }
      while (lifted.size > 0) {
        const runs = waiting().filter(({ reason }) => lifted.has(reason));
        lifted.clear();
        await readAgain(round, runs);
      }
    },
  };
}
