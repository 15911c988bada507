// What the merge knows of a record that sync brought, beyond what an import knows of a line.
import type { Exported } from '../../../../src-shared/export-format.ts';
import type { Sender } from '../link/link.ts';

export interface Arrival {
  /** The link's grove. Nothing outside it is touched. */
  grove: string;
  sender: Sender;
  /** It was sent on for someone else. */
  relayed: boolean;
  /** It is from an earlier stream of this very machine. */
  isEcho: boolean;
}

type Origin = Pick<Exported<'session'>, 'machine' | 'teammate'>;

export type WaitReason = 'other_grove' | 'less_limited' | 'moving' | 'excluded' | 'rules_full' | 'invalid';

/** The record cannot be applied until something changes on this machine. The message says what. */
export class MustWait extends Error {
  readonly reason: WaitReason;

  constructor(reason: WaitReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Whether the reader's own person stands behind it. In a folder there is nobody else to relay for. */
export const isReadersOwn = ({ sender, relayed }: Arrival): boolean =>
  sender.isOwnPerson && (!relayed || sender.person === null);

/** Whom to name as the author, or null for the reader. A body can claim any name, so the sender's goes with it. */
export function teammateOf(arrival: Arrival, claimed: string | null): string | null {
  if (isReadersOwn(arrival)) return claimed;
  const { personName } = arrival.sender;
  if (claimed === null && !arrival.relayed) return personName;
  return `${claimed?.replace(/ \(via .*$/s, '') ?? 'A teammate'} (via ${personName})`;
}

/** Where a session ran, and whose it is. One that a person sends on from their other machine is still theirs. */
export function originOf(arrival: Arrival, claimed: Origin): Origin {
  return {
    machine: claimed.machine ?? (arrival.isEcho ? null : arrival.sender.machineName),
    teammate: teammateOf({ ...arrival, relayed: claimed.teammate !== null }, claimed.teammate),
  };
}

/** Compares two versions by their first value that differs, in the same way in every locale. */
export function outranks(ours: string[], theirs: string[]): boolean {
  const at = ours.findIndex((value, index) => value !== theirs[index]);
  return at !== -1 && (ours[at] as string) > (theirs[at] as string);
}
