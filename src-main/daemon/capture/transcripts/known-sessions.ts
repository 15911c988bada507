import { existsSync } from 'node:fs';
import { AGENT_LABELS, type AgentName } from '../../../../src-shared/agents.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { AGENTS } from '../../agents/agents.ts';
import type { Registry } from '../../projects/routing.ts';
import type { Runtime } from '../../runtime/context.ts';
import {
  firstPrompt,
  type SessionRow,
  sessionRow,
  setNotice,
  setTranscriptPath,
} from '../../store/capture/sessions.ts';
import { transcriptCursor } from '../../store/capture/transcripts.ts';
import type { Grove } from '../../store/store.ts';
import type { Miner } from './miner.ts';

/** The transcripts of sessions that are already stored. */
export interface KnownSessions {
  /** False if a file failed. `settled` says that the agent has had time to write its transcript. */
  mine(sessionId: string, settled: boolean): Promise<boolean>;
  /** Notes that the session's hook ran with its agent's `childVariable` set. */
  markAsChild(sessionId: string): void;
}

// Only a bound on memory, far above the child sessions that run at one time.
const REMEMBERED_CHILDREN = 1000;
const KEPT = 'This is what its hooks carried, so a prompt typed mid-turn or an image may be missing.';

export function createKnownSessions({ env, store, events }: Runtime, registry: Registry, miner: Miner): KnownSessions {
  const children = new RecentMap<string, true>(REMEMBERED_CHILDREN);

  function noticeFor(grove: Grove, session: SessionRow, path: string, settled: boolean): string | null {
    const { id, agent, notice } = session;
    // A transcript that was read and has since been deleted is no loss, and a session with no prompt needs none.
    if (existsSync(path) || transcriptCursor(grove, id, path) || !firstPrompt(grove, id)) return null;
    const label = AGENT_LABELS[agent];
    const inherited = children.get(id) && AGENTS[agent].live?.childVariable;
    if (inherited)
      return `${label} wrote no transcript, because it inherited ${inherited} from another session. ${KEPT} Unset that variable before starting ${label}.`;
    return notice ?? (settled ? `${label} wrote no transcript at ${path}. ${KEPT}` : null);
  }

  /** Finds the session's transcript, and stores its path and any notice that it is missing. */
  function locate(grove: Grove, sessionId: string, settled: boolean): { agent: AgentName; path: string } | null {
    const session = sessionRow(grove, sessionId);
    const path = session && (session.transcript_path ?? AGENTS[session.agent].transcript.find?.(sessionId, env));
    if (!session || !path) return null;
    if (!session.transcript_path) setTranscriptPath(grove, sessionId, path);
    const notice = noticeFor(grove, session, path, settled);
    if (notice !== session.notice) {
      setNotice(grove, sessionId, notice);
      events.changed('sessions');
    }
    return { agent: session.agent, path };
  }

  return {
    markAsChild: (sessionId) => void children.set(sessionId, true),
    async mine(sessionId, settled) {
      const project = registry.projectOf(sessionId);
      const found = project && store.withGrove(project.grove, (grove) => locate(grove, sessionId, settled));
      if (!found) return true;
      const { agent, path } = found;
      const companions = AGENTS[agent].transcript.companions(path).map((path) => ({ path, partial: true }));
      const { failed } = await miner.mine({ sessionId, agent, source: 'hooks', files: [{ path }, ...companions] });
      return failed.length === 0;
    },
  };
}
