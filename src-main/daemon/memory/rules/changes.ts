// The one way in which rules come and go. A change that the user may not have made raises an alert, and can be undone.

import { HyphaError } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import { describeTrigger, hasTrigger, type Rule, type Trigger } from '../../../../src-shared/operations/rules.ts';
import { DAY, toIso } from '../../../base/clock.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import { withProject } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import type { Runtime } from '../../runtime/context.ts';
import * as rows from '../../store/memory/rules.ts';
import { copyProjectToGrove, type ProjectRow } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import { sporeText } from '../spores/spores.ts';
import { triggerMistake } from './triggers.ts';

export interface RuleDraft extends Partial<Trigger> {
  text: string;
}

/** Who asks for a change. An operation's caller is one. */
export interface Requester {
  /** The request comes from a terminal or from the window. */
  attended?: boolean;
}

export interface RuleChanges {
  /** For a personal rule, `project` is the personal one. The same rule twice is one rule. */
  add(project: ProjectRow, draft: RuleDraft, by: Requester): Rule;
  remove(id: number, by: Requester): Rule;
  undo(alertId: number, by: Requester): Output<'rules_undo'>;
  /** Deletes the removed rules that can no longer be brought back. */
  dropRemoved(): void;
}

type Change = Output<'rules_undo'>['undone'];

const BRIEFED_BYTES = { project: LIMITS.projectRules.most, personal: LIMITS.personalRules.most };
// Long enough for a holiday. After it, what was removed leaves no text behind.
const UNDO_MS = 30 * DAY;

const alertKey = (change: Change, ruleId: number): string => `${change} ${ruleId}`;

export const isSameRule = (a: Trigger & { text: string }, b: Trigger & { text: string }): boolean =>
  a.text === b.text && a.command === b.command && a.file === b.file && a.block === b.block;

export const areTwins = (a: Rule, b: Rule): boolean => a.project_id === b.project_id && isSameRule(a, b);

/** Raises the alert from which a change can be undone. `how` ends the sentence "A rule was added …". */
export function reportChange({ alerts }: Runtime, change: Change, rule: Rule, how: string): void {
  const where = rule.personal ? 'all projects' : rule.project_name;
  alerts.raise({
    kind: 'rule_changed',
    key: alertKey(change, rule.id),
    message: `A rule for ${where} was ${change} ${how}: "${rule.text}" (${describeTrigger(rule)}).`,
    suggestedAction:
      "If you did not mean this, undo it on the Alerts page, or with `hypha rules undo` and this alert's id.",
    projectId: rule.project_id,
  });
}

/** The rule as it may be stored. Throws if it may not be. */
export function checkDraft({
  text,
  command = null,
  file = null,
  block = false,
}: RuleDraft): Trigger & { text: string } {
  if (block && !hasTrigger({ command, file })) {
    throw new HyphaError('invalid_input', 'A rule that blocks needs a trigger. Add --command GLOB or --file GLOB.');
  }
  for (const [kind, glob] of [
    ['command', command],
    ['file', file],
  ] as const) {
    if (glob === null) continue;
    // A redacted glob would never match. Each literal part is tried alone, since `PASSWORD=*` gives nothing away.
    if (glob.split('*').some((part) => redact(part) !== part)) {
      throw new HyphaError('invalid_input', `The ${kind} glob seems to hold a secret. Put a * in its place.`);
    }
    const mistake = triggerMistake(kind, glob);
    if (mistake) throw new HyphaError('invalid_input', `The ${kind} glob "${glob}" ${mistake}.`);
  }
  return { text: sporeText(text), command, file, block };
}

/** Why a project that has the `others` has no room for `added`, if it has none. Twins count once. */
export function whyNoRoom(others: Rule[], added: Rule): string | null {
  if (others.some((rule) => isSameRule(rule, added))) return null;
  const whose = added.personal ? 'Personal rules' : "A project's rules";
  const alike = [...others, added]
    .filter((rule) => hasTrigger(rule) === hasTrigger(added))
    .filter((rule, index, all) => all.findIndex((other) => isSameRule(other, rule)) === index);
  if (hasTrigger(added)) {
    const { most } = LIMITS.triggeredRules;
    return alike.length > most ? `${whose} with a trigger may number ${most}. Remove one first.` : null;
  }
  const limit = BRIEFED_BYTES[added.personal ? 'personal' : 'project'];
  const bytes = Buffer.byteLength(alike.map(({ text }) => `- ${text}\n`).join(''));
  if (bytes <= limit) return null;
  return `${whose} without a trigger may take ${limit} bytes of a briefing, and with this one they would take ${bytes}. Shorten it, give it a trigger, or remove another.`;
}

export function createRuleChanges(context: MemoryContext, all: () => Rule[]): RuleChanges {
  const { store, alerts, events, clock, tombstones } = context;
  const removedRules = (): Rule[] => eachGrove(context, (grove) => rows.listRules(grove, 'removed')).flat();

  function announce(change: Change, rule: Rule, { attended }: Requester): Rule {
    events.changed('rules');
    alerts.resolve('rule_changed', alertKey(change === 'added' ? 'removed' : 'added', rule.id));
    if (!attended) reportChange(context, change, rule, 'without a terminal or the window');
    return rule;
  }

  function insert(draft: rows.NewRule, by: Requester): Rule {
    const others = all().filter((rule) => rule.project_id === draft.project_id);
    const twin = others.find((rule) => isSameRule(rule, draft));
    if (twin) return twin;
    const added = withProject(store, draft.project_id, (grove) =>
      grove.transaction(() => {
        if (draft.id) rows.deleteRule(grove, draft.id);
        const rule = rows.insertRule(grove, draft);
        const refusal = whyNoRoom(others, rule);
        if (refusal) throw new HyphaError('too_large', refusal);
        return rule;
      }),
    );
    return announce('added', added, by);
  }

  function remove(id: number, by: Requester): Rule {
    const rule = all().find((each) => each.id === id);
    if (!rule) throw new HyphaError('not_found', `There is no rule with id ${id}. \`hypha rules\` lists them.`);
    const enforced = eachGrove(context, (grove) => rows.listRules(grove, 'enforced')).flat();
    const alike = [rule, ...enforced.filter((other) => other.id !== id && areTwins(other, rule))];
    // A tombstone would take a teammate's rule from the whole team.
    const own = alike.filter(({ teammate }) => !teammate);
    tombstones.add(own.map(({ uid, project_id }) => ({ kind: 'spore', id: uid, project_id })));
    eachGrove(context, (grove) => {
      for (const each of alike) {
        if (each.teammate) rows.withdrawApproval(grove, each.id);
        else if (each === rule && !by.attended) rows.markRemoved(grove, id);
        else rows.deleteRule(grove, each.id);
      }
    });
    return announce('removed', rule, by);
  }

  function reinstate(id: number, by: Requester): Rule {
    const withdrawn = eachGrove(context, (grove) => rows.listRules(grove, 'dismissed')).flat();
    const rule = [...removedRules(), ...withdrawn].find((each) => each.id === id);
    if (!rule) throw new HyphaError('not_found', 'That rule is gone for good. Add it again with `hypha rules add`.');
    // The uid of the user's own rule has a tombstone.
    return insert(rule.teammate ? rule : { ...rule, uid: undefined }, by);
  }

  return {
    add(project, draft, by) {
      const checked = checkDraft(draft);
      const offer = store.withGrove(project.grove, (grove) => {
        copyProjectToGrove(grove, project);
        return rows.unapprovedRules(grove, project.id).find((rule) => isSameRule(rule, checked));
      });
      // A teammate's rule keeps its uid, so that it ends here when they remove it.
      return insert(offer ?? { ...checked, project_id: project.id, created_at: toIso(clock.now()) }, by);
    },
    remove,
    undo(alertId, by) {
      const alert = alerts.unresolved(['rule_changed']).find(({ id }) => id === alertId);
      if (!alert)
        throw new HyphaError('not_found', `Alert ${alertId} reports no change of rules that is left to undo.`);
      const [undone, id] = alert.key.split(' ') as [Change, string];
      const rule = (undone === 'added' ? remove : reinstate)(Number(id), by);
      alerts.resolve('rule_changed', alert.key);
      return { undone, rule };
    },
    dropRemoved() {
      const cutOff = toIso(clock.now() - UNDO_MS);
      const undoable = alerts.unresolved(['rule_changed']).filter(({ created_at }) => created_at > cutOff);
      for (const { id } of removedRules()) {
        if (undoable.some(({ key }) => key === alertKey('removed', id))) continue;
        eachGrove(context, (grove) => rows.deleteRule(grove, id));
        alerts.resolve('rule_changed', alertKey('removed', id));
      }
    },
  };
}
