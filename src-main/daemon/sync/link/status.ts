import { PERSONAL_GROVE } from '../../../../src-shared/operations/groves.ts';
import type { SyncLink, SyncMachine } from '../../../../src-shared/operations/sync.ts';
import type { LinkRow } from '../../store/sync/links.ts';
import { listStreams, positionOf, type StreamRow, type WaitingRun } from '../../store/sync/streams.ts';
import { machineOf } from '../records/record.ts';
import { isPostgresUrl } from '../targets/postgres/address.ts';
import { namesOf, personOf } from './machine.ts';
import type { OpenLink } from './open-link.ts';
import type { Problem, Runner } from './runner.ts';
import { outstanding, type Reason, summarise } from './waiting.ts';

/** `streams` are all of one machine, the last heard last. The link's own remedy is not repeated. */
function describeMachine(
  open: OpenLink,
  streams: StreamRow[],
  waiting: WaitingRun<Reason>[],
  problem: Problem | null,
): SyncMachine {
  const latest = streams.at(-1) as StreamRow;
  const { machine, machineName, personName } = namesOf(streams.findLast((row) => row.machine_name) ?? latest);
  const runs = waiting.filter((run) => streams.some(({ stream }) => stream === run.stream));
  return {
    id: machine,
    name: machineName,
    person: personName,
    member: latest.member,
    is_this: false,
    heard_at: latest.heard_at,
    behind: streams.reduce((sum, row) => sum + Math.max(0, row.head - row.read_to), 0),
    waiting: summarise(open, runs).map(({ reason, count, cause, remedy }) => ({
      reason,
      count,
      message: remedy === problem?.remedy ? cause : `${cause} ${remedy}`,
    })),
  };
}

/** For a link that could not be opened. */
export function describeBroken({ id: _, ...link }: LinkRow, problem: Problem | null): SyncLink {
  const kind = isPostgresUrl(link.target) ? 'postgres' : 'folder';
  const personal = link.grove === PERSONAL_GROVE;
  return { ...link, personal, kind, state: 'failing', problem, synced_at: null, outgoing: 0, machines: [] };
}

export function describeLink(row: LinkRow, runner: Runner): SyncLink {
  const { context, machine, outgoing, inGrove } = runner.open;
  const { isBusy, problem, member = null } = runner.condition();
  const { synced_at } = inGrove((grove) => positionOf(grove, row.id));
  const waiting = outstanding(runner.open);
  // A member can put any machine's id in a stream's name, but not another member's name on it.
  const writers = Map.groupBy(inGrove(listStreams), ({ stream, member }) => `${machineOf(stream)} ${member}`);
  const heard = Array.from(writers.values(), (streams) => describeMachine(runner.open, streams, waiting, problem));
  const earlierSelf = heard.find((each) => each.id === machine.id && (member === null || each.member === member));
  const unsent = outgoing.count();
  const self: SyncMachine = {
    id: machine.id,
    name: machine.name,
    person: personOf(machine, member),
    member,
    is_this: true,
    heard_at: synced_at,
    behind: unsent,
    waiting: earlierSelf?.waiting ?? [],
  };

  function state(): SyncLink['state'] {
    if (context.power.state() === 'deep_sleep') return 'asleep';
    if (problem) return 'failing';
    return isBusy || !synced_at || unsent > 0 || heard.some(({ behind }) => behind > 0) ? 'syncing' : 'synced';
  }

  const others = heard.filter((each) => each !== earlierSelf).sort((a, b) => a.name.localeCompare(b.name));
  return { ...describeBroken(row, problem), state: state(), synced_at, outgoing: unsent, machines: [self, ...others] };
}
