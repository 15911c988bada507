import { HyphaError } from '../../../../src-shared/errors.ts';
import { type BlockMap, type blockOperations, UNMAPPED_SHOWN } from '../../../../src-shared/operations/blocks.ts';
import { readDocument } from '../../watcher/blocks/document.ts';
import type { Claim } from '../../watcher/blocks/writer.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, callerTree, oneProject } from './scope.ts';

export function blockHandlers(services: Services): Handlers<keyof typeof blockOperations> {
  const { blocks } = services.code;
  const { editor } = blocks;

  function treeOf(named: string | undefined, caller: Caller): Tree {
    return callerTree(services, caller, oneProject(services, named, caller), named);
  }

  /** A handler that writes at the version it was given, and answers with the map. */
  function versionedWrite<Input extends { project?: string; store_version: number }>(
    write: (claim: Claim, input: Input, from: { worktree: string; caller: Caller }) => unknown,
  ): (input: Input, caller: Caller) => Promise<BlockMap> {
    return async (input, caller) => {
      const tree = treeOf(input.project, caller);
      const claim = { projectId: tree.projectId, expected: input.store_version };
      await write(claim, input, { worktree: tree.worktree, caller });
      return blocks.view(tree, UNMAPPED_SHOWN);
    };
  }

  return {
    blocks: ({ project, limit }, caller) => blocks.view(treeOf(project, caller), limit),
    blocks_export: ({ project }, caller) => editor.export(treeOf(project, caller).projectId),
    blocks_import: versionedWrite(async (claim, { file, map, replace }, { caller }) => {
      if (!file === !map) throw new HyphaError('invalid_input', 'Give either a file or --map.');
      await editor.import(claim, file ? await readDocument(callerPath(services, caller, file)) : map, replace);
    }),
    blocks_scan: versionedWrite((claim, { replace }) => editor.scan(claim, replace)),
    blocks_edit: versionedWrite((claim, changes) => editor.edit(claim, changes)),
    blocks_remove: versionedWrite((claim, { name }) => editor.remove(claim, name)),
    blocks_ratify: versionedWrite((claim) => editor.ratify(claim)),
    blocks_receipt: versionedWrite((claim, receipt, { worktree }) => editor.addReceipt(claim, worktree, receipt)),
    blocks_reconcile: versionedWrite((claim) => blocks.reconcile(claim)),
    blocks_lease: versionedWrite((claim, { holder, seconds }) => editor.lease(claim, holder, seconds)),
    blocks_release({ project, holder }, caller) {
      const tree = treeOf(project, caller);
      editor.release(tree.projectId, holder);
      return blocks.view(tree, UNMAPPED_SHOWN);
    },
  };
}
