import { pathsOfCall } from '../../store/capture/activities.ts';
import type { Db } from '../../store/db/database.ts';
import * as digests from '../../store/memory/digests.ts';
import { firstAskedPrompt } from '../../store/memory/threads.ts';
import { excerpt } from './excerpt.ts';
import { pathNamer } from './path-names.ts';
import { type Failure, unresolvedFailure } from './progress.ts';

/** A summary of a session, made without a model. */
export interface Digest {
  session: digests.SessionHead;
  firstPrompt: string | null;
  /** Its last answer. */
  outcome: string | null;
  /** From the project's root, the latest first. */
  filesChanged: string[];
  /** Read and left unchanged. */
  filesRead: string[];
  failure: Failure | null;
}

// In characters: a few paragraphs.
const LONGEST_STATEMENT = 2000;

/** Undefined when the grove has no such session. */
export function digestOf(grove: Db, sessionId: string): Digest | undefined {
  const session = digests.sessionHead(grove, sessionId);
  if (!session) return undefined;
  const nameOf = pathNamer(session);
  const changed = new Set(digests.editsOfSession(grove, sessionId).flatMap(pathsOfCall).map(nameOf));
  const read = new Set(digests.pathsRead(grove, sessionId).map(nameOf));
  const first = firstAskedPrompt(grove, sessionId);
  const answer = digests.lastAnswer(grove, sessionId);
  return {
    session,
    firstPrompt: first ? excerpt(first, LONGEST_STATEMENT) : null,
    outcome: answer ? excerpt(answer, LONGEST_STATEMENT) : null,
    filesChanged: [...changed],
    filesRead: [...read].filter((file) => !changed.has(file)),
    failure: unresolvedFailure(grove, sessionId),
  };
}
