import { layoutOf } from '../../projects/checkout.ts';
import type { Preview, Projects } from '../../projects/directory.ts';
import type { DiskSession } from './survey.ts';

export interface PlacedSession extends DiskSession {
  project: Preview;
  /** Its folder is gone, and `project` is a repository that Hypha may not know yet. */
  joins?: boolean;
}

/** Where each session will be once all are stored. Registers nothing. */
export function placeSessions(projects: Projects, sessions: DiskSession[]): PlacedSession[] {
  const previews = new Map<string, Preview>();
  const placed = sessions.map((session) => {
    const { cwd, remote } = session;
    const project = previews.get(`${cwd}\n${remote}`) ?? projects.preview({ cwd, remote });
    previews.set(`${cwd}\n${remote}`, project);
    return { ...session, project };
  });
  const repositories = repositoriesOfGone(projects, [...previews.values()]);
  return placed.map((session) => {
    const repository = repositories.get(session.project.root);
    if (!repository) return session;
    const project = { ...repository, excluded: repository.excluded || session.project.excluded };
    return { ...session, project, remote: session.remote ?? repository.remote ?? undefined, joins: true };
  });
}

/** For each unknown folder that has gone, the repository in the same history that its remote or layout points to. */
function repositoriesOfGone(projects: Projects, previews: Preview[]): Map<string, Preview> {
  const roots = new Set(previews.filter(({ exists }) => exists).map(({ root }) => root));
  const live = [...roots].map((cwd) => projects.preview({ cwd }));
  const repositories = new Map<string, Preview>();
  for (const { root, remote } of previews.filter(({ root, exists }) => root && !exists)) {
    const name = layoutOf(root)?.name;
    const namesakes = live.filter((each) => each.name === name && !(remote && each.remote));
    const clone = live.find((each) => remote && each.remote === remote);
    const repository = clone ?? (namesakes.length === 1 ? namesakes[0] : undefined);
    if (repository && !projects.find(root)) repositories.set(root, repository);
  }
  return repositories;
}
