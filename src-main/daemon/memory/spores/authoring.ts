// What users and agents do to spores: remember, edit, undo, supersede, and decide on proposals.

import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Proposal } from '../../../../src-shared/operations/spores.ts';
import { toIso } from '../../../base/clock.ts';
import type { Guarded } from '../../privacy/privacy.ts';
import { withProject } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import type { Runtime } from '../../runtime/context.ts';
import { sporeUid } from '../../store/memory/forgotten.ts';
import { markPinnedByUser } from '../../store/memory/pins.ts';
import { deleteProposal, isUsers, revisionsOf } from '../../store/memory/revisions.ts';
import { ruleById } from '../../store/memory/rules.ts';
import type { StoredSpore } from '../../store/memory/spores.ts';
import * as rows from '../../store/memory/spores.ts';
import { copyProjectToGrove, type ProjectRow } from '../../store/projects/projects.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import { type Anchoring, type AnchoringContext, takeAnchors } from '../../watcher/anchors/anchoring.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { Code } from '../../watcher/watcher.ts';
import { type ProposedChange, propose, resolveProposalAlerts } from './proposals.ts';
import {
  correctSpore,
  type Draft,
  isSameFiles,
  keepSpore,
  refuseHistory,
  storedSpore,
  supersedeSpore,
} from './spores.ts';

type Context = Runtime & AnchoringContext & Pick<Guarded, 'tombstones'>;

/** Who is writing, and the worktree in which they see the code. */
export interface Writer {
  author: 'user' | 'agent';
  sessionId?: string;
  tree: Tree;
}

/** What a writer says of a spore. Files are paths from the project's root. */
interface Statement extends Partial<Pick<StoredSpore, 'content' | 'type' | 'pinned' | 'stay' | 'files'>> {
  symbols?: string[];
  /** Who wrote the text, if not the writer. */
  author?: StoredSpore['author'];
}

/** Lends `work` a spore and the grove that holds it, which during a move may not be its project's. */
export function withSpore<Result>(
  context: Runtime,
  id: number,
  work: (grove: Grove, spore: StoredSpore) => Synchronous<Result>,
): Result {
  const [holder] = eachGrove(context, (grove) => (rows.sporeById(grove, id) ? [grove.name] : [])).flat();
  if (!holder && eachGrove(context, (grove) => ruleById(grove, id)).some(Boolean)) {
    throw new HyphaError('forbidden', `${id} is a rule, which only the user can change, with \`hypha rules\`.`);
  }
  if (!holder) throw new HyphaError('not_found', `There is no spore with id ${id}.`);
  return context.store.withGrove<Result>(holder, (grove) => work(grove, storedSpore(grove, id)));
}

function provenance({ clock }: Context, grove: Grove, writer: Writer): Pick<Draft, 'author' | 'sources' | 'at'> {
  const { author, sessionId, tree } = writer;
  const turn = author === 'agent' || sessionId ? rows.currentTurn(grove, tree.projectId, sessionId) : undefined;
  return { author, sources: turn ? [turn] : [], at: toIso(clock.now()) };
}

/** What the user has said in their own words is the user's, though a task or an agent said it first. */
function adopted(grove: Grove, spore: StoredSpore, { author }: Writer): StoredSpore {
  if (spore.author === 'hypha' || author !== 'user') return spore;
  rows.setAuthor(grove, spore.id, author);
  return { ...spore, author, teammate: null };
}

/** Marking a spore takes it from the other machines, and unmarking sends it to them, so only the user does either. */
function withStay(
  { tombstones }: Context,
  grove: Grove,
  { author }: Writer,
  spore: StoredSpore,
  stay: boolean | undefined,
): StoredSpore {
  if (stay === undefined || stay === spore.stay) return spore;
  if (author !== 'user') {
    throw new HyphaError('forbidden', `Only the user can change whether spore ${spore.id} stays on this machine.`);
  }
  grove.transaction(() => {
    rows.setStay(grove, spore.id, stay);
    if (!stay || spore.teammate || !grove.recorder.isOn) return;
    // The other machines are told to forget the uid that they know, and the spore goes on here under another.
    const sent = sporeUid(grove, spore.id);
    rows.renewUid(grove, spore.id);
    tombstones.add([{ kind: 'spore', id: sent, project_id: spore.project_id }]);
  });
  return { ...spore, stay };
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
  const kept = withProject(store, project.id, (grove) =>
    grove.transaction(() => {
      const spore = keepSpore(grove, { ...draft, ...provenance(context, grove, writer) });
      if (said.pinned && writer.author === 'user') markPinnedByUser(grove, spore.id);
      // Saying again what stays does not release it.
      return adopted(grove, withStay(context, grove, writer, spore, spore.stay || said.stay), writer);
    }),
  );
  // Only in a watched tree can the spore be seen to go stale. No folder is named, so a home folder stays unwatched.
  if (anchors.length > 0 && config.current().watcher.automatic) code.watcher.add(writer.tree, '');
  return kept;
}

/** Stops an agent that would change a spore of the user's, and proposes its change instead. */
export function guardUsersSpore(
  context: Runtime,
  grove: Grove,
  { author, sessionId }: Writer,
  spore: StoredSpore,
  change: Omit<ProposedChange, 'author'>,
): void {
  if (author === 'user' || !isUsers(grove, spore.id)) return;
  if (change.action !== 'forget') refuseHistory(spore);
  const session_id = rows.currentTurn(grove, spore.project_id, sessionId)?.session_id;
  const id = propose(context, grove, spore, { ...change, author, session_id });
  throw new HyphaError(
    'forbidden',
    `Spore ${spore.id} is unchanged: ${spore.teammate ? 'a teammate' : 'the user'} wrote, edited or pinned it, so only the user can change it. Your request is saved as a proposal. Do not retry; tell the user, who decides on the Memory page or with \`hypha spores accept ${id}\`.`,
  );
}

/** The parts of a statement that would alter the spore. Pinning takes nothing from it. */
function differences(
  spore: StoredSpore,
  { content, type, pinned, files, symbols }: Statement,
): Omit<ProposedChange, 'action' | 'author'> {
  return {
    content: content === spore.content ? null : content,
    type: type === spore.type ? null : type,
    files: files && isSameFiles(files, spore.files) ? null : files,
    symbols,
    unpin: spore.pinned && pinned === false,
  };
}

export async function editSpore(
  context: Context,
  writer: Writer,
  earlier: StoredSpore,
  changes: Statement,
): Promise<StoredSpore> {
  const { stay, ...corrections } = changes;
  if (Object.values(corrections).every((value) => value === undefined)) {
    // A superseded spore cannot be corrected, and yet it travels.
    if (stay !== undefined)
      return withSpore(context, earlier.id, (grove, spore) => withStay(context, grove, writer, spore, stay));
    throw new HyphaError('invalid_input', 'Say what to change: the text, the type, the files, the symbols or the pin.');
  }
  const { content, type, pinned, files, symbols, author } = changes;
  // A pin or a new type does not say that anyone has looked at the code.
  const taken = content || files || symbols ? await anchorAnew(context, writer, earlier, changes) : null;
  const anchored = taken && { files: taken.files, anchors: [...taken.anchors, ...taken.absent] };
  return withSpore(context, earlier.id, (grove, spore) => {
    const change = differences(spore, changes);
    if (Object.values(change).some(Boolean))
      guardUsersSpore(context, grove, writer, spore, { ...change, action: 'edit' });
    const { sources, at } = provenance(context, grove, writer);
    return grove.transaction(() => {
      if (change.content) for (const source of sources) rows.addSource(grove, spore.id, source);
      const corrected = correctSpore(
        grove,
        spore,
        { content, type, pinned, ...anchored, author, editor: writer.author },
        at,
      );
      if (pinned && writer.author === 'user') markPinnedByUser(grove, spore.id);
      // After all that can be refused, because a tombstone is not rolled back with this transaction.
      const marked = { ...corrected, stay: withStay(context, grove, writer, spore, stay).stay };
      return content && !author ? adopted(grove, marked, writer) : marked;
    });
  });
}

/** Goes back to a revision, by default the latest. This is an edit too, so it can be undone in turn. */
export function undoEdit(
  context: Context,
  writer: Writer,
  spore: StoredSpore,
  revisionId?: number,
): Promise<StoredSpore> {
  const revisions = withSpore(context, spore.id, (grove) => revisionsOf(grove, spore.id));
  const revision = revisions.find(({ id }) => revisionId === undefined || id === revisionId);
  if (!revision) {
    const missing = revisionId === undefined ? 'edit to undo' : `revision ${revisionId}`;
    throw new HyphaError('not_found', `Spore ${spore.id} has no ${missing}.`);
  }
  const { content, type, files, author } = revision;
  return editSpore(context, writer, spore, { content, type, files, author });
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
    const { content, type = spore.type, author = writer.author } = statement;
    const change = differences(spore, statement);
    // The same text is refused below, for anyone.
    if (change.content) guardUsersSpore(context, grove, writer, spore, { ...change, action: 'supersede' });
    return supersedeSpore(grove, spore, {
      content,
      type,
      files,
      anchors,
      ...provenance(context, grove, writer),
      author,
    });
  });
}

/** Makes a proposed change in the user's name. A new text has the proposer for its author. */
export async function acceptProposal(
  context: Context,
  user: Writer,
  { id, spore_id, action, author, session_id, content, type, files, symbols, unpin }: Proposal,
  forget: (spore: StoredSpore) => Promise<void>,
): Promise<void> {
  const spore = withSpore(context, spore_id, (_, found) => found);
  if (action === 'forget') return forget(spore);
  const statement = { author, type: type ?? undefined, files: files ?? undefined, symbols: symbols ?? undefined };
  let changed = spore;
  if (action === 'edit') {
    const edit = { ...statement, content: content ?? undefined, pinned: unpin ? false : undefined };
    changed = await editSpore(context, user, spore, edit);
  } else if (content) changed = await replaceSpore(context, user, spore, { ...statement, content });
  withSpore(context, spore_id, (grove) => {
    if (action === 'retire') rows.markSuperseded(grove, spore_id, null, toIso(context.clock.now()));
    // Purging a session deletes the spores that cite it, so one that has the user's words in its history does not.
    if (changed.id !== spore_id && session_id && changed.sources.length === 0) {
      rows.addSource(grove, changed.id, { session_id, prompt_batch_id: null });
    }
    deleteProposal(grove, id);
  });
}

export function rejectProposal(context: Runtime, { id, spore_id }: Proposal): void {
  withSpore(context, spore_id, (grove) => deleteProposal(grove, id));
  resolveProposalAlerts(context);
}
