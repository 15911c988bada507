import type { Block, BlockMap, BlockReceipt } from '../../../../src-shared/operations/blocks.ts';
import { toIso } from '../../../base/clock.ts';
import { liveLease, type ReceiptRow, receiptsOf, type StoredBlock } from '../../store/watcher/blocks.ts';
import type { WatcherContext } from '../context.ts';
import type { TickListener, Tree } from '../tick.ts';
import { createAutoReconciler } from './auto-reconcile.ts';
import { createCapturedReceipts } from './captured-receipts.ts';
import { definitionOf } from './document.ts';
import { createMapEditor, type MapEditor } from './editor.ts';
import type { Extent, Surveyor } from './extents.ts';
import { createSurveyor } from './extents.ts';
import { readMap, withMapGrove } from './grove-reads.ts';
import { createMapWriter, type MapWriter } from './writer.ts';

function judgeCheck(block: StoredBlock, extent: Extent, check: string, all: ReceiptRow[]): BlockReceipt {
  const requirement = block.requires.find((required) => required.check === check);
  const command = requirement?.command ?? null;
  // A run of the command that the check used to name proves nothing about the one that it names now.
  const rows = all.filter((row) => row.check_name === check && (row.source === 'user' || row.evidence === command));
  const isInBounds = (row: ReceiptRow): boolean => row.boundary_version === block.boundary_version;
  const fresh = rows.find((row) => isInBounds(row) && row.content_hash === extent.contentHash);
  const shown = fresh ?? rows[0];
  const staleBecause = shown && isInBounds(shown) ? 'content' : 'boundary';
  const status = shown ? 'stale' : 'missing';
  return {
    check,
    required: requirement !== undefined,
    command,
    status: fresh ? 'fresh' : status,
    stale_because: shown && !fresh ? staleBecause : null,
    source: shown?.source ?? null,
    evidence: shown?.evidence ?? null,
    recorded_at: shown?.recorded_at ?? null,
  };
}

function freshnessOf(receipts: BlockReceipt[]): Block['freshness'] {
  const required = receipts.filter((receipt) => receipt.required);
  const statuses = (required.length > 0 ? required : receipts).map(({ status }) => status);
  if (statuses.includes('stale')) return 'stale';
  return statuses.length === 0 || statuses.includes('missing') ? 'unverified' : 'fresh';
}

function describeBlock(block: StoredBlock, extent: Extent, rows: ReceiptRow[]): Block {
  const byHand = rows.filter(({ source }) => source === 'user').map((row) => row.check_name);
  const checks = new Set([...block.requires.map(({ check }) => check), ...byHand]);
  const receipts = [...checks].map((check) => judgeCheck(block, extent, check, rows));
  return {
    ...definitionOf(block),
    boundary_version: block.boundary_version,
    file_count: Object.values(extent.filesByRole).reduce((sum, count) => sum + count, 0),
    files_by_role: extent.filesByRole,
    freshness: freshnessOf(receipts),
    receipts,
  };
}

/** The map as it stands against one tree's canopy. */
async function viewMap(
  { store, clock }: WatcherContext,
  surveyor: Surveyor,
  tree: Tree,
  mostUnmapped: number,
): Promise<Omit<BlockMap, 'reconcile_due_at'>> {
  const map = readMap(store, tree.projectId);
  const { blocks, unmapped } = await surveyor.survey(tree, map?.blocks ?? []);
  const described = withMapGrove(store, tree.projectId, (grove) =>
    blocks.map(([block, extent]) => describeBlock(block, extent, receiptsOf(grove, block.id))),
  );
  return {
    project_id: tree.projectId,
    worktree: tree.worktree,
    state: map?.state ?? 'none',
    store_version: map?.store_version ?? 0,
    blocks: described,
    links: blocks.flatMap(([from, { imports }]) =>
      blocks.flatMap(([to], index) => {
        const weight = imports.get(index);
        return weight ? [{ from: from.name, to: to.name, weight }] : [];
      }),
    ),
    unmapped: { files: unmapped.slice(0, mostUnmapped), total: unmapped.length },
    lease: liveLease(map, toIso(clock.now())),
    reconciled_at: map?.reconciled_at ?? null,
  };
}

/** Each project's map of blocks, kept up to date with its canopy. */
export interface Blocks {
  view(tree: Tree, mostUnmapped: number): Promise<BlockMap>;
  editor: MapEditor;
  reconcile: MapWriter['reconcile'];
  onTick: TickListener;
  onActivity(projectId: string): void;
  reconcileDueAt(projectId: string): number | null;
  close(): Promise<void>;
}

export function createBlocks(context: WatcherContext, isBusy: (projectId: string) => boolean): Blocks {
  const surveyor = createSurveyor(context.store);
  const writer = createMapWriter(context, surveyor);
  const reconciler = createAutoReconciler(context, writer, isBusy);
  const receipts = createCapturedReceipts(context, isBusy);
  const tickedProjects = new Set<string>();
  context.events.onChange('projects', () => surveyor.outdate());

  return {
    async view(tree, mostUnmapped) {
      const map = await viewMap(context, surveyor, tree, mostUnmapped);
      const dueAt = reconciler.dueAt(tree.projectId);
      return { ...map, reconcile_due_at: dueAt === null ? null : toIso(dueAt) };
    },
    editor: createMapEditor(context, writer),
    reconcile: writer.reconcile,
    onTick(result) {
      const { tree, changes } = result;
      if (changes.length > 0) surveyor.outdate(tree);
      receipts.onTick(result);
      // The first tick makes up for a reconcile that was due when the daemon stopped.
      if (changes.length > 0 || !tickedProjects.has(tree.projectId)) reconciler.postpone(tree.projectId);
      tickedProjects.add(tree.projectId);
    },
    onActivity: reconciler.postpone,
    reconcileDueAt: reconciler.dueAt,
    async close() {
      await Promise.all([reconciler.close(), receipts.close()]);
    },
  };
}
