import { PERSONAL_GROVE } from '../../../../src-shared/operations/groves.ts';

/** How the operations of sync name a grove, or personal memory. */
export function scopeOf(grove: string): { grove: string } | { personal: true } {
  return grove === PERSONAL_GROVE ? { personal: true } : { grove };
}

export const groveLabel = (grove: string): string => (grove === PERSONAL_GROVE ? 'Personal memory' : `Grove ${grove}`);
