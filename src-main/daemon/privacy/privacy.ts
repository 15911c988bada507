// Privacy removes secrets from what is captured, and says what the user has kept out. It offers `withholding`
// and `tombstones`.

import type { Placed } from '../projects/projects.ts';
import type { Runtime } from '../runtime/context.ts';
import { createHold, type Hold } from './hold.ts';
import { createTombstones, type Tombstones } from './tombstones.ts';
import { createWithholding, type Withholding } from './withholding.ts';

/** What a part needs before it stores or tells anything: where a session belongs, and whether it is kept out. */
export interface Guarded extends Placed {
  hold: Hold;
  withholding: Withholding;
  tombstones: Tombstones;
}

export function createPrivacy(runtime: Runtime, placed: Placed): Guarded {
  const tombstones = createTombstones(runtime);
  tombstones.reconcile();
  return {
    ...placed,
    tombstones,
    hold: createHold(runtime),
    withholding: createWithholding(runtime, placed.projects, tombstones),
  };
}
