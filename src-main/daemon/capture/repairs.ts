import type { AgentName } from '../../../src-shared/agents.ts';
import type { Withholding } from '../privacy/withholding.ts';
import type { Projects } from '../projects/projects.ts';
import type { Registry } from '../projects/routing.ts';
import type { Runtime } from '../runtime/context.ts';
import { countRows } from '../store/capture/inspect.ts';
import { placeSession, sessionRow } from '../store/capture/sessions.ts';
import { forgetTranscriptCursors, positionByTime } from '../store/capture/transcripts.ts';
import { listEntries } from '../store/db/journal.ts';
import { copyProjectToGrove, routeSession } from '../store/projects/projects.ts';
import { attachmentNames, moveSessions, scrub } from '../store/upkeep/relocation.ts';
import { copyAttachment, removeUnusedAttachments } from '../upkeep/changes/steps.ts';
import { findHistory } from './history/findings.ts';
import type { History } from './history/history.ts';
import type { Committer } from './hooks/committer.ts';
import { renumber } from './record/prompts.ts';

/** Mends one session. Each leaves a withheld session alone, and doubles nothing however often it is done. */
export interface Repairs {
  replayBuffer(sessionId: string): Promise<void>;
  /** Reads what is new in its transcript, which is searched for if the session was never captured. */
  catchUp(sessionId: string, agent: AgentName): Promise<void>;
  /** The same, from the transcript's start. */
  mineAgain(sessionId: string, agent: AgentName): Promise<void>;
  /** Moves it to the project that holds `folder`, from whichever grove it is in. */
  moveToProject(sessionId: string, folder: string): Promise<void>;
}

interface RepairParts {
  projects: Projects;
  registry: Registry;
  withholding: Withholding;
  committer: Committer;
  history: History;
}

export function createRepairs(context: Runtime, parts: RepairParts): Repairs {
  const { store, log, events } = context;
  const { projects, registry, withholding, committer, history } = parts;

  /** The name of the grove that the session is routed to, if its row is there. */
  function groveHolding(sessionId: string): string | undefined {
    const name = registry.projectOf(sessionId)?.grove;
    return name && sessionRow(store.grove(name), sessionId) ? name : undefined;
  }

  async function catchUp(sessionId: string, agent: AgentName): Promise<void> {
    if (withholding.isSessionWithheld(sessionId)) return;
    const grove = groveHolding(sessionId);
    if (grove && sessionRow(store.grove(grove), sessionId)?.transcript_path) return history.followUp.look(sessionId);
    const { sessions } = await findHistory(context, projects, { agent, paths: [], env: {} });
    const found = sessions.find((session) => session.sessionId === sessionId && !session.project.excluded);
    if (found) await history.miner.mine({ ...found, source: 'recovered' });
  }

  async function mineAgain(sessionId: string, agent: AgentName): Promise<void> {
    if (withholding.isSessionWithheld(sessionId)) return;
    const before = registry.projectOf(sessionId)?.grove;
    const prompts = before ? countRows(store.grove(before), sessionId).prompts : 0;
    if (before) await registry.alone(() => forgetTranscriptCursors(store.grove(before), sessionId));
    await catchUp(sessionId, agent);

    const after = groveHolding(sessionId);
    const grove = after && store.grove(after);
    if (!grove || prompts === 0 || countRows(grove, sessionId).prompts === prompts) return;
    grove.transaction(() => {
      positionByTime(grove, sessionId);
      renumber({ grove, sessionId });
    });
  }

  /** A kill part-way leaves a session that is not where its route says, which the same repair mends. */
  function move(sessionId: string, folder: string): void {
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

  return {
    catchUp,
    mineAgain,
    async replayBuffer(sessionId) {
      if (withholding.isSessionWithheld(sessionId)) return;
      registry.forgetRoutes();
      await committer.replay(sessionId);
    },
    moveToProject: (sessionId, folder) => registry.alone(() => move(sessionId, folder)),
  };
}
