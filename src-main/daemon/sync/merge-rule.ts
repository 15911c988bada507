import { errorMessage } from '../../../src-shared/errors.ts';
import type { Exported } from '../../../src-shared/export-format.ts';
import { checkDraft, isSameRule, reportChange, whyNoRoom } from '../memory/rules/changes.ts';
import { deleteRule, insertRule, listRules, unapprovedRules } from '../store/memory/rules.ts';
import { sporeWithUid } from '../store/memory/spores.ts';
import { copyProjectToGrove } from '../store/projects/projects.ts';
import { freeSporeId } from '../store/sync/import-rows.ts';
import { settledProject } from './context.ts';
import { BadLine } from './export-lines.ts';
import { type Arrival, isReadersOwn, MustWait, teammateOf } from './incoming/arrival.ts';
import type { Merging, Outcome } from './merging.ts';

function checked(record: Exported<'rule'>): ReturnType<typeof checkDraft> {
  try {
    return checkDraft(record);
  } catch (error) {
    throw new BadLine(errorMessage(error));
  }
}

/** A rule holds at once only if the reader's own person made or approved it. Its twins are kept, to be removed together. */
function takeArrived(merging: Merging, record: Exported<'rule'>, arrival: Arrival, isHere: boolean): Outcome {
  const { rule: uid, created_at, last_fired_at } = record;
  const isOwn = isReadersOwn(arrival);
  const project = settledProject(merging, merging.projectId);
  return merging.store.withGrove(arrival.grove, (grove) =>
    grove.transaction((): Outcome => {
      const offer = isOwn ? unapprovedRules(grove, project.id).find((rule) => rule.uid === uid) : undefined;
      if (isHere && !offer) return 'unchanged';
      if (offer) deleteRule(grove, offer.id);
      copyProjectToGrove(grove, project);
      const teammate = teammateOf(arrival, record.teammate);
      const rule = {
        ...checked(record),
        id: offer?.id,
        uid,
        project_id: project.id,
        teammate,
        created_at,
        last_fired_at,
      };
      const others = listRules(grove, 'enforced').filter(({ project_id }) => project_id === project.id);
      const added = insertRule(grove, rule, isOwn ? 'enforced' : 'offered');
      if (isOwn && whyNoRoom(others, added)) {
        throw new MustWait('rules_full', `${project.name} has no room for another rule, so it does not hold here.`);
      }
      merging.events.changed('rules');
      return 'added';
    }),
  );
}

/** A rule is never edited, so it is either here or new. Nobody has read the file's rules, so each new one is reported. */
export function mergeRule(merging: Merging, record: Exported<'rule'>): Outcome {
  const { store, tombstones, events, choices } = merging;
  const { rule: uid, teammate, created_at, last_fired_at } = record;
  const draft = checked(record);
  if (tombstones.has('spore', uid)) return 'kept_out';
  const isHere = (name: string): boolean => store.withGrove(name, (grove) => sporeWithUid(grove, uid) !== undefined);
  if (choices.arrival) return takeArrived(merging, record, choices.arrival, store.groveNames().some(isHere));
  if (store.groveNames().some(isHere)) return 'unchanged';

  const project = settledProject(merging, merging.projectId);
  const added = store.withGrove(project.grove, (grove) => {
    if (listRules(grove, 'enforced').some((rule) => rule.project_id === project.id && isSameRule(rule, draft))) return;
    copyProjectToGrove(grove, project);
    const id = freeSporeId(grove, choices.restoring?.sporeId(uid));
    return insertRule(grove, { ...draft, id, uid, project_id: project.id, teammate, created_at, last_fired_at });
  });
  if (!added) return 'unchanged';
  events.changed('rules');
  if (choices.restoring) return 'added';
  reportChange(merging, 'added', added, 'by an import');
  merging.notice(`${project.name} has new rules, which agents will follow. \`hypha rules --all\` lists them.`);
  return 'added';
}
