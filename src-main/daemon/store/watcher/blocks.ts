import { HyphaError } from '../../../../src-shared/errors.ts';
import type { BlockDefinition, BlockDocument, BlockLease } from '../../../../src-shared/operations/blocks.ts';
import type { Db } from '../db/database.ts';

export interface StoredBlock extends BlockDefinition {
  id: string;
  boundary_version: number;
  paths_hash: string;
}

export interface MapHead {
  id: string;
  project_id: string;
  state: BlockDocument['state'];
  curated: 0 | 1;
  ever_curated: 0 | 1;
  stamp: string;
  store_version: number;
  reconciled_at: string | null;
  lease_holder: string | null;
  lease_expires_at: string | null;
}

export interface StoredMap extends MapHead {
  blocks: StoredBlock[];
}

export interface ReceiptRow {
  block_id: string;
  check_name: string;
  content_hash: string;
  boundary_version: number;
  source: 'user' | 'captured';
  evidence: string | null;
  recorded_at: string;
}

// Enough for each worktree and branch in use to keep its own receipt.
const RECEIPTS_PER_CHECK = 20;

export function mapHead(db: Db, projectId: string): MapHead | undefined {
  return db.get('SELECT * FROM block_maps WHERE project_id = ?', projectId);
}

export function mapOf(db: Db, projectId: string): StoredMap | undefined {
  const head = mapHead(db, projectId);
  if (!head) return undefined;
  const blocks = db.all<Omit<StoredBlock, 'members' | 'requires'> & { members: string; requires: string }>(
    `SELECT id, name, purpose, members, requires, boundary_version, paths_hash FROM blocks
     WHERE map_id = ? ORDER BY position`,
    head.id,
  );
  return {
    ...head,
    blocks: blocks.map((row) => ({ ...row, members: JSON.parse(row.members), requires: JSON.parse(row.requires) })),
  };
}

export function assertVersion(map: MapHead | undefined, expected: number): void {
  const actual = map?.store_version ?? 0;
  if (actual === expected) return;
  throw new HyphaError(
    'conflict',
    `Nothing was changed: the map is at store_version ${actual}, not ${expected}. Read it again with \`hypha blocks\`, then retry.`,
  );
}

/** The comparison and the write are one transaction, so of two writers with one version only the first wins. */
export function writeIfAt(db: Db, projectId: string, expected: number, write: () => void): void {
  db.transaction(() => {
    assertVersion(mapHead(db, projectId), expected);
    write();
  });
}

export function raiseVersion(db: Db, projectId: string): void {
  db.run('UPDATE block_maps SET store_version = store_version + 1 WHERE project_id = ?', projectId);
}

/** A block that keeps its id keeps its receipts. */
export function saveMap(db: Db, map: Pick<StoredMap, 'id' | 'project_id' | 'state' | 'curated' | 'blocks'>): void {
  const { blocks, ...head } = map;
  db.run(
    `INSERT INTO block_maps (id, project_id, state, curated, ever_curated, store_version)
     VALUES (@id, @project_id, @state, @curated, @curated, 1)
     ON CONFLICT (id) DO UPDATE SET state = @state, curated = @curated, ever_curated = max(ever_curated, @curated),
       store_version = store_version + 1`,
    head,
  );
  db.run(
    'DELETE FROM blocks WHERE map_id = ? AND id NOT IN (SELECT value FROM json_each(?))',
    map.id,
    JSON.stringify(blocks.map(({ id }) => id)),
  );
  for (const [position, block] of blocks.entries()) {
    db.run(
      `INSERT INTO blocks (id, map_id, position, name, purpose, members, requires, boundary_version, paths_hash)
       VALUES (@id, ?, @position, @name, @purpose, @members, @requires, @boundary_version, @paths_hash)
       ON CONFLICT (id) DO UPDATE SET position = @position, name = @name, purpose = @purpose, members = @members,
         requires = @requires, boundary_version = @boundary_version, paths_hash = @paths_hash`,
      map.id,
      { ...block, position, members: JSON.stringify(block.members), requires: JSON.stringify(block.requires) },
    );
  }
}

export function markReconciled(db: Db, projectId: string, at: string): void {
  db.run('UPDATE block_maps SET reconciled_at = ? WHERE project_id = ?', at, projectId);
}

export function liveLease(map: MapHead | undefined, now: string): BlockLease | null {
  const { lease_holder: holder, lease_expires_at: expires_at } = map ?? {};
  return holder && expires_at && expires_at > now ? { holder, expires_at } : null;
}

export function setLease(db: Db, projectId: string, lease: BlockLease | null): void {
  db.run(
    'UPDATE block_maps SET lease_holder = ?, lease_expires_at = ? WHERE project_id = ?',
    lease?.holder ?? null,
    lease?.expires_at ?? null,
    projectId,
  );
}

export function clearDeadLeases(db: Db, now: string): void {
  db.run('UPDATE block_maps SET lease_holder = NULL, lease_expires_at = NULL WHERE lease_expires_at <= ?', now);
}

/** Newest first. */
export function receiptsOf(db: Db, blockId: string): ReceiptRow[] {
  return db.all('SELECT * FROM block_receipts WHERE block_id = ? ORDER BY recorded_at DESC, rowid DESC', blockId);
}

export function addReceipt(db: Db, receipt: ReceiptRow): void {
  db.run(
    `INSERT OR REPLACE INTO block_receipts
       (block_id, check_name, content_hash, boundary_version, source, evidence, recorded_at)
     VALUES (@block_id, @check_name, @content_hash, @boundary_version, @source, @evidence, @recorded_at)`,
    receipt,
  );
  db.run(
    `DELETE FROM block_receipts WHERE rowid IN (
       SELECT rowid FROM block_receipts WHERE block_id = @block_id AND check_name = @check_name
       ORDER BY rowid DESC LIMIT -1 OFFSET ${RECEIPTS_PER_CHECK})`,
    receipt,
  );
}

/** Takes the receipts for exactly this content from the block's previous boundary to its present one. */
export function carryReceipts(db: Db, { id, boundary_version }: StoredBlock, contentHash: string): void {
  db.run(
    `UPDATE block_receipts SET boundary_version = @boundary_version
     WHERE block_id = @id AND content_hash = @contentHash AND boundary_version = @boundary_version - 1`,
    { id, boundary_version, contentHash },
  );
}
