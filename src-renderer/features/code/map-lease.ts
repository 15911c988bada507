import { useEffect, useEffectEvent } from 'react';
import type { BlockMap } from '../../../src-shared/operations/blocks.ts';
import { useAction } from '../../app/daemon/use-action.ts';

/** Unique to this window, so that it never releases another window's lease. */
export const LEASE_HOLDER = `Hypha window ${crypto.randomUUID().slice(0, 4)}`;

// The lease outlasts two missed renewals, yet a window that was killed does not block others for long.
const LEASE_SECONDS = 180;
const RENEW_MS = 60_000;

export interface MapDialogProps {
  map: BlockMap;
  onClose(): void;
}

/** The input that makes a write fail if the map has changed since the user saw it. */
export function writeTarget({ worktree, store_version }: BlockMap): { project: string; store_version: number } {
  return { project: worktree, store_version };
}

/** Holds the map's lease for as long as the component shows. Returns why it could not be taken. */
export function useLease(map: BlockMap): string | null {
  const lease = useAction('blocks_lease');
  const release = useAction('blocks_release');
  const take = useEffectEvent(() => lease.run({ ...writeTarget(map), holder: LEASE_HOLDER, seconds: LEASE_SECONDS }));
  const { project_id: project } = map;
  useEffect(() => {
    let taken = take();
    const timer = setInterval(() => {
      taken = take();
    }, RENEW_MS);
    return () => {
      clearInterval(timer);
      // If this fails, the lease expires by itself.
      void taken.then((held) => held && release.run({ project, holder: LEASE_HOLDER }));
    };
  }, [project, release.run]);
  return lease.error;
}
