// Why a record waits, and what the user is told of it.

import { count } from '../../../../src-shared/count.ts';
import { linkTitle } from '../../../../src-shared/operations/sync.ts';
import { MINUTE } from '../../../base/clock.ts';
import { listStreams, listWaiting, type WaitingRun } from '../../store/sync/streams.ts';
import { namesOf } from './machine.ts';
import type { OpenLink, Round } from './open-link.ts';

interface Traits {
  /** Null where the user wanted it so, or another alert says it. */
  alert: 'sync_damaged' | 'sync_waiting' | null;
  cause: string;
  remedy: string;
  /** Ordinary for a while, as when a folder's files arrive out of order. */
  passes?: true;
}

const RESEND = 'If it lasts, run `hypha sync now --resend` on the machine that sent it.';
const BY_ITSELF = 'Sync then catches up by itself.';
const MAKE_ROOM = 'Remove a rule with `hypha rules remove`, here or on the machine that sent it.';
export const TAKE_KEY =
  'Get the key with `hypha sync key` on the machine that changed it, and run `hypha sync key set -` here.';

const REASONS = {
  damaged: { alert: 'sync_damaged', cause: 'Damaged or forged.', remedy: RESEND },
  invalid: { alert: 'sync_damaged', cause: 'Part of a record was skipped.', remedy: RESEND },
  missing: { alert: 'sync_damaged', cause: 'Missing, or not yet copied whole.', remedy: RESEND, passes: true },
  erased: { alert: 'sync_damaged', cause: 'Erased, with no deletion to explain it.', remedy: RESEND, passes: true },
  newer: { alert: 'sync_waiting', cause: 'Written by a newer Hypha.', remedy: 'Update Hypha on this machine.' },
  failed: { alert: 'sync_waiting', cause: 'This machine failed to store it.', remedy: 'It is tried again by itself.' },
  unknown_key: { alert: 'sync_waiting', cause: 'Under a key that this machine lacks.', remedy: TAKE_KEY, passes: true },
  key_changed: { alert: null, cause: 'The key has been changed.', remedy: TAKE_KEY },
  other_grove: { alert: 'sync_waiting', cause: 'Its project is in another grove here. Move it.', remedy: BY_ITSELF },
  less_limited: { alert: 'sync_waiting', cause: 'Its grove allows more providers here. Limit it.', remedy: BY_ITSELF },
  rules_full: { alert: 'sync_waiting', cause: 'Its project has no room for another rule.', remedy: MAKE_ROOM },
  moving: { alert: 'sync_waiting', cause: 'Its project is being moved.', remedy: BY_ITSELF, passes: true },
  excluded: { alert: null, cause: 'Its project is excluded here.', remedy: 'It arrives if the exclusion is lifted.' },
} as const satisfies Record<string, Traits>;
export type Reason = keyof typeof REASONS;

// Longer than a folder's service takes to deliver the rest of a batch of files.
const PASSES_WITHIN = 5 * MINUTE;

const traitsOf = (reason: Reason): Traits => REASONS[reason];

interface Summary {
  reason: Reason;
  count: number;
  cause: string;
  remedy: string;
}

/** One entry for each reason. */
export function summarise({ details }: OpenLink, runs: WaitingRun<Reason>[]): Summary[] {
  const byReason = Map.groupBy(runs, (run) => run.reason);
  return Array.from(byReason, ([reason, alike]) => {
    const amount = alike.reduce((sum, { first, last }) => sum + last - first + 1, 0);
    const { cause, remedy } = traitsOf(reason);
    const detail = alike.map(({ stream }) => details.get(`${stream} ${reason}`)).findLast(Boolean);
    return { reason, count: amount, cause: `${count(amount, 'record')}: ${detail ?? cause}`, remedy };
  });
}

/** What waits, but for losses that their writer has made good. Those are still fetched, in case they come back. */
export function outstanding({ inGrove }: OpenLink): WaitingRun<Reason>[] {
  const resentTo = new Map(inGrove(listStreams).map((row) => [row.stream, row.resent_to]));
  return inGrove((grove) => listWaiting<Reason>(grove)).filter(
    ({ stream, last, reason }) => traitsOf(reason).alert !== 'sync_damaged' || last > (resentTo.get(stream) ?? 0),
  );
}

/** What is outstanding in the streams that the target has. */
export function waitingIn(open: OpenLink, { heads }: Round): WaitingRun<Reason>[] {
  const present = new Set(heads.map(({ stream }) => stream));
  return outstanding(open).filter(({ stream }) => present.has(stream));
}

export const awaitsKey = (runs: WaitingRun<Reason>[]): boolean => runs.some(({ reason }) => reason === 'key_changed');

/** Raises or resolves the link's two alerts about records. */
export function reportWaiting(open: OpenLink, round: Round): void {
  const { context, link, inGrove } = open;
  const { alerts, clock } = context;
  const all = waitingIn(open, round);
  const unexplained = awaitsKey(all) ? all.filter(({ reason }) => reason !== 'unknown_key') : all;
  const isDue = ({ reason, since }: WaitingRun<Reason>): boolean =>
    round.isAsked || !traitsOf(reason).passes || Math.abs(clock.now() - Date.parse(since)) >= PASSES_WITHIN;

  for (const kind of ['sync_damaged', 'sync_waiting'] as const) {
    const runs = unexplained.filter(({ reason }) => traitsOf(reason).alert === kind);
    if (runs.length === 0) alerts.resolve(kind, link.id);
    if (!runs.some(isDue)) continue;
    const streams = inGrove(listStreams).filter((row) => runs.some(({ stream }) => stream === row.stream));
    const senders = [...new Set(streams.map((row) => namesOf(row).machineName))].join(', ');
    const summary = summarise(open, runs);
    const causes = summary.map(({ cause }) => cause).join(' ');
    const message = `${linkTitle(link.grove)} syncs, but for some of what came from ${senders}. ${causes}`;
    // An acknowledged alert opens again only for more damage.
    if (alerts.unresolved([kind]).some((alert) => alert.key === link.id && alert.message === message)) continue;
    const suggestedAction = [...new Set(summary.map(({ remedy }) => remedy))].join(' ');
    alerts.raise({ kind, key: link.id, message, suggestedAction });
  }
}
