import { setImmediate } from 'node:timers/promises';
import { AGENTS } from '../../agents/agents.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { takeBacklogCalls } from '../../store/capture/activities.ts';
import type { Grove } from '../../store/store.ts';
import type { CaptureContext } from '../jobs.ts';
import { interpretCall } from './interpret-call.ts';

// A few milliseconds' work, which is as long as a hook has to wait.
const CALLS_PER_SLICE = 100;

/** False when the grove had none left. */
function interpretSlice(grove: Grove): boolean {
  return grove.transaction(() => {
    const slice = takeBacklogCalls(grove, CALLS_PER_SLICE);
    if (!slice) return false;
    for (const id of slice.ids) interpretCall(grove, AGENTS[slice.agent], id);
    return true;
  });
}

/** Gives the calls that an older version stored their remarks, refusals and files. It needs no transcript. */
export async function clearCallBacklog(context: CaptureContext): Promise<void> {
  let slices = 0;
  while (!context.jobs.closed() && eachGrove(context, interpretSlice).includes(true)) {
    slices++;
    await setImmediate();
  }
  if (slices > 0) context.events.changed('sessions');
}
