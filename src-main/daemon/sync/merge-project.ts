import { existsSync } from 'node:fs';
import type { Exported } from '../../../src-shared/export-format.ts';
import type { MergeReport } from '../../../src-shared/operations/exchange.ts';
import { UNPLACED } from '../projects/projects.ts';
import { addForgottenHash } from '../store/memory/forgotten.ts';
import { originDeletedAt } from '../store/projects/deleted-origins.ts';
import { copyProjectToGrove, type ProjectRow } from '../store/projects/projects.ts';
import { type ExchangeContext, settledProject } from './context.ts';
import { isProjectKeptOut, keepsLimit, type Match, matchProject, registerProject } from './match-project.ts';
import { mergeBlocks } from './merge-blocks.ts';
import { folderHere, openSession, type SessionMerge } from './merge-session.ts';
import { mergeSkill } from './merge-skill.ts';
import { createSporeMerge, type SporeMerge } from './merge-spores.ts';
import type { Choices, Merging, Outcome } from './merging.ts';

export type ProjectPart = Exported<'spore' | 'skill' | 'blocks' | 'forgotten'>;

export interface ProjectMerge {
  isNew: boolean;
  /** Null if it is kept out. */
  openSession(session: Exported<'session'>): SessionMerge | null;
  merge(part: ProjectPart): Outcome;
}

type Messages = Pick<MergeReport, 'failures' | 'notices'>;

/** Why the project's text may not go into the grove that it has here, if it may not. */
function lostLimit(context: ExchangeContext, match: Match, { name, providers }: Exported<'project'>): string | null {
  const grove = match.root === UNPLACED.root ? UNPLACED.grove : match.known?.grove;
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
): ProjectRow {
  const project = registerProject(context, match, exported);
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

/** Null if all of it is kept out. */
export function openProject(
  context: ExchangeContext,
  choices: Choices,
  messages: Messages,
  given: Exported<'project'>,
): ProjectMerge | null {
  const { store, capture } = context;
  const notice = (text: string): void => void (messages.notices.includes(text) || messages.notices.push(text));
  const exported = choices.drop_limits ? { ...given, providers: null } : given;
  const match = matchProject(context, exported);
  if (isProjectKeptOut(context, match)) return null;
  const failure = lostLimit(context, match, exported);
  if (failure) {
    messages.failures.push(failure);
    return null;
  }

  const deletedAt = originDeletedAt(store.state, [match, { root: exported.root ?? '', remote: exported.remote }]);
  let opened: { merging: Merging; spores: SporeMerge } | undefined;
  function open(): NonNullable<typeof opened> {
    if (opened) return opened;
    const { id } = match.known ?? register(context, match, exported, notice);
    const merging = { ...context, choices, projectId: id, notice };
    opened = { merging, spores: createSporeMerge(merging) };
    return opened;
  }
  // One that was deleted here is listed again only for something newer than that.
  if (!deletedAt) open();

  return {
    isNew: !match.known && !deletedAt,
    openSession(session) {
      const keptOut =
        (session.started_at <= deletedAt && !capture.registry.projectOf(session.session)) ||
        capture.projects.isExcluded(folderHere(match.root, session) ?? undefined) ||
        capture.withholding.isSessionWithheld(session.session);
      return keptOut ? null : openSession(open().merging, session);
    },
    merge(part) {
      // A map has no time of its own.
      const mayBeDeleted = 'created_at' in part ? part.created_at <= deletedAt : deletedAt !== '';
      if (mayBeDeleted) return 'kept_out';
      const { merging, spores } = open();
      if (part.type === 'spore') return spores.merge(part);
      if (part.type === 'skill') return mergeSkill(merging, spores, part);
      if (part.type === 'blocks') return mergeBlocks(merging, part);
      const project = settledProject(context, merging.projectId);
      copyProjectToGrove(store.grove(project.grove), project);
      addForgottenHash(store.grove(project.grove), project.id, part.hash);
      return 'unchanged';
    },
  };
}
