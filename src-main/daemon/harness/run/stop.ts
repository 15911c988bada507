import { errorMessage } from '../../../../src-shared/errors.ts';
import type { Ending } from '../../../../src-shared/operations/runs.ts';
import type { PhaseEnd } from '../../store/harness/run-phases.ts';
import { ModelError } from '../models/model.ts';

type StopStatus = 'skipped' | 'failed' | 'paused' | 'cancelled';

/** Why a phase or an item ends without a result. It is also the reason with which a run is aborted. */
export class Stop extends Error {
  readonly status: StopStatus;
  readonly ending: Ending;

  constructor(status: StopStatus, ending: Ending, message: string) {
    super(message);
    this.status = status;
    this.ending = ending;
  }

  get end(): PhaseEnd {
    return { status: this.status, ending: this.ending, error: this.message, result: null };
  }
}

export const cancelled = (message: string): Stop => new Stop('cancelled', 'cancelled', message);

export const interrupted = (): Stop => new Stop('paused', 'interrupted', 'Hypha stopped in the middle of it.');

/** Once a run is aborted, whatever is thrown is a consequence of that. */
export function stopFor(error: unknown, signal: AbortSignal): Stop {
  if (signal.aborted) return signal.reason;
  if (error instanceof Stop) return error;
  if (!(error instanceof ModelError)) return new Stop('failed', 'error', errorMessage(error));
  if (error.kind === 'cap_reached') return new Stop('paused', 'cap_reached', error.message);
  return new Stop(error.kind === 'circuit_open' ? 'paused' : 'failed', 'model_failed', error.message);
}
