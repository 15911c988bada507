import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Exported } from '../../../src-shared/export-format.ts';
import type { BlockDefinition } from '../../../src-shared/operations/blocks.ts';
import { redact, redactValue } from '../privacy/redaction/redact.ts';
import { copyProjectToGrove, type ProjectRow } from '../store/projects/projects.ts';
import type { Grove } from '../store/store.ts';
import { setMapStamp } from '../store/sync/incoming-rows.ts';
import { addReceipt, mapOf, receiptsOf, type StoredMap, saveMap } from '../store/watcher/blocks.ts';
import { definitionOf } from '../watcher/blocks/document.ts';
import { outranks } from './incoming/arrival.ts';
import type { Merging, Outcome } from './merging.ts';

function mapRank({ ever_curated, stamp, state, curated, blocks }: StoredMap | Exported<'blocks'>): string[] {
  const isUsers = Number(Boolean(ever_curated || curated));
  return [String(isUsers), stamp, `${Number(curated)} ${state}`, JSON.stringify(blocks.map(definitionOf))];
}

/** A map is taken whole or not at all. By sync the later one wins, and an import replaces only an unedited scan. */
export function mergeBlocks(merging: Merging, grove: Grove, project: ProjectRow, map: Exported<'blocks'>): Outcome {
  const known = mapOf(grove, project.id);
  if (merging.choices.restoring?.isOlder && known?.curated) return 'unchanged';
  const blocks = map.blocks.map((block) => ({ ...block, ...(redactValue(definitionOf(block)) as BlockDefinition) }));
  const same = known && isDeepStrictEqual(known.blocks.map(definitionOf), blocks.map(definitionOf));
  const replaces =
    !known ||
    (merging.choices.arrival ? outranks(mapRank({ ...map, blocks }), mapRank(known)) : map.curated && !known.curated);
  if (!replaces && !same) {
    if (map.curated) {
      merging.notice(
        `${project.name} keeps its own map of blocks. \`hypha blocks export\` and \`import\` replace one.`,
      );
    }
    return 'unchanged';
  }

  grove.transaction(() => {
    if (replaces) {
      copyProjectToGrove(grove, project);
      const head = { id: known?.id ?? randomUUID(), project_id: project.id, state: map.state };
      saveMap(grove, {
        ...head,
        curated: map.curated ? 1 : 0,
        // A block that has not changed keeps its receipts.
        blocks: blocks.map(
          (block) =>
            known?.blocks.find((each) => isDeepStrictEqual(definitionOf(each), definitionOf(block))) ?? {
              ...block,
              id: randomUUID(),
            },
        ),
      });
      setMapStamp(grove, project.id, map);
    }
    for (const [position, { id, boundary_version }] of (mapOf(grove, project.id)?.blocks ?? []).entries()) {
      const held = receiptsOf(grove, id);
      for (const { check, evidence, ...receipt } of blocks[position]?.receipts ?? []) {
        if (held.some((each) => each.check_name === check && each.content_hash === receipt.content_hash)) continue;
        // Each machine counts boundaries by itself, so only the distance from the present one carries over.
        const behind = (blocks[position]?.boundary_version ?? 0) - receipt.boundary_version;
        const row = { ...receipt, block_id: id, check_name: check, evidence: evidence && redact(evidence) };
        addReceipt(grove, { ...row, boundary_version: boundary_version - behind });
      }
    }
  });
  return !replaces ? 'unchanged' : known ? 'updated' : 'added';
}
