import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { BlockDefinition } from '../../../../src-shared/operations/blocks.ts';
import { toIso } from '../../../base/clock.ts';
import { copyProjectToGrove } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import * as rows from '../../store/watcher/blocks.ts';
import type { WatcherContext } from '../context.ts';
import type { Extent, Surveyor } from './extents.ts';
import { readMap, withMapGrove } from './grove-reads.ts';

/** A write, with the version of the map that its author saw. */
export interface Claim {
  projectId: string;
  expected: number;
}

/** A block to save. With the id of a stored one, it is that block. */
type BlockDraft = BlockDefinition & { id?: string };
type MapDraft = Pick<rows.StoredMap, 'state' | 'curated'> & { blocks: BlockDraft[] };

export interface MapWriter {
  /** The map at the claimed version, or a conflict. */
  read(claim: Claim): rows.StoredMap | undefined;
  /** Runs `write` in one transaction with the check of the version. */
  commit(claim: Claim, write: (grove: Grove) => void): void;
  save(claim: Claim, draft: MapDraft): Promise<void>;
  /** Returns false, having written nothing, if `mayWrite` says no once the files have been matched. */
  reconcile(claim: Claim, mayWrite?: () => boolean): Promise<boolean>;
}

export function existing(map: rows.StoredMap | undefined): rows.StoredMap {
  if (map) return map;
  throw new HyphaError('not_found', 'This project has no map yet. `hypha blocks scan` proposes one.');
}

export function blockNamed({ blocks }: rows.StoredMap, name: string): rows.StoredBlock {
  const block = blocks.find((each) => each.name === name);
  if (block) return block;
  throw new HyphaError('not_found', `There is no block named "${name}". \`hypha blocks\` lists them.`);
}

interface Revision {
  block: rows.StoredBlock;
  /** Set when the same globs match other files than before: the content that they match now. */
  driftedTo: string | undefined;
}

function revise(draft: BlockDraft, extent: Extent, before: rows.StoredBlock | undefined): Revision {
  const sameGlobs = isDeepStrictEqual(draft.members, before?.members);
  const samePaths = extent.pathsHash === before?.paths_hash;
  return {
    block: {
      ...draft,
      id: before?.id ?? randomUUID(),
      boundary_version: (before?.boundary_version ?? 0) + (sameGlobs && samePaths ? 0 : 1),
      paths_hash: extent.pathsHash,
    },
    driftedTo: sameGlobs && !samePaths ? extent.contentHash : undefined,
  };
}

export function createMapWriter({ store, clock, alerts }: WatcherContext, surveyor: Surveyor): MapWriter {
  function read({ projectId, expected }: Claim): rows.StoredMap | undefined {
    const map = readMap(store, projectId);
    rows.assertVersion(map, expected);
    return map;
  }

  function commit({ projectId, expected }: Claim, write: (grove: Grove) => void): void {
    withMapGrove(store, projectId, (grove, project) =>
      rows.writeIfAt(grove, projectId, expected, () => {
        copyProjectToGrove(grove, project);
        rows.clearDeadLeases(grove, toIso(clock.now()));
        write(grove);
      }),
    );
  }

  /** Boundaries follow the main folder: were they to follow each worktree, two that differ would raise them for ever. */
  async function reviseAll(
    { projectId }: Claim,
    drafts: BlockDraft[],
    stored: rows.StoredBlock[],
  ): Promise<Revision[]> {
    const worktree = withMapGrove(store, projectId, (_, { root }) => root);
    const { blocks } = await surveyor.survey({ projectId, worktree }, drafts);
    const before = new Map<string | undefined, rows.StoredBlock>(stored.map((block) => [block.id, block]));
    return blocks.map(([draft, extent]) => revise(draft, extent, before.get(draft.id)));
  }

  function write(grove: Grove, { projectId }: Claim, { state, curated }: MapDraft, revisions: Revision[]): void {
    const id = rows.mapHead(grove, projectId)?.id ?? randomUUID();
    rows.saveMap(grove, { id, project_id: projectId, state, curated, blocks: revisions.map(({ block }) => block) });
    // A check that ran after the files came or went has already passed on the new membership.
    for (const { block, driftedTo } of revisions) if (driftedTo) rows.carryReceipts(grove, block, driftedTo);
  }

  return {
    read,
    commit,
    async save(claim, draft) {
      const revisions = await reviseAll(claim, draft.blocks, read(claim)?.blocks ?? []);
      commit(claim, (grove) => write(grove, claim, draft, revisions));
    },
    async reconcile(claim, mayWrite = () => true) {
      const map = existing(read(claim));
      if (map.state !== 'ratified') {
        throw new HyphaError('invalid_input', 'Only a ratified map is reconciled. Run `hypha blocks ratify` first.');
      }
      const revisions = await reviseAll(claim, map.blocks, map.blocks);
      if (!mayWrite()) return false;
      commit(claim, (grove) => {
        // With nothing to change the version stays, so that no editor meets a conflict for nothing.
        if (revisions.some(({ driftedTo }) => driftedTo)) write(grove, claim, map, revisions);
        rows.markReconciled(grove, claim.projectId, toIso(clock.now()));
      });
      alerts.resolve('auto_reconcile_conflict', claim.projectId);
      return true;
    },
  };
}
