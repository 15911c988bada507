import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import { shorten } from '../../memory/injection/notes.ts';
import { reviewable } from '../../privacy/reviewable.ts';
import { findSkill, hasNewSpores, insertDraft, listSkills, type SkillRow } from '../../store/memory/skills.ts';
import { listSpores } from '../../store/memory/spores.ts';
import { recallable } from '../../watcher/anchors/freshness.ts';
import { maySee, type View, visibleSpore, whileRoom } from '../vault/view.ts';

// One spore is a fact, which recall already brings to agents.
const FEWEST_SPORES = 2;
// Sixty spores of this length are about 6,000 tokens.
const LONGEST_SPORE = 400;
// Some of the latest spores are hidden from tasks, or about code that has changed.
const CONSIDERED_PER_LISTED = 3;

export function material(view: View, worktree: string, limit: number): Output<'skill_material'>['spores'] {
  const { grove, projectId, run } = view;
  if (!hasNewSpores(grove, projectId, run.task)) return [];
  const latest = listSpores(grove, { project_id: projectId, status: 'active' }, limit * CONSIDERED_PER_LISTED);
  const spores = recallable(grove, { projectId, worktree }, latest)
    .filter((spore) => !spore.warning && maySee(view, spore))
    .take(limit)
    .map(({ id, type, content, sources }) => ({
      id,
      type,
      content: shorten(content, LONGEST_SPORE),
      sessions: new Set(sources.map(({ session_id }) => session_id)).size,
    }))
    .toArray();
  return spores.length < FEWEST_SPORES ? [] : [...whileRoom(view, spores)];
}

/** The approved skills that were checked longest ago, except those with a revision that awaits the user. */
export function longestUnchecked({ grove, projectId }: View, limit: number): SkillRow[] {
  const skills = listSkills(grove, { project_id: projectId });
  return skills
    .filter(({ id, status }) => status === 'approved' && !skills.some(({ replaces }) => replaces === id))
    .sort((a, b) => a.verified_at.localeCompare(b.verified_at))
    .slice(0, limit);
}

/** Returns the id of the revision with this text. Drafting it again, as a replayed phase does, changes nothing. */
export function draftSkill(view: View, input: ParsedInput<'skill_draft'>, at: string): number {
  const { grove, projectId: project_id } = view;
  const { name } = input;
  if (findSkill(grove, { project_id, name, status: 'rejected' })) {
    throw new HyphaError('conflict', `The user has rejected a draft of ${name}. Do not draft it again.`);
  }
  const description = shorten(reviewable(input.description), Number.POSITIVE_INFINITY);
  const body = reviewable(input.body);
  const revisions = listSkills(grove, { project_id, name });
  const same = revisions.find((skill) => skill.body === body && skill.description === description);
  if (same) return same.id;

  const approved = revisions.find(({ status }) => status === 'approved');
  // The spores of an approved skill may have been replaced or forgotten since.
  const spore_ids = [...new Set(input.spore_ids)].filter(
    (id) => !approved?.spore_ids.includes(id) && visibleSpore(view, id).status === 'active',
  );
  if (approved) spore_ids.unshift(...approved.spore_ids);
  else if (spore_ids.length < FEWEST_SPORES) {
    throw new HyphaError('invalid_input', `A new skill must rest on at least ${FEWEST_SPORES} active spores.`);
  }
  if (view.run.rehearsal) return grove.nextId();
  return insertDraft(grove, { project_id, name, description, body, spore_ids }, at);
}
