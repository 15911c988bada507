// Privacy removes secrets from what is captured, and says what the user has kept out. It offers `withholding`.
import type { Placed } from '../projects/projects.ts';
import type { Runtime } from '../runtime/context.ts';
import { createHold, type Hold } from './hold.ts';
import { createWithholding, type Withholding } from './withholding.ts';

/** What a part needs before it stores or tells anything: where a session belongs, and whether it is kept out. */
export interface Guarded extends Placed {
  hold: Hold;
  withholding: Withholding;
}

export function createPrivacy(runtime: Runtime, placed: Placed): Guarded {
  return { ...placed, hold: createHold(runtime), withholding: createWithholding(runtime, placed.projects) };
}
