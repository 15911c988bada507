import { isAbsolute } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { AGENTS } from '../../agents/agents.ts';
import { isMemoryToolFolder } from '../../projects/memory-tools.ts';
import { learnFolder } from '../../store/capture/history.ts';
import type { HookListener } from '../hooks/intake.ts';
import type { CleanEvent } from '../hooks/parse-event.ts';
import type { CaptureContext } from '../jobs.ts';
import type { CaptureObserver } from '../observer.ts';
import { createFollowUp, type FollowUp } from '../transcripts/follow-up.ts';
import { createForkGuard } from '../transcripts/forks.ts';
import { createKnownSessions } from '../transcripts/known-sessions.ts';
import { createMiner, type Miner } from '../transcripts/miner.ts';
import type { MiningParts } from '../transcripts/page-writer.ts';
import { createTranscriptAlerts } from '../transcripts/transcript-alerts.ts';
import type { HistoryParts } from './find-history.ts';
import { createFollower } from './follower.ts';
import { createImporter, type Importer } from './importer.ts';
import { rereadAfterUpgrade } from './upgrade.ts';

/** The three reasons to read a transcript, which share one miner: a hook, a change on disk, and an import. */
export interface History {
  followUp: FollowUp;
  importer: Importer;
  miner: Miner;
  onHook: HookListener;
  /** Call it when an agent has been connected or disconnected. */
  refollow(): Promise<void>;
  start(): Promise<void>;
  close(): Promise<void>;
}

const CHILD_SESSION_FLAG = 'c';
// Remembering a transcript's path saves a database write for each later hook of its session.
const REMEMBERED_PATHS = 1000;

export function createHistory(
  context: CaptureContext,
  given: Pick<MiningParts, 'projects' | 'registry' | 'withholding'>,
  { takeSpool, discard }: Pick<HistoryParts, 'takeSpool' | 'discard'>,
  observer: CaptureObserver,
): History {
  const { store, log, alerts, jobs } = context;
  const { registry } = given;
  const parts = {
    ...given,
    forks: createForkGuard(context),
    reports: createTranscriptAlerts(context, registry),
  };
  const miner = createMiner(context, parts, observer);
  const known = createKnownSessions(context, registry, miner);
  const followUp = createFollowUp(context, registry, known);
  const follower = createFollower(context, { ...given, miner, takeSpool, discard }, registry);
  const importer = createImporter(context, { ...given, miner, takeSpool, discard }, registry, follower);
  const seenPaths = new RecentMap<string, true>(REMEMBERED_PATHS);

  function learnHistoryFolder({ agent, sessionId }: CleanEvent, path: string): void {
    if (seenPaths.has(path) || !isAbsolute(path)) return;
    try {
      const folder = AGENTS[agent].transcript.folderOf(path);
      if (folder && learnFolder(store.state, agent, folder)) void follower.refresh();
      seenPaths.set(path, true);
    } catch (error) {
      // Storing the event must not fail for this. The session's next event tries again.
      log.warn('capture.unlearnt', { session_id: sessionId, message: errorMessage(error) });
    }
  }

  return {
    followUp,
    importer,
    miner,
    refollow: follower.refresh,
    onHook(event, { flags, withheld }) {
      const { agent, sessionId, transcriptPath: path } = event;
      if (flags.includes(CHILD_SESSION_FLAG)) known.markAsChild(sessionId);
      // Nobody forks a memory tool's sessions, which would push the user's own off the list of those expected.
      if (isMemoryToolFolder(event.cwd)) return;
      if (path && withheld) parts.forks.expect({ agent, sessionId, path });
      else if (path) learnHistoryFolder(event, path);
    },
    async start() {
      try {
        importer.resume();
        context.config.onChange(() => void follower.refresh());
        await follower.refresh();
        await rereadAfterUpgrade(context, parts, miner);
        alerts.resolve('job_failed', 'history');
      } catch (error) {
        const message = `Catching up on transcripts failed: ${errorMessage(error)}`;
        if (!jobs.closed()) alerts.raise({ kind: 'job_failed', key: 'history', message });
      }
    },
    async close() {
      await Promise.all([followUp.close(), importer.close(), follower.close()]);
    },
  };
}
