import { placeSession, sessionRow } from '../../store/capture/sessions.ts';
import { listEntries } from '../../store/db/journal.ts';
import { copyProjectToGrove, routeSession } from '../../store/projects/projects.ts';
import type { UpkeepContext } from '../context.ts';
import { moveSessionsWithFiles, wipeLeftovers } from './steps.ts';

/**
 * Moves a session to the project that holds `folder`, from whichever grove it is in. A kill part-way leaves it where
 * its route does not say, which the same move mends.
 */
export function moveSession(context: UpkeepContext, sessionId: string, folder: string): void {
  const { store, log, events, projects, registry, withholding } = context;
  const excluded = withholding.isSessionWithheld(sessionId) || projects.isExcluded(folder);
  if (excluded || listEntries(store.state).length > 0) return;
  const { project, worktree, branch } = projects.place(folder);
  routeSession(store.state, sessionId, { project_id: project.id, folder });
  registry.forgetRoutes();
  store.withGrove(project.grove, (grove) => copyProjectToGrove(grove, project));

  const others = store.groveNames().filter((name) => name !== project.grove);
  const left = others.filter((name) => store.withGrove(name, (grove) => sessionRow(grove, sessionId)));
  for (const name of left) {
    store.withGrove(name, (from) =>
      store.withGrove(project.grove, (to) => moveSessionsWithFiles(from, to, [sessionId])),
    );
  }
  store.withGrove(project.grove, (grove) => {
    const place = { worktree, branch: sessionRow(grove, sessionId)?.branch ?? branch };
    placeSession(grove, { id: sessionId, project_id: project.id, cwd: folder, ...place });
  });
  log.info('capture.moved', { session_id: sessionId, project_id: project.id, grove: project.grove });
  events.changed('projects', 'sessions');
  for (const name of left) store.withGrove(name, wipeLeftovers);
}
