// A skill's name has one draft, one approved and one rejected revision at most. The latest of each counts everywhere.
import type { Exported } from '../../../../src-shared/export-format.ts';
import { reportDraft } from '../../runtime/alerts/skill-alerts.ts';
import { isTextForgotten, skillText } from '../../store/memory/forgotten.ts';
import { addPredecessors, findSkill, listSkills, type SkillRow, skillUid } from '../../store/memory/skills.ts';
import { sporeWithUid } from '../../store/memory/spores.ts';
import { copyProjectToGrove, type ProjectRow } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import { insertImportedSkill } from '../../store/sync/import-rows.ts';
import { dropSkillRevision } from '../../store/sync/incoming-rows.ts';
import type { Merging, Outcome } from '../merging.ts';
import { type Arrival, isReadersOwn, outranks, teammateOf } from './arrival.ts';

type Skill = Exported<'skill'>;
type Revision = Pick<SkillRow, 'status' | 'stamp' | 'created_at' | 'verified_at' | 'body'>;

const rank = (skill: Revision): string[] => [
  skill.stamp,
  skill.created_at,
  skill.verified_at,
  skill.body,
  skill.status,
];

/** Whether `later` leaves no place for `earlier`. A decision ends the drafts that came before it. */
function displaces(later: Revision, earlier: Revision): boolean {
  if (later.status === earlier.status) return outranks(rank(later), rank(earlier));
  return earlier.status === 'draft' && earlier.stamp <= later.stamp && earlier.created_at <= later.created_at;
}

/** Whether a revision that is here is at a later point of its life. It never becomes a draft again. */
function isAhead(ours: Revision, theirs: Revision): boolean {
  if ((ours.status === 'draft') !== (theirs.status === 'draft')) return theirs.status === 'draft';
  return !outranks(rank(theirs), rank(ours));
}

/** A teammate's decision is theirs alone: what they approved is a draft here, and what they rejected is nothing. */
export function convergeSkill(
  merging: Merging,
  grove: Grove,
  project: ProjectRow,
  given: Skill,
  arrival: Arrival,
): Outcome {
  const isOwn = isReadersOwn(arrival);
  const teammate = teammateOf(arrival, given.teammate);
  const skill: Skill = { ...given, teammate, status: isOwn ? given.status : 'draft' };
  const revisions = listSkills(grove, { project_id: project.id, name: skill.name });
  const same = revisions.find((each) => skillUid(each) === skillUid(skill));
  if (same && (!isOwn || isAhead(same, skill))) return 'unchanged';
  // A teammate who approves one of the reader's revisions sends it on, perhaps after the reader has replaced it.
  if (!isOwn && revisions.some(({ predecessors }) => predecessors.includes(skillUid(skill)))) return 'unchanged';
  const isUnwanted =
    given.status === 'rejected' || isTextForgotten(grove, skillText({ ...skill, project_id: project.id }));
  // A draft repeats its spores, so it is forgotten with them.
  const citesForgotten = given.status === 'draft' && skill.spores.some((uid) => merging.tombstones.has('spore', uid));
  if ((!isOwn && isUnwanted) || citesForgotten) return 'kept_out';

  const others = revisions.filter((each) => each !== same);
  const id = grove.transaction(() => {
    if (same) dropSkillRevision(grove, same.id);
    const successor = others.find((other) => displaces(other, skill));
    if (successor) {
      addPredecessors(grove, successor.id, [{ ...skill, predecessors: same?.predecessors ?? [] }]);
      return undefined;
    }
    const displaced = others.filter((other) => displaces(skill, other));
    for (const other of displaced) dropSkillRevision(grove, other.id);
    copyProjectToGrove(grove, project);
    const sporeIds = skill.spores.flatMap((uid) => sporeWithUid(grove, uid) ?? []);
    const inserted = insertImportedSkill(grove, project.id, skill, sporeIds, same?.id);
    addPredecessors(grove, inserted, same ? [same, ...displaced] : displaced);
    return inserted;
  });
  if (id !== undefined && !isOwn) reportDraft(merging, findSkill(grove, { id }) as SkillRow);
  return same ? 'updated' : id === undefined ? 'unchanged' : 'added';
}
