import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentName } from '../../../../src-shared/agents.ts';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Session, sessionOperations } from '../../../../src-shared/operations/sessions.ts';
import { unlessMissing } from '../../../base/files.ts';
import { AGENTS } from '../../agents/agents.ts';
import { resetTitle } from '../../capture/record/titles.ts';
import { type Digest, digestOf, filesOnlyRead } from '../../memory/digest/digest.ts';
import { withoutInvented } from '../../memory/digest/grounding.ts';
import { handoffText } from '../../memory/digest/handoff.ts';
import { localFolder, resumeCommand } from '../../memory/digest/resume.ts';
import { readTurns } from '../../memory/digest/turn-pages.ts';
import { uncommittedIn } from '../../memory/digest/uncommitted.ts';
import { realPath } from '../../projects/checkout.ts';
import { sessionRemarks } from '../../store/capture/remarks.ts';
import * as timeline from '../../store/capture/timeline.ts';
import { askedSessions, type SessionHead, sessionHead, sessionInTurn } from '../../store/memory/digests.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { assertVisible, callerPath, oneProject, readGroves, scopedProject } from './scope.ts';

const noSession = (id: string): HyphaError => new HyphaError('not_found', `There is no session with id "${id}".`);

export function sessionHandlers(services: Services): Handlers<Exclude<keyof typeof sessionOperations, 'read_session'>> {
  const { store, registry, withholding } = services;

  function withSession<Result>(id: string, work: (grove: Grove, session: Session) => Synchronous<Result>): Result {
    const project = registry.projectOf(id);
    if (!project) throw noSession(id);
    return store.withGrove<Result>(project.grove, (grove) => {
      const session = timeline.sessionSummary(grove, id);
      if (!session) throw noSession(id);
      return work(grove, session);
    });
  }

  return {
    sessions({ agent, status, branch, worktree, limit, offset, ...scope }, caller) {
      const project = scopedProject(services, scope, caller);
      const worktreePath = worktree && realPath(callerPath(services, caller, worktree));
      const filter = { project_id: project?.id, agent, status, branch, worktree: worktreePath };
      const pages = readGroves(services, project, (grove) => ({
        sessions: timeline.listSessions(grove, filter, offset + limit),
        total: timeline.countSessions(grove, filter),
      }));
      return {
        sessions: pages
          .flatMap((page) => page.sessions)
          .sort((a, b) => b.last_event_at.localeCompare(a.last_event_at))
          .slice(offset, offset + limit),
        total: pages.reduce((sum, page) => sum + page.total, 0),
      };
    },
    session_filters(scope, caller) {
      const project = scopedProject(services, scope, caller);
      const values = (column: 'agent' | 'worktree' | 'branch'): string[] => {
        const found = readGroves(services, project, (grove) => timeline.distinctValues(grove, column, project?.id));
        return [...new Set(found.flat())].sort();
      };
      return { agents: values('agent') as AgentName[], worktrees: values('worktree'), branches: values('branch') };
    },
    session({ id }) {
      return withSession(id, (grove, session) => {
        return {
          session,
          batches: timeline.sessionBatches(grove, id),
          activities: timeline.sessionActivities(grove, id),
          remarks: sessionRemarks(grove, id),
        };
      });
    },
    sessions_reset_title({ id }) {
      return withSession(id, (grove) => ({
        reset: resetTitle({ grove, sessionId: id }),
        title: sessionHead(grove, id)?.title ?? null,
      }));
    },
    activity({ session_id, id }) {
      return withSession(session_id, (grove, session) => {
        const row = timeline.activityDetail(grove, session_id, id);
        if (!row) throw new HyphaError('not_found', `The session has no tool call with id ${id}.`);
        const input: unknown = JSON.parse(row.input ?? 'null');
        return {
          ...row,
          input,
          diff: AGENTS[session.agent].diffOf(row.tool_name, input),
          truncated: row.truncated === 1,
          output_pruned: row.output_pruned === 1,
        };
      });
    },
    attachment({ session_id, id }) {
      const [row, folder] = withSession(
        session_id,
        (grove) => [timeline.attachmentRow(grove, session_id, id), grove.attachments] as const,
      );
      if (!row) throw new HyphaError('not_found', `The session has no attachment with id ${id}.`);
      const { file_name, ...attachment } = row;
      const file = join(folder, file_name);
      const data = unlessMissing(() => readFileSync(file, 'base64'));
      if (data === null) throw new HyphaError('not_found', `The attachment's file is missing: ${file}`);
      return { ...attachment, data };
    },
    pause: () => ({ paused_since: withholding.pause() }),
    resume() {
      withholding.resume();
      return { paused_since: null };
    },
  };
}

const newestFirst = (a: { at: string }, b: { at: string }): number => b.at.localeCompare(a.at);

export function readingHandlers(services: Services): Handlers<'session_digest' | 'handoff' | 'read_session'> {
  const { store, clock, env, projects, registry, gate } = services;

  const isClosedTo = ({ role }: Caller, sessionId: string): boolean =>
    role !== 'admin' && gate.whyNotOut({ sessionId }) === 'excluded';

  function findSession(id: string, caller: Caller): { session: SessionHead; groveName: string } {
    const project = registry.projectOf(id);
    const session = project && store.withGrove(project.grove, (grove) => sessionHead(grove, id));
    if (!project || !session) throw noSession(id);
    assertVisible(services, caller, session.project_id);
    if (isClosedTo(caller, id)) {
      throw new HyphaError('forbidden', 'The user has excluded the folder of that session from Hypha.');
    }
    return { session, groveName: project.grove };
  }

  function latestOther(project: ProjectRow, { role, sessionId }: Caller): string {
    const found = readGroves(services, project, (grove) => {
      const sessions = askedSessions(grove, project.id);
      const latestBut = (own: string | undefined): (typeof sessions)[number] | undefined =>
        sessions.find(({ id }) => id !== own && gate.whyNotOut({ sessionId: id }) !== 'excluded');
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
      const { session, groveName } = findSession(session_id, caller);
      const { outcome, filesChanged, filesRead } = store.withGrove(groveName, (grove) => {
        const digest = digestOf(grove, session.id) as Digest;
        return { ...digest, filesRead: filesOnlyRead(grove, digest) };
      });
      const resume_command = resumeCommand({ ...session, cwd: localFolder(projects, session) });
      return { outcome, files_changed: filesChanged, files_read: filesRead, resume_command };
    },
    async handoff({ session_id, project }, caller) {
      const id = session_id ?? latestOther(oneProject(services, project, caller), caller);
      const { session } = findSession(id, caller);
      const cwd = localFolder(projects, session);
      const uncommitted = session.machine
        ? { unknownBecause: 'it ran on another machine' }
        : await uncommittedIn({ env, gate }, cwd, session.branch);
      // The session may have been moved or deleted while git ran.
      const { groveName } = findSession(session.id, caller);
      const text = store.withGrove(groveName, (grove) =>
        handoffText(grove, withoutInvented(grove, digestOf(grove, session.id) as Digest), uncommitted, clock.now()),
      );
      return { session_id: session.id, text, resume_command: resumeCommand({ ...session, cwd }) };
    },
    read_session({ session_id, from, limit }, caller) {
      const { session, groveName } = findSession(session_id, caller);
      const turns = store.withGrove(groveName, (grove) => readTurns(grove, session_id, from, limit));
      return { title: session.title, agent: session.agent, machine: session.machine, ...turns };
    },
  };
}
