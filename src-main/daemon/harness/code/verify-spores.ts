import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { DoubtfulSpore } from '../../../../src-shared/operations/code-tools.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { Spore } from '../../../../src-shared/operations/spores.ts';
import { toIso } from '../../../base/clock.ts';
import { errorCode } from '../../../base/files.ts';
import { isOffLimits, propose } from '../../memory/spores/proposals.ts';
import { confirmSpore, sporesThatAre } from '../../memory/spores/review.ts';
import { refuseHistory, sporeText, storedSpore, supersedeSpore } from '../../memory/spores/spores.ts';
import { recordedWorktrees } from '../../projects/checkout.ts';
import { hasVerdict, saveVerdict } from '../../store/harness/watermarks.ts';
import { markSuperseded, sourcesOf } from '../../store/memory/spores.ts';
import type { Grove } from '../../store/store.ts';
import { isSettled } from '../../store/watcher/anchor-changes.ts';
import { indexedFile } from '../../store/watcher/anchors.ts';
import { type AnchoringContext, takeAnchors } from '../../watcher/anchors/anchoring.ts';
import { withFreshness } from '../../watcher/anchors/freshness.ts';
import { askGit, type GitOptions, runGit } from '../../watcher/git.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { HarnessContext } from '../context.ts';
import { maySee, visibleSpore, type WithView } from '../vault/view.ts';
import type { Workspace } from './workspace.ts';

export interface Context extends AnchoringContext, Pick<HarnessContext, 'env' | 'clock' | 'alerts' | 'events'> {
  tree: Tree;
  workspace: Workspace;
  withView: WithView;
  signal: AbortSignal | undefined;
}

const pathsOf = ({ files, anchors }: Spore): string[] => [...new Set([...files, ...anchors.map(({ path }) => path)])];

/** The branch that work is merged into, if it has a usual name. */
async function trunkOf(git: GitOptions): Promise<string | undefined> {
  const remote = await askGit(['symbolic-ref', '-q', '--short', 'refs/remotes/origin/HEAD'], git);
  const local = (await runGit(['for-each-ref', '--format=%(refname)', 'refs/heads'], git)).split('\n');
  const names = [remote?.trim().replace('origin/', ''), 'main', 'master', 'trunk'];
  return names.map((name) => `refs/heads/${name}`).find((ref) => local.includes(ref));
}

/** Whether the files may differ only because of which branch is checked out. */
async function differsByBranch(git: GitOptions, paths: string[]): Promise<boolean> {
  if (!existsSync(join(git.cwd, '.git'))) return false;
  if (!(await askGit(['rev-parse', '-q', '--verify', 'HEAD'], git))) return false;
  const trunk = await trunkOf(git);
  if (trunk && trunk !== (await askGit(['symbolic-ref', '-q', 'HEAD'], git))?.trim()) return true;
  const unmerged = ['--literal-pathspecs', 'rev-list', '-1', '--branches', '--not', 'HEAD', '--', ...paths];
  return (await runGit(unmerged, git)) !== '';
}

/** Compares the files on disk, which covers uncommitted edits and worktrees that are not indexed. */
async function differsByWorktree(root: string, paths: string[]): Promise<boolean> {
  const contentOf = (folder: string, path: string): Promise<string | undefined> =>
    readFile(join(folder, path)).then((bytes) => hash('sha256', bytes), errorCode);
  for (const other of recordedWorktrees(root).filter((folder) => existsSync(folder))) {
    for (const path of paths) if ((await contentOf(other, path)) !== (await contentOf(root, path))) return true;
  }
  return false;
}

/** Why a task may not rewrite or retire the spore on the evidence of this worktree alone, or null. */
async function protectionOf({ env, tree, signal }: Context, spore: Spore): Promise<string | null> {
  if (spore.teammate) return "It may still hold in its author's checkout.";
  const paths = pathsOf(spore);
  if (spore.fresh_in.length > 0 || (await differsByWorktree(tree.worktree, paths))) {
    return 'It may still hold in another worktree.';
  }
  const byBranch = await differsByBranch({ cwd: tree.worktree, env, signal }, paths);
  return byBranch ? 'It may still hold on another branch.' : null;
}

function fingerprintOf(grove: Grove, tree: Tree, spore: Spore, protection: string | null): string {
  const shapes = pathsOf(spore).map((path) => indexedFile(grove, tree, path)?.shape);
  return hash('sha256', JSON.stringify([spore.content, shapes, protection]));
}

/** Confirming drops the anchors that are gone, which another branch may need. A teammate checks their own spores. */
const isUntouchable = ({ anchors, teammate }: Spore, protection: string | null): boolean =>
  teammate !== null || (protection !== null && anchors.some(({ freshness }) => freshness === 'gone'));

export async function doubtfulSpores(context: Context, limit: number): Promise<DoubtfulSpore[]> {
  const { store, tree, workspace, withView } = context;
  if (!withView(({ grove }) => isSettled(grove, tree))) return [];
  const changed = [...(await sporesThatAre(store, tree, 'needs_check')), ...(await sporesThatAre(store, tree, 'gone'))];
  const due: DoubtfulSpore[] = [];
  for (const spore of changed) {
    const { id, type, content, warning, fresh_in } = spore;
    const files = pathsOf(spore);
    if (fresh_in.length > 0 || files.some(workspace.isHidden) || !withView((view) => maySee(view, spore))) continue;
    const protection = await protectionOf(context, spore);
    if (isUntouchable(spore, protection)) continue;
    if (withView(({ grove }) => hasVerdict(grove, id, fingerprintOf(grove, tree, spore, protection)))) continue;
    due.push({ id, type, content, files, warning: warning ?? '', protected: protection });
    if (due.length === limit) break;
  }
  return due;
}

type Outcome = Output<'spore_verify'>['outcome'];

async function rewrite(context: Context, earlier: Spore, content: string): Promise<Outcome> {
  const { tree, withView, clock } = context;
  const { files, anchors } = await takeAnchors(context, tree, { text: content, files: earlier.files, earlier });
  const { id, type } = earlier;
  return withView(({ grove }): Outcome => {
    const spore = storedSpore(grove, id);
    if (isOffLimits(grove, spore) && content !== spore.content) {
      propose(context, grove, spore, { action: 'supersede', author: 'task', content });
      return 'left_to_user';
    }
    const draft = { content, type, files, anchors, sources: sourcesOf(grove, id), at: toIso(clock.now()) };
    supersedeSpore(grove, spore, { ...draft, author: 'task' });
    return 'applied';
  });
}

function retire(context: Context, id: number): Outcome {
  return context.withView(({ grove }): Outcome => {
    const spore = storedSpore(grove, id);
    refuseHistory(spore);
    if (isOffLimits(grove, spore)) {
      propose(context, grove, spore, { action: 'retire', author: 'task' });
      return 'left_to_user';
    }
    markSuperseded(grove, id, null, toIso(context.clock.now()));
    return 'applied';
  });
}

export async function applyVerdict(
  context: Context,
  { id, verdict, text = '' }: ParsedInput<'spore_verify'>,
): Promise<Outcome> {
  const { tree, withView } = context;
  const spore = withView((view) => withFreshness(view.grove, tree.worktree, visibleSpore(view, id)));
  refuseHistory(spore);
  if (!spore.warning) throw new HyphaError('conflict', `Spore ${id} needs no check any more.`);
  const protection = await protectionOf(context, spore);
  const isRefused = verdict === 'confirm' ? isUntouchable(spore, protection) : verdict !== 'unsure' && protection;
  if (isRefused) throw new HyphaError('forbidden', `Spore ${id} stays as it is. ${protection} Answer unsure.`);
  const content = verdict === 'rewrite' ? sporeText(text) : '';
  if (withView(({ run }) => run.rehearsal)) return 'applied';

  let outcome: Outcome = 'applied';
  if (verdict === 'confirm') await confirmSpore(context, tree, spore);
  if (verdict === 'rewrite') outcome = await rewrite(context, spore, content);
  if (verdict === 'retire') outcome = retire(context, id);
  withView(({ grove }) => saveVerdict(grove, id, fingerprintOf(grove, tree, spore, protection)));
  return outcome;
}
