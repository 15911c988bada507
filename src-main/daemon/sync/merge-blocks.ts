import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Exported } from '../../../src-shared/export-format.ts';
import type { BlockDefinition } from '../../../src-shared/operations/blocks.ts';
import { redact, redactValue } from '../privacy/redaction/redact.ts';
import { copyProjectToGrove } from '../store/projects/projects.ts';
import { addReceipt, mapOf, receiptsOf, saveMap } from '../store/watcher/blocks.ts';
import { definitionOf } from '../watcher/blocks/document.ts';
import { settledProject } from './context.ts';
import type { Merging, Outcome } from './merging.ts';

/** A map is one whole. It replaces only a scan that nobody has worked on. */
export function mergeBlocks(merging: Merging, map: Exported<'blocks'>): Outcome {
  const project = settledProject(merging, merging.projectId);
  const grove = merging.store.grove(project.grove);
  const known = mapOf(grove, project.id);
  const blocks = map.blocks.map((block) => ({ ...block, ...(redactValue(definitionOf(block)) as BlockDefinition) }));
  const same = known && isDeepStrictEqual(known.blocks.map(definitionOf), blocks.map(definitionOf));
  const replaces = !known || (map.curated && !known.curated);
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
        blocks: blocks.map((block) => ({ ...block, id: randomUUID() })),
      });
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
