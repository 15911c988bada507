import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { LayerId } from '../../../../src-shared/operations/doctor.ts';

/** A failure to store a session's events, which knows the layer where they stopped. */
export class StallError extends HyphaError {
  readonly layer: LayerId;
  readonly sessionId: string;

  constructor(layer: LayerId, sessionId: string, cause: unknown) {
    super('unavailable', `Events cannot be stored: ${errorMessage(cause)}`, { cause });
    this.layer = layer;
    this.sessionId = sessionId;
  }
}

export function stalledAt(layer: LayerId, what: string): string {
  return `Capture has stalled at the ${layer} layer. ${what}`;
}

export function askTheDoctor(sessionId?: string): string {
  return `To find the cause, open the capture wizard or run \`hypha doctor${sessionId ? ` --session ${sessionId}` : ''}\`.`;
}
