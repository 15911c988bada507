// What a link has yet to send, a page at a time.
import { listEntries } from '../../store/db/journal.ts';
import { listRuleHistory, projectById } from '../../store/projects/projects.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import * as rows from '../../store/sync/outgoing.ts';
import type { ExchangeContext } from '../context.ts';
import type { Link } from '../link/link.ts';
import type { Outbound } from '../records/body.ts';
import { createBodies } from './bodies.ts';

export interface OutgoingPage {
  /** Empty if all that was looked at stays, or while the past is being noted. There may be more behind it. */
  records: Outbound[];
  /** Call it once the target has the records. Until then, `next` gives the same changes again. */
  done(): void;
}

export interface Outgoing {
  sendPast(): void;
  /** Null when nothing waits. Throws while it cannot be known what is withheld. */
  next(mostBytes: number): OutgoingPage | null;
  count(): number;
  /** The listener may be called inside a transaction, so it should only set a timer. */
  onChange(listener: () => void): () => void;
}

// A page is made in one go, so this bounds how long a hook can wait.
const CHANGES_PER_PAGE = 250;

export function createOutgoing(context: ExchangeContext, link: Link): Outgoing {
  const { store, clock, hold, events } = context;
  const inGrove = <Result>(work: (grove: Grove) => Synchronous<Result>): Result => store.withGrove(link.grove, work);
  const { listeners } = inGrove((grove) => {
    rows.startRecording(grove, { ...link, link: link.id }, clock);
    return grove.recorder;
  });

  /**
   * Until a purge has been through the grove, its rows may still hold the string. Until a project has moved in whole,
   * a skill may be here without the spore that keeps it from travelling, and a spore without its excluded session.
   */
  const isUnsettled = (): boolean =>
    listEntries(store.state).some(({ kind, grove, project_id }) =>
      kind === 'move'
        ? projectById(store.state, project_id)?.grove === link.grove
        : (kind === 'purge' || kind === 'purge-grove') && grove === link.grove,
    );

  function readPage(grove: Grove, mostBytes: number): OutgoingPage | null {
    if (rows.noteMorePast(grove)) return { records: [], done() {} };
    rows.unpark(grove, listRuleHistory(store.state).length);
    const isHeld = isUnsettled();
    const waiting = rows.nextChanges(grove, CHANGES_PER_PAGE).filter(({ kind }) => !isHeld || kind === 'tombstone');
    if (waiting.length === 0) return null;

    const make = createBodies(context, grove, link);
    const records: Outbound[] = [];
    const settled: rows.Change[] = [];
    const sessionsSeen = new Set<string>();
    let bytes = 0;
    for (const change of waiting) {
      if (change.kind === 'session' && sessionsSeen.has(change.id)) continue;
      if (change.kind === 'session') sessionsSeen.add(change.id);
      const { verdict, changes, isPartial } = make(change);
      if (verdict === 'withheld') {
        rows.park(grove, change);
        continue;
      }
      settled.push(...changes);
      if (verdict) records.push(verdict);
      bytes += JSON.stringify(verdict).length;
      // A spore that overtook the rest of a session would arrive without the turn that it cites.
      if (isPartial || bytes >= mostBytes || settled.length >= CHANGES_PER_PAGE) break;
    }
    return { records, done: () => inGrove((later) => rows.removeChanges(later, settled)) };
  }

  return {
    sendPast: () => inGrove((grove) => rows.notePast(grove, link)),
    next(mostBytes) {
      hold.refuse();
      return inGrove((grove) => readPage(grove, mostBytes));
    },
    count: () => inGrove(rows.countChanges),
    onChange(listener) {
      listeners.add(listener);
      // An exclusion may have been lifted, or a purge or a move may have ended.
      const unwatch = events.onChange('projects', listener);
      return () => {
        listeners.delete(listener);
        unwatch();
      };
    },
  };
}
