// What travels and what stays. Sending and the preview both ask here, so they cannot differ.
import type { Exported } from '../../../../src-shared/export-format.ts';
import type { SyncChoices, SyncPreview } from '../../../../src-shared/operations/sync.ts';
import { listProjectsAndPersonal, type ProjectRow } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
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

export function previewOf(context: ExchangeContext, groveName: string, choices: SyncChoices): SyncPreview {
  const { store, hold } = context;
  hold.refuse();
  const projects = new Set<string>();
  const leaving = { spores: 0, rules: 0, skills: 0, maps: 0, sessions: 0 };
  const staying = { marked: 0, fixes: 0, imported: 0, sessions: 0 };

  function survey(grove: Grove, project: ProjectRow): void {
    const judge = createJudge(context, grove, choices);
    if (judge.project(project)) return;
    const count = (kind: keyof typeof leaving, reason: Staying | null): void => {
      if (reason === null) {
        leaving[kind]++;
        projects.add(project.name);
      } else if (reason !== 'withheld') staying[reason]++;
    };
    for (const spore of sporeUids(grove, project.id).flatMap((uid) => sporeTraits(grove, uid) ?? [])) {
      if (spore.type !== 'rule') count('spores', judge.spore(spore));
      else if (spore.status === 'enforced') count('rules', judge.spore(spore));
    }
    for (const skill of exportedSkills(grove, project.id)) count('skills', judge.skill(skill));
    if (mapHead(grove, project.id)) count('maps', null);
    for (const id of sessionsInOrder(grove, project.id)) count('sessions', judge.session(id));
  }

  for (const project of listProjectsAndPersonal(store.state))
    if (project.grove === groveName) store.withGrove(groveName, (grove) => survey(grove, project));
  return { projects: [...projects], leaving, staying };
}
