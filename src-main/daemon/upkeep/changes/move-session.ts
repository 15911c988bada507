import { placeSession, sessionRow } from '../../store/capture/sessions.ts';
import { listEntries } from '../../store/db/journal.ts';
import { copyProjectToGrove, routeSession } from '../../store/projects/projects.ts';
import { attachmentNames, moveSessions, scrub } from '../../store/upkeep/relocation.ts';
import type { UpkeepContext } from '../context.ts';
import { copyAttachment, removeUnusedAttachments } from './steps.ts';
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
  copyProjectToGrove(store.grove(project.grove), project);

  const others = store.groveNames().filter((name) => name !== project.grove);
  const left = others.filter((name) => sessionRow(store.grove(name), sessionId));
  for (const name of left) {
    const [from, to] = [store.grove(name), store.grove(project.grove)];
    for (const file of attachmentNames(from, sessionId)) copyAttachment(file, from, to);
    moveSessions(from, to, [sessionId]);
  }
  const grove = store.grove(project.grove);
  const place = { worktree, branch: sessionRow(grove, sessionId)?.branch ?? branch };
  placeSession(grove, { id: sessionId, project_id: project.id, cwd: folder, ...place });
  log.info('capture.moved', { session_id: sessionId, project_id: project.id, grove: project.grove });
  events.changed('projects', 'sessions');
  for (const name of left) {
    removeUnusedAttachments(store.grove(name));
    scrub(store.grove(name));
  }
}
