import type { AgentName } from '../../../src-shared/agents.ts';
import { countRows } from '../store/capture/inspect.ts';
import { sessionRow } from '../store/capture/sessions.ts';
import { forgetTranscriptCursors } from '../store/capture/transcripts.ts';
import type { Grove } from '../store/store.ts';
import { findHistory } from './history/find-history.ts';
import type { History } from './history/history.ts';
import type { Committer } from './hooks/committer.ts';
import type { CaptureContext } from './jobs.ts';
import { orderByTime } from './record/prompts.ts';

/** Mends one session. Each leaves a withheld session alone, and doubles nothing however often it is done. */
export interface Repairs {
  replayBuffer(sessionId: string): Promise<void>;
  /** Reads what is new in its transcript, which is searched for if the session was never captured. */
  catchUp(sessionId: string, agent: AgentName): Promise<void>;
  /** The same, from the transcript's start. */
  mineAgain(sessionId: string, agent: AgentName): Promise<void>;
}

export function createRepairs(context: CaptureContext, committer: Committer, history: History): Repairs {
  const { projects, registry, gate } = context;

  async function catchUp(sessionId: string, agent: AgentName): Promise<void> {
    if (gate.whyNotIn({ sessionId })) return;
    const row = registry.withSession(sessionId, (grove) => sessionRow(grove, sessionId));
    if (row?.transcript_path) return history.followUp.look(sessionId);
    const { sessions } = await findHistory(context, projects, { agent, paths: [], env: {} });
    const found = sessions.find((session) => session.sessionId === sessionId && !session.project.excluded);
    if (found && !gate.whyNotIn({ root: found.project.root }))
      await history.miner.mine({ ...found, source: 'recovered' });
  }

  async function mineAgain(sessionId: string, agent: AgentName): Promise<void> {
    if (gate.whyNotIn({ sessionId })) return;
    const countPrompts = (grove: Grove): number => countRows(grove, sessionId).prompts;
    const before = registry.withSession(sessionId, countPrompts);
    await registry.alone(() => registry.withSession(sessionId, (grove) => forgetTranscriptCursors(grove, sessionId)));
    await catchUp(sessionId, agent);

    registry.withSession(sessionId, (grove) => {
      if (before && countPrompts(grove) !== before) orderByTime({ grove, sessionId });
    });
  }

  return {
    catchUp,
    mineAgain,
    async replayBuffer(sessionId) {
      if (gate.whyNotIn({ sessionId })) return;
      registry.forgetRoutes();
      await committer.replay(sessionId);
    },
  };
}
