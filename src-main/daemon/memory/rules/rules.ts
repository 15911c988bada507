import { errorMessage } from '../../../../src-shared/errors.ts';
import { describeTrigger, hasTrigger, type Rule } from '../../../../src-shared/operations/rules.ts';
import { SECOND, toIso } from '../../../base/clock.ts';
import { rulesBlock } from '../../privacy/recalled-block.ts';
import { realPath } from '../../projects/checkout.ts';
import { UNPLACED } from '../../projects/directory.ts';
import { isFullPath } from '../../projects/foreign-paths.ts';
import { isMemoryToolFolder } from '../../projects/memory-tools.ts';
import { takesPersonal } from '../../projects/personal.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { listRules, setLastFired } from '../../store/memory/rules.ts';
import { groveOptsOut } from '../../store/projects/grove-limits.ts';
import type { MemoryContext } from '../context.ts';
import { sizeOf } from '../injection/notes.ts';
import { areTwins, createRuleChanges, type RuleChanges } from './changes.ts';
import { createHearing, type Hearing } from './hearing.ts';

export type HeldRule = Rule;

/** The user's rules. They are read from memory, so a hook can ask at every call. */
export interface Rules extends RuleChanges, Hearing {
  all(): HeldRule[];
  /**
   * The personal rules, unless the project's grove opts out, and then its own. A folder in no project goes by
   * the grove that it would join. Exclusion is about what is stored, so it changes nothing here.
   */
  holdingIn(projectId: string | null, folder?: string): HeldRule[];
  /** Those that hold for a hook's session, whether or not it is stored. */
  holdingFor(origin: { sessionId: string; cwd?: string }): HeldRule[];
  /** Whether any rule of any project has a trigger. */
  hasTriggers(): boolean;
  /** Called soon after the rules may have changed, outside any transaction. */
  onChange(listener: () => void): void;
  /** Writes after the hook has been answered, since a rule must hold even when its grove is locked or full. */
  markFired(rules: HeldRule[]): void;
  /** The wording by which rules are given as the user's instructions. */
  instructionText(rules: HeldRule[]): string;
}

// A grove that cannot be read is not tried again at every hook.
const RETRY_MS = 10 * SECOND;

const ruleLine = (rule: Rule): string => (hasTrigger(rule) ? `${rule.text} (${describeTrigger(rule)})` : rule.text);
const instructionText = (rules: HeldRule[]): string => rulesBlock(rules.map(ruleLine));

/** As many of the rules that `take` accepts as fit in `room` bytes of a reply, and at least one. */
export function fitting(
  candidates: HeldRule[],
  room: number,
  take: (rule: HeldRule) => boolean = () => true,
): HeldRule[] {
  const chosen: HeldRule[] = [];
  const fits = (rule: HeldRule): boolean => chosen.length === 0 || sizeOf(instructionText([...chosen, rule])) <= room;
  for (const rule of candidates) if (fits(rule) && take(rule)) chosen.push(rule);
  return chosen;
}

export function createRules(context: MemoryContext): Rules {
  const { store, clock, events, log, registry, projects, paths } = context;
  const taskFolders = [paths.modelWorkspace, realPath(paths.modelWorkspace)];
  const listeners: (() => void)[] = [];
  let byGrove = new Map<string, HeldRule[]>();
  let held: HeldRule[] = [];
  let goodUntil = 0;

  function all(): HeldRule[] {
    if (clock.now() < goodUntil) return held;
    const names = store.groveNames();
    const read = new Map(eachGrove(context, (grove) => [grove.name, listRules(grove, 'enforced')] as const));
    // The rules of a grove that cannot be read hold as they were last seen.
    byGrove = new Map(names.map((name) => [name, read.get(name) ?? byGrove.get(name) ?? []]));
    goodUntil = read.size === names.length ? Number.POSITIVE_INFINITY : clock.now() + RETRY_MS;
    // While a project moves, both of its groves may have its rules.
    const byId = new Map([...byGrove.values()].flat().map((rule) => [rule.id, rule]));
    // Two machines may each have made the same rule.
    const rules = [...byId.values()];
    held = rules
      .filter((rule) => !rules.some((other) => other.uid < rule.uid && areTwins(other, rule)))
      .sort((a, b) => Number(b.personal) - Number(a.personal));
    return held;
  }

  function holdingIn(projectId: string | null, folder = ''): HeldRule[] {
    // An agent that runs one of Hypha's own tasks, or another memory tool's, is not working for the user.
    if (taskFolders.includes(folder) || isMemoryToolFolder(folder)) return [];
    const rules = all().filter((rule) => rule.personal || rule.project_id === projectId);
    if (!rules.some((rule) => rule.personal)) return rules;
    const optsOut = projectId
      ? !takesPersonal(store, projectId)
      : groveOptsOut(store.state, isFullPath(folder) ? projects.groveFor(folder) : UNPLACED.grove);
    return optsOut ? rules.filter((rule) => !rule.personal) : rules;
  }

  function recordFiring(rules: HeldRule[], at: string): void {
    try {
      for (const [projectId, fired] of Map.groupBy(rules, (rule) => rule.project_id)) {
        const ids = fired.map(({ id }) => id);
        withProjectIfAny(store, projectId, (grove) => setLastFired(grove, ids, at));
      }
    } catch (error) {
      log.warn('rules.unrecorded', { message: errorMessage(error) });
    }
    events.changed('firings');
  }

  function notify(): void {
    try {
      for (const listener of listeners) listener();
    } catch (error) {
      log.error('rules.failed', { message: errorMessage(error) });
    }
  }

  function invalidate(): void {
    goodUntil = 0;
    queueMicrotask(notify);
  }
  for (const topic of ['rules', 'projects', 'deletions'] as const) events.onChange(topic, invalidate);

  return {
    ...createRuleChanges(context, all),
    ...createHearing(),
    all,
    holdingIn,
    holdingFor({ sessionId, cwd }) {
      if (all().length === 0) return [];
      const routed = registry.projectOf(sessionId);
      const project = routed && routed.id !== UNPLACED.id ? routed : cwd ? projects.find(cwd) : undefined;
      return holdingIn(project?.id ?? null, cwd);
    },
    hasTriggers: () => all().some(hasTrigger),
    onChange: (listener) => void listeners.push(listener),
    markFired(rules) {
      const at = toIso(clock.now());
      for (const rule of rules) rule.last_fired_at = at;
      if (rules.length > 0) setImmediate(recordFiring, rules, at);
    },
    instructionText,
  };
}
