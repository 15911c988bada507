// Privacy removes secrets from what is captured, and says what the user has kept out. It offers the `gate`,
// which answers whether something may come in or go out, from what `withholding`, `tombstones` and `hold` record.

import type { Placed } from '../projects/projects.ts';
import type { Runtime } from '../runtime/context.ts';
import { createGate, type Gate } from './gate.ts';
import { createHold, type Hold } from './hold.ts';
import { createTombstones, type Tombstones } from './tombstones.ts';
import { createWithholding, type Withholding } from './withholding.ts';

/** What a part needs before it stores or tells anything: where a session belongs, and whether it is kept out. */
export interface Guarded extends Placed {
  hold: Hold;
  gate: Gate;
  withholding: Withholding;
  tombstones: Tombstones;
}

export function createPrivacy(runtime: Runtime, placed: Placed): Guarded {
  const tombstones = createTombstones(runtime);
  tombstones.reconcile();
  const hold = createHold(runtime);
  const withholding = createWithholding(runtime);
  const records = { ...placed, tombstones, hold, withholding };
  return { ...records, gate: createGate(runtime, records) };
}
