import * as z from 'zod';
import { count } from './count.ts';

/** How many of a project's pins were left out of its briefing, or cut short. */
export const pinTally = z.object({ total: z.int(), left_out: z.int(), cut: z.int() });
export type PinTally = z.output<typeof pinTally>;

export const NO_PINS: PinTally = { total: 0, left_out: 0, cut: 0 };

/** Such as "3 of 26 pins did not fit: 2 left out, 1 cut short". */
export function describePinShortfall({ total, left_out, cut }: PinTally): string {
  const parts = [left_out > 0 && `${left_out} left out`, cut > 0 && `${cut} cut short`];
  return `${left_out + cut} of ${count(total, 'pin')} did not fit: ${parts.filter(Boolean).join(', ')}`;
}
