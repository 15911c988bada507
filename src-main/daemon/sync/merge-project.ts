import { existsSync } from 'node:fs';
import type { Exported } from '../../../src-shared/export-format.ts';
import type { MergeReport } from '../../../src-shared/operations/exchange.ts';
import { DEFAULT_GROVE } from '../../../src-shared/operations/groves.ts';
import { originDeletedAt } from '../privacy/origins.ts';
import { UNPLACED } from '../projects/directory.ts';
import { folderHere } from '../projects/locate.ts';
import { ensurePersonalProject, PERSONAL } from '../projects/personal.ts';
import { addForgottenHash, isSporeUid } from '../store/memory/forgotten.ts';
import { skillUid } from '../store/memory/skills.ts';
import { groveTakesPersonal, limitGrove, providersOfGrove, setTakesPersonal } from '../store/projects/grove-limits.ts';
import { copyProjectToGrove, type ProjectRow } from '../store/projects/projects.ts';
import { mapFingerprint } from '../store/sync/erasures.ts';
import { type ExchangeContext, settledProject } from './context.ts';
import { type Arrival, MustWait } from './incoming/arrival.ts';
import { type Match, matchProject } from './match-project.ts';
import { mergeBlocks } from './merge-blocks.ts';
import { mergeRule } from './merge-rule.ts';
import { openSession, type SessionMerge } from './merge-session.ts';
import { mergeSkill } from './merge-skill.ts';
import { createSporeMerge, type SporeMerge } from './merge-spores.ts';
import type { Choices, Merging, Outcome } from './merging.ts';

type Limit = string[] | null;

function isProjectKeptOut({ gate }: ExchangeContext, { root }: Match): boolean {
  return gate.whyNotIn({ folder: root, root }) !== null;
}

function keepsLimit({ store }: ExchangeContext, grove: string, limit: Limit): boolean {
  return limit === null || (providersOfGrove(store.state, grove)?.every((name) => limit.includes(name)) ?? false);
}

/** The grove that the rules name, else one named as it was. It allows nothing that either side forbids. */
function groveFor(context: ExchangeContext, root: string, exported: Exported<'project'>): string {
  const { grove, providers, personal_opt_out } = exported;
  const { store } = context;
  const existing = store.groveNames();
  const ruled = context.projects.groveFor(root);
  const ours = existing.includes(ruled) ? providersOfGrove(store.state, ruled) : null;
  const limit = ours && providers ? ours.filter((name) => providers.includes(name)) : (ours ?? providers);
  const optsOut = personal_opt_out || (existing.includes(ruled) && !groveTakesPersonal(store.state, ruled));
  const preferred = ruled === DEFAULT_GROVE ? grove : ruled;
  for (let attempt = 0; ; attempt++) {
    const name = attempt === 0 ? preferred : `${preferred.slice(0, 28)}-limited${attempt > 1 ? `-${attempt}` : ''}`;
    if (!existing.includes(name)) {
      store.state.transaction(() => {
        store.createGrove(name);
        limitGrove(store.state, name, limit);
        setTakesPersonal(store.state, name, !optsOut);
      });
    }
    if (keepsLimit(context, name, limit) && !(optsOut && groveTakesPersonal(store.state, name))) return name;
  }
}

function registerProject(
  context: ExchangeContext,
  { root, remote }: Match,
  project: Exported<'project'>,
  linked?: string,
): ProjectRow {
  const { projects } = context;
  if (root === UNPLACED.root) return projects.place(undefined).project;
  const grove = linked ?? groveFor(context, root, project);
  const { project: id, name, first_commit, last_commit } = project;
  return existsSync(root)
    ? projects.place(root, { grove }).project
    : projects.addGone({ id, root, name, grove, remote, first_commit, last_commit });
}

type ProjectPart = Exported<'spore' | 'rule' | 'skill' | 'blocks' | 'forgotten'>;

export interface ProjectMerge {
  isNew: boolean;
  /** Null if the session is kept out. */
  openSession(session: Exported<'session'>): SessionMerge | null;
  merge(part: ProjectPart): Outcome;
}

type Messages = Pick<MergeReport, 'failures' | 'notices'>;

/** Why the project's text may not go into the grove that it has here, if it may not. */
function limitViolation(
  context: ExchangeContext,
  match: Match,
  { name, providers }: Exported<'project'>,
): string | null {
  const grove = [UNPLACED.root, PERSONAL.root].includes(match.root) ? DEFAULT_GROVE : match.known?.grove;
  if (!grove || keepsLimit(context, grove, providers)) return null;
  return (
    `${name} was left out: it is limited to ${providers?.join(', ') || 'no provider'}, and its grove here, "${grove}", ` +
    'allows more. Limit that grove with `hypha groves limit`, or import again with --drop-limits.'
  );
}

function register(
  context: ExchangeContext,
  match: Match,
  exported: Exported<'project'>,
  notice: Merging['notice'],
  linked?: string,
): ProjectRow {
  if (match.root === PERSONAL.root) return ensurePersonalProject(context.store);
  const project = registerProject(context, match, exported, linked);
  const { name, root, remote, grove } = project;
  if (root && !existsSync(root)) {
    const remedy = remote
      ? ` until a clone of ${remote} is used or added`
      : '. `hypha projects merge` joins it to another';
    notice(`${name} is listed as gone${remedy}.`);
  }
  if (exported.providers) {
    notice(`${name} keeps its limit to ${exported.providers.join(', ') || 'no provider'}, in the grove "${grove}".`);
  }
  return project;
}

/** The grove that the project has here, or that this machine's rules give it. Undefined if it could join any. */
function groveHere({ projects }: ExchangeContext, { known, root }: Match): string | undefined {
  const fixed = known ?? [UNPLACED, PERSONAL].find((project) => project.root === root);
  if (fixed) return fixed.grove;
  const ruled = existsSync(root) ? projects.groveFor(root) : DEFAULT_GROVE;
  return ruled === DEFAULT_GROVE ? undefined : ruled;
}

/** Throws unless the project may be written in the link's grove. */
function requireInScope(
  context: ExchangeContext,
  match: Match,
  exported: Exported<'project'>,
  { grove }: Arrival,
): void {
  const { name, providers } = exported;
  if ((exported.grove === PERSONAL.grove) !== (grove === PERSONAL.grove)) {
    throw new MustWait(
      'other_grove',
      'One machine syncs personal memory with this key, and another a grove. Give each its own.',
    );
  }
  if (isProjectKeptOut(context, match)) throw new MustWait('excluded', `${name} is excluded on this machine.`);
  const here = groveHere(context, match) ?? grove;
  if (here !== grove) {
    throw new MustWait(
      'other_grove',
      `${name} is in the grove "${here}" on this machine. Move it to "${grove}" to sync it.`,
    );
  }
  if (keepsLimit(context, grove === PERSONAL.grove ? DEFAULT_GROVE : grove, providers)) return;
  const limit = providers?.join(', ') || 'no provider';
  throw new MustWait(
    'less_limited',
    `${name} is limited to ${limit}, and its grove here allows more. Limit that grove with \`hypha groves limit\`.`,
  );
}

/** Whether sync has brought what was deleted, or what its session's deletion would have taken. No clock is asked. */
function hasTombstone({ tombstones }: ExchangeContext, part: ProjectPart): boolean {
  if (part.type === 'rule') return tombstones.has('spore', part.rule);
  if (part.type === 'skill') return tombstones.has('skill', skillUid(part));
  if (part.type === 'blocks') return tombstones.has('blocks', mapFingerprint(part));
  if (part.type !== 'spore') return false;
  const sessions = part.sources.map(({ session }) => tombstones.find('session', session));
  const isDerived = ['hypha', 'task'].includes(part.author) && sessions.length > 0;
  return (
    tombstones.has('spore', part.spore) ||
    (isDerived && sessions.every(Boolean)) ||
    (part.author !== 'user' && sessions.some((each) => each?.purged))
  );
}

/** Begins to merge one project of an export. Null if the whole project is kept out. */
export function openProject(
  context: ExchangeContext,
  choices: Choices,
  messages: Messages,
  given: Exported<'project'>,
): ProjectMerge | null {
  const { store, registry, gate } = context;
  const notice = (text: string): void => void (messages.notices.includes(text) || messages.notices.push(text));
  const exported = choices.drop_limits ? { ...given, providers: null, personal_opt_out: false } : given;
  const { arrival } = choices;
  const match = matchProject(context, exported, arrival?.grove);
  if (arrival) requireInScope(context, match, exported, arrival);
  else if (isProjectKeptOut(context, match)) return null;
  const failure = limitViolation(context, match, exported);
  if (failure) {
    messages.failures.push(failure);
    return null;
  }

  if (exported.personal_opt_out && match.known && groveTakesPersonal(store.state, match.known.grove)) {
    const { name, grove } = match.known;
    notice(`${name} took no personal memory where it was exported, but its grove here, "${grove}", does.`);
  }

  const isPersonal = match.root === PERSONAL.root;
  const origins = [match, { root: exported.root ?? '', remote: exported.remote }];
  // A project that moved before it was deleted is known only by its id.
  const retired = match.known ? undefined : context.tombstones.find('project', exported.project);
  const deletedAt = isPersonal ? '' : originDeletedAt(context.tombstones, origins) || (retired?.deleted_at ?? '');
  let opened: { merging: Merging; spores: SporeMerge } | undefined;
  function open(): NonNullable<typeof opened> {
    if (opened) return opened;
    const { id } = match.known ?? register(context, match, exported, notice, arrival?.grove);
    const merging = { ...context, choices, projectId: id, notice };
    opened = { merging, spores: createSporeMerge(merging) };
    return opened;
  }
  // A project that was deleted here is registered again only for a record newer than the deletion.
  if (!deletedAt) open();

  function isDeleted(part: ProjectPart): boolean {
    // A map of blocks has no creation time and no tombstone, so it brings no deleted project back.
    if (!('created_at' in part)) return deletedAt !== '' && !(arrival && match.known);
    return arrival ? hasTombstone(context, part) : part.created_at <= deletedAt;
  }

  return {
    isNew: !match.known && !isPersonal && !deletedAt,
    openSession(session) {
      const keptOut =
        isPersonal ||
        (!arrival && session.started_at <= deletedAt && !registry.projectOf(session.session)) ||
        gate.whyNotIn({ folder: folderHere(match.root, session) ?? '' }) ||
        gate.whyNotIn({ sessionId: session.session });
      return keptOut ? null : openSession(open().merging, session);
    },
    merge(part) {
      if (isDeleted(part) || (isPersonal && ['skill', 'blocks'].includes(part.type))) return 'kept_out';
      const { merging, spores } = open();
      if (part.type === 'spore') return spores.merge(part);
      if (part.type === 'rule') return mergeRule(merging, part);
      if (part.type === 'forgotten' && isSporeUid(part.hash)) return spores.forget(part.hash);
      const project = settledProject(context, merging.projectId);
      return store.withGrove(project.grove, (grove): Outcome => {
        if (part.type === 'skill') return mergeSkill(merging, grove, project, spores, part);
        if (part.type === 'blocks') return mergeBlocks(merging, grove, project, part);
        copyProjectToGrove(grove, project);
        addForgottenHash(grove, project.id, part.hash);
        return 'unchanged';
      });
    },
  };
}
