import { HyphaError } from '../../../../src-shared/errors.ts';
import { type Digest, digestOf } from '../../memory/digest/digest.ts';
import { handoffText } from '../../memory/digest/handoff.ts';
import { readTurns } from '../../memory/digest/reading.ts';
import { localFolder, resumeCommand } from '../../memory/digest/resume.ts';
import { uncommittedIn } from '../../memory/digest/uncommitted.ts';
import { askedSessions, type SessionHead, sessionHead, sessionInTurn } from '../../store/memory/digests.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { assertVisible, oneProject, readGroves } from './scope.ts';

const newestFirst = (a: { at: string }, b: { at: string }): number => b.at.localeCompare(a.at);

export function readingHandlers(services: Services): Handlers<'session_digest' | 'handoff' | 'read_session'> {
  const { store, clock, env, projects, registry } = services;

  const isClosedTo = ({ role }: Caller, sessionId: string): boolean =>
    role !== 'admin' && projects.isSessionExcluded(sessionId);

  function findSession(id: string, caller: Caller): { grove: Grove; session: SessionHead } {
    const project = registry.projectOf(id);
    const grove = project && store.grove(project.grove);
    const session = grove && sessionHead(grove, id);
    if (!grove || !session) throw new HyphaError('not_found', `There is no session with id "${id}".`);
    assertVisible(services, caller, session.project_id);
    if (isClosedTo(caller, id)) {
      throw new HyphaError('forbidden', 'The user has excluded the folder of that session from Hypha.');
    }
    return { grove, session };
  }

  function latestOther(project: ProjectRow, { role, sessionId }: Caller): string {
    const found = readGroves(services, project, (grove) => {
      const sessions = askedSessions(grove, project.id);
      const latestBut = (own: string | undefined): (typeof sessions)[number] | undefined =>
        sessions.find(({ id }) => id !== own && !projects.isSessionExcluded(id));
      if (sessionId || role === 'admin') return latestBut(sessionId) ?? [];
      // An agent that does not tell its session is in the middle of a turn, unless it is not captured at all.
      return latestBut(sessionInTurn(grove, project.id)) ?? latestBut(undefined) ?? [];
    });
    const [latest] = found.flat().sort(newestFirst);
    if (!latest) throw new HyphaError('not_found', `${project.name} has no session to hand off.`);
    return latest.id;
  }

  return {
    session_digest({ session_id }, caller) {
      const { grove, session } = findSession(session_id, caller);
      const { outcome, filesChanged, filesRead } = digestOf(grove, session.id) as Digest;
      const resume_command = resumeCommand({ ...session, cwd: localFolder(projects, session) });
      return { outcome, files_changed: filesChanged, files_read: filesRead, resume_command };
    },
    async handoff({ session_id, project }, caller) {
      const id = session_id ?? latestOther(oneProject(services, project, caller), caller);
      const { session } = findSession(id, caller);
      const cwd = localFolder(projects, session);
      const uncommitted = await uncommittedIn({ env, projects: projects }, cwd, session.branch);
      // The session may have been moved or deleted while git ran.
      const { grove } = findSession(session.id, caller);
      const text = handoffText(grove, digestOf(grove, session.id) as Digest, uncommitted, clock.now());
      return { session_id: session.id, text, resume_command: resumeCommand({ ...session, cwd }) };
    },
    read_session({ session_id, from, limit }, caller) {
      const { grove, session } = findSession(session_id, caller);
      return { title: session.title, agent: session.agent, ...readTurns(grove, session_id, from, limit) };
    },
  };
}
