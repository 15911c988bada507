import { errorMessage } from '../../../../src-shared/errors.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import type { CleanFact } from '../../privacy/clean-facts.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { batchByKey } from '../../store/capture/batches.ts';
import { isHeldByAnother, type TranscriptCursor } from '../../store/capture/transcripts.ts';
import type { CaptureContext } from '../jobs.ts';
import { markOf } from './file-mark.ts';
import { isCurrent, readPages, startingCursor, type Transcript } from './reader.ts';

type AgentLocation = Pick<Transcript, 'agent' | 'sessionId' | 'path'> & { revision?: string };

/** A fork copies its parent's turns under a new session id, and with new times. This shows the gate the withheld ones. */
export interface ForkGuard {
  /** Reads a transcript for its markers alone. Never rejects. */
  mark(transcript: AgentLocation): Promise<void>;
  /** The same for a session that the gate has not met, because its project is excluded or left out. */
  markUnmet(transcript: AgentLocation): Promise<void>;
  /** For a session that is kept out as a whole. Its stored turns need no marker: a fork leaves those to their holder. */
  withhold(sessionId: string, facts: CleanFact[]): void;
  /** A hook of this session was withheld, so nothing else will read its transcript in time. */
  expect(transcript: AgentLocation): void;
  /** Marks the transcripts that are expected. Call it before reading what may be a fork. */
  catchUp(): Promise<void>;
}

// Each expected transcript costs a stat before every read. The follower and import mark older ones.
const RECENT_SESSIONS = 20;
const REMEMBERED_CURSORS = 10_000;

export function createForkGuard({ store, alerts, jobs, log, gate, registry }: CaptureContext): ForkGuard {
  const cursors = new RecentMap<string, TranscriptCursor>(REMEMBERED_CURSORS);
  let expected: AgentLocation[] = [];

  function withhold(sessionId: string, facts: CleanFact[]): void {
    const isStored = (key = ''): unknown =>
      registry.withSession(sessionId, (grove) => batchByKey(grove, sessionId, 'transcript_key', key));
    const unstored = facts.filter((fact) => fact.kind === 'prompt' && !isStored(fact.key));
    store.state.transaction(() => gate.withholdTurns(sessionId, unstored));
  }

  /** The session may itself be a fork, so a turn that any session holds needs no marker. */
  function withholdUnmet({ sessionId }: AgentLocation, facts: CleanFact[]): void {
    const copiable = facts.filter((fact) => fact.kind === 'prompt').filter((prompt) => prompt.copiedByForks);
    const held = new Set(
      eachGrove({ store, alerts }, (grove) => copiable.filter(({ key }) => isHeldByAnother(grove, '', key))).flat(),
    );
    const unstored = copiable.filter((fact) => !held.has(fact));
    if (unstored.length > 0) store.state.transaction(() => gate.withholdUntilImport(sessionId, unstored));
  }

  function showToGate({ sessionId, agent }: AgentLocation, facts: CleanFact[]): void {
    store.state.transaction(() => {
      gate.admit({ sessionId, agent }, facts);
    });
    if (gate.whyNotIn({ sessionId })) withhold(sessionId, facts);
  }

  async function mark(where: AgentLocation, isMet = true): Promise<void> {
    const { sessionId, path, revision } = where;
    const id = `${sessionId}/${path}/${isMet}`;
    try {
      const file = markOf(path);
      const transcript = file && { ...where, ...file, signature: revision ?? file.signature };
      if (!transcript || isCurrent(transcript, cursors.get(id))) return;
      for await (const read of readPages(jobs, transcript, startingCursor(transcript, cursors.get(id)), true)) {
        if (isMet) showToGate(where, read.page.facts);
        else withholdUnmet(where, read.page.facts);
        cursors.set(id, read.cursor);
      }
    } catch (error) {
      // No alert: it would tell of a session that the user has kept out.
      if (!jobs.closed()) log.warn('capture.unmarked', { session_id: sessionId, message: errorMessage(error) });
    }
  }

  return {
    mark,
    markUnmet: (transcript) => mark(transcript, false),
    withhold,
    expect(transcript) {
      const others = expected.filter(({ sessionId }) => sessionId !== transcript.sessionId);
      expected = [...others, transcript].slice(-RECENT_SESSIONS);
    },
    async catchUp() {
      for (const transcript of expected) await mark(transcript);
    },
  };
}
