import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { Written } from '../../../../src-shared/operations/vault-tools.ts';
import { isOffLimits, type ProposedChange } from '../../memory/spores/proposals.ts';
import { keepSpore, refuseHistory, sporeText } from '../../memory/spores/spores.ts';
import { givenBatches, sporesOfRun } from '../../store/harness/watermarks.ts';
import { turnPlace } from '../../store/memory/digests.ts';
import { isTextForgotten, isTurnForgotten } from '../../store/memory/forgotten.ts';
import type { StoredSpore } from '../../store/memory/spores.ts';
import * as rows from '../../store/memory/spores.ts';
import { listSpores, sporeById } from '../../store/memory/spores.ts';
import type { Anchoring, Subject } from '../../watcher/anchors/anchoring.ts';
import {
  maySee,
  mayWriteAbout,
  notReadable,
  sporeForTask,
  type View,
  visibleSpore,
  type WithView,
  whileRoom,
} from './view.ts';

/** What the spore tools of one run need from the rest of the daemon. */
export interface VaultAccess {
  withView: WithView;
  /** Anchors a spore in the session's worktree if that still exists, else in the project's main folder. */
  anchor(subject: Subject, sessionId?: string): Promise<Anchoring>;
  /** The ids of the spores that resemble a text, best first. */
  sporesLike(text: string, limit: number): Promise<number[]>;
  propose(view: View, spore: StoredSpore, change: ProposedChange): void;
  now(): string;
}

const latest = (times: string[]): string | undefined => times.toSorted().at(-1);

function cite(view: View, turnIds: number[]): { sources: rows.SporeSource[]; at?: string } {
  const turns = turnIds.map((id) => {
    const turn = turnPlace(view.grove, id);
    if (!turn || !mayWriteAbout(view, turn.session_id, id)) throw notReadable(`turn with turn_id ${id}`);
    return { ...turn, prompt_batch_id: id };
  });
  // A spore is as old as its evidence, so that a backlog distilled today does not pass for news.
  return { sources: turns, at: latest(turns.map(({ ended_at }) => ended_at)) };
}

/** Deleting a session and forgetting a spore both work through citations, so a run with turns may not leave them out. */
function refuseUnfounded({ grove, run }: View, { turn_ids, files }: ParsedInput<'vault_create_spore'>): void {
  if (turn_ids.length > 0) return;
  if (givenBatches(grove, run.runId).length > 0) {
    throw new HyphaError('invalid_input', 'This run was given turns, so a spore must cite one in turn_ids.');
  }
  if (files.length === 0) throw new HyphaError('invalid_input', 'A spore must rest on turn_ids or on files.');
}

export async function createSpore(vault: VaultAccess, input: ParsedInput<'vault_create_spore'>): Promise<Written> {
  const { type, turn_ids, symbols } = input;
  const content = sporeText(input.text);
  const overturned = input.overturned_turn_ids.filter((id) => !turn_ids.includes(id));
  const [first] = vault.withView((view) => {
    refuseUnfounded(view, input);
    return cite(view, turn_ids).sources;
  });
  const subject = { text: content, files: input.files, symbols };
  const { files, anchors } = await vault.anchor(subject, first?.session_id);
  return vault.withView((view): Written => {
    const { grove, projectId: project_id } = view;
    const { sources, at = vault.now() } = cite(view, turn_ids);
    cite(view, overturned);
    const twin = rows.sporeWithText(grove, project_id, content);
    if (twin?.status === 'superseded') return { outcome: 'superseded_earlier', spore_id: null };
    // A model words a fact differently each time, so the turns that a forgotten spore came from are closed too.
    const turnsClosed = turn_ids.length > 0 && turn_ids.every((id) => isTurnForgotten(grove, id));
    const forgotten = turnsClosed || isTextForgotten(grove, { project_id, content });
    if (forgotten && !twin) return { outcome: 'forgotten_by_user', spore_id: null };
    const outcome = twin ? 'already_known' : 'written';
    if (view.run.rehearsal) return { outcome, spore_id: twin?.id ?? grove.nextId() };
    const draft = { project_id, type, content, files, anchors, sources, at, pinned: false, error_signature: null };
    return grove.transaction(() => {
      // A spore with the same text gains the sources, and keeps the files and anchors that it has.
      const { id } = keepSpore(grove, { ...draft, author: 'task', ...(twin && { files: [], anchors: undefined }) });
      rows.markOverturned(grove, id, overturned);
      return { outcome, spore_id: id };
    });
  });
}

function retire({ grove }: View, old: StoredSpore, successor: number, at: string): void {
  rows.adoptErrorSignature(grove, successor, rows.errorSignatureOf(grove, old.id));
  rows.markSuperseded(grove, old.id, successor, at);
}

/** The proposal goes when the session that `evidence` came from is deleted. */
function leaveToUser(
  vault: VaultAccess,
  view: View,
  old: StoredSpore,
  content: string,
  evidence: StoredSpore[],
): Written {
  const session_id = evidence.flatMap(({ sources }) => sources).at(-1)?.session_id;
  if (content !== old.content && !view.run.rehearsal) {
    vault.propose(view, old, { action: 'supersede', author: 'task', content, session_id });
  }
  return { outcome: 'left_to_user', spore_id: old.id };
}

export function supersedeByLater(vault: VaultAccess, { id, by }: ParsedInput<'vault_supersede_spore'>): Written {
  if (id === by) throw new HyphaError('invalid_input', 'A spore cannot supersede itself.');
  return vault.withView((view): Written => {
    const [old, later] = [visibleSpore(view, id), visibleSpore(view, by)];
    if (old.superseded_by === by) return { outcome: 'already_known', spore_id: by };
    refuseHistory(old);
    refuseHistory(later);
    if (later.updated_at < old.updated_at) {
      throw new HyphaError(
        'conflict',
        `Spore ${id} was learned after spore ${by}, and only a later fact replaces one.`,
      );
    }
    if (isOffLimits(view.grove, old)) return leaveToUser(vault, view, old, later.content, [later]);
    if (!view.run.rehearsal) view.grove.transaction(() => retire(view, old, by, vault.now()));
    return { outcome: 'written', spore_id: by };
  });
}

/** What a merge would replace, or why it changes nothing. */
function planMerge(
  vault: VaultAccess,
  view: View,
  ids: number[],
  content: string,
): Written | { merged: StoredSpore[]; kept?: StoredSpore } {
  const { grove, projectId: project_id } = view;
  const kept = rows.sporeWithText(grove, project_id, content);
  if (kept?.status === 'superseded') return { outcome: 'superseded_earlier', spore_id: null };
  const merged = [...new Set(ids)]
    .map((id) => visibleSpore(view, id))
    .filter(({ id, superseded_by }) => id !== kept?.id && superseded_by !== kept?.id);
  if (merged.length === 0) return { outcome: 'already_known', spore_id: kept?.id ?? null };
  merged.forEach(refuseHistory);
  if (!kept && isTextForgotten(grove, { project_id, content })) return { outcome: 'forgotten_by_user', spore_id: null };
  const users = merged.find((spore) => isOffLimits(grove, spore));
  return users ? leaveToUser(vault, view, users, content, merged) : { merged, kept };
}

export async function mergeSpores(
  vault: VaultAccess,
  { ids, text, type }: ParsedInput<'vault_merge_spores'>,
): Promise<Written> {
  const content = sporeText(text);
  const first = vault.withView((view) => planMerge(vault, view, ids, content));
  if ('outcome' in first) return first;
  const subject = { text: content, files: first.merged.flatMap(({ files }) => files), earlier: first.merged[0] };
  const { files, anchors } = await vault.anchor(subject, first.merged[0]?.sources[0]?.session_id);
  return vault.withView((view): Written => {
    const plan = planMerge(vault, view, ids, content);
    if ('outcome' in plan) return plan;
    const { merged, kept } = plan;
    const { grove, projectId: project_id } = view;
    if (view.run.rehearsal) return { outcome: 'written', spore_id: kept?.id ?? grove.nextId() };
    const at = latest(merged.map(({ updated_at }) => updated_at)) ?? vault.now();
    // What one of them said must not leave this machine inside the merged text.
    const stay = merged.some((spore) => spore.stay);
    const draft = { project_id, content, files, anchors, at, stay, sources: [], pinned: false, error_signature: null };
    return grove.transaction(() => {
      const { id } = kept ?? keepSpore(grove, { ...draft, type: type ?? merged[0]?.type ?? 'wisdom', author: 'task' });
      rows.addFiles(grove, id, files);
      for (const spore of merged) {
        for (const source of rows.sourcesOf(grove, spore.id)) rows.addSource(grove, id, source);
        retire(view, spore, id, vault.now());
      }
      return { outcome: 'written', spore_id: id };
    });
  });
}

// Twice what a run is asked to write at most, since agents and Hypha also save spores during those turns.
const MOST_NEW = 16;
const MOST_ALIKE = 3;
// A contradiction may share no telling word with what it contradicts, but it tends to share a file.
const MOST_IN_SAME_FILES = 2;

function active(view: View, id: number): StoredSpore[] {
  const spore = sporeById(view.grove, id);
  return spore?.status === 'active' && maySee(view, spore) ? [spore] : [];
}

async function neighboursOf(vault: VaultAccess, { id, project_id, content, files }: StoredSpore): Promise<number[]> {
  const alike = await vault.sporesLike(content, MOST_ALIKE + 1);
  const inSameFiles = vault.withView(({ grove }) =>
    listSpores(grove, { project_id, status: 'active', files }, MOST_IN_SAME_FILES + 1),
  );
  return [...alike, ...inSameFiles.map((spore) => spore.id)].filter((other) => other !== id);
}

/** The spores of a run's turns, each followed by those that may repeat or contradict it. One with none is left out. */
export async function relatedSpores(vault: VaultAccess, worktree: string): Promise<Output<'vault_related_spores'>> {
  const fresh = vault.withView((view) =>
    sporesOfRun(view.grove, view.run.runId, MOST_NEW).flatMap((id) => active(view, id)),
  );
  const groups: number[][] = [];
  for (const spore of fresh) {
    const neighbours = await neighboursOf(vault, spore);
    if (neighbours.length > 0) groups.push([spore.id, ...neighbours]);
  }
  // Where room is short, each new spore comes with its likest neighbour before any comes with a second.
  const likestFirst = groups
    .flatMap((group) => group.map((id, place) => ({ id, rank: Math.max(1, place) })))
    .sort((a, b) => a.rank - b.rank);
  return vault.withView((view) => {
    const all = [...new Set(likestFirst.map(({ id }) => id))]
      .flatMap((id) => active(view, id))
      .map((spore) => ({ ...sporeForTask(view, worktree, spore), is_new: fresh.some(({ id }) => id === spore.id) }));
    const order = groups.flat();
    const spores = [...whileRoom(view, all)].sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
    const leftOut = all.length - spores.length;
    return { spores, ...(leftOut > 0 && { left_out: leftOut }) };
  });
}
