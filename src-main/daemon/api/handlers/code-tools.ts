import { HyphaError } from '../../../../src-shared/errors.ts';
import type { codeToolOperations } from '../../../../src-shared/operations/code-tools.ts';
import { runBash } from '../../harness/bash/bash.ts';
import { readPart } from '../../harness/code/read-file.ts';
import { applyVerdict, type Context, doubtfulSpores } from '../../harness/code/verify-spores.ts';
import { openWorkspace, type Workspace } from '../../harness/code/workspace.ts';
import { shorten } from '../../memory/injection/notes.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import { groveOf } from '../../projects/project-grove.ts';
import { saveDescription } from '../../store/watcher/canopy.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { taskProject, taskView } from '../task-scope.ts';

export function codeToolHandlers(services: Services): Handlers<keyof typeof codeToolOperations> {
  const context = { ...services, projects: services.projects };
  const workspaceOf = (caller: Caller): Workspace => openWorkspace(context, taskProject(services, caller));

  function treeOf(caller: Caller): Tree {
    const { id, root } = taskProject(services, caller);
    return { projectId: id, worktree: root };
  }

  function reviewOf(caller: Caller): Context {
    const withView: Context['withView'] = (work) => work(taskView(services, caller));
    return { ...services, tree: treeOf(caller), workspace: workspaceOf(caller), withView, signal: caller.signal };
  }

  return {
    canopy_read_file: (input, caller) => readPart(workspaceOf(caller), input),
    canopy_describe({ file, content_hash, description: text }, caller) {
      const path = workspaceOf(caller).locate(file);
      const description = shorten(redact(text), Number.POSITIVE_INFINITY);
      const tree = treeOf(caller);
      if (!saveDescription(groveOf(services.store, tree.projectId), tree, { path, content_hash, description })) {
        throw new HyphaError('conflict', `"${path}" has changed or gone since it was listed, so nothing was stored.`);
      }
      return { path, description };
    },
    bash: (input, caller) => runBash(services, workspaceOf(caller), input, caller.signal),
    spores_to_verify: async ({ limit }, caller) => ({
      spores: await doubtfulSpores(reviewOf(caller), limit),
    }),
    async spore_verify(input, caller) {
      await applyVerdict(reviewOf(caller), input);
      return { id: input.id, verdict: input.verdict };
    },
  };
}
