import type { ReactNode } from 'react';
import { REACHES_OTHERS } from '../../src-shared/operations/sync.ts';

/** For the confirmation of a deletion. */
export function ReachesOthers(): ReactNode {
  return <p className="muted">{REACHES_OTHERS}</p>;
}
