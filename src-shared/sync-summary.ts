// The words about sync that the window and the command line share.
import { count } from './count.ts';
import type { SyncLink, SyncMachine, SyncPreview } from './operations/sync.ts';

function tally(amounts: Parameters<typeof count>[]): string {
  return amounts
    .filter(([amount]) => amount > 0)
    .map((counted) => count(...counted))
    .join(', ');
}

/** Each is such as "3 spores, 1 rule", or empty. */
export function tallyPreview({ leaving, staying }: SyncPreview): { leaves: string; stays: string } {
  return {
    leaves: tally([
      [leaving.spores, 'spore'],
      [leaving.rules, 'rule'],
      [leaving.skills, 'skill'],
      [leaving.maps, 'map of blocks', 'maps of blocks'],
      [leaving.sessions, 'session with its prompts and answers', 'sessions with their prompts and answers'],
    ]),
    stays: tally([
      [staying.marked, 'spore marked to stay', 'spores marked to stay'],
      [staying.fixes, 'automatic fix', 'automatic fixes'],
      [staying.imported, 'imported memory', 'imported memories'],
      [staying.sessions, 'session'],
    ]),
  };
}

/** People choose their own names, so the member, for whom the server vouches, goes with it. */
export function describePerson({ person, member }: Pick<SyncMachine, 'person' | 'member'>): string {
  return person && member && member !== person ? `${person} (${member})` : (person ?? member ?? '');
}

export function describeBehind({ is_this, behind }: SyncMachine): string | null {
  if (behind === 0) return null;
  return is_this ? `${count(behind, 'change')} to send` : `${count(behind, 'record')} to fetch`;
}

export const isPartlySynced = ({ state, machines }: SyncLink): boolean =>
  state === 'synced' && machines.some(({ waiting }) => waiting.length > 0);

export function stateLabel(link: SyncLink): string {
  if (isPartlySynced(link)) return 'Partly synced';
  return { synced: 'Up to date', syncing: 'Syncing', asleep: 'Asleep', failing: 'Not syncing' }[link.state];
}
