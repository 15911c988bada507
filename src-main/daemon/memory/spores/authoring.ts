// What users and agents do to spores: remember, edit and supersede.

import { HyphaError } from '../../../../src-shared/errors.ts';
import { toIso } from '../../../base/clock.ts';
import { withProject } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import type { Runtime } from '../../runtime/context.ts';
import { markPinnedByUser } from '../../store/memory/pins.ts';
import type { StoredSpore } from '../../store/memory/spores.ts';
import * as rows from '../../store/memory/spores.ts';
import { copyProjectToGrove, type ProjectRow } from '../../store/projects/projects.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import { type Anchoring, type AnchoringContext, takeAnchors } from '../../watcher/anchors/anchoring.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Code } from '../../watcher/watcher.ts';
import { correctSpore, type Draft, keepSpore, storedSpore, supersedeSpore } from './spores.ts';

type Context = Runtime & AnchoringContext;

/** Who is writing, and the worktree in which they see the code. */
export interface Writer {
  author: 'user' | 'agent';
  sessionId?: string;
  tree: Tree;
}

/** What a writer says of a spore. Files are paths from the project's root. */
interface Statement extends Partial<Pick<StoredSpore, 'content' | 'type' | 'pinned' | 'files'>> {
  symbols?: string[];
}

/** Lends `work` a spore and the grove that holds it, which during a move may not be its project's. */
export function withSpore<Result>(
  context: Runtime,
  id: number,
  work: (grove: Grove, spore: StoredSpore) => Synchronous<Result>,
): Result {
  const [holder] = eachGrove(context, (grove) => (rows.sporeById(grove, id) ? [grove.name] : [])).flat();
  if (!holder) throw new HyphaError('not_found', `There is no spore with id ${id}.`);
  return context.store.withGrove<Result>(holder, (grove) => work(grove, storedSpore(grove, id)));
}

function provenance({ clock }: Context, grove: Grove, writer: Writer): Pick<Draft, 'author' | 'sources' | 'at'> {
  const { author, sessionId, tree } = writer;
  const turn = author === 'agent' || sessionId ? rows.currentTurn(grove, tree.projectId, sessionId) : undefined;
  return { author, sources: turn ? [turn] : [], at: toIso(clock.now()) };
}

/** What the user has said in their own words is no longer a task's to merge or supersede. */
function adopted(grove: Grove, spore: StoredSpore, { author }: Writer): StoredSpore {
  if (spore.author !== 'task' || author !== 'user') return spore;
  rows.setAuthor(grove, spore.id, author);
  return { ...spore, author };
}

function anchorAnew(
  context: Context,
  { tree }: Writer,
  earlier: StoredSpore,
  statement: Statement,
): Promise<Anchoring> {
  const { content = earlier.content, files = earlier.files, symbols } = statement;
  return takeAnchors(context, tree, { text: content, files, symbols, earlier });
}

export async function rememberSpore(
  context: Context & { code: Code },
  writer: Writer,
  project: ProjectRow,
  { symbols, ...said }: Statement & Pick<Draft, 'content' | 'type' | 'pinned' | 'files'>,
): Promise<StoredSpore> {
  const { store, config, code } = context;
  const twin = store.withGrove(project.grove, (grove) => {
    copyProjectToGrove(grove, project);
    return rows.sporeWithText(grove, project.id, said.content);
  });
  const earlier = twin?.status === 'active' ? twin : undefined;
  const subject = { text: said.content, files: [...(earlier?.files ?? []), ...said.files], symbols, earlier };
  const { files, anchors, absent } = await takeAnchors(context, writer.tree, subject);
  const draft = { ...said, project_id: project.id, files, anchors: [...anchors, ...absent], error_signature: null };
  const kept = withProject(store, project.id, (grove) => {
    const spore = keepSpore(grove, { ...draft, ...provenance(context, grove, writer) });
    if (said.pinned && writer.author === 'user') markPinnedByUser(grove, spore.id);
    return adopted(grove, spore, writer);
  });
  // Only in a watched tree can the spore be seen to go stale. No folder is named, so a home folder stays unwatched.
  if (anchors.length > 0 && config.current().watcher.automatic) code.watcher.add(writer.tree, '');
  return kept;
}

export async function editSpore(
  context: Context,
  writer: Writer,
  earlier: StoredSpore,
  changes: Statement,
): Promise<StoredSpore> {
  if (Object.values(changes).every((value) => value === undefined)) {
    throw new HyphaError('invalid_input', 'Say what to change: the text, the type, the files, the symbols or the pin.');
  }
  const { content, type, pinned, files, symbols } = changes;
  // A pin or a new type does not say that anyone has looked at the code.
  const taken = content || files || symbols ? await anchorAnew(context, writer, earlier, changes) : null;
  const anchored = taken && { files: taken.files, anchors: [...taken.anchors, ...taken.absent] };
  return withSpore(context, earlier.id, (grove, spore) => {
    const corrected = correctSpore(grove, spore, { content, type, pinned, ...anchored }, toIso(context.clock.now()));
    if (pinned && writer.author === 'user') markPinnedByUser(grove, spore.id);
    return content ? adopted(grove, corrected, writer) : corrected;
  });
}

/** Supersedes a spore with a new text, anchored to the code as the writer sees it. */
export async function replaceSpore(
  context: Context,
  writer: Writer,
  earlier: StoredSpore,
  statement: Statement & { content: string },
): Promise<StoredSpore> {
  const { files, anchors } = await anchorAnew(context, writer, earlier, statement);
  return withSpore(context, earlier.id, (grove, spore) => {
    const { content, type = spore.type } = statement;
    return supersedeSpore(grove, spore, { content, type, files, anchors, ...provenance(context, grove, writer) });
  });
}
