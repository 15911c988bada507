import type { Guarded } from '../privacy/privacy.ts';
import type { Runtime } from '../runtime/context.ts';
import type { sweep } from './purge/sweep.ts';

export interface UpkeepContext extends Runtime<{ sweep: typeof sweep }>, Guarded {}
