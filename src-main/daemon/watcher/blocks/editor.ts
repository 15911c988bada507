import { HyphaError } from '../../../../src-shared/errors.ts';
import { BLOCK_ROLES, type BlockDocument } from '../../../../src-shared/operations/blocks.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import { SECOND, toIso } from '../../../base/clock.ts';
import * as rows from '../../store/watcher/blocks.ts';
import { treeRow } from '../../store/watcher/canopy.ts';
import type { WatcherContext } from '../context.ts';
import { checkDocument, definitionOf } from './document.ts';
import { contentOnDisk } from './extents.ts';
import { readMap, withMapGrove } from './grove-reads.ts';
import { proposeBlocks } from './proposal.ts';
import { blockNamed, type Claim, existing, type MapWriter } from './writer.ts';

type Fields<Name extends 'blocks_edit' | 'blocks_receipt'> = Omit<ParsedInput<Name>, 'project' | 'store_version'>;

/** What the user can do to a map. */
export interface MapEditor {
  scan(claim: Claim, replace: boolean): Promise<void>;
  import(claim: Claim, document: unknown, replace: boolean): Promise<void>;
  export(projectId: string): BlockDocument;
  edit(claim: Claim, changes: Fields<'blocks_edit'>): Promise<void>;
  remove(claim: Claim, name: string): Promise<void>;
  ratify(claim: Claim): Promise<void>;
  addReceipt(claim: Claim, worktree: string, receipt: Fields<'blocks_receipt'>): Promise<void>;
  lease(claim: Claim, holder: string, seconds: number): void;
  release(projectId: string, holder: string): void;
}

/** `GLOB` or `ROLE=GLOB`. A glob may hold "=" itself, though hardly after one bare word. */
function parseMember(text: string): object {
  const [, role, glob] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (role === undefined) return { glob: text };
  if (BLOCK_ROLES.some((known) => known === role)) return { glob, role };
  throw new HyphaError('invalid_input', `"${role}" is not a role. The roles are ${BLOCK_ROLES.join(', ')}.`);
}

/** `CHECK` or `CHECK=COMMAND`. */
function parseRequirement(text: string): object {
  const [check, command] = text.split(/=(.*)/s);
  return { check, command };
}

export function createMapEditor(context: WatcherContext, writer: MapWriter): MapEditor {
  const { store, clock } = context;

  function replaceable(claim: Claim, replace: boolean): rows.StoredBlock[] {
    const map = writer.read(claim);
    if (!map?.curated || replace) return map?.blocks ?? [];
    const why = map.state === 'ratified' ? 'is ratified' : 'has been edited';
    throw new HyphaError('conflict', `The map ${why}, so it was kept. Give --replace to replace it.`);
  }

  /** A block that keeps its name keeps its receipts. */
  function saveOver(claim: Claim, old: rows.StoredBlock[], document: unknown, curated: 0 | 1): Promise<void> {
    const { state, blocks } = checkDocument(document);
    const ids = new Map(old.map(({ name, id }) => [name, id]));
    return writer.save(claim, {
      state,
      curated,
      blocks: blocks.map((block) => ({ ...block, id: ids.get(block.name) })),
    });
  }

  function refuseOthersLease(map: rows.MapHead | undefined, holder: string): void {
    const lease = rows.liveLease(map, toIso(clock.now()));
    if (!lease || lease.holder === holder) return;
    throw new HyphaError('conflict', `"${lease.holder}" holds the lease until ${lease.expires_at}.`);
  }

  return {
    async scan(claim, replace) {
      const old = replaceable(claim, replace);
      const { projectId } = claim;
      const tree = withMapGrove(store, projectId, (grove, { name, root }) => {
        const main = { projectId, worktree: root };
        if (treeRow(grove, main)?.firstScan === false) return main;
        throw new HyphaError('unavailable', `${name} is not fully indexed yet. See \`hypha watch status\`.`);
      });
      const blocks = await proposeBlocks(store, tree);
      await saveOver(claim, old, { blocks }, 0);
    },
    import: (claim, document, replace) => saveOver(claim, replaceable(claim, replace), document, 1),
    export(projectId) {
      const { state, blocks } = existing(readMap(store, projectId));
      return { format: 1, state, blocks: blocks.map(definitionOf) };
    },
    edit(claim, { name, rename, purpose, member, require }) {
      if ([rename, purpose, member, require].every((value) => value === undefined)) {
        throw new HyphaError('invalid_input', 'Say what to change: --rename, --purpose, --member or --require.');
      }
      const { state = 'candidate', blocks: stored = [] } = writer.read(claim) ?? {};
      const old = stored.find((block) => block.name === name);
      if (!old && !member) {
        throw new HyphaError('not_found', `There is no block named "${name}". To add one, give it a --member.`);
      }
      const edited = {
        name: rename ?? name,
        purpose: purpose ?? old?.purpose,
        members: member?.map((each) => (typeof each === 'string' ? parseMember(each) : each)) ?? old?.members,
        requires:
          require?.filter(Boolean).map((each) => (typeof each === 'string' ? parseRequirement(each) : each)) ??
          old?.requires,
      };
      const kept = stored.map((block) => (block === old ? edited : definitionOf(block)));
      const { blocks } = checkDocument({ blocks: old ? kept : [...kept, edited] });
      const drafts = blocks.map((block, index) => ({ ...block, id: stored[index]?.id }));
      return writer.save(claim, { state, curated: 1, blocks: drafts });
    },
    remove(claim, name) {
      const map = existing(writer.read(claim));
      const removed = blockNamed(map, name);
      return writer.save(claim, { ...map, curated: 1, blocks: map.blocks.filter((block) => block !== removed) });
    },
    ratify: (claim) => writer.save(claim, { ...existing(writer.read(claim)), state: 'ratified', curated: 1 }),
    async addReceipt(claim, worktree, { name, check, evidence = null }) {
      const block = blockNamed(existing(writer.read(claim)), name);
      const content = await contentOnDisk(context, { projectId: claim.projectId, worktree }, block.members);
      if (!content) throw new HyphaError('invalid_input', `"${name}" has no indexed file in ${worktree} to vouch for.`);
      if (content.unindexed) {
        const cause = `the last change to ${content.unindexed} is not indexed yet`;
        throw new HyphaError('unavailable', `No receipt was recorded: ${cause}. Run \`hypha watch tick\`, then retry.`);
      }
      writer.commit(claim, (grove) => {
        rows.addReceipt(grove, {
          block_id: block.id,
          check_name: check,
          content_hash: content.hash,
          boundary_version: block.boundary_version,
          source: 'user',
          evidence,
          recorded_at: toIso(clock.now()),
        });
        rows.raiseVersion(grove, claim.projectId);
      });
    },
    lease(claim, holder, seconds) {
      writer.commit(claim, (grove) => {
        refuseOthersLease(existing(rows.mapOf(grove, claim.projectId)), holder);
        rows.setLease(grove, claim.projectId, { holder, expires_at: toIso(clock.now() + seconds * SECOND) });
      });
    },
    release(projectId, holder) {
      withMapGrove(store, projectId, (grove) => {
        refuseOthersLease(rows.mapHead(grove, projectId), holder);
        rows.setLease(grove, projectId, null);
      });
    },
  };
}
