// What travels and what stays. Sending and the preview both ask here, so they cannot differ.
import type { Exported } from '../../../../src-shared/export-format.ts';
import type { SyncChoices, SyncPreview } from '../../../../src-shared/operations/sync.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import { listProjectsAndPersonal, type ProjectRow } from '../../store/projects/projects.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import { exportedSkills, sessionsInOrder } from '../../store/sync/export-rows.ts';
import { type SporeTraits, sporeTraits, sporeUids } from '../../store/sync/outgoing.ts';
import { mapHead } from '../../store/watcher/blocks.ts';
import type { ExchangeContext } from '../context.ts';

type Staying = keyof SyncPreview['staying'] | 'withheld';

/** Null means that it travels. */
export interface Judge {
  project(project: ProjectRow): Staying | null;
  session(id: string): Staying | null;
  spore(spore: SporeTraits): Staying | null;
  skill(skill: Exported<'skill'>): Staying | null;
  /** Whether the link leaves behind what this author writes. */
  author(author: string): Staying | null;
}

export function createJudge({ gate }: ExchangeContext, grove: Grove, choices: SyncChoices): Judge {
  function whyPrivate({ stay, sessions, author }: SporeTraits): Staying | null {
    const reasons = sessions.map((sessionId) => gate.whyNotOut({ sessionId }));
    if (reasons.includes('excluded') || (author !== 'user' && reasons.includes('disabled'))) return 'withheld';
    return stay ? 'marked' : null;
  }

  function author(name: string): Staying | null {
    if (name === 'hypha' && !choices.fixes) return 'fixes';
    return name === 'imported' && !choices.imported ? 'imported' : null;
  }

  return {
    author,
    project: ({ root }) => (gate.whyNotOut({ folder: root }) ? 'withheld' : null),
    session(sessionId) {
      if (gate.whyNotOut({ sessionId })) return 'withheld';
      return choices.share === 'sessions' ? null : 'sessions';
    },
    spore: (spore) => whyPrivate(spore) ?? author(spore.author),
    // A skill repeats the spores that it was written from.
    skill: ({ spores }) =>
      spores
        .flatMap((uid) => sporeTraits(grove, uid) ?? [])
        .map(whyPrivate)
        .find(Boolean) ?? null,
  };
}

type Leaving = keyof SyncPreview['leaving'];

// How long a hook may have to wait.
const SLICE_MS = 10;

/** The verdict on each of a project's subjects. Other work runs between any two, so each read is a scope. */
function* verdictsOn(
  context: ExchangeContext,
  project: ProjectRow,
  choices: SyncChoices,
): Generator<[Leaving, Staying | null]> {
  const read = <Result>(query: (grove: Grove, judge: Judge) => Synchronous<Result>): Result =>
    context.store.withGrove(project.grove, (grove) => query(grove, createJudge(context, grove, choices)));
  if (read((_, judge) => judge.project(project))) return;

  for (const uid of read((grove) => sporeUids(grove, project.id))) {
    const spore = read((grove) => sporeTraits(grove, uid));
    if (spore && (spore.type !== 'rule' || spore.status === 'enforced'))
      yield [spore.type === 'rule' ? 'rules' : 'spores', read((_, judge) => judge.spore(spore))];
  }
  for (const skill of read((grove) => exportedSkills(grove, project.id)))
    yield ['skills', read((_, judge) => judge.skill(skill))];
  if (read((grove) => mapHead(grove, project.id))) yield ['maps', null];
  for (const id of read((grove) => sessionsInOrder(grove, project.id)))
    yield ['sessions', read((_, judge) => judge.session(id))];
}

export async function previewOf(context: ExchangeContext, grove: string, choices: SyncChoices): Promise<SyncPreview> {
  context.hold.refuse();
  const projects = new Set<string>();
  const leaving = { spores: 0, rules: 0, skills: 0, maps: 0, sessions: 0 };
  const staying = { marked: 0, fixes: 0, imported: 0, sessions: 0 };
  let sliceEnd = performance.now() + SLICE_MS;

  for (const project of listProjectsAndPersonal(context.store.state).filter((each) => each.grove === grove)) {
    for (const [kind, reason] of verdictsOn(context, project, choices)) {
      if (reason === null) {
        leaving[kind]++;
        projects.add(project.name);
      } else if (reason !== 'withheld') staying[reason]++;
      if (performance.now() < sliceEnd) continue;
      await letHooksThrough();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
  return { projects: [...projects], leaving, staying };
}
