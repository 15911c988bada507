// Applies the content that other machines sent, through the merge that an import uses.

import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Content } from '../../../../src-shared/export-format.ts';
import { ensurePersonalProject, PERSONAL } from '../../projects/personal.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import { unrecorded } from '../../store/sync/outgoing.ts';
import type { ExchangeContext } from '../context.ts';
import { BadLine } from '../export-lines.ts';
import { createMerge, emptyReport, isSessionPart, type Merge } from '../import.ts';
import type { Link, Sender } from '../link/link.ts';
import type { Body } from '../records/body.ts';
import { MustWait, type WaitReason } from './arrival.ts';

export type Applied = 'applied' | { reason: WaitReason; message: string };

export interface Incoming {
  /** Applying a body again, or an earlier one after it, changes nothing. Throws only if the grove cannot be written. */
  apply(body: Body<'content'>, sender: Sender): Promise<Applied>;
}

// How long a hook may have to wait.
const SLICE_MS = 10;

/** Only a tombstone's own record may keep something out, since that is checked against the link's grove. */
const isMarker = ({ type }: Content): boolean => type === 'withheld' || type === 'forgotten';

export function createIncoming(context: ExchangeContext, link: Link): Incoming {
  const { store, events } = context;
  const silently = (work: () => void): void => store.withGrove(link.grove, (grove) => unrecorded(grove, work));

  /** Returns why a record was skipped, if any was. */
  async function takeAll(merge: Merge, records: Content[]): Promise<string | undefined> {
    let problem: string | undefined;
    let next = 0;
    function take(): void {
      try {
        merge.take(records[next++] as Content);
      } catch (error) {
        if (!(error instanceof BadLine)) throw error;
        problem ??= error.message;
      }
    }
    const isInSession = (): boolean => next < records.length && isSessionPart(records[next] as Content);
    while (next < records.length) {
      const until = performance.now() + SLICE_MS;
      const takeWhile = (goesOn: () => boolean, step: () => void): void => {
        do step();
        while (goesOn() && performance.now() < until);
      };
      const step = (): void => (isInSession() ? merge.together(() => takeWhile(isInSession, take)) : take());
      silently(() => takeWhile(() => next < records.length, step));
      await letHooksThrough();
    }
    silently(() => merge.finish());
    return problem;
  }

  function announce(records: Content[]): void {
    const types = new Set(records.map(({ type }) => type));
    if (types.has('session')) events.changed('sessions');
    if (types.has('spore')) events.changed('memory');
    if (types.has('skill')) events.changed('skills');
    if (types.has('blocks')) events.changed('blocks');
  }

  return {
    async apply({ records, relayed = false }, sender) {
      if (link.grove === PERSONAL.grove) ensurePersonalProject(store);
      // A member can put any machine's id in a stream's name.
      const isEcho = sender.isOwnPerson && sender.machine === link.machine;
      const arrival = { grove: link.grove, sender, relayed, isEcho };
      const choices = { approve_skills: false, drop_limits: false, dry_run: false, arrival };
      try {
        const content = records.filter((record) => !isMarker(record));
        const problem = await takeAll(createMerge(context, choices, emptyReport()), content);
        announce(content);
        return problem ? { reason: 'invalid', message: `Part of a record was skipped. ${problem}` } : 'applied';
      } catch (error) {
        if (error instanceof MustWait) return { reason: error.reason, message: error.message };
        if (error instanceof HyphaError && error.code === 'conflict')
          return { reason: 'moving', message: error.message };
        throw error;
      }
    },
  };
}
