import type { SyncChoices } from '../../../../src-shared/operations/sync.ts';

/** One grove, or personal memory, joined to one target. The parts that work on it are made anew when it changes. */
export interface Link extends SyncChoices {
  /** Of this home only. It outlasts a renaming of the grove. */
  id: string;
  grove: string;
  /** A folder, or a URL with no password. */
  target: string;
  /** This machine's lasting id. */
  machine: string;
}

/** Who sent a record, as its stream shows. The names are what that machine calls itself and its user. */
export interface Sender {
  machine: string;
  machineName: string;
  /** The target's member. Null in a folder, where everyone is the same person. */
  person: string | null;
  personName: string;
  isOwnPerson: boolean;
}
