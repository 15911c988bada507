import { errorMessage } from '../../../src-shared/errors.ts';
import { DEFAULT_GROVE } from '../../../src-shared/operations/groves.ts';
import { toIso } from '../../base/clock.ts';
import type { Runtime } from '../runtime/context.ts';
import { grovesIn } from '../store/db/home-layout.ts';
import * as rows from '../store/db/tombstones.ts';
import { projectById } from '../store/projects/projects.ts';

export type Deletion = Pick<rows.Tombstone, 'kind' | 'id' | 'project_id'> & { purged?: boolean };

interface Recording {
  /** Runs in the transaction of state.db that records the deletions. */
  alongside?: () => void;
  /** The grove that keeps them, if their project is off the list already. */
  grove?: string;
}

/**
 * The record of what the user deleted. A tombstone is kept in its project's grove, and state.db has a copy of every
 * one, so that asking is one lookup and the loss of either database loses none.
 */
export interface Tombstones {
  has(kind: rows.TombstoneKind, id: string): boolean;
  find(kind: rows.TombstoneKind, id: string): rows.Tombstone | undefined;
  add(deletions: Deletion[], recording?: Recording): void;
  /** Gives state.db the tombstones that only a grove has, and the groves those that only state.db has. */
  reconcile(): void;
}

const keyOf = ({ kind, id, deleted_at, purged }: rows.Tombstone): string => `${kind} ${id} ${deleted_at} ${purged}`;

function missingFrom(held: rows.Tombstone[], wanted: rows.Tombstone[]): rows.Tombstone[] {
  const keys = new Set(held.map(keyOf));
  return wanted.filter((tombstone) => !keys.has(keyOf(tombstone)));
}

export function createTombstones({ store, paths, clock, log }: Runtime): Tombstones {
  const { state } = store;

  /** A database that cannot be used has its own alert, and the next `reconcile` makes up for what is missed here. */
  function attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      log.warn('privacy.tombstones_deferred', { message: errorMessage(error) });
      return undefined;
    }
  }

  function byGrove(tombstones: rows.Tombstone[], fallback: string = DEFAULT_GROVE): Map<string, rows.Tombstone[]> {
    return Map.groupBy(tombstones, ({ project_id }) => projectById(state, project_id ?? '')?.grove ?? fallback);
  }

  function keepInGroves(placed: Map<string, rows.Tombstone[]>): void {
    for (const [name, tombstones] of placed) {
      attempt(() => store.withGrove(name, (grove) => rows.addTombstones(grove, tombstones)));
    }
  }

  return {
    has: (kind, id) => rows.findTombstone(state, kind, id) !== undefined,
    find: (kind, id) => rows.findTombstone(state, kind, id),
    add(deletions, { alongside, grove } = {}) {
      const deleted_at = toIso(clock.now());
      const tombstones = deletions.map(
        (each): rows.Tombstone => ({ ...each, deleted_at, purged: each.purged ? 1 : 0 }),
      );
      // Placed first, because `alongside` may take their project off the list.
      const placed = byGrove(tombstones, grove);
      state.transaction(() => {
        rows.addTombstones(state, tombstones);
        alongside?.();
      });
      keepInGroves(placed);
    },
    reconcile() {
      if (store.health.isDamaged(paths.stateDb)) return;
      // The folders are listed, since a state.db that was lost names no grove.
      const inGroves = grovesIn(paths.home).flatMap(
        (name) => attempt(() => store.withGrove(name, rows.listTombstones)) ?? [],
      );
      rows.addTombstones(state, missingFrom(rows.listTombstones(state), inGroves));
      keepInGroves(byGrove(missingFrom(inGroves, rows.listTombstones(state))));
    },
  };
}
