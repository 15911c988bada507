import { errorMessage } from '../../../../src-shared/errors.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import type { CleanFact } from '../../privacy/clean-facts.ts';
import type { Withholding } from '../../privacy/withholding.ts';
import type { TranscriptCursor } from '../../store/capture/transcripts.ts';
import { withheldTurn, withholdTurn } from '../../store/privacy/withheld.ts';
import type { CaptureContext } from '../jobs.ts';
import { markOf } from './file-mark.ts';
import { isCurrent, readPages, startingCursor, type Transcript } from './reader.ts';

type AgentLocation = Pick<Transcript, 'agent' | 'sessionId' | 'path'>;

/** A fork copies its parent's turns under a new session id, and with new times. This keeps withheld ones out. */
export interface ForkGuard {
  /** The facts that may be stored. A prompt that may not leaves its id as a marker. */
  admit(sessionId: string, facts: CleanFact[]): CleanFact[];
  /** Reads a transcript for its markers alone. Never rejects. */
  mark(transcript: AgentLocation): Promise<void>;
  /** A hook of this session was withheld, so nothing else will read its transcript in time. */
  expect(transcript: AgentLocation): void;
  /** Marks the transcripts that are expected. Call it before reading what may be a fork. */
  catchUp(): Promise<void>;
}

// Each expected transcript costs a stat before every read. The follower and import mark older ones.
const RECENT_SESSIONS = 20;
const REMEMBERED_CURSORS = 1000;

export function createForkGuard({ store, jobs, log }: CaptureContext, withholding: Withholding): ForkGuard {
  const cursors = new RecentMap<string, TranscriptCursor>(REMEMBERED_CURSORS);
  let expected: AgentLocation[] = [];

  function isCopyOfWithheld(sessionId: string, key: string, at: string): boolean {
    const marker = withheldTurn(store.state, key);
    // A copy is never older than its original, so an older one belongs to the parent of a withheld fork.
    return marker !== undefined && marker.session_id !== sessionId && at >= marker.at;
  }

  function admits(sessionId: string, fact: CleanFact): boolean {
    const allowed = withholding.allowsFromTranscript(sessionId, fact);
    if (fact.kind !== 'prompt' || !fact.copiedByForks) return allowed;
    const at = fact.at ?? '';
    if (allowed) return ![fact.key, fact.turnId].some((key) => key && isCopyOfWithheld(sessionId, key, at));
    if (fact.key) withholdTurn(store.state, { key: fact.key, session_id: sessionId, at });
    return false;
  }

  // Calls and answers need no marker: they are stored only where their prompt is.
  const admit: ForkGuard['admit'] = (sessionId, facts) => facts.filter((fact) => admits(sessionId, fact));

  async function mark(where: AgentLocation): Promise<void> {
    const { sessionId, path } = where;
    const id = `${sessionId}/${path}`;
    try {
      const file = markOf(path);
      const transcript = file && { ...where, ...file };
      if (!transcript || isCurrent(transcript, cursors.get(id))) return;
      for await (const read of readPages(jobs, transcript, startingCursor(transcript, cursors.get(id)), true)) {
        store.state.transaction(() => admit(sessionId, read.page.facts));
        cursors.set(id, read.cursor);
      }
    } catch (error) {
      // No alert: it would tell of a session that the user has kept out.
      if (!jobs.closed()) log.warn('capture.unmarked', { session_id: sessionId, message: errorMessage(error) });
    }
  }

  return {
    admit,
    mark,
    expect(transcript) {
      const others = expected.filter(({ sessionId }) => sessionId !== transcript.sessionId);
      expected = [...others, transcript].slice(-RECENT_SESSIONS);
    },
    async catchUp() {
      for (const transcript of expected) await mark(transcript);
    },
  };
}
