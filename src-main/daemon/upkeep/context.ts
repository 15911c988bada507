import type { Guarded } from '../privacy/privacy.ts';
import type { Runtime } from '../runtime/context.ts';
import type { sweep } from './purge/sweep.ts';
import type { REDACTION_JOBS } from './redact-again.ts';

export interface UpkeepContext extends Runtime<{ sweep: typeof sweep } & typeof REDACTION_JOBS>, Guarded {}
