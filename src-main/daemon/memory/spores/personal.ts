// The user's personal spores, as one project's sessions get them.
import { findPersonalProject, PERSONAL, takesPersonal } from '../../projects/personal.ts';
import { visitGrove } from '../../runtime/alerts/each-grove.ts';
import type { Runtime } from '../../runtime/context.ts';
import { type Audience, recentSpores, type SporeNote } from '../../store/memory/injections.ts';
import { countPins, listPins, type PinRow } from '../../store/memory/pins.ts';
import type { Grove } from '../../store/store.ts';

type Context = Pick<Runtime, 'store' | 'alerts'>;

// They are in the briefing of every project, so fewer are told than of the project's own.
const MOST_RECENT = 3;

/**
 * Reads the personal grove on a project's behalf. Undefined if there is none, if the project's grove has opted out, or
 * if it cannot be read: that raises an alert, and costs the project none of its own memory.
 */
export function readPersonal<Result>(
  context: Context,
  projectId: string,
  read: (personal: Grove) => Result,
): Result | undefined {
  const { store } = context;
  if (!findPersonalProject(store) || !takesPersonal(store, projectId)) return undefined;
  return visitGrove(context, PERSONAL.grove, read)[0];
}

export const asPersonal = <Row extends SporeNote>(row: Row): Row => ({ ...row, personal: true });

export function recentPersonalSpores(context: Context, projectId: string, audience: Audience): SporeNote[] {
  return (
    readPersonal(context, projectId, (db) => recentSpores(db, PERSONAL.id, audience, MOST_RECENT).map(asPersonal)) ?? []
  );
}

export interface Pins {
  listed: PinRow[];
  total: number;
}

/** The first of the pins that hold in a project: the user's for this project, the personal ones, then those of agents. */
export function pinsHoldingIn(context: Context, grove: Grove, projectId: string, limit: number): Pins {
  const personal = readPersonal(context, projectId, (db) => ({
    listed: listPins(db, PERSONAL.id, limit).map(asPersonal),
    total: countPins(db, PERSONAL.id),
  }));
  const listed = [...listPins(grove, projectId, limit), ...(personal?.listed ?? [])];
  return {
    listed: listed.sort((a, b) => b.is_users - a.is_users).slice(0, limit),
    total: countPins(grove, projectId) + (personal?.total ?? 0),
  };
}
