import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentName } from '../../../../src-shared/agents.ts';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Session, sessionOperations } from '../../../../src-shared/operations/sessions.ts';
import { unlessMissing } from '../../../base/files.ts';
import { AGENTS } from '../../agents/agents.ts';
import { realPath } from '../../projects/checkout.ts';
import { sessionRemarks } from '../../store/capture/remarks.ts';
import * as timeline from '../../store/capture/timeline.ts';
import type { Grove } from '../../store/store.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, readGroves, scopedProject } from './scope.ts';

export function sessionHandlers(services: Services): Handlers<Exclude<keyof typeof sessionOperations, 'read_session'>> {
  const { store, registry, withholding } = services;

  function findSession(id: string): { grove: Grove; session: Session } {
    const project = registry.projectOf(id);
    const grove = project && store.grove(project.grove);
    const session = grove && timeline.sessionSummary(grove, id);
    if (!grove || !session) throw new HyphaError('not_found', `There is no session with id "${id}".`);
    return { grove, session };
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
      const { grove, session } = findSession(id);
      return {
        session,
        batches: timeline.sessionBatches(grove, id),
        activities: timeline.sessionActivities(grove, id),
        remarks: sessionRemarks(grove, id),
      };
    },
    activity({ session_id, id }) {
      const { grove, session } = findSession(session_id);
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
    },
    attachment({ session_id, id }) {
      const { grove } = findSession(session_id);
      const row = timeline.attachmentRow(grove, session_id, id);
      if (!row) throw new HyphaError('not_found', `The session has no attachment with id ${id}.`);
      const { file_name, ...attachment } = row;
      const file = join(grove.attachments, file_name);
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
